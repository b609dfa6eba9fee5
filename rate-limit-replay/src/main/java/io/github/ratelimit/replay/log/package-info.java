/** Reads access logs into lines with fields. It knows nothing of limits. */
@NullMarked
package io.github.ratelimit.replay.log;

import org.jspecify.annotations.NullMarked;
