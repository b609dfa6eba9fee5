package io.github.ratelimit.internal.store.state;

import io.github.ratelimit.internal.store.shared.Answer;
import io.github.ratelimit.internal.store.shared.Batch;
import java.util.List;

/**
 * The answers to one batch, in the form in which the server keeps each sender's last. A batch that is sent again gets them, and
 * does not run twice.
 */
public final class Reply {

    private final byte[] bytes;
    private final long sequence;
    private final long time;

    /** Reads a reply that was stored, or throws {@link IllegalArgumentException}. */
    public Reply(byte[] bytes) {
        NumberReader in = new NumberReader(bytes);
        this.bytes = bytes;
        this.sequence = in.next();
        this.time = in.next();
    }

    /** Takes the answers in the order of the batch's operations. */
    static final class Builder {

        private final NumberWriter out;

        Builder(long sequence, long time) {
            out = new NumberWriter().put(sequence).put(time);
        }

        /** Adds the next of an operation's counts. */
        void add(Answer.Count count) {
            out.put(count.used()).put(count.delay()).put(count.queueDelay());
            out.put(count.resetAfter())
                    .put(count.refundToken())
                    .put(count.newest())
                    .put(count.unannounced());
        }

        void endOperation(long blockedFor, boolean taken, long resetStamp) {
            out.put(blockedFor).put(taken).put(resetStamp);
        }

        Reply build() {
            return new Reply(out.toBytes());
        }
    }

    public byte[] bytes() {
        return bytes;
    }

    public long sequence() {
        return sequence;
    }

    /** Returns when the batch ran, by the store's clock. */
    public long time() {
        return time;
    }

    /** Returns an answer for each operation of the batch that got this reply. */
    public List<Answer> answersTo(Batch batch, long receivedAt) {
        NumberReader in = new NumberReader(bytes);
        // The sequence number and the time are known.
        in.next();
        in.next();
        return in.answersTo(batch, time, receivedAt);
    }
}
