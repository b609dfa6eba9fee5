/** Everything that an application imports. Apart from {@code client} and {@code test}, the packages below this one are internal. */
@NullMarked
package io.github.ratelimit;

import org.jspecify.annotations.NullMarked;
