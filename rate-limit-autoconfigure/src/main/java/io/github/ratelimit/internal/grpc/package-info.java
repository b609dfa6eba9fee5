/** gRPC: who is calling, how the call ends, and a refusal as a status. */
@NullMarked
package io.github.ratelimit.internal.grpc;

import org.jspecify.annotations.NullMarked;
