/** Limits the requests of a WebFlux application, without blocking. */
@NullMarked
package io.github.ratelimit.internal.webflux;

import org.jspecify.annotations.NullMarked;
