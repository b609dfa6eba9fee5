/** Reads the application's settings and the command line's limits into policies. */
@NullMarked
package io.github.ratelimit.replay.rules;

import org.jspecify.annotations.NullMarked;
