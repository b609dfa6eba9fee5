package io.github.ratelimit.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.internal.support.Scheduler;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.RedisURI;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ArrayOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.resource.Transports;
import io.netty.channel.EventLoopGroup;
import java.lang.reflect.Field;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.ReflectionUtils;

/** Connects with Lettuce, on the application's event loops. */
final class LettuceClient implements Client {

    private final RedisClient client;
    private final RedisURI settings;
    private final Setup setup;
    private final Duration timeout;
    private final EventLoopGroup eventLoops;

    /** Counts the connections that are open or under way, and this object until it is closed. */
    private final AtomicInteger users = new AtomicInteger(1);

    private LettuceClient(AbstractRedisClient application, RedisURI settings, Setup setup, Duration timeout) {
        this.settings = settings;
        this.setup = setup;
        this.timeout = timeout;
        this.client = RedisClient.create(application.getResources());
        ClientOptions options = application.getOptions();
        // The store watches for silence and reconnects by itself. Lettuce would log each attempt.
        client.setOptions(options.mutate()
                .autoReconnect(false)
                .timeoutOptions(TimeoutOptions.create())
                .socketOptions(options.getSocketOptions()
                        .mutate()
                        .connectTimeout(timeout)
                        .build())
                .build());
        this.eventLoops = client.getResources().eventLoopGroupProvider().allocate(Transports.eventLoopGroupClass());
    }

    /** Returns null if the factory is not Lettuce's, or alone knows where Redis is, as with a static master and replicas. */
    static @Nullable Client of(RedisConnectionFactory factory, Duration timeout) {
        if (!(factory instanceof LettuceConnectionFactory application)) {
            return null;
        }
        AbstractRedisClient client = application.getRequiredNativeClient();
        List<RedisURI> uris = urisOf(client);
        if (uris.isEmpty()) {
            return null;
        }
        RedisURI first = uris.get(0);
        boolean sentinels = !first.getSentinels().isEmpty();
        if (!sentinels && first.getHost() == null && first.getSocket() == null) {
            return null;
        }
        List<Address> addresses = (sentinels ? first.getSentinels() : uris)
                .stream().map(LettuceClient::addressOf).toList();
        return new LettuceClient(
                client,
                first,
                new Setup(
                        addresses,
                        client instanceof RedisClusterClient,
                        sentinels ? first.getSentinelMasterId() : null),
                timeout);
    }

    /** A client's URIs hold the credentials and TLS settings as the application has made them. Lettuce has no getter for them. */
    private static List<RedisURI> urisOf(AbstractRedisClient client) {
        Field field = ReflectionUtils.findField(
                client.getClass(), client instanceof RedisClusterClient ? "initialUris" : "redisURI");
        Object value = field != null && field.trySetAccessible() ? ReflectionUtils.getField(field, client) : null;
        if (value instanceof Iterable<?> several) {
            return StreamSupport.stream(several.spliterator(), false)
                    .map(RedisURI.class::cast)
                    .toList();
        }
        return value instanceof RedisURI one ? List.of(one) : List.of();
    }

    private static Address addressOf(RedisURI uri) {
        return uri.getSocket() != null ? Address.UNKNOWN : new Address(uri.getHost(), uri.getPort());
    }

    @Override
    public Setup setup() {
        return setup;
    }

    @Override
    public CompletableFuture<Connection> connect(Address server) {
        RedisURI.Builder uri = RedisURI.builder(settings);
        return open(
                server.equals(Address.UNKNOWN)
                        ? uri
                        : uri.withHost(server.host()).withPort(server.port()));
    }

    @Override
    public CompletableFuture<Connection> connectToSentinel(Address sentinel) {
        return open(
                RedisURI.builder(settings.getSentinels().get(setup.addresses().indexOf(sentinel))));
    }

    private CompletableFuture<Connection> open(RedisURI.Builder uri) {
        if (users.getAndUpdate(count -> count == 0 ? 0 : count + 1) == 0) {
            return CompletableFuture.failedFuture(new IllegalStateException("The client is closed."));
        }
        return completedFuture(uri.withTimeout(timeout))
                .thenCompose(built -> client.connectAsync(ByteArrayCodec.INSTANCE, built.build()))
                .<Connection>thenApply(opened -> new Channel(opened, this::release))
                .whenComplete((opened, failure) -> {
                    if (failure != null) {
                        release();
                    }
                });
    }

    @Override
    public BooleanSupplier watchThreads() {
        List<Future<?>> turns = new ArrayList<>();
        try {
            eventLoops.forEach(loop -> turns.add(loop.submit(() -> {})));
        } catch (RejectedExecutionException shutDown) {
            return () -> true;
        }
        return () -> turns.stream().allMatch(Future::isDone);
    }

    @Override
    public void close() {
        release();
    }

    /** A client that shuts down closes its connections, and warns if they are closed again. So it waits for the last of them. */
    @SuppressWarnings(
            "FutureReturnValueIgnored") // Nothing waits for the threads, which end only if the application has no use
    // for them.
    private void release() {
        if (users.decrementAndGet() == 0) {
            Scheduler.runChore(() -> {
                client.shutdownAsync(0, 1, TimeUnit.SECONDS);
                client.getResources().eventLoopGroupProvider().release(eventLoops, 0, 1, TimeUnit.SECONDS);
            });
        }
    }

    private record Channel(StatefulRedisConnection<byte[], byte[]> lettuce, Runnable onClosed) implements Connection {

        @Override
        public CompletableFuture<byte[]> eval(Script script, boolean sendSource, byte[][] keys, byte[] argument) {
            RedisFuture<byte[]> reply = sendSource
                    ? lettuce.async().eval(script.source(), ScriptOutputType.VALUE, keys, argument)
                    : lettuce.async().evalsha(script.sha1(), ScriptOutputType.VALUE, keys, argument);
            return reply.toCompletableFuture();
        }

        @Override
        public CompletableFuture<List<?>> ask(String command, String... arguments) {
            CommandArgs<byte[], byte[]> words = new CommandArgs<>(ByteArrayCodec.INSTANCE);
            Arrays.stream(arguments).forEach(word -> words.add(word.getBytes(UTF_8)));
            return lettuce.async()
                    .dispatch(CommandType.valueOf(command), new ArrayOutput<>(ByteArrayCodec.INSTANCE), words)
                    .toCompletableFuture()
                    .thenApply(reply -> reply);
        }

        @Override
        public boolean isOpen() {
            return lettuce.isOpen();
        }

        @Override
        @SuppressWarnings("FutureReturnValueIgnored")
        public void close() {
            if (lettuce instanceof RedisChannelHandler<?, ?> channel && channel.isClosed()) {
                onClosed.run();
            } else {
                lettuce.closeAsync().whenComplete((closed, failure) -> onClosed.run());
            }
        }
    }
}
