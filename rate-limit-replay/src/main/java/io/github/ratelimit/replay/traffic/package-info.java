/** Reduces log lines to numbers, and hands them back in time order. */
@NullMarked
package io.github.ratelimit.replay.traffic;

import org.jspecify.annotations.NullMarked;
