package io.github.ratelimit.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.LongConsumer;

/**
 * Sends requests on a schedule, whether or not earlier ones have been answered, as a crowd does. One thread drives all
 * connections. Latency counts from when a request was due, so a slow generator cannot flatter the server.
 */
final class OpenLoop {

    /** A caller gives up after this long. */
    static final long PATIENCE_NANOS = 1_000_000_000L;

    /** One request. Its status stays 0 if no answer came in time. */
    static final class Call {
        final long due;
        final boolean critical;
        int status;
        long latency;

        Call(long due, boolean critical) {
            this.due = due;
            this.critical = critical;
        }
    }

    private final InetSocketAddress server;
    private final Deque<SelectionKey> idle = new ArrayDeque<>();
    private final Map<Call, SelectionKey> open = new LinkedHashMap<>();
    private final ByteBuffer buffer = ByteBuffer.allocate(4096);
    private long start;

    OpenLoop(int port) {
        this.server = new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
    }

    /** Sends a Poisson stream in which one request in {@code criticalOneIn} is critical. Times count from the start. */
    List<Call> run(int perSecond, int criticalOneIn, int seconds, LongConsumer eachTurn) throws IOException {
        Random random = new Random(1);
        List<Call> calls = new ArrayList<>();
        for (double due = 0; due < seconds; due += random.nextExponential() / perSecond) {
            calls.add(new Call((long) (due * 1e9), calls.size() % criticalOneIn == 0));
        }
        try (Selector selector = Selector.open()) {
            start = System.nanoTime();
            for (int next = 0; next < calls.size() || !open.isEmpty(); ) {
                for (; next < calls.size() && calls.get(next).due <= now(); next++) {
                    send(selector, calls.get(next));
                }
                selector.select(this::onReady, 1);
                giveUpOnLate();
                eachTurn.accept(now());
            }
            selector.keys().forEach(this::close);
        }
        idle.clear();
        return calls;
    }

    private long now() {
        return System.nanoTime() - start;
    }

    private void send(Selector selector, Call call) throws IOException {
        SelectionKey key = idle.pollFirst();
        if (key == null) {
            SocketChannel channel = SocketChannel.open();
            // No TIME_WAIT, or a long run would use up the ports.
            channel.setOption(StandardSocketOptions.SO_LINGER, 0).configureBlocking(false);
            channel.connect(server);
            key = channel.register(selector, SelectionKey.OP_CONNECT);
        }
        key.attach(call);
        open.put(call, key);
        if (((SocketChannel) key.channel()).isConnected()) {
            write(key, call);
        }
    }

    private void write(SelectionKey key, Call call) throws IOException {
        ((SocketChannel) key.channel())
                .write(UTF_8.encode(
                        "GET " + (call.critical ? "/checkout" : "/search") + " HTTP/1.1\r\nHost: localhost\r\n\r\n"));
        key.interestOps(SelectionKey.OP_READ);
    }

    private void onReady(SelectionKey key) {
        SocketChannel channel = (SocketChannel) key.channel();
        try {
            if (!(key.attachment() instanceof Call call)) {
                close(key);
            } else if (key.isConnectable()) {
                channel.finishConnect();
                write(key, call);
            } else if (channel.read(buffer.clear()) < 0) {
                close(key);
            } else {
                // Every answer here is small, and is written in one piece.
                String answer = UTF_8.decode(buffer.flip()).toString();
                call.latency = now() - call.due;
                call.status = call.latency <= PATIENCE_NANOS ? Integer.parseInt(answer, 9, 12, 10) : 0;
                open.remove(call);
                key.attach(null);
                idle.addFirst(key);
                if (answer.contains("Connection: close")) {
                    close(key);
                }
            }
        } catch (IOException reset) {
            close(key);
        }
    }

    private void giveUpOnLate() {
        while (!open.isEmpty() && now() - open.keySet().iterator().next().due > PATIENCE_NANOS) {
            close(open.values().iterator().next());
        }
    }

    private void close(SelectionKey key) {
        idle.remove(key);
        if (key.attachment() instanceof Call call) {
            open.remove(call);
        }
        try {
            key.channel().close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
