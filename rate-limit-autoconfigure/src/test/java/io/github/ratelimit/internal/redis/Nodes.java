package io.github.ratelimit.internal.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.store.MemoryBudget;
import io.github.ratelimit.internal.store.shared.Link;
import io.github.ratelimit.internal.store.shared.StoreClock;
import io.github.ratelimit.internal.store.shared.StoreOptions;
import io.github.ratelimit.internal.support.Meters;
import io.github.ratelimit.testing.Eventually;
import io.github.ratelimit.testing.TestAllowance;
import io.github.ratelimit.testing.TestStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;

/** The stores of a fleet, which share one Redis. */
final class Nodes implements AutoCloseable {

    /** For tests in which Redis answers: a busy machine must not look like an outage. */
    static final Duration PATIENT = Duration.ofSeconds(30);

    /** For tests that wait a timeout out. */
    static final Duration BRIEF = Duration.ofMillis(500);

    final AtomicReference<Duration> nextReplyHeldUpFor = new AtomicReference<>(Duration.ZERO);
    final AtomicLong outages = new AtomicLong();
    final AtomicLong fallbacks = new AtomicLong();
    private final RedisConnectionFactory factory;
    private final List<TestStore> stores = new ArrayList<>();

    Nodes(Driver driver, RedisConfiguration servers) {
        this.factory = driver.connect(servers);
    }

    Nodes(Driver driver, int port) {
        this(driver, new RedisStandaloneConfiguration(RedisServer.HOST, port));
    }

    TestStore start(RateLimitClock clock) {
        return start(clock, PATIENT);
    }

    TestStore start(RateLimitClock clock, Duration timeout) {
        return start(clock, new StoreOptions("shop", null, timeout, false));
    }

    /** Starts a store in a namespace that nothing has used. */
    TestStore startAlone(RateLimitClock clock) {
        return awaitUp(start(clock, new StoreOptions("app-" + stores.size() + "-" + hashCode(), null, PATIENT, false)));
    }

    TestStore start(RateLimitClock clock, StoreOptions options) {
        MemoryBudget budget = MemoryBudget.of(null, 10_000, 10_000).forSharedStore();
        TestStore store = new TestStore(RedisRemote.openStore(factory, options, clock, budget, new Meters() {
            @Override
            public LongConsumer timer(String name, String description) {
                return nanos -> {
                    Duration pause = nextReplyHeldUpFor.getAndSet(Duration.ZERO);
                    if (!pause.isZero()) {
                        new CompletableFuture<>()
                                .completeOnTimeout("", pause.toMillis(), TimeUnit.MILLISECONDS)
                                .join();
                    }
                };
            }

            @Override
            public Count counter(String name, String description, String... tags) {
                AtomicLong count =
                        name.endsWith("outages") ? outages : name.endsWith("fallbacks") ? fallbacks : new AtomicLong();
                return new Count() {
                    @Override
                    public void increment() {
                        count.incrementAndGet();
                    }

                    @Override
                    public long value() {
                        return count.get();
                    }
                };
            }
        }));
        stores.add(store);
        return store;
    }

    /** Returns a link as a store would open it. */
    Link connect(RateLimitClock clock) {
        return new RedisRemote(factory, new StoreOptions("shop", null, PATIENT, false))
                .connect(new StoreClock(clock, false), PATIENT);
    }

    static TestStore awaitUp(TestStore store) {
        Eventually.holds(() -> assertThat(store.isUp())
                .as("up; last failure: %s", store.failure())
                .isTrue());
        return store;
    }

    static long passed(TestAllowance allowance, Key key, int tries) {
        return IntStream.range(0, tries)
                .filter(i -> allowance.reserve(key, 1, 0).allowed())
                .count();
    }

    static long used(TestAllowance allowance, Key key) {
        return allowance.peek(key, 0, 0).status(0).used();
    }

    @Override
    public void close() throws Exception {
        stores.forEach(TestStore::close);
        ((DisposableBean) factory).destroy();
    }
}
