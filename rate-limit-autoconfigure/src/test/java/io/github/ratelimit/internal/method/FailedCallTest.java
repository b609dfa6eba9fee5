package io.github.ratelimit.internal.method;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.RateLimited;
import io.github.ratelimit.testing.TestApp;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.SyncTaskExecutor;
import org.springframework.http.HttpStatus;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;
import reactor.core.publisher.Mono;

/** What a bean that throws says of its caller's API key. */
class FailedCallTest {

    @EnableAsync
    static class Accounts {

        @Bean
        SyncTaskExecutor taskExecutor() {
            return new SyncTaskExecutor();
        }

        private static String check(String key) {
            if (!key.startsWith("real")) {
                throw new ResponseStatusException(HttpStatus.UNAUTHORIZED);
            }
            return "account";
        }

        @RateLimited(value = "2/hour", key = "api-key")
        public String plain(String key) {
            return check(key);
        }

        @RateLimited(value = "2/hour", key = "api-key")
        public Mono<String> lazy(String key) {
            return Mono.fromCallable(() -> check(key));
        }

        @Async
        @RateLimited(value = "2/hour", key = "api-key")
        public CompletableFuture<String> async(String key) {
            return CompletableFuture.completedFuture(check(key));
        }

        @RateLimited(policy = "api")
        public String shared(String key) {
            return check(key);
        }
    }

    @RestController
    static class Api {

        private final Accounts accounts;

        Api(Accounts accounts) {
            this.accounts = accounts;
        }

        @GetMapping("/{kind}")
        String account(@PathVariable String kind, @RequestHeader("X-API-Key") String key) {
            return switch (kind) {
                case "plain" -> accounts.plain(key);
                case "lazy" -> accounts.lazy(key).block();
                case "async" -> accounts.async(key).join();
                default -> accounts.shared(key);
            };
        }
    }

    private static TestApp app;

    @BeforeAll
    static void start() {
        app = TestApp.onTomcat("""
                rate-limit.policies.api: { paths: /shared, key: api-key, limit: 2/hour }
                """, Accounts.class, Api.class);
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    private static Stream<Integer> statuses(String path, String... keys) {
        return Stream.of(keys).map(key -> app.get(path, "X-API-Key", key).status());
    }

    @ParameterizedTest
    @ValueSource(strings = {"/plain", "/lazy", "/async"})
    void aKeyThatMakesTheMethodThrowStaysAGuessAndAProvenOneGoesOnWorking(String path) {
        assertThat(statuses(path, "real", "a", "b", "c", "real")).containsExactly(200, 401, 401, 429, 200);
    }

    @Test
    void aRequestAndItsBeanTakeOneGuessUnderOnePolicy() {
        assertThat(statuses("/shared", "a", "real", "b", "c")).containsExactly(401, 200, 401, 429);
    }
}
