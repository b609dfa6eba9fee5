package io.github.ratelimit.internal.store.shared;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.internal.policy.Micros;

/** The node's clock, and how far it is from the one that rules the store. Times are in microseconds. */
public final class StoreClock {

    private final RateLimitClock node;
    private volatile boolean serverRules;
    private volatile long offset;

    /** Creates the clock. Unless {@code serverRules}, the server is told the node's time with each batch. */
    public StoreClock(RateLimitClock node, boolean serverRules) {
        this.node = node;
        this.serverRules = serverRules;
    }

    public long nodeNow() {
        return Micros.now(node);
    }

    /** Returns the store's time, as well as this node can tell. */
    long storeNow() {
        return nodeNow() + offset;
    }

    public boolean serverRules() {
        return serverRules;
    }

    /** Learns the server's time from a reply, unless that is a late repeat, which tells the time at which it was first made. */
    public void observe(long serverTime, long sentAt, long receivedAt) {
        if (serverRules && receivedAt - sentAt <= Micros.SECOND) {
            offset = serverTime - receivedAt;
        }
    }

    /** Goes by the node's clock from now on, as the server will not tell its time. */
    public void fallBackToNode() {
        serverRules = false;
        offset = 0;
    }
}
