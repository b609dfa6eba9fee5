/** Runs a batch on the bytes of its states, for a server that keeps bytes and does no arithmetic. It knows no SQL. */
@NullMarked
package io.github.ratelimit.internal.store.state;

import org.jspecify.annotations.NullMarked;
