package io.github.ratelimit.actuate;

import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.config.ConfigurationMistake;
import io.github.ratelimit.config.RateLimitSettings;
import io.github.ratelimit.engine.Engine;
import io.github.ratelimit.policy.Policy;
import io.github.ratelimit.store.SharedText;
import io.github.ratelimit.store.Ticker;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Changes to policies that operators make while the application runs. They are checked like any setting. A fleet keeps
 * them in its store, where every node looks for them, whether or not it serves the endpoint.
 */
public final class LiveChanges implements AutoCloseable {

    static final System.Logger LOG = System.getLogger("io.github.ratelimit.changes");

    private static final long LOOK_EVERY_MILLIS = 2_000;
    private static final int ATTEMPTS = 20;

    /** The store did not confirm a change. */
    static final class NotStored extends RuntimeException {
        private static final long serialVersionUID = 1L;

        NotStored(String message) {
            super(message);
        }
    }

    private final RateLimitSettings settings;
    private final Engine engine;
    private final Consumer<Policy> checks;
    private final @Nullable SharedText shared;

    /** By policy. It lags behind the sheet where this node cannot apply a change. */
    private final Map<String, Map<String, String>> inForce = new ConcurrentHashMap<>();

    /** By policy, the changes that were last tried, so that one which fails is reported once. */
    private final Map<String, Map<String, String>> tried = new HashMap<>();

    private ChangeSheet sheet = ChangeSheet.EMPTY;
    private volatile @Nullable Ticker watcher;

    /** Creates the changes; {@code checks} throws {@link InvalidSettingException} for a policy that cannot work here. */
    public LiveChanges(RateLimitSettings settings, Engine engine, Consumer<Policy> checks) {
        this.settings = settings;
        this.engine = engine;
        this.checks = checks;
        this.shared = engine.store().liveChanges();
    }

    /** Applies the fleet's changes, and follows them from now on. */
    public void start() {
        if (shared != null) {
            refresh();
            watcher = new Ticker("rate-limit-changes", LOOK_EVERY_MILLIS, this::refresh);
        }
    }

    Map<String, String> of(String policy) {
        return inForce.getOrDefault(policy, Map.of());
    }

    /** Adds to a policy's changes, or throws {@link ConfigurationMistake} or {@link NotStored}. */
    synchronized void change(String policy, Map<String, String> changes) {
        write(current -> {
            Map<String, String> all = current.of(policy);
            all.putAll(changes);
            Policy unused = settings.policy(policy, all, checks);
            return current.with(policy, all);
        });
    }

    /** Drops a policy's changes and returns them, or throws {@link NotStored}. The policy need not exist any more. */
    synchronized Map<String, String> undo(String policy) {
        return write(current -> current.with(policy, Map.of())).of(policy);
    }

    /** Drops all changes. For a test's fresh start. */
    public synchronized void undoAll() {
        write(current -> ChangeSheet.EMPTY);
    }

    /** Edits the sheet, anew if another node's write came in between, and returns it as it was before. */
    private ChangeSheet write(UnaryOperator<ChangeSheet> edit) {
        if (!refresh()) {
            throw new NotStored("Redis does not answer, so nothing was changed.");
        }
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            ChangeSheet before = sheet;
            ChangeSheet next = edit.apply(before);
            String stored = shared == null ? next.text : shared.replace(before.text, next.text);
            if (stored == null) {
                throw new NotStored("Redis did not confirm the change. Read the policy to see whether it arrived.");
            }
            apply(stored);
            if (stored.equals(next.text)) {
                return before;
            }
        }
        throw new NotStored("Other changes kept coming in between, so this one was not made.");
    }

    /** Returns false if the store does not answer. What is in force then stays so. */
    private synchronized boolean refresh() {
        String stored = shared == null ? sheet.text : shared.read();
        if (stored != null) {
            apply(stored);
        }
        return stored != null;
    }

    private void apply(String stored) {
        sheet = stored.equals(sheet.text) ? sheet : new ChangeSheet(stored);
        for (String policy : engine.limiters().keySet()) {
            Map<String, String> changes = sheet.of(policy);
            if (!changes.equals(requireNonNullElse(tried.put(policy, changes), Map.of()))) {
                apply(policy, changes);
            }
        }
    }

    private void apply(String policy, Map<String, String> changes) {
        try {
            engine.define(settings.policy(policy, changes, checks));
        } catch (ConfigurationMistake e) {
            LOG.log(
                    System.Logger.Level.ERROR,
                    "A live change to policy '" + policy + "' cannot work on this node, which goes on without it. "
                            + oneLine(e.getMessage()));
            return;
        }
        settings.change(policy, changes);
        inForce.put(policy, changes);
        LOG.log(
                System.Logger.Level.WARNING,
                "Policy '" + policy + "' now runs "
                        + (changes.isEmpty()
                                ? "as configured."
                                : "with " + oneLine(changes) + " in place of its configuration."));
    }

    static String oneLine(@Nullable Object text) {
        return String.valueOf(text).replaceAll("[\\s\\p{C}\\p{Z}]+", " ");
    }

    @Override
    public void close() {
        if (watcher != null) {
            watcher.close();
        }
    }
}
