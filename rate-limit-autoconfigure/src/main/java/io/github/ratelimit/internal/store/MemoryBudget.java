package io.github.ratelimit.internal.store;

import static io.github.ratelimit.internal.policy.InvalidSettingException.require;
import static java.util.Objects.requireNonNullElse;

import org.jspecify.annotations.Nullable;

/**
 * How much this process may remember of its callers, and how that is divided. Each use has a share of its own, so a flood
 * of one takes nothing from another. Sizes are those of a heap with compressed references.
 */
public final class MemoryBudget {

    /** A key's entry under a sliding log, which is the largest, with the slots that it is always given. */
    public static final int LARGEST_ENTRY_BYTES = 192;

    private static final long MEGABYTE = 1 << 20;
    private static final int CACHES_PERCENT = 10;
    private static final int RESOLVED_CLIENT_BYTES = 300;
    private static final int PROOF_BYTES = 160;
    private static final int DEFERRED_CALL_BYTES = 400;

    /** Percentages of the budget, beside the caches'. */
    private record Shares(
            int counters, int sharedTables, int quotas, int answers, int deferred, int owedRates, int quotaKeyBytes) {}

    private static final Shares IN_MEMORY = new Shares(30, 30, 30, 0, 0, 0, 160);

    /** In an outage a client's quota is both counted and owed, and others' may be owed without being counted. */
    private static final Shares WITH_SHARED_STORE = new Shares(15, 8, 40, 20, 2, 5, 600);

    private final @Nullable Long maxMemory;
    private final @Nullable Integer maxKeys;
    private final @Nullable Integer maxQuotaKeys;
    private final Shares shares;
    private final long bytes;

    private MemoryBudget(
            @Nullable Long maxMemory, @Nullable Integer maxKeys, @Nullable Integer maxQuotaKeys, Shares shares) {
        this.maxMemory = maxMemory;
        this.maxKeys = maxKeys;
        this.maxQuotaKeys = maxQuotaKeys;
        this.shares = shares;
        long heap = Runtime.getRuntime().maxMemory();
        this.bytes = requireNonNullElse(maxMemory, heap / 4);
        if (maxMemory != null) {
            require(bytes >= MEGABYTE, "max-memory", "It is less than 1MB.", "Write it with its unit, like 64MB.");
            require(
                    bytes < heap,
                    "max-memory",
                    "The whole heap has only " + heap / MEGABYTE + "MB.",
                    "Lower it, or raise the heap with -Xmx.");
            requireToFit("max-keys", maxKeys(), keysThatFit());
            requireToFit("max-quota-keys", maxQuotaKeys(), quotaKeysThatFit());
        }
    }

    /**
     * Returns the budget for these settings below {@code rate-limit.local}, each of which may be null for its default. A
     * number of keys that is set gets its memory, even if the default budget is smaller.
     */
    public static MemoryBudget of(@Nullable Long maxMemory, @Nullable Integer maxKeys, @Nullable Integer maxQuotaKeys) {
        return new MemoryBudget(maxMemory, maxKeys, maxQuotaKeys, IN_MEMORY);
    }

    /** Returns the same budget, divided for a node whose counts are in a shared store except during an outage. */
    public MemoryBudget forSharedStore() {
        return new MemoryBudget(maxMemory, maxKeys, maxQuotaKeys, WITH_SHARED_STORE);
    }

    private static void requireToFit(String setting, int keys, int fitting) {
        require(
                keys <= fitting,
                setting,
                "rate-limit.local.max-memory has room for only " + fitting + " of them.",
                "Remove one of the two settings, or raise max-memory.");
    }

    /** Returns the keys that one limit may hold. */
    public int maxKeys() {
        return requireNonNullElse(maxKeys, keysThatFit());
    }

    /** One limit gets three quarters of the counters' share at most. */
    private int keysThatFit() {
        return count(share(shares.counters()) / 4 * 3, LARGEST_ENTRY_BYTES);
    }

    /** Returns the quota counts past which only a {@link FairShare}'s reserve is left. */
    public int maxQuotaKeys() {
        return requireNonNullElse(maxQuotaKeys, quotaKeysThatFit());
    }

    /** The reserve is a quarter on top. */
    private int quotaKeysThatFit() {
        return count(share(shares.quotas()) / 5 * 4, shares.quotaKeyBytes());
    }

    /** Returns the bytes for the keys that have an entry of their own, with their sliding logs and blocks. */
    public long counterBytes() {
        // Logs take up to half, and the keys that were asked for must fit in three quarters of the rest.
        long askedFor = maxMemory == null && maxKeys != null ? 3L * LARGEST_ENTRY_BYTES * maxKeys : 0;
        return Math.max(share(shares.counters()), askedFor);
    }

    /** Returns the bytes for the tables in which the other keys are counted together. */
    public long sharedTableBytes() {
        return share(shares.sharedTables());
    }

    /** Returns the bytes for what a node remembers of the server's answers. */
    public long answerBytes() {
        return share(shares.answers());
    }

    /** Returns the blocks and resets that may wait for the server to come back. */
    public int deferredCalls() {
        return count(share(shares.deferred()), DEFERRED_CALL_BYTES);
    }

    /** Returns the bytes for what clients used of their rates in an outage. */
    public long owedRateBytes() {
        return share(shares.owedRates());
    }

    /** Returns how many answers of the ClientResolver may be cached. They get half of the caches' share. */
    public int maxResolvedClients() {
        return count(share(CACHES_PERCENT) / 2, RESOLVED_CLIENT_BYTES);
    }

    /** Returns how many proofs of credentials may be cached. They get the other half. */
    public int maxProofs() {
        return count(share(CACHES_PERCENT) / 2, PROOF_BYTES);
    }

    private long share(int percent) {
        return bytes / 100 * percent;
    }

    private static int count(long bytes, int bytesEach) {
        return (int) Math.min(bytes / bytesEach, Integer.MAX_VALUE);
    }
}
