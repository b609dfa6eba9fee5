/** The {@code @RateLimited} aspect. */
@NullMarked
package io.github.ratelimit.method;

import org.jspecify.annotations.NullMarked;
