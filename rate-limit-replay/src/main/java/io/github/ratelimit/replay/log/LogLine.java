package io.github.ratelimit.replay.log;

import org.jspecify.annotations.Nullable;

/**
 * One request as a server logged it. Any field may hold a secret, so none is for showing as it is.
 *
 * @param peer an address, or the name that the server logged in its place
 * @param hops a list of addresses that stood in the peer's place and ends with it
 * @param time milliseconds since the epoch
 * @param request the method and the target without its query, or null if what was sent is no request for a path
 * @param extras the fields after the response's size
 */
public record LogLine(
        String peer,
        @Nullable String hops,
        @Nullable String user,
        long time,
        @Nullable String request,
        @Nullable String query,
        int status,
        Extras extras) {

    /** Returns the logged forwarding header, or null if the line has none. */
    public @Nullable String forwardedFor() {
        return hops != null ? hops : extras.forwardedFor();
    }

    @Override
    public String toString() {
        return "LogLine[time=" + time + ", status=" + status + "]";
    }
}
