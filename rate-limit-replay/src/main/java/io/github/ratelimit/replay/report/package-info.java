/** Writes what was found as text, JSON or HTML. */
@NullMarked
package io.github.ratelimit.replay.report;

import org.jspecify.annotations.NullMarked;
