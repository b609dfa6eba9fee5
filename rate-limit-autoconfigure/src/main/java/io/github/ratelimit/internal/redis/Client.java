package io.github.ratelimit.internal.redis;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;

/**
 * Opens connections with the application's Redis client and its settings.
 *
 * <p>The limiter has connections of its own, and finds the masters itself. The application's would queue decisions behind its
 * commands, keep its timeouts, and could not be dropped when they lead to a server that has gone silent or has been replaced.
 */
interface Client extends AutoCloseable {

    /**
     * The servers that the application has named.
     *
     * @param addresses the one server, some nodes of the Cluster, or the Sentinels
     * @param masterName what the Sentinels call the master, if there are Sentinels
     */
    record Setup(
            List<Address> addresses,
            boolean cluster,
            @Nullable String masterName) {}

    /** Returns a client whose connections must be made within the timeout. */
    static Client of(RedisConnectionFactory factory, Duration timeout) {
        ClassLoader loader = Client.class.getClassLoader();
        Client own =
                ClassUtils.isPresent("io.lettuce.core.RedisClient", loader) ? LettuceClient.of(factory, timeout) : null;
        if (own == null && ClassUtils.isPresent("redis.clients.jedis.Connection", loader)) {
            own = JedisClient.of(factory, timeout);
        }
        return own != null ? own : new SpringDataClient(factory);
    }

    Setup setup();

    CompletableFuture<Connection> connect(Address server);

    default CompletableFuture<Connection> connectToSentinel(Address sentinel) {
        return connect(sentinel);
    }

    /** Returns whether a connection sends a command without waiting for the one before, and keeps their order. */
    default boolean pipelines() {
        return true;
    }

    /** Returns a test of whether the threads that write and read have had a turn since now. A blocking read cannot show that. */
    default BooleanSupplier watchThreads() {
        return () -> true;
    }

    @Override
    default void close() {}
}
