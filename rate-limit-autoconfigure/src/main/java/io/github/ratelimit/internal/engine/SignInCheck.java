package io.github.ratelimit.internal.engine;

import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.internal.policy.Address;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.policy.Outcome;
import io.github.ratelimit.internal.policy.SignIn;
import io.github.ratelimit.internal.store.Store;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A request's sign-in, under a policy that runs behind authentication. A request that authentication rejects never
 * reaches that policy, so a sign-in is a guess until authentication has accepted it.
 */
final class SignInCheck {

    private final Limiter limiter;
    private final Proofs proofs;
    private final SignIn signIn;

    /** What a proof is kept under, or null if the request has nothing that could be proven. */
    private final @Nullable Credential credential;

    /** The password, of which only the digest is kept. Null for any other sign-in. */
    private final @Nullable Key password;

    /** What this node knew of the sign-in when the request came. It is looked up only for a possible guess. */
    private final Proofs.Age proofAge;

    private boolean isGuess;
    private boolean authenticated;

    private SignInCheck(Limiter limiter, Caller caller, SignIn signIn) {
        this.limiter = limiter;
        this.proofs = limiter.engine.proofs.get();
        this.signIn = signIn;
        this.credential = switch (signIn.kind()) {
            case NOTHING, LOGIN_FORM -> null;
            case SESSION, TOKEN ->
                Credential.of(
                        limiter, caller, signIn.kind() == SignIn.Kind.SESSION ? "session" : "sign-in", signIn.secret());
            case PASSWORD ->
                Credential.of(
                        limiter,
                        caller,
                        "account",
                        requireNonNullElse(caller.address(), Address.UNKNOWN).key() + "\n" + signIn.account());
        };
        this.password = isPassword() ? new Key("password", signIn.secret()) : null;
        // Other requests are left alone until their address has been rejected once, which spares them two store calls.
        boolean suspect = signIn.mayBeGuess() || limiter.engine.suspects.get().wasRejected(limiter, caller);
        this.proofAge = suspect ? findProof() : Proofs.Age.NONE;
        this.isGuess = suspect
                && !proofAge.isValid()
                && !(signIn.kind() == SignIn.Kind.SESSION && caller.readsInSignedInSession());
    }

    /** Returns null unless the policy waits behind an authentication that is still ahead of the request. */
    static @Nullable SignInCheck of(Limiter limiter, Caller caller, @Nullable KeyCheck key) {
        SignIn signIn = limiter.guardsSignIns() ? caller.signIn() : null;
        if (signIn == null) {
            return null;
        }
        // An API key or a token can be real without authenticating anyone.
        boolean provenOtherwise = signIn.kind() == SignIn.Kind.TOKEN
                && ((key != null && key.coversSignInWith(signIn.secret()))
                        || limiter.engine.clients.listsApiKey(signIn.secret()));
        return provenOtherwise ? null : new SignInCheck(limiter, caller, signIn);
    }

    private Proofs.Age findProof() {
        if (credential == null) {
            return Proofs.Age.NONE;
        }
        return password != null
                ? proofs.checkPassword(credential, password)
                : proofs.find(credential, Proofs.EVERY_ROUTE);
    }

    private boolean isPassword() {
        return signIn.kind() == SignIn.Kind.PASSWORD;
    }

    boolean isGuess() {
        return isGuess;
    }

    /** Looks for a proof that another node has made. */
    CompletableFuture<Void> fetchProof() {
        return !isGuess || credential == null || isPassword()
                ? Store.DONE
                : proofs.fetch(credential, Proofs.EVERY_ROUTE).thenAccept(found -> isGuess = !found);
    }

    void onAuthenticated(Caller caller) {
        authenticated = credential != null && caller.isAuthenticatedBy(signIn);
    }

    /** Returns whether the request ended ahead of the policy in a way that counts against its address. */
    boolean isRejectedBy(Outcome outcome) {
        if (outcome.answeredBy() != Outcome.Answerer.FILTER) {
            return false;
        }
        boolean turnedAway = outcome.isRejection() && outcome.login() != Outcome.Login.SUCCEEDED;
        boolean showedSecret = signIn.kind() == SignIn.Kind.TOKEN || isPassword();
        if (outcome.isFailedLogin() || (turnedAway && showedSecret)) {
            return true;
        }
        // Without plans, such a policy would run ahead of authentication.
        // It would count challenges, and by address all the rest.
        boolean byAddress =
                limiter.policy().key().is(KeyPart.Source.IP) && outcome.login() != Outcome.Login.UNAVAILABLE;
        return limiter.isLateForPlansOnly() && (turnedAway || byAddress);
    }

    /** Learns from the application's answer. */
    void close(Outcome outcome) {
        if (credential == null || (authenticated && proofAge == Proofs.Age.FRESH)) {
            return;
        }
        if (authenticated && password != null) {
            proofs.addPassword(credential, password);
        } else if (authenticated) {
            proofs.add(credential, Proofs.EVERY_ROUTE);
        } else if (isRejectedBy(outcome)) {
            disprove(credential);
        }
    }

    private void disprove(Credential rejected) {
        if (isPassword()) {
            proofs.removePassword(rejected);
        } else {
            proofs.remove(rejected, Proofs.EVERY_ROUTE);
        }
    }
}
