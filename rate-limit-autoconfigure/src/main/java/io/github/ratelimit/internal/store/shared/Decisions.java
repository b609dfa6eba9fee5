package io.github.ratelimit.internal.store.shared;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.internal.store.Allowance;
import io.github.ratelimit.internal.store.Claim;
import io.github.ratelimit.internal.store.Mutation;
import io.github.ratelimit.internal.store.Store;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Answers claims: from a remembered answer if there is one, else by the server, else by the {@link OutagePolicy}. */
final class Decisions {

    /** The server's answer to one question, or null if it was silent. */
    private record Reply(Question question, @Nullable Answer answer) {

        /** Without an answer, this holds only once the outage policy has given one. */
        boolean stopsOthers() {
            return question.operation().mode() == Operation.Mode.RESERVE
                    && !(answer != null ? answer.taken() : question.claim().isTaken());
        }
    }

    private final Remote remote;
    private final Dispatcher dispatcher;
    private final RecentAnswers recent;
    private final OutagePolicy outage;
    private final StoreMeters meters;

    Decisions(Remote remote, Dispatcher dispatcher, RecentAnswers recent, OutagePolicy outage, StoreMeters meters) {
        this.remote = remote;
        this.dispatcher = dispatcher;
        this.recent = recent;
        this.outage = outage;
        this.meters = meters;
    }

    CompletableFuture<Void> reserve(List<? extends Claim> claims) {
        List<Question> questions = new ArrayList<>(claims.size());
        for (Claim claim : claims) {
            questions.add(question(
                    claim, claim.allowance().isShadow() ? Operation.Mode.RESERVE_IN_SHADOW : Operation.Mode.RESERVE));
        }
        return decide(questions);
    }

    CompletableFuture<Void> read(Claim claim) {
        return decide(List.of(question(claim, Operation.Mode.READ)));
    }

    private Question question(Claim claim, Operation.Mode mode) {
        Allowance allowance = claim.allowance();
        return new Question(
                claim,
                new Operation.Decide(
                        remote.stateOf(allowance.name(), claim.key()),
                        allowance.limits(),
                        claim.cost(),
                        claim.maxWaitMicros(),
                        mode));
    }

    /** When a remembered answer has grown too old, one caller asks again, and the rest of a flood waits for that answer. */
    private CompletableFuture<Void> decide(List<Question> questions) {
        if (!dispatcher.isUp() && questions.stream().noneMatch(this::isUp)) {
            return outage.decide(questions);
        }
        for (Question question : questions) {
            RecentAnswers.Refresh refresh = recent.refreshDue(question.operation());
            if (refresh != null && isUp(question)) {
                return refresh.lead()
                        ? recallOrAsk(questions).whenComplete((done, failure) -> refresh.finished.complete(null))
                        : refresh.finished.thenCompose(finished -> recallOrAsk(questions));
            }
        }
        return recallOrAsk(questions);
    }

    private CompletableFuture<Void> recallOrAsk(List<Question> questions) {
        List<Question> open = new ArrayList<>(questions.size());
        boolean refused = false;
        for (Question question : questions) {
            if (!recall(question)) {
                open.add(question);
            } else if (question.claim().refuses()) {
                if (question.claim().allowance().role() == Allowance.Role.DECISIVE) {
                    return Store.DONE;
                }
                refused = true;
            }
        }
        if (refused) {
            // The others are only read, for their waits. Otherwise each request of a flood would reach the server.
            open.replaceAll(Question::asRead);
            open.removeIf(this::recall);
        }
        return open.isEmpty() ? Store.DONE : ask(open);
    }

    private boolean recall(Question question) {
        boolean recalled = isUp(question) && recent.recall(question);
        if (recalled) {
            meters.remembered();
        }
        return recalled;
    }

    private boolean isUp(Question question) {
        return dispatcher.isUp(question.operation().state().shard());
    }

    private CompletableFuture<Void> ask(List<Question> questions) {
        if (questions.size() > 1 && dispatcher.availability.isSharded()) {
            return askApart(questions);
        }
        List<Operation> operations = new ArrayList<>(questions.size());
        questions.forEach(question -> operations.add(question.operation()));
        return dispatcher.ask(new Call(operations)).thenCompose(answers -> {
            for (int i = 0; i < answers.size(); i++) {
                answers.get(i)
                        .writeTo(questions.get(i).claim(), questions.get(i).operation(), 0);
            }
            return answers.isEmpty() ? outage.decide(questions) : Store.DONE;
        });
    }

    /**
     * In a cluster each claim is decided by itself, and given back if another is refused. For that moment a refused caller holds
     * permits. So a claim on a key that everyone shares, or with a booking that could not be given back, waits until the others have passed.
     */
    private CompletableFuture<Void> askApart(List<Question> questions) {
        Map<Integer, List<Question>> rounds = questions.stream()
                .collect(Collectors.groupingBy(Decisions::roundOf, TreeMap::new, Collectors.toList()));
        CompletableFuture<List<Reply>> replies = completedFuture(List.of());
        for (List<Question> round : rounds.values()) {
            replies = replies.thenCompose(earlier -> askRound(round, earlier));
        }
        return replies.thenAccept(this::conclude);
    }

    private static int roundOf(Question question) {
        Claim claim = question.claim();
        return question.operation().reserves()
                ? (claim.maxWaitMicros() > 0 ? 2 : 0) + (claim.key().isCommon() ? 1 : 0)
                : 0;
    }

    /** Completes with the earlier replies and this round's. Once the call is lost, the claims are only read. */
    private CompletableFuture<List<Reply>> askRound(List<Question> round, List<Reply> earlier) {
        boolean lost = earlier.stream().anyMatch(Reply::stopsOthers);
        List<CompletableFuture<Reply>> replies = round.stream()
                .map(question -> send(lost ? question.asRead() : question))
                .toList();
        return CompletableFuture.allOf(replies.toArray(CompletableFuture<?>[]::new))
                .thenCompose(replied -> {
                    List<Reply> own =
                            replies.stream().map(CompletableFuture::join).toList();
                    return decideUnanswered(own)
                            .thenApply(decided -> Stream.concat(earlier.stream(), own.stream())
                                    .toList());
                });
    }

    private CompletableFuture<Reply> send(Question question) {
        return dispatcher
                .ask(Call.of(question.operation()))
                .thenApply(answers -> new Reply(question, answers.isEmpty() ? null : answers.get(0)));
    }

    /** Leaves to the outage policy only the claims whose shards are away. The others stay shared. */
    private CompletableFuture<Void> decideUnanswered(List<Reply> replies) {
        boolean lost = replies.stream().anyMatch(reply -> reply.answer() != null && reply.stopsOthers());
        List<Question> unanswered = replies.stream()
                .filter(reply -> reply.answer() == null)
                .map(reply -> lost ? reply.question().asRead() : reply.question())
                .toList();
        return unanswered.isEmpty() ? Store.DONE : outage.decide(unanswered);
    }

    private void conclude(List<Reply> replies) {
        boolean lost = replies.stream().anyMatch(Reply::stopsOthers);
        for (Reply reply : replies) {
            Question question = reply.question();
            Answer answer = reply.answer();
            if (answer != null) {
                if (answer.taken() && lost) {
                    dispatcher.post(question.operation().undo(answer));
                    answer = answer.undone();
                }
                answer.writeTo(question.claim(), question.operation(), 0);
            } else if (lost && question.claim().isTaken()) {
                giveBackOffline(question);
            }
        }
    }

    private void giveBackOffline(Question question) {
        Claim claim = question.claim();
        if (claim.size() > 0) {
            outage.refund(
                    question.operation().state(),
                    (OfflineStatus) claim.status(0),
                    new Mutation.Refund(claim, limit -> limit.weight(claim.cost())));
        }
        claim.markGivenBack();
    }
}
