package io.github.ratelimit.internal.engine;

import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.FilterStage;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.policy.KeyValues;
import io.github.ratelimit.internal.policy.Policy;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One policy in force. It finds a caller's key and limits, and makes the {@link Reservation} that is put to the store. */
public final class Limiter {

    private static final System.Logger LOG = System.getLogger(Limiter.class.getName());

    final Engine engine;
    final RequestCounts counts;
    final MostRefused mostRefused;
    final PlanAllowances plans;
    final DecisionReporter reporter;

    private final Policy policy;
    private final FilterStage stage;
    private final PermitRequest request;
    private final KeyControls controls;
    private final Runnable onMissingKey;
    private final boolean guardsSignIns;
    private final boolean hasMaxWait;
    private final AtomicBoolean reportedNoCaller = new AtomicBoolean();

    /** Puts a policy in force. It takes over the statistics of the {@code former} limiter of its name. */
    Limiter(Engine engine, Policy policy, @Nullable Limiter former) {
        this.engine = engine;
        this.policy = policy;
        this.counts = former == null ? new RequestCounts(policy.name(), engine.meters) : former.counts;
        this.mostRefused = former == null ? new MostRefused() : former.mostRefused;
        this.onMissingKey = counts::addMissingKey;
        this.stage = requireNonNullElse(
                policy.settings().stage(), needsIdentity() ? FilterStage.AFTER_AUTH : FilterStage.BEFORE_AUTH);
        this.guardsSignIns = stage == FilterStage.AFTER_AUTH && !policy.paths().isEmpty() && policy.countsAnything();
        this.hasMaxWait = policy.hasMaxWait();
        this.request = new PermitRequest(this, policy.key(), KeyValues.OF_CALLER, policy.cost());
        this.plans = new PlanAllowances(this);
        this.controls = new KeyControls(this, engine.store);
        this.reporter = new DecisionReporter(
                this, engine.events, policy.ban() == null ? null : new Bans(engine, controls, policy, policy.ban()));
    }

    private boolean needsIdentity() {
        return !policy.countsFailedLogins() && (keyNeedsIdentity() || engine.clients.needIdentityFor(policy));
    }

    private boolean keyNeedsIdentity() {
        return policy.key().has(KeyPart.Source.USER, KeyPart.Source.CLAIM, KeyPart.Source.BEAN);
    }

    /** Returns whether the policy runs behind authentication only because a user may have a plan. */
    boolean isLateForPlansOnly() {
        return policy.settings().stage() == null && !keyNeedsIdentity();
    }

    /** Returns whether the policy limits, by address, the requests that authentication keeps from reaching it. */
    public boolean guardsSignIns() {
        return guardsSignIns;
    }

    /** Returns whether the key is an address whose guesses at credentials this policy counts. */
    boolean countsGuessesOf(Key key) {
        return key.kind().equals(KeyPart.IP.kind())
                && (guardsSignIns
                        || policy.key().usesApiKey()
                        || policy.key().usesToken()
                        || engine.clients.hasResolver());
    }

    public Policy policy() {
        return policy;
    }

    /** Returns whether a decision may have to wait: for a shared store, for the application's resolver, or for a permit. */
    public boolean mayWait() {
        return hasMaxWait || engine.store.isShared() || engine.clients.hasResolver();
    }

    /** Returns which of the two filters charges this policy. */
    public FilterStage stage() {
        return stage;
    }

    /** Returns the request for this policy's own key and cost. */
    public PermitRequest request() {
        return request;
    }

    public KeyControls controls() {
        return controls;
    }

    public RequestCounts counts() {
        return counts;
    }

    /** Prepares the reservation of a request or an annotated call. */
    Reservation reservationFor(PermitRequest asked, Caller caller, ResolvedClient client) {
        return reservationFor(asked, caller, client, onMissingKey);
    }

    /** Returns whether a call would be counted under the key and the plan of a reservation. */
    boolean countsWith(Reservation other, PermitRequest asked, Caller caller, ResolvedClient client) {
        Reservation own = reservationFor(asked, caller, client, () -> {});
        return own.key().equals(other.key())
                && own.planAllowance()
                        .effective
                        .plan()
                        .equals(other.planAllowance().effective.plan());
    }

    private Reservation reservationFor(
            PermitRequest asked, Caller caller, ResolvedClient client, Runnable ifKeyIsMissing) {
        PlanAllowance allowance = plans.of(client);
        if (client.byDoubtfulAddress() && allowance.effective.exceed(plans.of(client.withoutClient()).effective)) {
            // Behind a proxy that nobody configured, the whole internet has the proxy's address.
            return reservationFor(asked, caller, client.withoutClient(), ifKeyIsMissing);
        }
        Key key = asked.key().resolve(caller, asked.values(), client.name(), ifKeyIsMissing);
        if (key.equals(Key.GLOBAL) && !asked.key().isGlobal() && !reportedNoCaller.getAndSet(true)) {
            LOG.log(
                    System.Logger.Level.WARNING,
                    "Policy '" + policy.name()
                            + "' has counted a call that has no request and no user. All such calls share one allowance."
                            + " If the call was made for a user on another thread, pass the user as a Principal argument, or count by an argument. This is logged once.");
        }
        boolean unknownKey = client.lookup() != ResolvedClient.Lookup.KNOWS_API_KEY
                && asked.key().is(KeyPart.Source.API_KEY);
        PlanAllowance due = unknownKey ? allowance.forUnknownKey : allowance;
        return new Reservation(asked.hasPlace() ? due.forCode : due, key, client, asked.cost());
    }

    /** Finds the client of a key that code names. */
    public CompletableFuture<ResolvedClient> clientOf(String key, Waiter waiter) {
        return engine.clients.resolve(policy.key(), key, waiter);
    }

    /** Prepares the reservation of a call that names its key, and whose end will be known. */
    Reservation reservationWithPlaceFor(String key, ResolvedClient client, long cost) {
        return new Reservation(plans.of(client), policy.key().named(key, engine.addresses()), client, cost);
    }

    /** Prepares the reservation of a call from code. */
    public Reservation reservationFor(String key, ResolvedClient client, long cost) {
        return new Reservation(plans.of(client).forCode, policy.key().named(key, engine.addresses()), client, cost);
    }
}
