package io.github.ratelimit.internal.store.shared;

import io.github.ratelimit.internal.policy.Limit;
import java.util.List;

/** The numbers that stand for the kinds of limit on every server. They count from one, and outlast a release. */
public final class StoredKinds {
    private static final List<Limit.Kind> IN_ORDER = List.of(
            Limit.Kind.SLIDING_LOG,
            Limit.Kind.SLIDING_WINDOW,
            Limit.Kind.FIXED_WINDOW,
            Limit.Kind.TOKEN_BUCKET,
            Limit.Kind.LEAKY_BUCKET,
            Limit.Kind.QUOTA,
            Limit.Kind.IN_FLIGHT);

    public static final int LAST_CODE = IN_ORDER.size();

    private StoredKinds() {}

    public static byte codeOf(Limit.Kind kind) {
        return (byte) (IN_ORDER.indexOf(kind) + 1);
    }

    public static Limit.Kind kindOf(int code) {
        return IN_ORDER.get(code - 1);
    }
}
