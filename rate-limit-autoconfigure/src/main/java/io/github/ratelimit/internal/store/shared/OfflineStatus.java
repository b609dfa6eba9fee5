package io.github.ratelimit.internal.store.shared;

import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.store.LimitStatus;
import org.jspecify.annotations.Nullable;

/** A status that was decided during an outage. The server knows nothing of its charge. */
final class OfflineStatus extends LimitStatus {
    /** Null if nothing counted the claim. */
    final @Nullable LocalCharge local;

    /** Null if the charge is not noted, to be added on the server later. */
    final OwedUse.@Nullable Entry owed;

    private final boolean approximate;
    private boolean spentOnServer;

    /** Takes over the status that the local store gave for a limit, to which the claim added so many permits. */
    OfflineStatus(Limit limit, LimitStatus counted, long added, LocalCharge local, OwedUse.@Nullable Entry owed) {
        super(limit);
        this.local = local;
        this.owed = owed;
        this.approximate = counted.isApproximate();
        verdict = counted.verdict();
        used = local.portion().shownUse(limit, counted.used(), added);
        resetAfterMicros = counted.resetAfterMicros();
        refundToken = counted.refundToken();
    }

    /** Creates the status on a limit whose count nobody knows. It refuses nothing, and callers are not told of it. */
    OfflineStatus(Limit limit, OwedUse.@Nullable Entry owed) {
        super(limit.unenforced());
        this.local = null;
        this.owed = owed;
        this.approximate = false;
    }

    /** Notes that the server would refuse the claim too, by what it last said. */
    void markSpentOnServer() {
        spentOnServer = true;
    }

    @Override
    public boolean isProvisional() {
        return verdict.refuses()
                && verdict.retryAfterMicros() != Micros.NEVER
                && !spentOnServer
                && (approximate || portion().nodes() > 1);
    }

    Portion portion() {
        return local == null ? Portion.WHOLE : local.portion();
    }

    @Override
    public boolean isApproximate() {
        return approximate;
    }
}
