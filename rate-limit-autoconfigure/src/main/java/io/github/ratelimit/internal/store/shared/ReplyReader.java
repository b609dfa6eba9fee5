package io.github.ratelimit.internal.store.shared;

import io.github.ratelimit.internal.policy.Limit;
import java.util.ArrayList;
import java.util.List;

/** Reads the reply to a batch. Every server gives the same numbers in the same order, and only spells them differently. */
public interface ReplyReader {

    long next();

    boolean nextFlag();

    /** Reads an answer for each operation of a batch that ran at {@code time}, by the store's clock. */
    default List<Answer> answersTo(Batch batch, long time, long receivedAt) {
        List<Answer> answers = new ArrayList<>(batch.calls().size());
        for (List<? extends Operation> call : batch.calls()) {
            for (Operation operation : call) {
                List<Answer.Count> counts = new ArrayList<>(operation.limits().size());
                for (Limit limit : operation.limits()) {
                    counts.add(new Answer.Count(limit, next(), next(), next(), next(), next(), next(), nextFlag()));
                }
                long cost = operation instanceof Operation.Decide decide ? decide.cost() : 0;
                answers.add(
                        new Answer(cost, time, batch.sentAtMicros(), receivedAt, next(), nextFlag(), next(), counts));
            }
        }
        return answers;
    }
}
