package io.github.ratelimit.internal.redis;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A connection to one server, which never blocks its caller. Once it is broken it stays so, and fails all that was sent on it. */
interface Connection {

    /** Runs a script by its digest, or by its source. */
    CompletableFuture<byte[]> eval(Script script, boolean sendSource, byte[][] keys, byte[] argument);

    /** Sends any other command. A reply that is no array comes as a list of one. */
    CompletableFuture<List<?>> ask(String command, String... arguments);

    boolean isOpen();

    void close();

    /** Runs a script, and sends its source only if the server does not have it. */
    default CompletableFuture<byte[]> run(Script script, byte[][] keys, byte[] argument) {
        return eval(script, false, keys, argument)
                .exceptionallyCompose(failure -> Replies.errorCode(failure).equals("NOSCRIPT")
                        ? eval(script, true, keys, argument)
                        : CompletableFuture.failedFuture(failure));
    }
}
