package io.github.ratelimit.benchmarks;

import io.github.ratelimit.RateLimited;
import java.util.function.Function;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;
import reactor.core.publisher.Mono;

/** A service's {@code Mono}, called and subscribed to in one thread. */
final class MonoBenchmark {
    /** Reading the clock would be much of a single call. */
    private static final int BATCH = 100;

    static class Plain {
        Mono<String> echo(String text) {
            return Mono.just(text);
        }
    }

    static class Limited {
        @RateLimited(value = Apps.PLENTY_A_MINUTE, key = "global")
        Mono<String> echo(String text) {
            return Mono.just(text);
        }
    }

    private MonoBenchmark() {}

    static void print() throws Exception {
        try (ConfigurableApplicationContext app = Protocols.app(WebApplicationType.NONE, Plain.class, Limited.class)
                .run()) {
            Twins.time(app, BATCH, 1, calls(app.getBean(Plain.class)::echo), calls(app.getBean(Limited.class)::echo))
                    .print("a service's `Mono`");
        }
    }

    private static Twins.Call calls(Function<String, Mono<String>> service) {
        return () -> {
            for (int call = 0; call < BATCH; call++) {
                Twins.expect("ok", service.apply("ok").block());
            }
        };
    }
}
