/** The filter {@code RateLimit} of Spring Cloud Gateway, for routes that are written in Java. */
@NullMarked
package io.github.ratelimit.gateway;

import org.jspecify.annotations.NullMarked;
