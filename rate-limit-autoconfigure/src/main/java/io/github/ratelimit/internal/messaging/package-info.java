/** STOMP sessions as callers, and what Kafka needs of a listener that waits. */
@NullMarked
package io.github.ratelimit.internal.messaging;

import org.jspecify.annotations.NullMarked;
