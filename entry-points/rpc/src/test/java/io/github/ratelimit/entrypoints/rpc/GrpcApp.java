package io.github.ratelimit.entrypoints.rpc;

import com.google.protobuf.StringValue;
import io.github.ratelimit.RateLimited;
import io.github.ratelimit.test.TestRateLimitClock;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.grpc.server.GlobalServerInterceptor;
import org.springframework.grpc.server.advice.GrpcAdvice;
import org.springframework.grpc.server.advice.GrpcExceptionHandler;
import org.springframework.grpc.server.security.AuthenticationProcessInterceptor;
import org.springframework.grpc.server.security.GrpcSecurity;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@EnableAutoConfiguration
@Import({GrpcApp.Echo.class, GrpcApp.Service.class, GrpcApp.Handlers.class, GrpcApp.Web.class})
class GrpcApp {

    static final AtomicReference<ServerCall<?, ?>> LATEST = new AtomicReference<>();

    @Bean
    @GlobalServerInterceptor
    ServerInterceptor latestCall() {
        return new ServerInterceptor() {
            @Override
            public <Q, A> ServerCall.Listener<Q> interceptCall(
                    ServerCall<Q, A> call, Metadata metadata, ServerCallHandler<Q, A> next) {
                LATEST.set(call);
                return next.startCall(call, metadata);
            }
        };
    }

    @Bean
    TestRateLimitClock clock() {
        return new TestRateLimitClock();
    }

    @Bean
    @GlobalServerInterceptor
    AuthenticationProcessInterceptor grpcAuthentication(GrpcSecurity grpc) throws Exception {
        return grpc.authorizeRequests(calls -> calls.allRequests().permitAll())
                .oauth2ResourceServer(server -> server.jwt(jwt -> jwt.decoder(Callers::decode)))
                .build();
    }

    @Bean
    SecurityFilterChain security(HttpSecurity http) {
        return http.build();
    }

    @RestController
    static class Web {
        @GetMapping("/shared")
        void shared() {}
    }

    @GrpcAdvice
    public static class Handlers {

        @GrpcExceptionHandler
        public Status onUnknownKey(SecurityException failure) {
            return Status.UNAUTHENTICATED;
        }

        @GrpcExceptionHandler
        public Status onAnything(Exception failure) {
            return Status.ABORTED;
        }
    }

    static class Service {
        @RateLimited(
                value = "1/minute",
                key = {"ip", "endpoint"})
        void work() {}
    }

    @RateLimited("1/minute")
    static class Echo extends EchoGrpc.EchoImplBase {

        static final List<String> SERVED_PATIENTLY = new CopyOnWriteArrayList<>();

        private final Service service;

        Echo(Service service) {
            this.service = service;
        }

        /** No rpc method, although it looks like one. */
        public void answer(StringValue request, StreamObserver<StringValue> answers) {
            answers.onNext(request);
            answers.onCompleted();
        }

        @Override
        public void unary(StringValue request, StreamObserver<StringValue> answers) {
            answer(request, answers);
        }

        @Override
        @RateLimited(value = "1/minute", key = "user")
        @RateLimited(value = "2/minute", key = "claim:org")
        public void byUser(StringValue request, StreamObserver<StringValue> answers) {
            answer(request, answers);
        }

        @Override
        @RateLimited(policy = "by-key")
        public void byKey(StringValue request, StreamObserver<StringValue> answers) {
            switch (request.getValue()) {
                case "answer" -> answers.onError(Status.UNAUTHENTICATED.asException());
                case "throw" -> throw new SecurityException();
                default -> answer(request, answers);
            }
        }

        @Override
        @RateLimited(policy = "shared")
        public void shared(StringValue request, StreamObserver<StringValue> answers) {
            answer(request, answers);
        }

        @Override
        @RateLimited(value = "5/minute", key = "header:X-Tenant", cost = "#request.value.length()")
        public void costly(StringValue request, StreamObserver<StringValue> answers) {
            answer(request, answers);
        }

        @Override
        @RateLimited(value = "1/minute", maxWait = "1m")
        public void patient(StringValue request, StreamObserver<StringValue> answers) {
            SERVED_PATIENTLY.add(request.getValue());
            answer(request, answers);
        }

        @Override
        @RateLimited("unlimited")
        public void delegate(StringValue request, StreamObserver<StringValue> answers) {
            Context.currentContextExecutor(ForkJoinPool.commonPool()).execute(() -> {
                try {
                    service.work();
                    answer(request, answers);
                } catch (RuntimeException e) {
                    answers.onError(new IllegalStateException(e));
                }
            });
        }

        @Override
        public void download(StringValue request, StreamObserver<StringValue> answers) {
            answers.onNext(request);
            answer(request, answers);
        }

        @Override
        public StreamObserver<StringValue> upload(StreamObserver<StringValue> answers) {
            return stream(answers::onNext, answers);
        }

        @Override
        public StreamObserver<StringValue> chat(StreamObserver<StringValue> answers) {
            return stream(
                    message -> {
                        service.work();
                        answers.onNext(message);
                    },
                    answers);
        }

        @Override
        @RateLimited(concurrency = 1)
        public StreamObserver<StringValue> hold(StreamObserver<StringValue> answers) {
            return stream(
                    message -> {
                        if (message.getValue().equals("throw")) {
                            throw new IllegalStateException();
                        }
                        answers.onNext(message);
                    },
                    answers);
        }

        private static StreamObserver<StringValue> stream(Consumer<StringValue> each, StreamObserver<?> answers) {
            return new StreamObserver<>() {
                @Override
                public void onNext(StringValue message) {
                    each.accept(message);
                }

                @Override
                public void onError(Throwable cancelled) {}

                @Override
                public void onCompleted() {
                    answers.onCompleted();
                }
            };
        }
    }
}
