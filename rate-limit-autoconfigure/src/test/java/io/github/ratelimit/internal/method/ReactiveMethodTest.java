package io.github.ratelimit.internal.method;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ratelimit.ClientResolver;
import io.github.ratelimit.Decision;
import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.RateLimited;
import io.github.ratelimit.internal.adapter.ActiveRequest;
import io.github.ratelimit.internal.adapter.CurrentCaller;
import io.github.ratelimit.internal.engine.Lease;
import io.github.ratelimit.internal.engine.PermitRequest;
import io.github.ratelimit.internal.engine.Refusal;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.testing.Eventually;
import io.github.ratelimit.testing.TestApp;
import io.micrometer.context.ContextSnapshotFactory;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.reactivestreams.Publisher;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.concurrent.DelegatingSecurityContextRunnable;
import org.springframework.security.config.annotation.method.configuration.EnableReactiveMethodSecurity;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.core.context.SecurityContextImpl;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

@ExtendWith(OutputCaptureExtension.class)
class ReactiveMethodTest {

    static class Quotes {

        private final AtomicInteger runs = new AtomicInteger();

        public int takeRuns() {
            return runs.getAndSet(0);
        }

        private Mono<String> fail() {
            runs.incrementAndGet();
            return Mono.error(new IOException("The vendor is away"));
        }

        @RateLimited("2/minute")
        public Mono<String> failing() {
            return fail();
        }

        @PreAuthorize("hasRole('ADMIN')")
        @RateLimited("2/minute")
        public Mono<String> guarded() {
            return fail();
        }

        @PreAuthorize("hasRole('ADMIN')")
        @RateLimited(policy = "crowded", value = "1000000/hour")
        public Mono<String> crowded() {
            return Mono.just("in");
        }

        @RateLimited(value = "1/minute", key = "header:X-Tenant")
        public Mono<String> kept() {
            return Mono.just("kept");
        }

        @RateLimited(value = "1/minute", key = "user")
        public Mono<String> keptPerUser() {
            return Mono.just("kept");
        }

        @RateLimited(concurrency = 1)
        public Mono<String> alone(Mono<String> work) {
            return work;
        }

        @RateLimited(concurrency = 1)
        public Flux<String> streamAlone(Flux<String> work) {
            return work;
        }

        @RateLimited(policy = "paced", value = "1/minute", maxWait = "5m", key = "#key")
        public Mono<String> paced(String key) {
            runs.incrementAndGet();
            return Mono.just(key);
        }

        @RateLimited(value = "1/minute", maxWait = "5m")
        public String pacedAndPlain() {
            return "plain";
        }

        @RateLimited(value = "1/minute", maxWait = "90s")
        public CompletableFuture<String> pacedStage() {
            return CompletableFuture.completedFuture("stage");
        }

        @RateLimited(value = "1/minute", key = "user")
        public Mono<String> perUser() {
            return Mono.just("mine");
        }

        @RateLimited(value = "1/minute", key = "header:X-Tenant")
        public Mono<String> perTenant() {
            return Mono.just("ours");
        }

        @RateLimited(value = "1/minute", key = "header:X-Tenant")
        public String plainPerTenant() {
            return "ours";
        }

        @RateLimited("100/minute")
        public Mono<String> around(Supplier<Mono<String>> body) {
            return body.get();
        }
    }

    static class NoClients {

        @Bean
        ClientResolver clients() {
            return identity -> null;
        }
    }

    @EnableReactiveMethodSecurity
    static class Secured {}

    @RestController
    static class Desk {

        static final BlockingQueue<Mono<String>> UNSUBSCRIBED = new LinkedBlockingQueue<>();
        private final Quotes quotes;
        private final AtomicReference<Mono<String>> kept = new AtomicReference<>();

        Desk(Quotes quotes) {
            this.quotes = quotes;
        }

        @GetMapping("/later")
        void later() {
            UNSUBSCRIBED.add(quotes.perTenant());
        }

        @GetMapping("/kept")
        Mono<String> kept() {
            return kept.updateAndGet(made -> made != null ? made : quotes.kept());
        }

        @GetMapping("/own")
        @RateLimited(policy = "own", value = "1/minute")
        Mono<String> own() {
            return Mono.just("own");
        }

        @GetMapping("/quote")
        Mono<String> quote() {
            return quotes.perTenant();
        }
    }

    private static TestApp app;
    private static Quotes quotes;

    @BeforeAll
    static void start() {
        app = TestApp.onTomcat("", Quotes.class, Secured.class, Desk.class);
        quotes = app.bean(Quotes.class);
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @BeforeEach
    void forgetRuns() {
        quotes.takeRuns();
    }

    private static void assertRefused(Publisher<?> call) {
        assertThatThrownBy(() -> Flux.from(call).blockLast()).isInstanceOf(RateLimitExceededException.class);
    }

    private static <T> Mono<T> as(String user, String role, Mono<T> call) {
        return call.contextWrite(ReactiveSecurityContextHolder.withAuthentication(
                new TestingAuthenticationToken(user, "", "ROLE_" + role)));
    }

    private static Caller tenant(String name) {
        return part -> part.source() == KeyPart.Source.HEADER ? name : null;
    }

    private static <T> T onEventLoop(Callable<T> call) {
        return Mono.fromCallable(call).subscribeOn(Schedulers.parallel()).block();
    }

    @Test
    void eachSubscriptionPaysAndARefusedOneDoesNotRunTheMethod() {
        Mono<String> call = quotes.failing();
        assertThat(quotes.takeRuns()).isZero();

        assertRefused(call.retry(9));

        assertThat(quotes.takeRuns()).isEqualTo(2);
    }

    @Test
    void aForbiddenCallTakesNoPermitAndARetryDoesNotSlipPastTheLimit() {
        assertThatThrownBy(() -> as("eve", "USER", quotes.guarded().retry(9)).block())
                .isInstanceOf(AccessDeniedException.class);

        assertRefused(as("ada", "ADMIN", quotes.guarded().retry(9)));

        assertThat(quotes.takeRuns()).isEqualTo(2);
    }

    @Test
    void eachSubscriptionPaysWhenThreadsShareOneSecuredMono() {
        for (int round = 0; round < 200; round++) {
            Mono<String> shared = as("ada", "ADMIN", quotes.crowded());
            Flux.range(0, 4)
                    .flatMap(thread -> shared.repeat(24).subscribeOn(Schedulers.boundedElastic()))
                    .blockLast();
        }

        assertThat(app.used("crowded", "")).containsExactly(20_000L);
    }

    @Test
    void aMonoThatIsKeptIsChargedToEachRequestThatSubscribes() {
        assertThat(Stream.of("maker", "other", "other")
                        .map(name -> app.get("/kept", "X-Tenant", name).status()))
                .containsExactly(200, 200, 429);
    }

    @Test
    void theUserWhoMadeAMonoIsNotChargedForAnotherCaller() {
        List<Mono<String>> made = new ArrayList<>();
        Runnable make = new DelegatingSecurityContextRunnable(
                () -> made.add(quotes.keptPerUser()),
                new SecurityContextImpl(new TestingAuthenticationToken("maker", "", "ROLE_USER")));
        make.run();

        made.get(0)
                .contextWrite(context -> context.put(CurrentCaller.CONTEXT_KEY, tenant("anonymous")))
                .block();

        assertThat(as("maker", "USER", quotes.keptPerUser()).block()).isEqualTo("kept");
    }

    @Test
    void aClientResolverOnAnEventLoopIsWarnedOf(CapturedOutput log) {
        try (TestApp resolving = TestApp.withoutWeb("", Quotes.class, NoClients.class)) {
            onEventLoop(() -> {
                CurrentCaller.runAs(part -> "ann", resolving.bean(Quotes.class)::plainPerTenant);
                return "done";
            });
        }

        assertThat(log.getAll()).containsOnlyOnce("blocks that thread while the ClientResolver runs");
    }

    @Test
    void aPlaceIsHeldUntilTheSubscriptionEndsOrIsCancelled() {
        Sinks.One<String> work = Sinks.one();
        quotes.alone(work.asMono()).subscribe();
        assertRefused(quotes.alone(Mono.just("second")));
        work.tryEmitValue("first");

        Disposable endless = quotes.alone(Mono.never()).subscribe();
        assertRefused(quotes.alone(Mono.just("second")));
        endless.dispose();

        assertThat(quotes.alone(Mono.just("one"))
                        .flatMap(one -> quotes.alone(Mono.just("two")))
                        .block())
                .isEqualTo("two");
    }

    @Test
    void aStreamHoldsItsPlacePastItsFirstElement() {
        Disposable stream =
                quotes.streamAlone(Flux.just("first").concatWith(Flux.never())).subscribe();
        assertRefused(quotes.streamAlone(Flux.empty()));
        stream.dispose();

        assertThat(quotes.streamAlone(Flux.just("a", "b"))
                        .repeat(1)
                        .collectList()
                        .block())
                .containsExactly("a", "b", "a", "b");
    }

    @Test
    void aWaitHoldsNoThreadAndCancellingItGivesThePermitBack() throws Exception {
        quotes.paced("k").block();
        quotes.paced("k").subscribe().dispose();
        Eventually.holds(() -> assertThat(app.used("paced", "k")).containsExactly(1L));

        CompletableFuture<String> next = quotes.paced("k").toFuture();
        assertThat(next).isNotDone();
        app.clock.advanceSeconds(60);

        assertThat(next.get()).isEqualTo("k");
        assertThat(quotes.takeRuns()).isEqualTo(2);
    }

    @Test
    void theUserComesFromTheReactorContext() {
        as("ada", "USER", quotes.perUser()).block();

        assertRefused(as("ada", "USER", quotes.perUser()));
        assertThat(as("bob", "USER", quotes.perUser()).block()).isEqualTo("mine");
    }

    @Test
    void theCallerOfTheContextReachesPlainAndReactiveMethodsFurtherDown() {
        Mono<String> plain = quotes.around(() -> Mono.just(quotes.plainPerTenant()));
        Function<String, Mono<String>> asTenant =
                name -> plain.contextWrite(context -> context.put(CurrentCaller.CONTEXT_KEY, tenant(name)));
        asTenant.apply("acme").block();
        assertRefused(asTenant.apply("acme"));
        assertThat(asTenant.apply("globex").block()).isEqualTo("ours");

        List<Mono<String>> calls = new ArrayList<>();
        for (String name : List.of("north", "south", "north")) {
            CurrentCaller.runAs(
                    tenant(name),
                    () -> calls.add(quotes.around(
                            () -> Mono.just(1).publishOn(Schedulers.parallel()).flatMap(one -> quotes.perTenant()))));
        }
        assertThat(calls.get(0).then(calls.get(1)).block()).isEqualTo("ours");
        assertRefused(calls.get(2));
    }

    @Test
    void aServletRequestIsStillTheCallerAfterItHasEnded() throws Exception {
        Stream.of("east", "west", "east").forEach(name -> app.get("/later", "X-Tenant", name));
        BlockingQueue<Mono<String>> calls = Desk.UNSUBSCRIBED;

        assertThat(calls.take().then(calls.take()).block()).isEqualTo("ours");
        assertRefused(calls.take());
    }

    @Test
    void aRefusedMonoIsA429UnderMvc() {
        assertThat(app.statuses(2, "/quote", "X-Tenant", "initech")).containsExactly(200, 429);
    }

    @Test
    void aHandlerJoinsTheRequestInItsContextAndStandsAloneWithoutOne() {
        List<String> asked = new ArrayList<>();
        ActiveRequest request = new ActiveRequest() {
            @Override
            public Caller caller() {
                return Caller.NOBODY;
            }

            @Override
            public Lease lease() {
                throw new UnsupportedOperationException();
            }

            @Override
            public CompletableFuture<Refusal> admit(List<PermitRequest> permits) {
                permits.forEach(permit -> asked.add(permit.policy().name()));
                return Lease.ADMITTED;
            }
        };
        Mono<String> call = app.bean(Desk.class).own();

        call.contextWrite(context -> context.put(ActiveRequest.class, request)).block();

        assertThat(asked).containsExactly("own");
        assertThat(call.block()).isEqualTo("own");
        assertRefused(call);
    }

    @Test
    void contextPropagationCarriesTheCaller() {
        List<Runnable> tasks = new ArrayList<>();
        CurrentCaller.runAs(
                tenant("hooli"),
                () -> tasks.add(
                        ContextSnapshotFactory.builder().build().captureAll().wrap(() -> {
                            quotes.plainPerTenant();
                        })));
        tasks.get(0).run();

        assertThat(CurrentCaller.get()).isNull();
        assertThatThrownBy(() -> CurrentCaller.runAs(tenant("hooli"), quotes::plainPerTenant))
                .isInstanceOf(RateLimitExceededException.class);
    }

    @Test
    void automaticPropagationTellsAPlainMethodItsCallerOnAnEventLoop() {
        Function<String, Mono<String>> asTenant = name -> Mono.fromCallable(quotes::plainPerTenant)
                .subscribeOn(Schedulers.parallel())
                .contextWrite(context -> context.put(CurrentCaller.CONTEXT_KEY, tenant(name)));
        Hooks.enableAutomaticContextPropagation();
        try {
            assertThat(asTenant.apply("up").then(asTenant.apply("down")).block())
                    .isEqualTo("ours");
            assertRefused(asTenant.apply("up"));
        } finally {
            Hooks.disableAutomaticContextPropagation();
        }
    }

    @Test
    void aPlainMethodIsRefusedOnAnEventLoopWhereItWouldSleep(CapturedOutput log) {
        onEventLoop(quotes::pacedAndPlain);

        assertThatThrownBy(() -> onEventLoop(quotes::pacedAndPlain)).isInstanceOf(RateLimitExceededException.class);
        assertThat(log.getAll())
                .containsOnlyOnce("pacedAndPlain() has a rate limit")
                .contains("Make it return a Mono");
    }

    @Test
    void aStageWaitsWithoutBlockingAnEventLoop() throws Exception {
        List<CompletableFuture<String>> stages =
                onEventLoop(() -> List.of(quotes.pacedStage(), quotes.pacedStage(), quotes.pacedStage()));

        assertThat(stages.get(0)).isCompletedWithValue("stage");
        assertThat(stages.get(1)).isNotDone();
        assertThatThrownBy(stages.get(2)::join).hasCauseInstanceOf(RateLimitExceededException.class);
        app.clock.advanceSeconds(60);
        assertThat(stages.get(1).get()).isEqualTo("stage");
    }

    @Test
    void closingTheContextEndsTheWaits() {
        CompletableFuture<String> subscription;
        CompletableFuture<Decision> acquisition;
        try (TestApp closing = TestApp.withoutWeb("", Quotes.class)) {
            Mono<String> call = closing.bean(Quotes.class).paced("k");
            subscription = call.then(call).toFuture();
            acquisition = closing.limiter()
                    .acquireAsync("paced", "k", 1, Duration.ofHours(1))
                    .toCompletableFuture();
        }

        assertThatThrownBy(subscription::get).hasCauseInstanceOf(RateLimitExceededException.class);
        assertThatThrownBy(acquisition::get).hasCauseInstanceOf(RateLimitExceededException.class);
    }
}
