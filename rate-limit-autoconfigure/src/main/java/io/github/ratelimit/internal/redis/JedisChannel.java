package io.github.ratelimit.internal.redis;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.internal.support.Scheduler;
import java.net.Socket;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.DefaultJedisSocketFactory;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.JedisSocketFactory;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.IOUtils;

/** A Jedis connection with one thread that writes and one that reads, so that a command need not wait for the reply to the last. */
final class JedisChannel implements Connection {

    private record Command(CommandArguments words, CompletableFuture<@Nullable Object> reply) {}

    /** Lets this class flush without reading. */
    private static final class Wire extends redis.clients.jedis.Connection {

        Wire(JedisSocketFactory sockets, JedisClientConfig settings) {
            super(sockets, settings);
        }

        void sendBuffered() {
            flush();
        }
    }

    private final BlockingQueue<Command> unsent = new LinkedBlockingQueue<>();
    private final Queue<Command> unanswered = new ConcurrentLinkedQueue<>();
    private final AtomicReference<@Nullable RuntimeException> broken = new AtomicReference<>();
    private final Wire wire;
    private final Thread writer = Scheduler.newThread("rate-limit-redis-writer", this::write);
    private volatile @Nullable Socket socket;

    private JedisChannel(Address server, JedisClientConfig settings) {
        JedisSocketFactory sockets =
                new DefaultJedisSocketFactory(new HostAndPort(server.host(), server.port()), settings);
        this.wire = new Wire(() -> onlySocket(sockets), settings);
        wire.setTimeoutInfinite();
    }

    static CompletableFuture<Connection> open(Address server, JedisClientConfig settings) {
        return CompletableFuture.supplyAsync(
                () -> {
                    JedisChannel channel = new JedisChannel(server, settings);
                    channel.writer.start();
                    Scheduler.newThread("rate-limit-redis-reader", channel::read)
                            .start();
                    return channel;
                },
                Scheduler::runChore);
    }

    /** Jedis would replace a closed socket, with no handshake and nobody reading. */
    private Socket onlySocket(JedisSocketFactory sockets) {
        if (socket != null) {
            throw closed();
        }
        Socket created = sockets.createSocket();
        socket = created;
        return created;
    }

    @Override
    public CompletableFuture<byte[]> eval(Script script, boolean sendSource, byte[][] keys, byte[] argument) {
        CommandArguments words = sendSource
                ? new CommandArguments(Protocol.Command.EVAL).add(script.source())
                : new CommandArguments(Protocol.Command.EVALSHA).add(script.sha1());
        words.add(keys.length);
        for (byte[] key : keys) {
            words.add(key);
        }
        return send(words.add(argument)).thenApply(reply -> (byte[]) requireNonNull(reply));
    }

    @Override
    public CompletableFuture<List<?>> ask(String command, String... arguments) {
        CommandArguments words = new CommandArguments(Protocol.Command.valueOf(command));
        for (String argument : arguments) {
            words.add(argument);
        }
        return send(words).thenApply(reply -> reply instanceof List<?> list ? list : Collections.singletonList(reply));
    }

    private CompletableFuture<@Nullable Object> send(CommandArguments words) {
        Command command = new Command(words, new CompletableFuture<>());
        unsent.add(command);
        failAllIfBroken();
        return command.reply();
    }

    private void write() {
        try {
            while (isOpen()) {
                Command command = unsent.take();
                unanswered.add(command);
                wire.sendCommand(command.words());
                if (unsent.isEmpty()) {
                    wire.sendBuffered();
                }
            }
        } catch (InterruptedException e) {
            breakOff(closed());
        } catch (RuntimeException e) {
            breakOff(e);
        }
        failAllIfBroken();
    }

    private void read() {
        try {
            while (isOpen()) {
                readReply();
            }
        } catch (RuntimeException e) {
            breakOff(e);
        }
    }

    private void readReply() {
        try {
            Object reply = wire.getUnflushedObject();
            answered().complete(reply);
        } catch (JedisDataException error) {
            answered().completeExceptionally(error);
        }
    }

    /** Once the connection is broken, other threads take commands off the queue too, and the next one may not be the one that was answered. */
    private CompletableFuture<@Nullable Object> answered() {
        CompletableFuture<@Nullable Object> reply = unanswered.remove().reply();
        if (!isOpen()) {
            reply.completeExceptionally(closed());
        }
        return reply;
    }

    private void breakOff(RuntimeException cause) {
        if (broken.compareAndSet(null, cause)) {
            writer.interrupt();
            Scheduler.runChore(() -> IOUtils.closeQuietly(socket));
            failAllIfBroken();
        }
    }

    private void failAllIfBroken() {
        RuntimeException cause = broken.get();
        if (cause != null) {
            for (Queue<Command> commands : List.of(unanswered, unsent)) {
                for (Command command = commands.poll(); command != null; command = commands.poll()) {
                    command.reply().completeExceptionally(cause);
                }
            }
        }
    }

    private static RuntimeException closed() {
        return new JedisConnectionException("The connection is closed.");
    }

    @Override
    public boolean isOpen() {
        return broken.get() == null;
    }

    @Override
    public void close() {
        breakOff(closed());
    }
}
