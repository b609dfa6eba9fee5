/** Support for an application's own tests. */
@NullMarked
package io.github.ratelimit.test;

import org.jspecify.annotations.NullMarked;
