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
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.springframework.context.Lifecycle;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Redis as the server of a {@link SharedStore}. */
public final class RedisRemote implements Remote {

    private static final System.Logger LOG = System.getLogger(SharedStore.class.getName());

    private final RedisConnectionFactory factory;
    private final KeyLayout layout;
    private final boolean redisTime;

    /** Null until the first connection has shown it. */
    private volatile @Nullable Boolean sharded;

    private final Set<Address> clusterMasters = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean warnedOfEviction = new AtomicBoolean();

    RedisRemote(RedisConnectionFactory factory, StoreOptions options) {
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
        Client client = Client.of(factory, timeout);
        Connections connections =
                new Connections(server -> client.connect(server).thenApply(this::checkForEviction));
        Masters masters = mastersOf(client, connections, timeout);
        Router router = new Router(client, connections, masters);
        try {
            masters.find().join();
            Boolean apart = sharded;
            if (apart == null) {
                apart = client.setup().cluster() || refusesMixedShards(router, timeout);
                sharded = apart;
            }
            return new RedisLink(client, router, layout, new BatchCodec(layout, clock, redisTime), apart);
        } catch (RuntimeException e) {
            router.close();
            throw e;
        }
    }

    private Masters mastersOf(Client client, Connections connections, Duration timeout) {
        Client.Setup setup = client.setup();
        Address first = setup.addresses().get(0);
        if (setup.masterName() != null) {
            return new SentinelMaster(client, setup.masterName(), connections, layout, timeout);
        }
        return setup.cluster() && !first.equals(Address.UNKNOWN)
                ? new ClusterMasters(setup.addresses(), clusterMasters, connections, timeout)
                : shard -> first;
    }

    /** Each new connection is looked at, as it may lead to another server, or to one that has been set up anew. */
    @SuppressWarnings("FutureReturnValueIgnored") // A server that will not tell gets no warning.
    private Connection checkForEviction(Connection connection) {
        if (!warnedOfEviction.get()) {
            connection.eval(Script.EVICTION, true, new byte[0][], new byte[0]).thenAccept(policy -> {
                if (policy.length > 0 && !warnedOfEviction.getAndSet(true)) {
                    LOG.log(
                            System.Logger.Level.WARNING,
                            "Redis may evict rate limit counts when it is full, as its maxmemory-policy is "
                                    + Replies.text(policy)
                                    + ". A client whose count is evicted starts afresh, with its quota too. Set maxmemory-policy to noeviction.");
                }
            });
        }
        return connection;
    }

    /** Some hosts put a Cluster behind one address. */
    private boolean refusesMixedShards(Router router, Duration timeout) {
        byte[][] mixed = {probe(0).name().getBytes(UTF_8), probe(1).name().getBytes(UTF_8)};
        try {
            router.run(0, Script.NOTHING, mixed, new byte[0])
                    .orTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS)
                    .join();
            return false;
        } catch (CompletionException e) {
            if (Replies.errorCode(e).equals("CROSSSLOT")) {
                return true;
            }
            throw e;
        }
    }
}
