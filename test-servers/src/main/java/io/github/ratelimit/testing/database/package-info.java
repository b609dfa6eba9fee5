/** Starts real servers on free loopback ports. It needs only the JDK and the driver of each server. */
@NullMarked
package io.github.ratelimit.testing.database;

import org.jspecify.annotations.NullMarked;
