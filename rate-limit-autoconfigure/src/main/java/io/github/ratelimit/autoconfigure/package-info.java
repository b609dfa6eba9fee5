/** Wires the limiter into a Spring Boot application. It links only to API that Spring Boot 3.5 and 4 share. */
@NullMarked
package io.github.ratelimit.autoconfigure;

import org.jspecify.annotations.NullMarked;
