package io.github.ratelimit.internal.method;

import static io.github.ratelimit.testing.TestSecurity.basic;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.github.ratelimit.RateLimitContext;
import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.RateLimited;
import io.github.ratelimit.RefusalHandler;
import io.github.ratelimit.Usage;
import io.github.ratelimit.testing.Reply;
import io.github.ratelimit.testing.TestApp;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.AliasFor;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;

class AnnotationTest {

    record Customer(String id) {}

    record Order(Customer customer, List<String> items) {}

    @Retention(RetentionPolicy.RUNTIME)
    @RateLimited
    @interface Throttled {
        @AliasFor(annotation = RateLimited.class)
        String[] value() default "2/hour";
    }

    interface Vendor {
        @RateLimited("3/hour")
        String call();
    }

    static class VendorClient implements Vendor {

        @Override
        public String call() {
            return "called";
        }

        public String callItself() {
            return call();
        }

        @RateLimited(concurrency = 1)
        public CompletableFuture<String> later(CompletableFuture<String> result) {
            return result;
        }

        @RateLimited(value = "1/hour", key = "user")
        public void perUser() {}
    }

    @RestController
    @RateLimited("1/hour")
    static class Shop {

        private final VendorClient vendor;

        Shop(VendorClient vendor) {
            this.vendor = vendor;
        }

        @ModelAttribute
        void notAHandler() {}

        @GetMapping("/first")
        void first() {}

        @GetMapping("/second")
        void second() {}

        @Throttled
        @GetMapping("/composed")
        void composed() {}

        @RateLimited("${shop.rate:2/hour}")
        @RateLimited(value = "3/hour", key = "global")
        @GetMapping("/repeated")
        void repeated() {}

        @RateLimited(policy = "search", value = "1/hour")
        @GetMapping("/search")
        void search() {}

        @RateLimited(policy = "search", cost = "2")
        @GetMapping("/suggest")
        void suggest() {}

        @RateLimited(policy = "filtered")
        @GetMapping("/filtered")
        void filtered() {}

        @GetMapping("/stacked")
        void stacked() {}

        @RateLimited(value = "4/hour", key = "#order.customer.id", cost = "#order.items?.size()")
        @PostMapping("/orders")
        void order(@RequestBody Order order) {}

        @RateLimited(value = "9/hour", cost = "#count")
        @GetMapping("/batch")
        void batch(@RequestParam double count) {}

        @RateLimited("unlimited")
        @GetMapping("/vendor")
        String vendor() {
            return vendor.call();
        }

        @RateLimited(policy = "tokens", value = "1000/hour", cost = "100")
        @GetMapping("/chat")
        CompletableFuture<Long> chat(@RequestParam long tokens, RateLimitContext limits) {
            long before = limits.usage("tokens").get(0).used();
            return CompletableFuture.supplyAsync(() -> {
                limits.settle("tokens", tokens);
                return before;
            });
        }
    }

    @RestController
    static class Fussy {

        @RateLimited("0/hour")
        @GetMapping("/fussy")
        void refuse() {}
    }

    @RestControllerAdvice
    @org.springframework.core.annotation.Order(1)
    static class CatchAll {

        @ExceptionHandler(Exception.class)
        ResponseEntity<String> any() {
            return ResponseEntity.internalServerError().body("caught");
        }
    }

    @RestControllerAdvice(assignableTypes = Fussy.class)
    static class OwnHandler {

        @ExceptionHandler
        ResponseEntity<List<String>> refused(RateLimitExceededException refusal) {
            return ResponseEntity.status(420).body(refusal.violatedPolicies());
        }
    }

    private static final String XFF = "X-Forwarded-For";
    private static TestApp app;

    @BeforeAll
    static void start() {
        app = TestApp.onTomcat("""
                rate-limit:
                  trusted-proxies: 127.0.0.1
                  policies:
                    search.limit: 3/hour
                    filtered: { paths: /filtered, limit: 2/hour }
                    by-address: { paths: /stacked, limit: 3/2h }
                    by-user: { paths: /stacked, limit: 9/hour, key: user }
                    by-header: { paths: /stacked, limit: 9/hour, key: "header:X-Who" }
                """, Shop.class, Fussy.class, VendorClient.class, CatchAll.class, OwnHandler.class);
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @BeforeEach
    void forget() {
        app.clock.advance(Duration.ofHours(2));
    }

    private static int order(String json) {
        return app.post("/orders", json, "Content-Type", "application/json").status();
    }

    @Test
    void eachHandlerOfAClassHasItsOwnAllowancePerAddress() {
        assertThat(app.get("/first").header("RateLimit-Policy")).isEqualTo("\"shop-first\";q=1;w=3600");
        assertThat(app.get("/second").status()).isEqualTo(200);
        assertThat(app.get("/first", XFF, "192.0.2.1").status()).isEqualTo(200);
        assertThat(app.get("/first").status()).isEqualTo(429);
    }

    @Test
    void aRefusalPassesACatchAllHandlerAndLooksLikeTheFilters() {
        app.statuses(2, "/composed");
        app.statuses(2, "/filtered");
        Reply byAnnotation = app.get("/composed", "Accept", "text/csv");
        Reply byFilter = app.get("/filtered");
        assertThat(byAnnotation.status()).isEqualTo(429);
        assertThat(byAnnotation.body()).isEqualTo(byFilter.body().replace("filtered", "shop-composed"));
        for (String field :
                List.of("Retry-After", "Content-Type", "Cache-Control", "RateLimit-Limit", "X-RateLimit-Reset")) {
            assertThat(byAnnotation.header(field)).isNotNull().isEqualTo(byFilter.header(field));
        }
    }

    @Test
    void aHandlerForTheVeryTypeWinsEvenBehindACatchAll() {
        Reply reply = app.get("/fussy");
        assertThat(reply.status()).isEqualTo(420);
        assertThat(reply.body()).isEqualTo("[\"fussy-refuse\"]");
    }

    @Test
    void repeatedAnnotationsAllHold() {
        assertThat(app.statuses(3, "/repeated")).containsExactly(200, 200, 429);
        assertThat(app.statuses(2, "/repeated", XFF, "192.0.2.1")).containsExactly(200, 429);
    }

    @Test
    void methodsThatNameAPolicyShareItAndTheSettingsOverrideIt() {
        assertThat(Stream.of("/search", "/suggest", "/search")
                        .map(path -> app.get(path).status()))
                .containsExactly(200, 200, 429);
    }

    @Test
    void aPolicyThatThePathAndTheAnnotationBothUseCountsOnce() {
        assertThat(app.statuses(3, "/filtered")).containsExactly(200, 200, 429);
    }

    @Test
    void aRefusalAtTheControllerRefundsAllButTheAddressLimitAndItsWaitCoversThat() {
        Supplier<Reply> call = () -> app.get("/stacked", "Authorization", basic("ann", "secret"), "X-Who", "w");
        assertThat(call.get().header("RateLimit-Policy"))
                .contains("by-address", "by-user", "by-header", "shop-stacked");
        assertThat(call.get().header("Retry-After")).isEqualTo("3600");
        assertThat(call.get().header("Retry-After")).isEqualTo("7200");
        assertThat(app.used("by-user", "ann")).containsExactly(1L);
        assertThat(app.used("by-header", "w")).containsExactly(1L);
        assertThat(app.used("by-address", "127.0.0.1")).containsExactly(3L);
    }

    @Test
    void expressionsGiveTheKeyAndTheCost() {
        assertThat(order("{\"customer\":{\"id\":\"A\"},\"items\":[\"1\",\"2\",\"3\"]}"))
                .isEqualTo(200);
        assertThat(order("{\"customer\":{\"id\":\" a\"},\"items\":[\"1\",\"2\"]}"))
                .isEqualTo(429);
        assertThat(order("{\"customer\":{\"id\":\"b\"},\"items\":[\"1\",\"2\"]}"))
                .isEqualTo(200);
    }

    @Test
    void aNullOnTheExpressionsPathIsCountedByAddress() {
        assertThat(Stream.generate(() -> order("{}")).limit(5)).containsExactly(200, 200, 200, 200, 429);
        assertThat(app.counted("ratelimit.key.missing", "policy", "shop-order")).isEqualTo(5);
    }

    @Test
    void aCallerCannotEarnPermitsWithAnOddCost() {
        assertThat(Stream.of("0.1", "2")
                        .map(count -> app.get("/batch?count=" + count).header("RateLimit-Remaining")))
                .containsExactly("8", "6");
        for (String count : List.of("-5", "NaN", "1e300")) {
            Reply never = app.get("/batch?count=" + count);
            assertThat(never.status()).isEqualTo(429);
            assertThat(never.header("Retry-After")).isNull();
        }
    }

    @Test
    void aControllerSettlesTheRealCostFromAnyThread() {
        assertThat(app.get("/chat?tokens=30").body()).isEqualTo("100");
        assertThat(app.get("/chat?tokens=2000").body()).isEqualTo("130");
        assertThat(app.get("/chat?tokens=1").status()).isEqualTo(429);
    }

    @Test
    void aServiceHasOneAllowanceForAllRequestsAndJobs() {
        VendorClient vendor = app.bean(VendorClient.class);
        assertThat(app.get("/vendor", XFF, "192.0.2.1").body()).isEqualTo("called");
        assertThat(app.get("/vendor", XFF, "192.0.2.2").body()).isEqualTo("called");
        assertThat(vendor.call()).isEqualTo("called");
        assertThat(app.get("/vendor", XFF, "192.0.2.3").header("Retry-After")).isEqualTo("3600");
        assertThatThrownBy(vendor::call).isInstanceOf(RateLimitExceededException.class);
    }

    @Test
    void aBeansCallToItsOwnMethodIsNotLimited() {
        assertThat(Stream.generate(app.bean(VendorClient.class)::callItself).limit(9))
                .containsOnly("called");
    }

    @Test
    void outsideARequestAKeyThatNeedsOneMeansGlobal() {
        VendorClient vendor = app.bean(VendorClient.class);
        vendor.perUser();
        assertThatThrownBy(vendor::perUser).isInstanceOf(RateLimitExceededException.class);
    }

    @Test
    void aServicesPlaceIsHeldUntilItsFutureCompletes() {
        VendorClient vendor = app.bean(VendorClient.class);
        CompletableFuture<String> pending = vendor.later(new CompletableFuture<>());
        assertThatThrownBy(() -> vendor.later(new CompletableFuture<>()).join())
                .isInstanceOf(RateLimitExceededException.class);
        pending.complete("done");
        assertThat(vendor.later(CompletableFuture.completedFuture("next"))).isCompletedWithValue("next");
    }

    static class PlainText {

        @Bean
        RefusalHandler plainText() {
            return (request, response, refusal) ->
                    response.getWriter().print("slow down, " + refusal.violatedPolicies());
        }
    }

    @Test
    void aRefusalHandlerWritesTheBodyForBothAndLazyBeansAreLimitedToo() {
        try (TestApp custom = TestApp.onTomcat(
                "spring.main.lazy-initialization: true\nrate-limit.policies.p: { paths: /p, limit: 0/s }",
                Fussy.class,
                PlainText.class)) {
            assertThat(Stream.of("/p", "/fussy").map(custom::get))
                    .extracting(Reply::status, Reply::body)
                    .containsExactly(tuple(429, "slow down, [p]"), tuple(429, "slow down, [fussy-refuse]"));
        }
    }

    @Test
    void turnedOffNothingIsLimitedAndTheContextArgumentStillWorks() {
        try (TestApp off = TestApp.onTomcat("rate-limit.enabled: false", Fussy.class, UsesContext.class)) {
            assertThat(off.get("/fussy").status()).isEqualTo(200);
            assertThat(off.get("/usage").body()).isEqualTo("[]");
        }
    }

    @RestController
    static class UsesContext {

        @GetMapping("/usage")
        List<Usage> usage(RateLimitContext limits) {
            return limits.usage("any");
        }
    }
}
