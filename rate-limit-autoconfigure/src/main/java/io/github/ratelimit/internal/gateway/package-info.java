/** The filter {@code RateLimit} for routes in the settings of Spring Cloud Gateway, and the merging of an upstream's fields. */
@NullMarked
package io.github.ratelimit.internal.gateway;

import org.jspecify.annotations.NullMarked;
