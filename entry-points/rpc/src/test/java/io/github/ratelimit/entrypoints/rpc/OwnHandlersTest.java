package io.github.ratelimit.entrypoints.rpc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.google.protobuf.StringValue;
import graphql.GraphQLError;
import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.RateLimited;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ClientCalls;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Import;
import org.springframework.graphql.ExecutionGraphQlService;
import org.springframework.graphql.ResponseError;
import org.springframework.graphql.data.method.annotation.GraphQlExceptionHandler;
import org.springframework.graphql.data.method.annotation.QueryMapping;
import org.springframework.graphql.support.DefaultExecutionGraphQlRequest;
import org.springframework.grpc.server.advice.GrpcAdvice;
import org.springframework.grpc.server.advice.GrpcExceptionHandler;
import org.springframework.grpc.server.lifecycle.GrpcServerLifecycle;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.ControllerAdvice;

/** An app with no web server, whose advice names the refusal. */
@SpringBootTest(
        classes = OwnHandlersTest.App.class,
        properties = {"spring.grpc.server.enabled=true", "spring.main.web-application-type=none"})
class OwnHandlersTest {

    @EnableAutoConfiguration
    @Import({Fields.class, Handlers.class, GrpcApp.Echo.class, GrpcApp.Service.class})
    static class App {}

    @Controller
    static class Fields {
        @RateLimited(value = "1/hour", key = "global")
        @QueryMapping
        String plain() {
            return "ok";
        }
    }

    @ControllerAdvice
    @GrpcAdvice
    public static class Handlers {

        @GraphQlExceptionHandler
        public GraphQLError onRefusedField(RateLimitExceededException refusal) {
            return GraphQLError.newError().message("our own words").build();
        }

        @GrpcExceptionHandler(RateLimitExceededException.class)
        public Status onRefusedCall(RateLimitExceededException refusal) {
            return Status.ABORTED;
        }
    }

    @Test
    void graphQlAdviceWordsTheError(@Autowired ExecutionGraphQlService graphQl) {
        var request = new DefaultExecutionGraphQlRequest("{a:plain b:plain}", null, null, null, "1", null);

        assertThat(graphQl.execute(request).block().getErrors())
                .extracting(ResponseError::getMessage)
                .containsExactly("our own words");
    }

    @Test
    void grpcAdviceChoosesTheStatus(@Autowired GrpcServerLifecycle server) {
        ManagedChannel channel = ManagedChannelBuilder.forAddress("127.0.0.1", server.getPort())
                .usePlaintext()
                .build();
        Runnable call =
                () -> ClientCalls.blockingUnaryCall(channel, EchoGrpc.UNARY, CallOptions.DEFAULT, StringValue.of(""));
        try {
            call.run();
            assertThatExceptionOfType(StatusRuntimeException.class)
                    .isThrownBy(call::run)
                    .withMessageStartingWith("ABORTED");
        } finally {
            channel.shutdownNow();
        }
    }
}
