package io.github.ratelimit.internal.method;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.RateLimited;
import io.github.ratelimit.testing.TestApp;
import io.grpc.BindableService;
import io.grpc.ServerServiceDefinition;
import io.grpc.stub.StreamObserver;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.graphql.data.method.annotation.QueryMapping;
import org.springframework.messaging.handler.annotation.MessageMapping;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

@SuppressWarnings({"UnusedMethod", "UnusedVariable"})
class AnnotationMistakeTest {

    static class PrivateMethod {
        @RateLimited("1/s")
        private void call() {}
    }

    static class FinalMethod {
        @RateLimited("1/s")
        public final void call() {}
    }

    static final class FinalClass {
        @RateLimited("1/s")
        public void call() {}
    }

    @RestController
    static class PrivateNeighbour {
        @RateLimited("1/s")
        @GetMapping("/a")
        void limited() {}

        @GetMapping("/b")
        private void neighbour() {}
    }

    @RestController
    static class PrivateExceptionHandler {
        @RateLimited("1/s")
        @GetMapping("/a")
        void limited() {}

        @ExceptionHandler(IllegalStateException.class)
        private void handle() {}
    }

    static class BadRate {
        @RateLimited("5/month")
        void call() {}
    }

    static class Empty {
        @RateLimited
        void call() {}
    }

    static class UnknownPolicy {
        @RateLimited(policy = "serch")
        void call() {}
    }

    static class UnknownArgument {
        @RateLimited(value = "1/s", key = "#acount")
        void call(String account) {}
    }

    static class BrokenExpression {
        @RateLimited(value = "1/s", key = "#account.(")
        void call(String account) {}
    }

    static class UnsetPlaceholder {
        @RateLimited("${no.such.rate}")
        void call() {}
    }

    static class CostTooHigh {
        @RateLimited(value = "5/s", cost = "6")
        void call() {}
    }

    static class Disagreement {
        @RateLimited(policy = "shared", value = "1/s")
        void one() {}

        @RateLimited(policy = "shared", value = "2/s")
        void other() {}
    }

    @RestController
    static class KeyAfterTheFilter {
        @RateLimited(policy = "search", key = "#term")
        @GetMapping("/search")
        void call(String term) {}
    }

    static class BehindAnInterface {
        @Bean
        Runnable job() {
            return new BadJob();
        }

        static class BadJob implements Runnable {
            @Override
            @RateLimited("often")
            public void run() {}
        }
    }

    @RestController
    @RateLimited("1/s")
    static class NoMappings {
        void call() {}
    }

    @RateLimited("1/s")
    static class NoMethods {
        private void call() {}
    }

    static class UnknownProperty {
        record Login(String username) {}

        @RateLimited(value = "1/s", key = "#login.usernme.trim()")
        void call(Login login) {}
    }

    static class OnAFactoryMethod {
        @Bean
        @RateLimited("1/s")
        Runnable job() {
            return () -> {};
        }
    }

    @Controller
    static class TwoDefaultKeys {
        @QueryMapping
        @RateLimited(policy = "both", value = "1/s")
        void field() {}

        @MessageMapping
        @RateLimited(policy = "both")
        void message() {}
    }

    static class BindsItself implements BindableService {
        @RateLimited("1/s")
        public void call(String request, StreamObserver<String> answers) {}

        @Override
        public ServerServiceDefinition bindService() {
            return ServerServiceDefinition.builder("test").build();
        }
    }

    abstract static class ReactorImplBase implements BindableService {
        public Mono<String> call(String request) {
            return call(Mono.just(request));
        }

        public Mono<String> call(Mono<String> request) {
            return Mono.empty();
        }

        @Override
        public final ServerServiceDefinition bindService() {
            return ServerServiceDefinition.builder("test").build();
        }
    }

    static class CalledByItsOverload extends ReactorImplBase {
        @Override
        @RateLimited("1/s")
        public Mono<String> call(Mono<String> request) {
            return request;
        }
    }

    static class PublicToolOfAHiddenClass {
        @Tool
        @RateLimited("1/s")
        public void weather() {}
    }

    static class PublicToolBesideALimit {
        @Tool
        public void weather() {}

        @RateLimited("1/s")
        void call() {}
    }

    static Stream<Arguments> mistakes() {
        return Stream.of(
                Arguments.of(UnknownProperty.class, "Did you mean 'username'?"),
                Arguments.of(NoMappings.class, "that clients call, and this class has none"),
                Arguments.of(NoMethods.class, "other beans can call, and this class has none"),
                Arguments.of(OnAFactoryMethod.class, "nothing would be limited"),
                Arguments.of(PrivateMethod.class, "Remove 'private'"),
                Arguments.of(FinalMethod.class, "Remove 'final' from the method"),
                Arguments.of(FinalClass.class, "Remove 'final' from the class"),
                Arguments.of(PrivateNeighbour.class, "neighbour(): The method is private"),
                Arguments.of(PrivateExceptionHandler.class, "handle(): The method is private"),
                Arguments.of(BadRate.class, "Value: \"5/month\""),
                Arguments.of(Empty.class, "no rate, concurrency or policy"),
                Arguments.of(UnknownPolicy.class, "Did you mean 'search'?"),
                Arguments.of(UnknownArgument.class, "Did you mean 'account'?"),
                Arguments.of(BrokenExpression.class, "not an expression"),
                Arguments.of(UnsetPlaceholder.class, "${no.such.rate} has no value"),
                Arguments.of(CostTooHigh.class, "can never fit"),
                Arguments.of(Disagreement.class, "Make the two agree"),
                Arguments.of(TwoDefaultKeys.class, "Say who is counted, in rate-limit.policies.both.key"),
                Arguments.of(PublicToolOfAHiddenClass.class, "Make the class public"),
                Arguments.of(PublicToolBesideALimit.class, "Make the class public"),
                Arguments.of(BindsItself.class, "Make bindService() final"),
                Arguments.of(CalledByItsOverload.class, "takes the request itself"),
                Arguments.of(KeyAfterTheFilter.class, "the filter charges it before"),
                Arguments.of(BehindAnInterface.class, "'often' is not a count"));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void anAnnotationThatCannotWorkStopsStartUp(Class<?> bean, String advice) {
        assertThat(TestApp.mistake(
                        () -> TestApp.withoutWeb("rate-limit.policies.search: { paths: /search, limit: 1/s }", bean)))
                .contains(bean.getSimpleName(), advice);
    }

    @Controller
    static class SharesAPolicy {
        @QueryMapping
        @RateLimited(policy = "api")
        void field() {}
    }

    @ParameterizedTest
    @ValueSource(strings = {"count: 2xx", "target-latency: 1s"})
    void anotherProtocolsMethodIsToldToLeaveAPolicyThatJudgesResponses(String setting) {
        assertThat(TestApp.mistake(() -> TestApp.withoutWeb(
                        "rate-limit.policies.api: { limit: 1/s, " + setting + " }", SharesAPolicy.class)))
                .contains("Give this method a policy of its own", "rate-limit.policies.api")
                .doesNotContain("Move the annotation");
    }

    @Test
    void aLazyBeanIsCheckedAtStartUpToo() {
        assertThat(TestApp.mistake(
                        () -> TestApp.withoutWeb("spring.main.lazy-initialization: true", UnknownArgument.class)))
                .contains("acount");
    }

    static class Hidden {
        @Bean
        Runnable job() {
            return new Job();
        }

        static class Job implements Runnable {
            @Override
            @RateLimited("1/hour")
            public void run() {}
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aClassThatIsKnownOnlyOnceItsBeanIsMadeIsLimitedWithoutBootsAopSetUp(boolean lazy) {
        try (TestApp app = TestApp.withoutWeb("spring.main.lazy-initialization: " + lazy, Hidden.class)) {
            Runnable job = app.bean(Runnable.class);
            job.run();
            assertThatThrownBy(job::run).isInstanceOf(RateLimitExceededException.class);
        }
    }

    public interface Remote {
        @RateLimited(value = "1/hour", key = "#id")
        void fetch(String id);
    }

    static class GeneratedClient {
        @Bean
        Remote remote() {
            return ProxyFactory.getProxy(Remote.class, (MethodInterceptor) invocation -> null);
        }
    }

    @Test
    void anExpressionOnAGeneratedClientKnowsItsInterfacesArgumentNames() {
        try (TestApp app = TestApp.withoutWeb("", GeneratedClient.class)) {
            Remote remote = app.bean(Remote.class);
            remote.fetch("a");
            remote.fetch("b");
            assertThatThrownBy(() -> remote.fetch("a")).isInstanceOf(RateLimitExceededException.class);
        }
    }
}
