package io.github.ratelimit.internal.store.shared;

import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.store.Claim;
import io.github.ratelimit.internal.store.LimitStatus;
import io.github.ratelimit.internal.store.Store;
import org.jspecify.annotations.Nullable;

/** A status that was decided during an outage. The server knows nothing of its charge. */
final class OfflineStatus extends LimitStatus {

    /** A charge in the {@link LocalFallback}'s store. */
    record LocalCharge(Store store, Claim claim) {}

    /** Null if nothing counted the claim. */
    final @Nullable LocalCharge local;

    /** Null if the claim's quota is not noted, to be added on the server later. */
    final OwedUse.@Nullable Entry owed;

    private final boolean approximate;

    /** Copies the status that the local store gave. */
    OfflineStatus(LocalCharge local, int index, OwedUse.Entry owed) {
        super(local.claim().status(index).limit());
        LimitStatus status = local.claim().status(index);
        this.local = local;
        this.owed = owed;
        this.approximate = status.isApproximate();
        verdict = status.verdict();
        used = status.used();
        resetAfterMicros = status.resetAfterMicros();
    }

    /** Creates the status on a limit whose count nobody knows. It refuses nothing, and callers are not told of it. */
    OfflineStatus(Limit limit, OwedUse.@Nullable Entry owed) {
        super(limit.unenforced());
        this.local = null;
        this.owed = owed;
        this.approximate = false;
    }

    @Override
    public boolean isApproximate() {
        return approximate;
    }
}
