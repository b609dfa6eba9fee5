package io.github.ratelimit.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.store.MemoryBudget;
import io.github.ratelimit.internal.store.shared.Link;
import io.github.ratelimit.internal.store.shared.Remote;
import io.github.ratelimit.internal.store.shared.SharedStore;
import io.github.ratelimit.internal.store.shared.StateKey;
import io.github.ratelimit.internal.store.shared.StoreClock;
import io.github.ratelimit.internal.store.shared.StoreOptions;
import io.github.ratelimit.internal.support.Meters;
import java.time.Duration;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.context.Lifecycle;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Redis as the server of a {@link SharedStore}. */
public final class RedisRemote implements Remote {

    private final RedisConnectionFactory factory;
    private final KeyLayout layout;
    private final boolean redisTime;

    /** Null until the first connection has shown it. */
    private @Nullable Boolean sharded;

    private RedisRemote(RedisConnectionFactory factory, StoreOptions options) {
        this.factory = factory;
        this.layout = new KeyLayout(options.namespace(), options.secret());
        this.redisTime = options.serverTime();
    }

    /** Returns a store in Redis, which starts in an outage if it cannot connect. */
    public static SharedStore openStore(
            RedisConnectionFactory factory,
            StoreOptions options,
            RateLimitClock nodeClock,
            MemoryBudget budget,
            Meters meters) {
        return new SharedStore(
                new RedisRemote(factory, options),
                new StoreClock(nodeClock, options.serverTime()),
                options.timeout(),
                budget,
                meters);
    }

    @Override
    public String name() {
        return "Redis";
    }

    @Override
    public int shards() {
        return KeyLayout.SHARDS;
    }

    @Override
    public StateKey stateOf(String name, Key key) {
        return layout.state(name, key);
    }

    @Override
    public StateKey internalState(String name, int shard) {
        return layout.internal(name, shard);
    }

    @Override
    public boolean isPaused() {
        return factory instanceof Lifecycle client && !client.isRunning();
    }

    @Override
    public Link connect(StoreClock clock, Duration timeout) {
        ScriptRunner runner = ScriptRunner.open(factory, timeout);
        try {
            if (sharded == null) {
                sharded = runner.clustered() || refusesMixedShards(runner, timeout);
            }
            return new RedisLink(runner, layout, new BatchCodec(layout, clock, redisTime), sharded);
        } catch (RuntimeException e) {
            runner.close();
            throw e;
        }
    }

    /** Some hosts put a Cluster behind one address. */
    private boolean refusesMixedShards(ScriptRunner runner, Duration timeout) {
        byte[][] mixed = {probe(0).name().getBytes(UTF_8), probe(1).name().getBytes(UTF_8)};
        try {
            runner.run(Script.NOTHING, true, mixed, new byte[0])
                    .toCompletableFuture()
                    .orTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS)
                    .join();
            return false;
        } catch (CompletionException e) {
            if (String.valueOf(NestedExceptionUtils.getMostSpecificCause(e).getMessage())
                    .contains("CROSSSLOT")) {
                return true;
            }
            throw e;
        }
    }
}
