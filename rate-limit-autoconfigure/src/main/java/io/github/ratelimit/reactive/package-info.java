/** For WebFlux applications: the twins of the types that name servlets or that block. */
@NullMarked
package io.github.ratelimit.reactive;

import org.jspecify.annotations.NullMarked;
