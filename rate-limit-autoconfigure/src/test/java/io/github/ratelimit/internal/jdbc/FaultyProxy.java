package io.github.ratelimit.internal.jdbc;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;

/** Passes bytes to a database on loopback. It can fall silent, or come between a node and its next commit of a batch. */
final class FaultyProxy implements AutoCloseable {

    private static final Pattern UPDATE = Pattern.compile("ON CONFLICT|ON DUPLICATE");
    private static final Pattern COMMIT = Pattern.compile("(?i)\\bcommit\\b");

    /** While it is set, nothing that a client sends arrives, and connections stay open. */
    volatile boolean silent;

    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();
    private final AtomicReference<Fault> nextCommit = new AtomicReference<>();
    private final int target;

    /** What happens to a commit. The node is never told of its outcome. */
    static final class Fault {
        final CompletableFuture<Void> caught = new CompletableFuture<>();
        final CompletableFuture<Void> released = new CompletableFuture<>();
        private final boolean hangsUpFirst;

        private Fault(boolean hangsUpFirst) {
            this.hangsUpFirst = hangsUpFirst;
        }
    }

    FaultyProxy(int target) throws IOException {
        this.target = target;
        background(() -> {
            while (!listener.isClosed()) {
                Socket client = listener.accept();
                Socket server = new Socket(InetAddress.getLoopbackAddress(), target);
                sockets.addAll(List.of(client, server));
                AtomicBoolean loseReply = new AtomicBoolean();
                background(() -> copyRequests(client, server, loseReply));
                background(() -> copyReplies(server, client, loseReply));
            }
            return null;
        });
    }

    /** Returns the URL by way of this proxy. Statements are sent in full each time, so that they can be recognised. */
    String reroute(String url) {
        return url.replace(":" + target + "/", ":" + listener.getLocalPort() + "/")
                + (url.contains("postgresql") ? "?prepareThreshold=0" : "");
    }

    /** Lets the next commit through, and hangs up in place of its reply. */
    Fault loseReplyToNextCommit() {
        Fault fault = new Fault(false);
        fault.released.complete(null);
        nextCommit.set(fault);
        return fault;
    }

    /** Keeps the next commit back until it is released, which leaves its transaction open. */
    Fault holdNextCommit(boolean hangUpOnTheNode) {
        Fault fault = new Fault(hangUpOnTheNode);
        nextCommit.set(fault);
        return fault;
    }

    private Void copyRequests(Socket client, Socket server, AtomicBoolean loseReply) throws IOException {
        byte[] buffer = new byte[65_536];
        boolean updates = false;
        for (int read; (read = client.getInputStream().read(buffer)) > 0; ) {
            String text = new String(buffer, 0, read, ISO_8859_1);
            updates |= UPDATE.matcher(text).find();
            Fault fault = updates && COMMIT.matcher(text).find() ? nextCommit.getAndSet(null) : null;
            if (fault != null) {
                loseReply.set(true);
                if (fault.hangsUpFirst) {
                    client.close();
                }
                fault.caught.complete(null);
                fault.released.join();
            }
            if (!silent) {
                server.getOutputStream().write(buffer, 0, read);
            }
        }
        server.close();
        return null;
    }

    private static Void copyReplies(Socket server, Socket client, AtomicBoolean loseReply) throws IOException {
        try (server;
                client) {
            byte[] buffer = new byte[65_536];
            for (int read; (read = server.getInputStream().read(buffer)) > 0 && !loseReply.get(); ) {
                client.getOutputStream().write(buffer, 0, read);
            }
        }
        return null;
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
        for (Socket socket : sockets) {
            socket.close();
        }
    }
}
