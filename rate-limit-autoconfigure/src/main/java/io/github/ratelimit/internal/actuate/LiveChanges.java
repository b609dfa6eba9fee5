package io.github.ratelimit.internal.actuate;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.internal.actuate.ChangeSheet.Change;
import io.github.ratelimit.internal.config.ConfigurationMistake;
import io.github.ratelimit.internal.config.RateLimitSettings;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.policy.Policy;
import io.github.ratelimit.internal.store.OverrideStore;
import io.github.ratelimit.internal.support.Scheduler;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Changes to policies that operators make while the application runs. They are checked like any setting. With a shared
 * store they are kept there, and every node polls for them, whether or not it serves the endpoint.
 *
 * <p>A change ends when a node starts or refreshes with a different configured value than the one that the change
 * overrode. Nodes that still have the old configured value keep the change, so a rolling deploy never puts the old
 * value back in force.
 */
public final class LiveChanges implements AutoCloseable {

    static final System.Logger LOG = System.getLogger("io.github.ratelimit.changes");

    private static final long POLL_INTERVAL_MILLIS = 2_000;
    private static final int MAX_WRITE_ATTEMPTS = 20;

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
    private final @Nullable OverrideStore shared;

    /**
     * The changes that this node applies, by policy. They differ from the sheet if a change cannot work on this node.
     */
    private final Map<String, Map<String, String>> inForce = new ConcurrentHashMap<>();

    /** By policy, the changes that were last tried, so that one which fails is reported once. */
    private final Map<String, Map<String, String>> tried = new HashMap<>();

    /**
     * The changes that existed before this node got its settings, which are the only ones that those settings can end.
     * Null until the store has answered.
     */
    private @Nullable Map<String, Change> inherited;

    private ChangeSheet sheet = ChangeSheet.EMPTY;
    private volatile Scheduler.@Nullable Repeating poller;

    /** Creates the changes; {@code checks} throws {@link InvalidSettingException} for a policy that cannot work here. */
    LiveChanges(RateLimitSettings settings, Engine engine, Consumer<Policy> checks) {
        this.settings = settings;
        this.engine = engine;
        this.checks = checks;
        this.shared = engine.store().liveChanges();
    }

    /** Applies the changes in the shared store, and polls for new ones from now on. */
    public void start() {
        if (shared != null) {
            poll();
            poller = Scheduler.repeat("rate-limit-changes", POLL_INTERVAL_MILLIS, this::poll);
        }
    }

    Map<String, String> of(String policy) {
        return inForce.getOrDefault(policy, Map.of());
    }

    /** Adds to a policy's changes, or throws {@link ConfigurationMistake} or {@link NotStored}. */
    synchronized void change(String policy, Map<String, String> values) {
        write(current -> {
            Policy configured = settings.configured(policy);
            Map<String, Change> all = current.of(policy);
            Map<String, String> applicable = valuesInForceHere(configured, all);
            applicable.putAll(values);
            Policy unused = settings.policy(policy, applicable, checks);
            values.forEach(
                    (path, value) -> all.put(path, new Change(value, ConfiguredValues.at(configured, path), false)));
            return current.with(policy, all);
        });
    }

    /** Drops a policy's changes and returns them, or throws {@link NotStored}. The policy need not exist any more. */
    synchronized Map<String, String> undo(String policy) {
        Map<String, String> undone = new TreeMap<>();
        write(current -> current.with(policy, Map.of()))
                .of(policy)
                .forEach((path, change) -> undone.put(path, change.value()));
        return undone;
    }

    /**
     * Runs a refresh of the settings while no change can be made, and then marks in the store the changes that it
     * ended.
     */
    synchronized void exclusively(Runnable refresh) {
        refresh.run();
        poll();
    }

    /**
     * Copies the changes that survive a refresh to the refreshed settings. The caller must then put those settings in
     * force.
     */
    synchronized void carryOver(RateLimitSettings next, Consumer<Policy> nextChecks) {
        inForce.keySet().removeIf(policy -> !next.hasPolicy(policy));
        tried.keySet().removeIf(policy -> !next.hasPolicy(policy));
        for (String policy : next.policyNames()) {
            Map<String, Change> changes = sheet.of(policy);
            if (changes.isEmpty()) {
                continue;
            }
            Policy after = next.configured(policy);
            Policy before = settings.hasPolicy(policy) ? settings.configured(policy) : null;
            changes.forEach((path, change) -> {
                if (before == null
                        || !Objects.equals(ConfiguredValues.at(before, path), ConfiguredValues.at(after, path))) {
                    requireNonNull(inherited).put(policy + "." + path, change);
                }
            });
            Map<String, String> values = valuesInForceHere(after, changes);
            tried.put(policy, values);
            accept(next, policy, works(next, policy, values, nextChecks) ? values : Map.of());
        }
    }

    /** Drops all changes. The test support calls it between tests. */
    public synchronized void undoAll() {
        write(current -> ChangeSheet.EMPTY);
    }

    /**
     * Edits the stored sheet with compare-and-set, retrying if another node wrote first. Returns the sheet before the
     * edit.
     */
    private ChangeSheet write(UnaryOperator<ChangeSheet> edit) {
        if (!read()) {
            throw new NotStored("The store does not answer, so nothing was changed.");
        }
        for (int attempt = 0; attempt < MAX_WRITE_ATTEMPTS; attempt++) {
            ChangeSheet before = sheet;
            ChangeSheet next = edit.apply(before);
            String stored = shared == null ? next.text : shared.replace(before.text, next.text);
            if (stored == null) {
                throw new NotStored("The store did not confirm the change. Read the policy to see whether it arrived.");
            }
            apply(stored);
            if (stored.equals(next.text)) {
                return before;
            }
        }
        throw new NotStored("Other changes kept coming in between, so this one was not made.");
    }

    /** Applies the stored changes, and marks those that this node's settings have ended. */
    private synchronized void poll() {
        if (read() && !withEndedMarks(sheet).text.equals(sheet.text)) {
            try {
                logEnded(write(this::withEndedMarks));
            } catch (NotStored ignored) {
                // The next poll tries again.
            }
        }
    }

    private void logEnded(ChangeSheet before) {
        Map<String, Change> earlier = before.all();
        sheet.all().forEach((name, change) -> {
            if (change.ended() && !change.equals(earlier.get(name))) {
                LOG.log(
                        System.Logger.Level.WARNING,
                        oneLine("The live change " + name + "=" + change.value()
                                + " has ended, as the configured value that it overrode has changed."));
            }
        });
    }

    /** Reads and applies the stored changes. If the store does not answer, it changes nothing and returns false. */
    private boolean read() {
        String stored = shared == null ? sheet.text : shared.read();
        if (stored != null) {
            apply(stored);
        }
        return stored != null;
    }

    private ChangeSheet withEndedMarks(ChangeSheet current) {
        ChangeSheet next = current;
        for (String policy : engine.limiters().keySet()) {
            Map<String, Change> changes = current.of(policy);
            if (!changes.isEmpty()) {
                Policy configured = settings.configured(policy);
                changes.replaceAll((path, change) -> endedIfSuperseded(configured, path, change));
                next = next.with(policy, changes);
            }
        }
        return next;
    }

    /**
     * Marks a change as ended if this node's configured value has superseded it. A change that does not record what it
     * overrode is taken to override this node's value.
     */
    private Change endedIfSuperseded(Policy configured, String path, Change change) {
        String configuredValue = ConfiguredValues.at(configured, path);
        if (change.overridden() == null) {
            return new Change(change.value(), configuredValue, false);
        }
        boolean superseded = !change.overridden().equals(configuredValue)
                && change.equals(requireNonNull(inherited).get(configured.name() + "." + path));
        return superseded ? new Change(change.value(), change.overridden(), true) : change;
    }

    /** Returns the changed values that apply on this node. */
    private Map<String, String> valuesInForceHere(Policy configured, Map<String, Change> changes) {
        Map<String, String> values = new TreeMap<>();
        changes.forEach((path, change) -> {
            String configuredValue = ConfiguredValues.at(configured, path);
            boolean awaitsDeploy = Objects.equals(configuredValue, change.overridden())
                    && change.value().equals(of(configured.name()).get(path));
            if (configuredValue != null
                    && (awaitsDeploy
                            || !endedIfSuperseded(configured, path, change).ended())) {
                values.put(path, change.value());
            }
        });
        return values;
    }

    private void apply(String stored) {
        sheet = stored.equals(sheet.text) ? sheet : new ChangeSheet(stored);
        if (inherited == null) {
            inherited = sheet.all();
        }
        for (String policy : engine.limiters().keySet()) {
            Map<String, Change> changes = sheet.of(policy);
            Map<String, String> values =
                    changes.isEmpty() ? Map.of() : valuesInForceHere(settings.configured(policy), changes);
            if (!values.equals(requireNonNullElse(tried.put(policy, values), Map.of()))
                    && works(settings, policy, values, checks)) {
                accept(settings, policy, values);
                settings.publish(policy, engine::define);
            }
        }
    }

    private static boolean works(
            RateLimitSettings settings, String policy, Map<String, String> values, Consumer<Policy> checks) {
        try {
            Policy unused = settings.policy(policy, values, checks);
            return true;
        } catch (ConfigurationMistake e) {
            LOG.log(
                    System.Logger.Level.ERROR,
                    "A live change to policy '" + policy + "' cannot work on this node, which goes on without it. "
                            + oneLine(e.getMessage()));
            return false;
        }
    }

    private void accept(RateLimitSettings target, String policy, Map<String, String> values) {
        target.change(policy, values);
        if (!values.equals(requireNonNullElse(inForce.put(policy, values), Map.of()))) {
            LOG.log(
                    System.Logger.Level.WARNING,
                    "Policy '" + policy + "' now runs "
                            + (values.isEmpty()
                                    ? "as configured."
                                    : "with " + oneLine(values) + " in place of its configuration."));
        }
    }

    static String oneLine(@Nullable Object text) {
        return String.valueOf(text).replaceAll("[\\s\\p{C}\\p{Z}]+", " ");
    }

    @Override
    public void close() {
        if (poller != null) {
            poller.close();
        }
    }
}
