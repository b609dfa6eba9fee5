package io.github.ratelimit.internal.store.shared;

import io.github.ratelimit.internal.support.Scheduler;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The background work that connects to the server, notices a silent one when no request does, and ends an outage.
 *
 * <p>While any shard is down, attempts to connect start at even intervals, each on its own thread, so one that hangs delays no other.
 */
final class Supervisor implements AutoCloseable {

    private static final Duration CHECK_EVERY = Duration.ofMillis(250);
    private static final Duration HEARTBEAT_AFTER = Duration.ofSeconds(5);
    private static final Duration START_UP_WAIT = Duration.ofSeconds(5);
    private static final Duration SHUTDOWN_WAIT = Duration.ofSeconds(1);
    private static final Duration LEAST_RECOVERY_TIMEOUT = Duration.ofSeconds(2);

    /** One attempt at a time is given this long, for a server whose handshake outlasts the others. */
    private static final Duration PATIENT_ATTEMPT = Duration.ofSeconds(30);

    /** More than start while one runs into the least timeout. */
    private static final int MOST_ATTEMPTS = 12;

    /** In this time each other node has made an attempt, and has paid what it owes. */
    private static final Duration HOLD_BACK = CHECK_EVERY.multipliedBy(2);

    private static final Duration PAY_EVERY = Duration.ofMillis(100);
    private static final int PAID_AT_ONCE = 1_000;

    /** What a new connection and a backlog are given. It may be long, as no request waits for them. */
    final Duration recoveryTimeout;

    private final Remote remote;
    private final StoreClock clock;
    private final Dispatcher dispatcher;
    private final Availability availability;
    private final OwedUse owed;
    private final HeldPlaces places;
    private final Duration timeout;
    private final BooleanSupplier hasPeers;
    private final Semaphore attempts = new Semaphore(MOST_ATTEMPTS);
    private final Semaphore patientAttempt = new Semaphore(1);
    private final CompletableFuture<Void> firstAttempt = new CompletableFuture<>();
    private final CompletableFuture<Void> closed = new CompletableFuture<>();
    private final List<Scheduler.Repeating> tasks = new CopyOnWriteArrayList<>();

    /** Creates the supervisor. While {@code hasPeers}, decisions return after an outage only once other nodes have had time to pay too. */
    Supervisor(
            Remote remote,
            StoreClock clock,
            Dispatcher dispatcher,
            OwedUse owed,
            HeldPlaces places,
            Duration timeout,
            BooleanSupplier hasPeers) {
        this.remote = remote;
        this.clock = clock;
        this.dispatcher = dispatcher;
        this.availability = dispatcher.availability;
        this.owed = owed;
        this.places = places;
        this.timeout = timeout;
        this.hasPeers = hasPeers;
        this.recoveryTimeout = longer(timeout, LEAST_RECOVERY_TIMEOUT);
    }

    /** Returns once the first attempt to connect has ended, or has taken too long to hold start-up for. */
    void start() {
        if (remote.isPaused()) {
            firstAttempt.complete(null);
        } else {
            startAttempt();
        }
        // The first attempt loads the client's classes, which further attempts would only slow down.
        waitFor(firstAttempt, LEAST_RECOVERY_TIMEOUT);
        tasks.add(Scheduler.repeat("The check on " + remote.name(), CHECK_EVERY.toMillis(), this::check));
        tasks.add(Scheduler.repeat(
                "Catching " + remote.name() + " up", PAY_EVERY.toMillis(), () -> pay(availability::isUp)));
        if (!waitFor(firstAttempt, START_UP_WAIT.minus(LEAST_RECOVERY_TIMEOUT))) {
            availability.stayDown(new TimeoutException("no connection within " + START_UP_WAIT.toSeconds() + " s"));
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A probe that fails starts an outage by itself.
    private void check() {
        if (remote.isPaused()) {
            return;
        }
        if (availability.shards().anyMatch(availability::isDown)) {
            startAttempt();
        }
        dispatcher.probe(quietShards());
    }

    /** Returns a shard of each server that has not answered lately, or of every server if a connection is known to be broken. */
    private IntStream quietShards() {
        Link link = availability.link();
        if (link == null) {
            return IntStream.empty();
        }
        long quietSince = System.nanoTime() - (link.isConnected() ? HEARTBEAT_AFTER.toNanos() : 0);
        return byServer(link, availability::isUp).stream()
                .filter(shards -> shards.stream().allMatch(shard -> dispatcher.lastAnswerNanos(shard) - quietSince < 0))
                .mapToInt(shards -> shards.get(0))
                .filter(shard -> !dispatcher.isBusy(shard));
    }

    private Collection<List<Integer>> byServer(Link link, IntPredicate shards) {
        return availability
                .shards()
                .filter(shards)
                .boxed()
                .collect(Collectors.groupingBy(link::serverOf))
                .values();
    }

    private void startAttempt() {
        if (!attempts.tryAcquire()) {
            return;
        }
        boolean patient = patientAttempt.tryAcquire();
        Scheduler.runChore(() -> {
            try {
                attempt(patient ? longer(recoveryTimeout, PATIENT_ATTEMPT) : recoveryTimeout);
            } catch (RuntimeException | LinkageError | OutOfMemoryError e) {
                availability.stayDown(e);
            } finally {
                patientAttempt.release(patient ? 1 : 0);
                attempts.release();
                firstAttempt.complete(null);
            }
        });
    }

    private void attempt(Duration patience) {
        Link opened = remote.connect(clock, patience);
        Availability.Recovery recovery = new Availability.Recovery(recoveryTimeout);
        boolean inUse = false;
        try {
            Set<Integer> answering = answeringShards(opened, patience);
            if (!answering.isEmpty()) {
                warmUp(opened);
                inUse = availability.begin(recovery, opened, answering::contains);
            }
        } finally {
            if (!inUse) {
                availability.discard(opened);
            }
        }
        if (inUse) {
            recover(recovery);
        }
    }

    /** Tries each server that has shards down. Once one has answered, the others get only a moment more. */
    @SuppressWarnings("FutureReturnValueIgnored") // Each trial is looked at below.
    private Set<Integer> answeringShards(Link opened, Duration patience) {
        Map<CompletableFuture<?>, List<Integer>> trials = new HashMap<>();
        CompletableFuture<Void> settled = new CompletableFuture<>();
        for (List<Integer> shards : byServer(opened, availability::isDown)) {
            CompletableFuture<?> trial = dispatcher.tryOut(opened, shards.get(0));
            trial.thenRun(() -> settled.complete(null));
            trials.put(trial, shards);
        }
        CompletableFuture<?> all = CompletableFuture.allOf(trials.keySet().toArray(CompletableFuture<?>[]::new))
                .handle((answered, failure) -> settled.complete(null));
        waitFor(settled, patience);
        waitFor(all, firstAttempt.isDone() ? CHECK_EVERY : LEAST_RECOVERY_TIMEOUT);

        Set<Integer> answering = new HashSet<>();
        trials.forEach((trial, shards) -> {
            Throwable failure = trial.handle((answers, thrown) -> thrown)
                    .getNow(new TimeoutException("no answer on a new connection"));
            if (failure == null) {
                answering.addAll(shards);
            } else if (shards.stream().anyMatch(availability::isDown)) {
                availability.stayDown(failure);
            }
        });
        return answering;
    }

    /** The shards that are not down move to the new link too, and their requests must not wait for its handshakes. */
    private void warmUp(Link opened) {
        waitFor(
                CompletableFuture.allOf(byServer(opened, shard -> !availability.isDown(shard)).stream()
                        .map(shards -> dispatcher.tryOut(opened, shards.get(0)))
                        .toArray(CompletableFuture<?>[]::new)),
                recoveryTimeout);
    }

    /** Delivers what has piled up, and then lets decisions return. A shard that fails meanwhile drops out of the recovery. */
    private void recover(Availability.Recovery recovery) {
        IntPredicate recovering = shard -> availability.isIn(recovery, shard);
        long holdBackEnd = System.nanoTime()
                + (availability.failure() != null && hasPeers.getAsBoolean() ? HOLD_BACK.toNanos() : 0);
        try {
            dispatcher.resume();
            dispatcher
                    .probe(availability.shards().filter(recovering).filter(dispatcher::isBusy))
                    .join();
            pay(recovering);
            while (holdBackEnd - System.nanoTime() > 0 && !waitFor(closed, PAY_EVERY)) {
                pay(recovering);
            }
            // One more probe shows that the server is not only there, but quick enough.
            recovery.allowedSilence = timeout;
            Link link = availability.link();
            if (link != null) {
                dispatcher
                        .probe(byServer(link, recovering).stream().mapToInt(shards -> shards.get(0)))
                        .join();
            }
            places.renewals().stream()
                    .filter(renewal -> recovering.test(renewal.state().shard()))
                    .forEach(dispatcher::post);
        } finally {
            availability.finish(recovery);
        }
        pay(recovering);
    }

    /** Adds what was used without the server, in portions, so that no decision queues behind all of it. */
    private void pay(IntPredicate shards) {
        if (owed.size() == 0 || availability.shards().noneMatch(shards)) {
            return;
        }
        for (long left = owed.size(); left > 0; left -= PAID_AT_ONCE) {
            long owing = owed.size();
            List<CompletableFuture<List<Answer>>> payments = owed.take(PAID_AT_ONCE, shards).stream()
                    .map(payment -> dispatcher.askEvenIfDown(Call.of(payment)))
                    .toList();
            if (payments.isEmpty() && owed.size() >= owing) {
                return;
            }
            payments.forEach(CompletableFuture::join);
        }
    }

    /** Returns whether the event came in time, and did not fail. */
    private static boolean waitFor(CompletableFuture<?> event, Duration atMost) {
        try {
            event.get(atMost.toNanos(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException | TimeoutException e) {
            return false;
        }
        return event.isDone();
    }

    private static Duration longer(Duration one, Duration other) {
        return one.compareTo(other) > 0 ? one : other;
    }

    @Override
    public void close() {
        closed.complete(null);
        tasks.forEach(Scheduler.Repeating::close);
        if (!remote.isPaused()) {
            // The refunds of the last requests may still be on their way.
            waitFor(
                    dispatcher.probe(
                            availability.shards().filter(availability::isUp).filter(dispatcher::isBusy)),
                    SHUTDOWN_WAIT);
        }
        dispatcher.stop();
    }
}
