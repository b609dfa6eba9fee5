package io.github.ratelimit.internal.redis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** Passes bytes to a server on loopback, as a network would that is slow or faulty. */
final class LossyProxy implements AutoCloseable {

    /** The proxy hangs up in that reply's place. */
    final AtomicBoolean loseNextReply = new AtomicBoolean();

    /** How long each reply is under way. */
    volatile Duration delay = Duration.ZERO;

    /** How long the first reply on each connection is under way. */
    volatile Duration handshakeDelay = Duration.ZERO;

    /** The connections that were accepted while the proxy was silent. */
    final List<Socket> swallowed = new CopyOnWriteArrayList<>();

    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final Set<Socket> living = ConcurrentHashMap.newKeySet();
    private final ByteArrayOutputStream requests = new ByteArrayOutputStream();
    private volatile boolean silent;
    private volatile CompletableFuture<Void> repliesReleased = completedFuture(null);

    LossyProxy(int target) throws IOException {
        background(() -> {
            while (!listener.isClosed()) {
                Socket client = listener.accept();
                if (silent) {
                    swallowed.add(client);
                    continue;
                }
                Socket server = new Socket(InetAddress.getLoopbackAddress(), target);
                client.setTcpNoDelay(true);
                server.setTcpNoDelay(true);
                living.add(client);
                background(() -> passRequests(client, server));
                background(() -> passReplies(server, client));
            }
            return null;
        });
    }

    int port() {
        return listener.getLocalPort();
    }

    /** From now on no connection gets an answer. Those that exist, or are made before {@link #heal}, never will. */
    void goSilent() {
        silent = true;
        living.clear();
    }

    void heal() {
        silent = false;
    }

    void holdReplies() {
        repliesReleased = new CompletableFuture<>();
    }

    void releaseReplies() {
        repliesReleased.complete(null);
    }

    /** Returns the script calls so far that hold this text, such as a part of a key. */
    List<String> scriptCallsWith(String text) {
        return Arrays.stream(requests.toString(ISO_8859_1).split("EVALSHA", -1))
                .filter(call -> call.contains(text))
                .toList();
    }

    private Void passRequests(Socket client, Socket server) throws IOException {
        try (client;
                server) {
            for (byte[] bytes = read(client); bytes.length > 0; bytes = read(client)) {
                if (living.contains(client)) {
                    requests.writeBytes(bytes);
                    server.getOutputStream().write(bytes);
                }
            }
        }
        return null;
    }

    private Void passReplies(Socket server, Socket client) throws IOException {
        try (server;
                client) {
            CompletableFuture<?> earlier = completedFuture(null);
            Duration underWay = handshakeDelay;
            for (byte[] bytes = read(server);
                    bytes.length > 0 && !loseNextReply.getAndSet(false);
                    bytes = read(server)) {
                byte[] reply = bytes;
                CompletableFuture<?> arrived = new CompletableFuture<>()
                        .completeOnTimeout(null, underWay.plus(delay).toNanos(), TimeUnit.NANOSECONDS);
                earlier = CompletableFuture.allOf(earlier, arrived, repliesReleased)
                        .thenRun(() -> deliver(reply, client));
                underWay = Duration.ZERO;
            }
        }
        return null;
    }

    private void deliver(byte[] reply, Socket client) {
        try {
            if (living.contains(client)) {
                client.getOutputStream().write(reply);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static byte[] read(Socket from) throws IOException {
        byte[] buffer = new byte[16_384];
        return Arrays.copyOf(buffer, Math.max(0, from.getInputStream().read(buffer)));
    }

    /** A task ends with an exception when its socket is closed. */
    private static void background(Callable<Void> task) {
        Thread thread = new Thread(new FutureTask<>(task));
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket socket : swallowed) {
            socket.close();
        }
    }
}
