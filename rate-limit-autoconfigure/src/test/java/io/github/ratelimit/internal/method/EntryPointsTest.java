package io.github.ratelimit.internal.method;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.RateLimited;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.graphql.data.federation.EntityMapping;
import org.springframework.graphql.data.method.annotation.BatchMapping;
import org.springframework.graphql.data.method.annotation.GraphQlExceptionHandler;
import org.springframework.graphql.data.method.annotation.MutationMapping;
import org.springframework.kafka.annotation.KafkaHandler;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.messaging.handler.annotation.MessageExceptionHandler;
import org.springframework.messaging.handler.annotation.MessageMapping;
import org.springframework.messaging.simp.annotation.SubscribeMapping;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;

class EntryPointsTest {

    @Controller
    @RateLimited("1/s")
    static class EveryWayIn {
        @GetMapping
        void page() {}

        @MutationMapping
        void mutation() {}

        @BatchMapping
        void batch(List<String> parents) {}

        @EntityMapping
        void entity() {}

        @MessageMapping
        void message() {}

        @SubscribeMapping
        void subscription() {}

        @KafkaListener(topics = "a")
        @KafkaListener(topics = "b")
        void records() {}

        @GraphQlExceptionHandler
        void onFieldFailure(Exception failure) {}

        @MessageExceptionHandler
        void onMessageFailure(Exception failure) {}

        public void helper() {}
    }

    @KafkaListener(topics = "a")
    @RateLimited("1/s")
    static class ListenerClass {
        @KafkaHandler
        void text(String record) {}

        public void helper() {}

        @RateLimited("2/s")
        public void limitedHelper() {}
    }

    private static Map<String, EntryPoint> limitedIn(Class<?> type) {
        return new AnnotatedMethods()
                .of(type).values().stream()
                        .collect(toMap(each -> each.method().getName(), AnnotatedMethod::entryPoint));
    }

    @Test
    void aControllersAnnotationCoversWhatClientsCall() {
        assertThat(limitedIn(EveryWayIn.class))
                .isEqualTo(Map.of(
                        "page", EntryPoint.HTTP,
                        "mutation", EntryPoint.GRAPHQL,
                        "batch", EntryPoint.GRAPHQL,
                        "entity", EntryPoint.GRAPHQL,
                        "message", EntryPoint.STOMP,
                        "subscription", EntryPoint.STOMP,
                        "records", EntryPoint.LISTENER));
    }

    @Test
    void aListenerClassesAnnotationCoversItsHandlers() {
        assertThat(limitedIn(ListenerClass.class))
                .isEqualTo(Map.of("text", EntryPoint.LISTENER, "limitedHelper", EntryPoint.BEAN));
    }
}
