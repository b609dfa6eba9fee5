package io.github.ratelimit.internal.store.shared;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.internal.support.Scheduler;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The calls for one shard, in their order. A call that finds the queue idle leaves at once, on its caller's thread. Those that come
 * meanwhile leave together, when the reply is in or the {@link Pace} allows. No future is completed under this queue's lock.
 *
 * <p>A batch stays here until it is answered, through any outage, and is sent again unchanged. The server keeps the last reply of
 * each lane, so the batch runs exactly once, and what it took for callers who had stopped waiting is given back.
 */
final class BatchQueue {

    /** Keeps one batch to about a millisecond of the server's time. */
    private static final int MOST_OPERATIONS = 128;

    /** A redirection needs no pause, but a server that refuses connections does. */
    private static final int RESENDS_WITHOUT_PAUSE = 2;

    private static final long RESEND_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    /** A batch whose callers have not been answered. */
    private static final class InTransit {

        final Batch batch;
        final List<Call> calls;
        Trip trip;
        int resends;

        /** Whether the server has said of the only copy ever sent that it did not run. */
        boolean surelyNotRun;

        boolean sentTwice;

        /** Why the batch last had to be sent again. */
        @Nullable
        Throwable setback;

        /** They wait here until the earlier batches have theirs. */
        @Nullable
        List<Answer> answers;

        InTransit(Batch batch, List<Call> calls, Link link) {
            this.batch = batch;
            this.calls = calls;
            this.trip = new Trip(this, batch, link);
        }
    }

    /** One sending of a batch. Any trip's answers count, but only the latest trip's failure does. */
    private static final class Trip {

        final InTransit of;
        final Batch batch;
        final Link link;
        final long startNanos = System.nanoTime();
        boolean turnedBack;

        /** Whether the link's client has taken the batch to send, so that a reply is due. */
        volatile boolean handedOver;

        Trip(InTransit of, Batch batch, Link link) {
            this.of = of;
            this.batch = batch;
            this.link = link;
        }
    }

    private final Dispatcher dispatcher;
    private final Availability availability;
    private final int shard;
    private final Queue<Call> waiting = new ArrayDeque<>(0);
    private final Deque<InTransit> inTransit = new ArrayDeque<>(1);
    private final SilenceWatch watch = new SilenceWatch();
    private final Pace pace = new Pace();
    private long sequence;
    private boolean watching;
    private boolean departurePlanned;
    private volatile long lastAnswerNanos = System.nanoTime();

    BatchQueue(Dispatcher dispatcher, Availability availability, int shard) {
        this.dispatcher = dispatcher;
        this.availability = availability;
        this.shard = shard;
    }

    void submit(Call call) {
        boolean linked;
        Trip next;
        synchronized (this) {
            linked = availability.linkTo(shard) != null;
            if (linked || !call.isDecision()) {
                call.queuedAtStep = watch.step();
                waiting.add(call);
            }
            next = nextBatch();
        }
        if (!linked) {
            call.abandon();
        }
        if (next != null) {
            send(next);
        }
    }

    /** Lets every caller go, if the shard is without a link. */
    void abandonIfDown() {
        List<Call> calls;
        synchronized (this) {
            if (availability.linkTo(shard) != null) {
                return;
            }
            calls = unanswered().toList();
            waiting.removeIf(Call::isDecision);
        }
        calls.forEach(Call::abandon);
    }

    /** Sends what has piled up, once the shard has a new link. */
    void resume() {
        synchronized (this) {
            watch.restart();
            inTransit.forEach(each -> each.setback = null);
        }
        sendAgain();
    }

    /** Returns the operations that have not left this node. */
    synchronized List<Operation> unsent() {
        return waiting.stream()
                .<Operation>flatMap(call -> call.operations.stream())
                .toList();
    }

    synchronized boolean isBusy() {
        return !inTransit.isEmpty() || !waiting.isEmpty();
    }

    long lastAnswerNanos() {
        return lastAnswerNanos;
    }

    /** Returns the calls that have not been answered, the oldest first. */
    private Stream<Call> unanswered() {
        return Stream.concat(inTransit.stream().flatMap(each -> each.calls.stream()), waiting.stream());
    }

    /** Returns whether a batch has left. */
    private boolean sendWaiting() {
        boolean sent = false;
        for (Trip next = nextBatch(); next != null; next = nextBatch()) {
            send(next);
            sent = true;
        }
        return sent;
    }

    /** Makes a batch of the waiting calls, if one may leave now. */
    private synchronized @Nullable Trip nextBatch() {
        Link link = availability.linkTo(shard);
        if (link == null || waiting.isEmpty() || !(inTransit.isEmpty() || mayOverlap(link))) {
            return null;
        }
        List<Call> calls = new ArrayList<>(Math.min(waiting.size(), MOST_OPERATIONS));
        for (int operations = 0; operations < MOST_OPERATIONS && !waiting.isEmpty(); ) {
            operations += waiting.element().operations.size();
            calls.add(waiting.remove());
        }
        List<Batch> earlier = inTransit.isEmpty()
                ? List.of()
                : inTransit.stream().map(each -> each.batch).toList();
        InTransit next = new InTransit(dispatcher.batch(shard, ++sequence, calls, earlier), calls, link);
        inTransit.add(next);
        pace.left(next.trip.startNanos);
        startWatching();
        return next.trip;
    }

    /** Returns whether a batch may follow those in transit now. If it is only too early for that, a timer tries again. */
    @SuppressWarnings("FutureReturnValueIgnored") // A departure is never cancelled.
    private boolean mayOverlap(Link link) {
        if (!pace.isDistant()
                || inTransit.size() >= link.mostInTransit(shard)
                || inTransit.stream().anyMatch(each -> each.trip.turnedBack)) {
            return false;
        }
        long wait = waiting.size() >= MOST_OPERATIONS ? 0 : pace.nanosUntilNext(System.nanoTime());
        if (wait > 0 && !departurePlanned) {
            departurePlanned = true;
            Scheduler.after(wait, this::departAsPlanned);
        }
        return wait <= 0;
    }

    private void departAsPlanned() {
        synchronized (this) {
            departurePlanned = false;
        }
        sendWaiting();
    }

    /** Sends all that is in transit once more, in its order, and then what waits. */
    private void sendAgain() {
        List<Trip> trips = new ArrayList<>(0);
        synchronized (this) {
            Link link = availability.linkTo(shard);
            if (link == null) {
                return;
            }
            for (InTransit each : inTransit) {
                each.sentTwice = true;
                each.surelyNotRun = false;
                each.trip = new Trip(each, trips.isEmpty() ? each.batch.asFirst() : each.batch, link);
                trips.add(each.trip);
                startWatching();
            }
        }
        trips.forEach(this::send);
        sendWaiting();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callbacks handle both outcomes.
    private void send(Trip trip) {
        trip.link.run(trip.batch).thenAccept(answers -> onReply(trip, answers)).exceptionally(failure -> {
            onFailure(trip, failure);
            return null;
        });
        trip.handedOver = true;
    }

    private void onReply(Trip trip, List<Answer> answers) {
        long now = System.nanoTime();
        lastAnswerNanos = now;
        dispatcher.answeredAfter(now - trip.startNanos);
        List<InTransit> answered = new ArrayList<>(1);

        synchronized (this) {
            if (trip.of.answers != null) {
                return;
            }
            trip.of.answers = answers;
            pace.answeredAfter(now - trip.startNanos);
            while (!inTransit.isEmpty() && inTransit.element().answers != null) {
                answered.add(inTransit.element());
                dispatcher.learn(inTransit.element().batch, requireNonNull(inTransit.remove().answers));
            }
            planResend();
        }
        // The server works on the next batch while this one's callers wake.
        boolean linkIsBusy = sendWaiting();
        dispatcher.deliver(
                () -> answered.forEach(each -> handOut(each.calls, requireNonNull(each.answers))),
                linkIsBusy && answers.size() >= Courier.LEAST_WORTH_A_THREAD);
    }

    private void handOut(List<Call> calls, List<Answer> answers) {
        int from = 0;
        for (Call call : calls) {
            List<Answer> own = answers.subList(from, from + call.operations.size());
            from += own.size();
            if (!call.complete(own)) {
                undo(call, own);
            }
        }
    }

    private void undo(Call abandoned, List<Answer> answers) {
        for (int i = 0; i < answers.size(); i++) {
            if (abandoned.operations.get(i) instanceof Operation.Decide decision
                    && answers.get(i).taken()) {
                submit(Call.of(decision.undo(answers.get(i))));
            }
        }
    }

    private void onFailure(Trip trip, Throwable failure) {
        SendAgain again = SendAgain.in(failure);
        synchronized (this) {
            InTransit failed = trip.of;
            if (!trip.equals(failed.trip) || failed.answers != null) {
                return;
            }
            if (again != null) {
                trip.turnedBack = true;
                failed.setback = failure;
                failed.surelyNotRun = again.isAfterReply()
                        && !failed.sentTwice
                        && trip.batch.overlap().hasPrevious();
                if (again.isAfterReply()) {
                    watch.restart();
                }
                planResend();
                return;
            }
        }
        dispatcher.failed(trip.link, shard, failure);
    }

    /** Batches that were turned back go again once none is under way, so that their order holds. */
    @SuppressWarnings("FutureReturnValueIgnored") // A resend is never cancelled.
    private void planResend() {
        if (inTransit.isEmpty() || !inTransit.stream().allMatch(each -> each.trip.turnedBack || each.answers != null)) {
            return;
        }
        if (inTransit.stream().allMatch(each -> each.surelyNotRun)) {
            // They go as one new batch, which matters if they may no longer overlap.
            List<Call> calls = unanswered().toList();
            inTransit.clear();
            waiting.clear();
            waiting.addAll(calls);
            Scheduler.after(0, this::sendWaiting);
        } else {
            Scheduler.after(
                    ++inTransit.element().resends > RESENDS_WITHOUT_PAUSE ? RESEND_PAUSE_NANOS : 0, this::sendAgain);
        }
    }

    /** One timer serves all of the queue's calls, and stops when the queue is idle. */
    @SuppressWarnings("FutureReturnValueIgnored") // A step is never cancelled.
    private void startWatching() {
        if (!watching) {
            watching = true;
            Scheduler.after(dispatcher.stepNanos(), this::checkForSilence);
        }
    }

    private synchronized void checkForSilence() {
        watching = false;
        Link link = availability.linkTo(shard);
        InTransit oldest = inTransit.peek();
        if (link == null || oldest == null) {
            return;
        }
        watch.advance(oldest.trip.handedOver || oldest.setback != null ? oldest.batch : null, link);
        long waitingSince = unanswered()
                .filter(call -> !call.reply.isDone())
                .mapToLong(call -> call.queuedAtStep)
                .findFirst()
                .orElse(watch.step());
        Duration allowed = availability.allowedSilence(shard);
        if (watch.hasRunOut(allowed.toNanos() / dispatcher.stepNanos(), link.roundTripsOfBatch(shard), waitingSince)) {
            Throwable cause = requireNonNullElse(
                    oldest.setback, new TimeoutException("no answer within " + allowed.toMillis() + " ms"));
            Scheduler.runChore(() -> dispatcher.failed(link, shard, cause));
        } else {
            startWatching();
        }
    }
}
