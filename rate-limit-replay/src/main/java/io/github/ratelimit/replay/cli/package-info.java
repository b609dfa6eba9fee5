/** The command line. */
@NullMarked
package io.github.ratelimit.replay.cli;

import org.jspecify.annotations.NullMarked;
