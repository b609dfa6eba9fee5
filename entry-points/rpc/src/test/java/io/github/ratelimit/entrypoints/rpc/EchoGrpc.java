package io.github.ratelimit.entrypoints.rpc;

import com.google.protobuf.StringValue;
import io.grpc.BindableService;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.ServerServiceDefinition;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;

/** A service in the shape that protoc generates. */
final class EchoGrpc {

    static final MethodDescriptor<StringValue, StringValue> UNARY = method("Unary", MethodType.UNARY);
    static final MethodDescriptor<StringValue, StringValue> BY_USER = method("ByUser", MethodType.UNARY);
    static final MethodDescriptor<StringValue, StringValue> BY_KEY = method("ByKey", MethodType.UNARY);
    static final MethodDescriptor<StringValue, StringValue> SHARED = method("Shared", MethodType.UNARY);
    static final MethodDescriptor<StringValue, StringValue> COSTLY = method("Costly", MethodType.UNARY);
    static final MethodDescriptor<StringValue, StringValue> PATIENT = method("Patient", MethodType.UNARY);
    static final MethodDescriptor<StringValue, StringValue> DELEGATE = method("Delegate", MethodType.UNARY);
    static final MethodDescriptor<StringValue, StringValue> DOWNLOAD = method("Download", MethodType.SERVER_STREAMING);
    static final MethodDescriptor<StringValue, StringValue> UPLOAD = method("Upload", MethodType.CLIENT_STREAMING);
    static final MethodDescriptor<StringValue, StringValue> CHAT = method("Chat", MethodType.BIDI_STREAMING);
    static final MethodDescriptor<StringValue, StringValue> HOLD = method("Hold", MethodType.BIDI_STREAMING);

    private EchoGrpc() {}

    private static MethodDescriptor<StringValue, StringValue> method(String name, MethodType type) {
        MethodDescriptor.Marshaller<StringValue> marshaller = ProtoUtils.marshaller(StringValue.getDefaultInstance());
        return MethodDescriptor.newBuilder(marshaller, marshaller)
                .setFullMethodName("test.Echo/" + name)
                .setType(type)
                .build();
    }

    interface AsyncService {
        void unary(StringValue request, StreamObserver<StringValue> answers);

        void byUser(StringValue request, StreamObserver<StringValue> answers);

        void byKey(StringValue request, StreamObserver<StringValue> answers);

        void shared(StringValue request, StreamObserver<StringValue> answers);

        void costly(StringValue request, StreamObserver<StringValue> answers);

        void patient(StringValue request, StreamObserver<StringValue> answers);

        void delegate(StringValue request, StreamObserver<StringValue> answers);

        void download(StringValue request, StreamObserver<StringValue> answers);

        StreamObserver<StringValue> upload(StreamObserver<StringValue> answers);

        StreamObserver<StringValue> chat(StreamObserver<StringValue> answers);

        StreamObserver<StringValue> hold(StreamObserver<StringValue> answers);
    }

    abstract static class EchoImplBase implements BindableService, AsyncService {

        @Override
        public final ServerServiceDefinition bindService() {
            return ServerServiceDefinition.builder("test.Echo")
                    .addMethod(UNARY, ServerCalls.asyncUnaryCall(this::unary))
                    .addMethod(BY_USER, ServerCalls.asyncUnaryCall(this::byUser))
                    .addMethod(BY_KEY, ServerCalls.asyncUnaryCall(this::byKey))
                    .addMethod(SHARED, ServerCalls.asyncUnaryCall(this::shared))
                    .addMethod(COSTLY, ServerCalls.asyncUnaryCall(this::costly))
                    .addMethod(PATIENT, ServerCalls.asyncUnaryCall(this::patient))
                    .addMethod(DELEGATE, ServerCalls.asyncUnaryCall(this::delegate))
                    .addMethod(DOWNLOAD, ServerCalls.asyncServerStreamingCall(this::download))
                    .addMethod(UPLOAD, ServerCalls.asyncClientStreamingCall(this::upload))
                    .addMethod(CHAT, ServerCalls.asyncBidiStreamingCall(this::chat))
                    .addMethod(HOLD, ServerCalls.asyncBidiStreamingCall(this::hold))
                    .build();
        }
    }
}
