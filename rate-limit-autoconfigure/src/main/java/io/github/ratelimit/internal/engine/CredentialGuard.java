package io.github.ratelimit.internal.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.Outcome;
import io.github.ratelimit.internal.policy.Policy;
import io.github.ratelimit.internal.support.Scheduler;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Limits one lease's guesses at API keys, tokens and passwords. A made-up key would get a fresh allowance, and a wrong password never
 * reaches a policy behind authentication. So each {@link Guess} takes a permit from its address, along with the policies' own.
 */
final class CredentialGuard {

    /** Replaced as a whole and never changed, so another thread that closes the lease can go through it. */
    private List<Guess> guesses = List.of();

    /** Whether the lease made the {@link ClientResolver} look for a client that does not exist. That costs a guess like a rejection. */
    private boolean wastedLookup;

    private Predicate<Policy> guardedElsewhere = policy -> false;

    void skip(Predicate<Policy> policies) {
        guardedElsewhere = policies;
    }

    /** Looks at the credentials that these policies depend on, and returns the reservations for those that are not proven. */
    List<Reservation> inspect(List<PermitRequest> requests, Caller caller) {
        List<Reservation> reservations = List.of();
        for (int i = 0; i < requests.size(); i++) {
            Policy policy = requests.get(i).policy();
            Guess guess =
                    under(policy) == null && !guardedElsewhere.test(policy) ? Guess.of(requests.get(i), caller) : null;
            if (guess != null) {
                guesses = plus(guesses, guess);
                reservations = guess.isUnproven() ? plus(reservations, guess.openReservation()) : reservations;
            }
        }
        return reservations;
    }

    private static <T> List<T> plus(List<T> list, T item) {
        return list.isEmpty()
                ? List.of(item)
                : Stream.concat(list.stream(), Stream.of(item)).toList();
    }

    private @Nullable Guess under(Policy policy) {
        for (int i = 0; i < guesses.size(); i++) {
            if (guesses.get(i).policy().equals(policy.name())) {
                return guesses.get(i);
            }
        }
        return null;
    }

    /**
     * Completes with these reservations, less those that did not fit and whose credential another node has proven. A shared store is
     * asked for a proof only now, when the address is out of guesses.
     */
    CompletableFuture<List<Reservation>> withoutProven(List<Reservation> asked) {
        if (asked.isEmpty() || asked.stream().allMatch(Reservation::fits)) {
            return completedFuture(asked);
        }
        CompletableFuture<?>[] fetches = asked.stream()
                .filter(reservation -> !reservation.fits())
                .map(reservation -> guessOf(reservation).fetchProofs())
                .toArray(CompletableFuture<?>[]::new);
        return CompletableFuture.allOf(fetches)
                .thenApply(fetched -> asked.stream()
                        .filter(reservation -> guessOf(reservation).isUnproven())
                        .toList());
    }

    private Guess guessOf(Reservation reservation) {
        return ((GuessReservation) reservation).guess;
    }

    void onClient(ResolvedClient client) {
        wastedLookup |= client.lookup() == ResolvedClient.Lookup.WASTED;
        for (int i = 0; i < guesses.size(); i++) {
            guesses.get(i).onClient(client);
        }
    }

    /** Notes that the request has got past authentication. The caller now shows who it was authenticated as. */
    void onAuthenticated(Caller caller) {
        for (int i = 0; i < guesses.size(); i++) {
            guesses.get(i).onAuthenticated(caller);
        }
    }

    /** Ends the guesses of a lease that the application will never see. Returns the reservations that stay charged all the same. */
    List<Reservation> onRefused() {
        List<Reservation> kept = List.of();
        for (Guess guess : guesses) {
            Reservation reservation = guess.reservation();
            if (reservation != null && wastedLookup && reservation.isTaken()) {
                reservation.keep();
                kept = plus(kept, reservation);
            } else if (reservation != null) {
                reservation.refund();
            }
        }
        guesses = List.of();
        return kept;
    }

    /**
     * Returns which of a refused lease's reservations its caller is told of. Guesses and a policy's own limits share their names, so an
     * address that is out of guesses is told of that alone.
     */
    static List<Reservation> chooseTold(List<Reservation> all) {
        boolean outOfGuesses = false;
        for (Reservation reservation : all) {
            outOfGuesses |= reservation instanceof GuessReservation && reservation.refuses();
        }
        if (!outOfGuesses) {
            return all;
        }
        return all.stream().filter(GuessReservation.class::isInstance).toList();
    }

    /** A made-up key must not leave a quota count behind that lasts a month, whichever error it earns. */
    void refundQuotaIfMadeUp(Reservation reservation, Outcome outcome) {
        boolean mayBeMadeUp = reservation.planAllowance().hasQuota
                && reservation.client.client() == null
                && reservation.key().isCredential();
        Guess guess = mayBeMadeUp && !outcome.isSuccess() && !outcome.isUnknown() ? under(reservation.policy()) : null;
        if (guess != null) {
            Scheduler.whenAnswered(guess.hasUnknownKey(), unknown -> {
                if (unknown) {
                    reservation.refundQuota();
                }
            });
        }
    }

    /** Judges the guesses by the application's answer. Later calls do nothing. */
    void close(Outcome outcome) {
        for (int i = 0; i < guesses.size(); i++) {
            guesses.get(i).close(outcome, wastedLookup);
        }
    }

    boolean isActive() {
        return !guesses.isEmpty();
    }
}
