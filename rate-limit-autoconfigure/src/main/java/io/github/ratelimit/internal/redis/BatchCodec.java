package io.github.ratelimit.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.store.shared.Answer;
import io.github.ratelimit.internal.store.shared.Batch;
import io.github.ratelimit.internal.store.shared.HeldPlaces;
import io.github.ratelimit.internal.store.shared.Operation;
import io.github.ratelimit.internal.store.shared.ReplyReader;
import io.github.ratelimit.internal.store.shared.SharedStore;
import io.github.ratelimit.internal.store.shared.StateKey;
import io.github.ratelimit.internal.store.shared.StoreClock;
import io.github.ratelimit.internal.store.shared.StoredKinds;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Writes a batch in the form that {@code batch.lua} reads, and reads its reply. Numbers are doubles, as they are in Lua. */
final class BatchCodec {

    /** The keys and the one argument of a script call. */
    @SuppressWarnings("ArrayRecordComponent") // It is only passed on.
    record Request(byte[][] keys, byte[] argument) {}

    private static final System.Logger LOG = System.getLogger(SharedStore.class.getName());

    private static final int HEAD_BYTES = 44;
    private static final int SENDER_BYTES = 2 * Double.BYTES;
    private static final int ALLOWANCE_BYTES = 2;
    private static final int LIMIT_BYTES = 33;
    private static final int OPERATION_BYTES = 32;
    private static final int CHANGE_BYTES = 16;

    // The script's codes for the operations.
    private static final byte RESERVE = 1;
    private static final byte RESERVE_IN_SHADOW = 2;
    private static final byte READ = 3;
    private static final byte ADJUST = 4;
    private static final byte CATCH_UP = 5;
    private static final byte BLOCK = 6;
    private static final byte RESET = 7;

    private final KeyLayout layout;
    private final StoreClock clock;

    /** How long a state is kept after it has come to equal a new one. */
    private final long graceMillis;

    BatchCodec(KeyLayout layout, StoreClock clock, boolean redisTime) {
        this.layout = layout;
        this.clock = clock;
        // Redis expires keys by its own clock, while a test's may stand still.
        this.graceMillis = redisTime ? TimeUnit.SECONDS.toMillis(1) : TimeUnit.MINUTES.toMillis(10);
    }

    Request encode(Batch batch) {
        Batch.Overlap overlap = batch.overlap();
        byte[] own = replyKey(batch, overlap.lane());
        return overlap.hasPrevious()
                ? request(batch, own, replyKey(batch, overlap.previousLane()))
                : request(batch, own);
    }

    /** Encodes a batch on one state so that it names no other key. Its reply is then kept in that state. */
    Request encodePart(Batch part) {
        return request(part);
    }

    /** Encodes the call to {@code parts.lua}. The note is a reply that ends after its node and sequence number. */
    Request encodeNoteOfParts(Batch batch) {
        return new Request(new byte[][] {replyKey(batch, batch.overlap().lane())}, senderOf(batch));
    }

    static boolean isNoteOfParts(byte[] reply, Batch batch) {
        return reply.length == SENDER_BYTES && Arrays.equals(reply, senderOf(batch));
    }

    /** Returns whether the script has done nothing, because the batch before this one has not run. */
    static boolean isTooEarly(byte[] reply) {
        return reply.length == 0;
    }

    private static byte[] senderOf(Batch batch) {
        ByteBuffer sender = ByteBuffer.allocate(SENDER_BYTES).order(ByteOrder.LITTLE_ENDIAN);
        put(sender, batch.node(), batch.sequence());
        return sender.array();
    }

    private byte[] replyKey(Batch batch, int lane) {
        return layout.lastReply(batch.shard(), batch.node(), lane).getBytes(UTF_8);
    }

    private Request request(Batch batch, byte[]... replyKeys) {
        Map<StateKey, Integer> states = new HashMap<>();
        List<List<Limit>> allowances = new ArrayList<>(2);
        ByteBuffer operations = ByteBuffer.allocate(mostBytesOf(batch)).order(ByteOrder.LITTLE_ENDIAN);
        for (List<? extends Operation> call : batch.calls()) {
            int allowance = 0;
            for (int i = 0; i < call.size(); i++) {
                Operation operation = call.get(i);
                states.putIfAbsent(operation.state(), states.size() + 1);
                // The script works in an allowance's own fields, so the operations of one call must not share one.
                allowance = numberOf(operation.limits(), allowances, allowance);
                operations.put((byte) (i == call.size() - 1 ? 1 : 0));
                operations.putShort(
                        requireNonNull(states.get(operation.state())).shortValue());
                operations.putShort((short) allowance);
                put(operations, batch.placesHeld().getOrDefault(operation.state(), 0L));
                operations.putShort(batch.overlap()
                        .placesAskedFor()
                        .getOrDefault(operation.state(), 0L)
                        .shortValue());
                putArguments(operations, operation, batch);
            }
        }
        byte[][] keys = Arrays.copyOf(replyKeys, replyKeys.length + states.size());
        states.forEach((state, number) ->
                keys[replyKeys.length + number - 1] = state.name().getBytes(UTF_8));
        return new Request(keys, withHead(batch, replyKeys.length, allowances, operations.flip()));
    }

    private static int mostBytesOf(Batch batch) {
        int bytes = 0;
        for (List<? extends Operation> call : batch.calls()) {
            for (Operation operation : call) {
                bytes += OPERATION_BYTES + CHANGE_BYTES * operation.limits().size();
            }
        }
        return bytes;
    }

    /** Returns the number of a list of limits, counting from one, and adds it unless it is there with a number above {@code after}. */
    @SuppressWarnings("ReferenceEquality") // An allowance's claims share one list; an equal one is merely sent twice.
    private static int numberOf(List<Limit> allowance, List<List<Limit>> allowances, int after) {
        for (int i = after; i < allowances.size(); i++) {
            if (allowances.get(i) == allowance) {
                return i + 1;
            }
        }
        allowances.add(allowance);
        return allowances.size();
    }

    private static void putArguments(ByteBuffer out, Operation operation, Batch batch) {
        if (operation instanceof Operation.Decide decide) {
            byte code = switch (decide.mode()) {
                case RESERVE -> RESERVE;
                case RESERVE_IN_SHADOW -> RESERVE_IN_SHADOW;
                case READ -> READ;
            };
            put(out.put(code), decide.cost(), decide.maxWaitMicros());
        } else if (operation instanceof Operation.Adjust adjust) {
            put(out.put(ADJUST), adjust.charge().resetStamp(), 0);
            for (int i = 0; i < adjust.changes().size(); i++) {
                put(
                        out,
                        adjust.changes().get(i),
                        adjust.charge().counts().get(i).refundToken());
            }
        } else if (operation instanceof Operation.CatchUp catchUp) {
            put(out.put(CATCH_UP), catchUp.resetStamp(), 0);
            for (int i = 0; i < catchUp.changes().size(); i++) {
                put(
                        out,
                        catchUp.changes().get(i),
                        catchUp.refundToken(catchUp.limits().get(i)));
            }
        } else if (operation instanceof Operation.Block block) {
            put(out.put(BLOCK), block.untilMicros() - batch.sentAtMicros(), 0);
        } else {
            put(out.put(RESET), ((Operation.Reset) operation).includeQuota() ? 1 : 0, 0);
        }
    }

    private byte[] withHead(Batch batch, int replyKeys, List<List<Limit>> allowances, ByteBuffer operations) {
        int bytes = HEAD_BYTES + operations.remaining();
        for (List<Limit> allowance : allowances) {
            bytes += ALLOWANCE_BYTES + LIMIT_BYTES * allowance.size();
        }
        ByteBuffer out = ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
        put(out, batch.node(), batch.sequence());
        put(out, batch.sentAtMicros());
        out.put((byte) (clock.serverRules() ? 1 : 0));
        put(out, graceMillis, HeldPlaces.LIFETIME_MICROS);
        out.put((byte) replyKeys);
        out.putShort((short) allowances.size());
        for (List<Limit> allowance : allowances) {
            out.putShort((short) allowance.size());
            for (Limit limit : allowance) {
                put(out.put(StoredKinds.codeOf(limit.kind())), limit.count(), limit.period());
                put(out, limit.capacity(), limit.queue());
            }
        }
        return out.put(operations).array();
    }

    /** Returns an answer for each operation. */
    List<Answer> decode(Batch batch, byte[] reply) {
        long receivedAt = clock.nodeNow();
        // The reply starts with the node and the sequence number, for the script's own use.
        Doubles in = new Doubles(
                ByteBuffer.wrap(reply).order(ByteOrder.LITTLE_ENDIAN).position(SENDER_BYTES));
        long time = in.next();
        boolean byRedisClock = in.nextFlag();
        if (!byRedisClock && clock.serverRules()) {
            goByNodeClock();
        }
        clock.observe(time, batch.sentAtMicros(), receivedAt);
        return in.answersTo(batch, time, receivedAt);
    }

    private void goByNodeClock() {
        clock.fallBackToNode();
        LOG.log(
                System.Logger.Level.WARNING,
                "Redis does not allow TIME in scripts, so rate limits go by each node's own clock. Keep the clocks in step, or allow the command.");
    }

    private static void put(ByteBuffer out, long number) {
        out.putDouble((double) number);
    }

    private static void put(ByteBuffer out, long first, long second) {
        out.putDouble((double) first).putDouble((double) second);
    }

    private record Doubles(ByteBuffer bytes) implements ReplyReader {
        @Override
        public long next() {
            return (long) bytes.getDouble();
        }

        @Override
        public boolean nextFlag() {
            return bytes.get() == 1;
        }
    }
}
