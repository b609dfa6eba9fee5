package io.github.ratelimit.benchmarks;

import com.google.protobuf.StringValue;
import io.github.ratelimit.RateLimited;
import io.grpc.BindableService;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.util.Objects;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.grpc.server.lifecycle.GrpcServerLifecycle;

/** Unary gRPC calls over loopback. */
final class GrpcBenchmark {
    private static final StringValue TEXT = StringValue.of("ok");
    private static final MethodDescriptor<StringValue, StringValue> PLAIN = echoOf("Plain");
    private static final MethodDescriptor<StringValue, StringValue> LIMITED = echoOf("Rated");

    /** A service in the shape that protoc generates. */
    abstract static class EchoImplBase implements BindableService {
        abstract MethodDescriptor<StringValue, StringValue> method();

        public void echo(StringValue request, StreamObserver<StringValue> answers) {
            answers.onNext(request);
            answers.onCompleted();
        }

        @Override
        public final ServerServiceDefinition bindService() {
            return ServerServiceDefinition.builder(Objects.requireNonNull(method().getServiceName()))
                    .addMethod(method(), ServerCalls.asyncUnaryCall(this::echo))
                    .build();
        }
    }

    static class Plain extends EchoImplBase {
        @Override
        MethodDescriptor<StringValue, StringValue> method() {
            return PLAIN;
        }
    }

    static class Limited extends EchoImplBase {
        @Override
        MethodDescriptor<StringValue, StringValue> method() {
            return LIMITED;
        }

        @Override
        @RateLimited(Apps.PLENTY_A_MINUTE)
        public void echo(StringValue request, StreamObserver<StringValue> answers) {
            super.echo(request, answers);
        }
    }

    private GrpcBenchmark() {}

    static void print() throws Exception {
        try (ConfigurableApplicationContext app = Protocols.app(WebApplicationType.NONE, Plain.class, Limited.class)
                .properties(
                        "spring.grpc.server.enabled=true",
                        "spring.grpc.server.address=127.0.0.1",
                        "spring.grpc.server.port=0")
                .run()) {
            ManagedChannel channel = ManagedChannelBuilder.forAddress(
                            "127.0.0.1", app.getBean(GrpcServerLifecycle.class).getPort())
                    .usePlaintext()
                    .build();
            try {
                Twins.time(app, call(channel, PLAIN), call(channel, LIMITED)).print("gRPC, unary");
            } finally {
                channel.shutdownNow();
            }
        }
    }

    private static Twins.Call call(ManagedChannel channel, MethodDescriptor<StringValue, StringValue> method) {
        return () -> Twins.expect(TEXT, ClientCalls.blockingUnaryCall(channel, method, CallOptions.DEFAULT, TEXT));
    }

    private static MethodDescriptor<StringValue, StringValue> echoOf(String service) {
        MethodDescriptor.Marshaller<StringValue> marshaller = ProtoUtils.marshaller(StringValue.getDefaultInstance());
        return MethodDescriptor.newBuilder(marshaller, marshaller)
                .setFullMethodName(service + "/Echo")
                .setType(MethodDescriptor.MethodType.UNARY)
                .build();
    }
}
