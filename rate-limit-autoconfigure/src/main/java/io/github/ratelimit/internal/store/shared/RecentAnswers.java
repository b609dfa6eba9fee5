package io.github.ratelimit.internal.store.shared;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Micros;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The server's last answers that took nothing. They answer a flood without the server. */
final class RecentAnswers {

    /** The longest that a reset, a refund or a new limit from another node goes unseen. */
    private static final long REUSED_FOR = Micros.SECOND;

    private static final int MOST_QUESTIONS = 8;

    /** The one call that asks the server again for an answer that has grown too old. */
    static final class Refresh {

        final CompletableFuture<Void> finished = new CompletableFuture<>();
        private final AtomicBoolean begun = new AtomicBoolean();

        /** Returns true to the first caller, which must then ask, and complete {@link #finished}. */
        boolean lead() {
            return !begun.getAndSet(true);
        }
    }

    /** An answer that took nothing, and so holds for the next question with the same limits and cost. */
    private record Reusable(List<Limit> limits, Answer answer, Refresh refresh) {

        boolean answers(Operation.Decide question) {
            return answer.cost() == question.cost() && limits.equals(question.limits());
        }

        boolean isTooOld(long now) {
            return now - answer.sentAt() >= REUSED_FOR;
        }
    }

    /** Each client's answers, the newest first. */
    private final Cache<StateKey, List<Reusable>> clients;

    private final StoreClock clock;

    private long sweptAt;

    RecentAnswers(StoreClock clock, long maxBytes) {
        this.clock = clock;
        this.clients = Caffeine.newBuilder()
                .maximumWeight(maxBytes)
                .<StateKey, List<Reusable>>weigher((state, answers) -> bytesOf(answers))
                .executor(Runnable::run)
                .build();
    }

    private static int bytesOf(List<Reusable> answers) {
        return 240 + answers.size() * (190 + 64 * answers.get(0).limits().size());
    }

    /** Writes what the server would answer into the claim. Returns false if the server must be asked. */
    boolean recall(Question question) {
        List<Reusable> known = clients.getIfPresent(question.operation().state());
        if (known == null) {
            return false;
        }
        // One reading serves the check and the claim, or a refusal could run out between them and pass uncharged.
        long now = clock.nodeNow();
        Reusable reusable = holding(known, question.operation(), now);
        if (reusable == null || reusable.isTooOld(now)) {
            return false;
        }
        reusable.answer()
                .writeTo(
                        question.claim(),
                        question.operation(),
                        now - reusable.answer().receivedAt());
        return true;
    }

    /** Returns null unless the question could be answered from memory but for the age of that answer. */
    @Nullable
    Refresh refreshDue(Operation.Decide question) {
        List<Reusable> known = clients.getIfPresent(question.state());
        if (known == null) {
            return null;
        }
        long now = clock.nodeNow();
        Reusable reusable = holding(known, question, now);
        return reusable != null && reusable.isTooOld(now) ? reusable.refresh() : null;
    }

    /** Returns the answer to this question, if the passing of time has not changed its verdict. */
    private static @Nullable Reusable holding(List<Reusable> known, Operation.Decide question, long now) {
        for (Reusable reusable : known) {
            if (reusable.answers(question) && !question.onlyLooks()) {
                return holds(reusable.answer(), question, now) ? reusable : null;
            }
        }
        return null;
    }

    private static boolean holds(Answer answer, Operation.Decide question, long now) {
        if (now < answer.receivedAt()) {
            return false;
        }
        // The server decided at some time between sending and receiving. A refusal lasts from the earlier of the two.
        return answer.refusesAfter(now - answer.sentAt(), question.maxWaitMicros())
                ? !(question.reserves() && answer.wouldAnnounce(question.maxWaitMicros()))
                : !question.reserves() && answer.allows(question.maxWaitMicros());
    }

    /** Stops answering for a client whose state is about to change. */
    void stopReusing(StateKey state) {
        clients.invalidate(state);
    }

    /** Called for each client's answers in their order. */
    void learn(Operation operation, Answer answer) {
        List<Reusable> before = clients.getIfPresent(operation.state());
        List<Reusable> after = operation instanceof Operation.Decide question && !answer.taken()
                ? reusableAfter(question, answer, before)
                : List.of();
        if (!after.isEmpty()) {
            clients.put(operation.state(), after);
        } else if (before != null) {
            clients.invalidate(operation.state());
        }
    }

    /** Returns the client's answers that hold after one more that took nothing, the newest first. */
    private static List<Reusable> reusableAfter(
            Operation.Decide question, Answer answer, @Nullable List<Reusable> before) {
        List<Reusable> reusable = new ArrayList<>(1);
        boolean hasBucket = question.limits().stream().anyMatch(Limit::isBucket);
        // A read tells a bucket's wait at a rate that it does not set, so the wait may not run down as told.
        boolean hypothetical = !question.reserves() && hasBucket && !answer.allows(0);
        if (!question.onlyLooks() && !hypothetical) {
            reusable.add(new Reusable(
                    question.limits(),
                    question.reserves() ? answer.announced(question.maxWaitMicros()) : answer,
                    new Refresh()));
        }
        // Even a refused reservation changes the rate at which a bucket drains.
        boolean repricing = question.reserves() && hasBucket;
        if (before != null) {
            before.stream()
                    .filter(old -> !old.answers(question)
                            && (!repricing || old.limits().equals(question.limits())))
                    .limit(MOST_QUESTIONS - 1)
                    .forEach(reusable::add);
        }
        return reusable;
    }

    /** Drops the answers that nobody has asked for again. Called from one thread. */
    void sweep() {
        long now = clock.nodeNow();
        if (Math.abs(now - sweptAt) >= Micros.MINUTE) {
            sweptAt = now;
            clients.asMap().values().removeIf(answers -> answers.get(0).isTooOld(now - Micros.MINUTE));
        }
    }
}
