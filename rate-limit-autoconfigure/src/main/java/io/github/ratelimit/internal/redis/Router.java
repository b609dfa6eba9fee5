package io.github.ratelimit.internal.redis;

import static java.util.concurrent.CompletableFuture.failedFuture;

import io.github.ratelimit.internal.store.shared.SendAgain;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Runs each script on the master of its shard, and follows a Cluster's redirections. */
final class Router implements AutoCloseable {

    private final Client client;
    private final Connections connections;
    private final Masters masters;

    /** {@code ASKING} holds for a connection's next command, so it must not be sent where any other could come next. */
    private final Connections forAsking;

    Router(Client client, Connections connections, Masters masters) {
        this.client = client;
        this.connections = connections;
        this.masters = masters;
        this.forAsking = new Connections(client::connect);
    }

    /** Fails with {@link SendAgain} if the shard has moved or the connection has broken, and otherwise with Redis's own error. */
    CompletableFuture<byte[]> run(int shard, Script script, byte[][] keys, byte[] argument) {
        Address master = masters.of(shard);
        if (master == null) {
            masters.doubt();
            return failedFuture(SendAgain.afterLoss(
                    new IllegalStateException("No master has hash slot " + KeyLayout.slotOf(shard))));
        }
        return connections
                .to(master)
                .thenCompose(connection -> connection.run(script, keys, argument))
                .exceptionallyCompose(failure -> {
                    String code = Replies.errorCode(failure);
                    boolean redirects = client.setup().cluster() && !master.equals(Address.UNKNOWN);
                    if (redirects && code.equals("ASK") && keys.length == 1) {
                        return runAsking(Replies.redirection(failure, master), script, keys, argument);
                    }
                    if (redirects && code.equals("MOVED")) {
                        masters.moved(shard, Replies.redirection(failure, master));
                        return failedFuture(
                                SendAgain.afterReply("The masters disagree on hash slot " + KeyLayout.slotOf(shard)));
                    }
                    return failedFuture(
                            code.isEmpty() || Replies.isKeyElsewhere(failure) ? unreachable(failure) : failure);
                });
    }

    /** Runs a script on the master to which its key's slot is moving. */
    private CompletableFuture<byte[]> runAsking(Address importing, Script script, byte[][] keys, byte[] argument) {
        Function<Boolean, CompletableFuture<byte[]>> send = withSource -> forAsking
                .to(importing)
                .thenCompose(connection -> evalAsking(connection, script, withSource, keys, argument));
        return send.apply(false)
                .exceptionallyCompose(failure ->
                        Replies.errorCode(failure).equals("NOSCRIPT") ? send.apply(true) : failedFuture(failure))
                .exceptionallyCompose(failure -> failedFuture(
                        switch (Replies.errorCode(failure)) {
                            case "", "MOVED", "ASK" -> unreachable(failure);
                            default -> failure;
                        }));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // If ASKING fails, so does the script.
    private synchronized CompletableFuture<byte[]> evalAsking(
            Connection connection, Script script, boolean withSource, byte[][] keys, byte[] argument) {
        connection.ask("ASKING");
        return connection.eval(script, withSource, keys, argument);
    }

    private SendAgain unreachable(Throwable failure) {
        masters.doubt();
        return SendAgain.afterLoss(failure);
    }

    Object serverOf(int shard) {
        Address master = masters.of(shard);
        return master != null ? master : "the hash slots that have no master";
    }

    /** Returns false, once, after a connection has broken. */
    boolean isConnected() {
        return !connections.dropBroken();
    }

    @Override
    public void close() {
        try (client;
                connections;
                forAsking) {
            masters.close();
        }
    }
}
