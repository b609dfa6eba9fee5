/** Runs the engine on the traffic, and measures the clients' peaks. */
@NullMarked
package io.github.ratelimit.replay.run;

import org.jspecify.annotations.NullMarked;
