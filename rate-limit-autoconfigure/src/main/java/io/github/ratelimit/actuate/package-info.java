/** What the limiter reports through Actuator. */
@NullMarked
package io.github.ratelimit.actuate;

import org.jspecify.annotations.NullMarked;
