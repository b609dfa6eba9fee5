package io.github.ratelimit.internal.grpc;

import com.google.protobuf.Any;
import com.google.protobuf.Duration;
import com.google.rpc.RetryInfo;
import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.internal.adapter.RefusalTerms;
import io.github.ratelimit.internal.policy.Micros;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import java.util.Objects;
import org.springframework.util.ClassUtils;

/** A refusal as gRPC tells it: a status, and trailers that say when to try again. */
final class RefusalStatus {

    private static final Metadata.Key<String> PUSHBACK =
            Metadata.Key.of("grpc-retry-pushback-ms", Metadata.ASCII_STRING_MARSHALLER);
    private static final Metadata.Key<byte[]> DETAILS =
            Metadata.Key.of("grpc-status-details-bin", Metadata.BINARY_BYTE_MARSHALLER);

    /** A negative pushback stops a client's retries. */
    private static final long DO_NOT_RETRY = -1;

    private static final boolean HAS_PROTOBUF =
            ClassUtils.isPresent("com.google.rpc.RetryInfo", RefusalStatus.class.getClassLoader());

    private RefusalStatus() {}

    static void close(ServerCall<?, ?> call, RateLimitExceededException refusal, Metadata trailers) {
        Status status = switch (RefusalTerms.code(refusal)) {
            case FORBIDDEN -> Status.PERMISSION_DENIED;
            case UNAVAILABLE -> Status.UNAVAILABLE;
            case RATE_LIMITED -> Status.RESOURCE_EXHAUSTED;
        };
        status = status.withDescription(refusal.getMessage());
        long millis = RefusalTerms.retryAfter(refusal, Micros.MILLISECOND).orElse(DO_NOT_RETRY);
        trailers.put(PUSHBACK, Long.toString(millis));
        if (HAS_PROTOBUF && millis != DO_NOT_RETRY) {
            trailers.put(DETAILS, Protobuf.details(status, millis));
        }
        call.close(status, trailers);
    }

    /** A separate class, as a server may have other marshallers than Protobuf's. */
    private static final class Protobuf {

        static byte[] details(Status status, long millis) {
            RetryInfo retry = RetryInfo.newBuilder()
                    .setRetryDelay(Duration.newBuilder()
                            .setSeconds(millis / 1_000)
                            .setNanos((int) (millis % 1_000) * 1_000_000))
                    .build();
            return com.google.rpc.Status.newBuilder()
                    .setCode(status.getCode().value())
                    .setMessage(Objects.toString(status.getDescription(), ""))
                    .addDetails(Any.pack(retry))
                    .build()
                    .toByteArray();
        }
    }
}
