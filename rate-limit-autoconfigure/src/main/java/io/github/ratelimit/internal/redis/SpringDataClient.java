package io.github.ratelimit.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.internal.support.Scheduler;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.springframework.data.redis.connection.RedisClusterConnection;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisScriptingCommands;
import org.springframework.data.redis.connection.ReturnType;

/**
 * Any other client, through Spring Data's blocking API. Its threads do the waiting, so a request can stop. The client finds the
 * servers itself, so they count as one.
 */
final class SpringDataClient implements Client {

    /** The size of the connection pool that Spring Boot sets up. */
    private static final int THREADS = 8;

    private final RedisConnectionFactory factory;
    private final boolean cluster;
    private final ExecutorService threads =
            Executors.newFixedThreadPool(THREADS, task -> Scheduler.newThread("rate-limit-redis-call", task));

    SpringDataClient(RedisConnectionFactory factory) {
        this.factory = factory;
        try (RedisConnection connection = factory.getConnection()) {
            this.cluster = connection instanceof RedisClusterConnection;
        }
    }

    @Override
    public Setup setup() {
        return new Setup(List.of(Address.UNKNOWN), cluster, null);
    }

    @Override
    public CompletableFuture<Connection> connect(Address server) {
        return completedFuture(new Borrowing());
    }

    @Override
    public boolean pipelines() {
        return false;
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }

    /** Borrows one of the application's connections for each call. */
    private final class Borrowing implements Connection {

        @Override
        public CompletableFuture<byte[]> eval(Script script, boolean sendSource, byte[][] keys, byte[] argument) {
            byte[][] keysAndArgument = Arrays.copyOf(keys, keys.length + 1);
            keysAndArgument[keys.length] = argument;
            return CompletableFuture.supplyAsync(() -> call(script, sendSource, keysAndArgument), threads);
        }

        private byte[] call(Script script, boolean sendSource, byte[][] keysAndArgument) {
            int keys = keysAndArgument.length - 1;
            try (RedisConnection connection = factory.getConnection()) {
                RedisScriptingCommands commands = connection.scriptingCommands();
                byte[] reply = sendSource
                        ? commands.<byte[]>eval(
                                script.source().getBytes(UTF_8), ReturnType.VALUE, keys, keysAndArgument)
                        : commands.<byte[]>evalSha(script.sha1(), ReturnType.VALUE, keys, keysAndArgument);
                return requireNonNull(reply);
            }
        }

        @Override
        public CompletableFuture<List<?>> ask(String command, String... arguments) {
            return CompletableFuture.failedFuture(new UnsupportedOperationException(command));
        }

        @Override
        public boolean isOpen() {
            return true;
        }

        @Override
        public void close() {}
    }
}
