package io.github.ratelimit.internal.store.shared;

import io.github.ratelimit.internal.policy.Key;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Counts the nodes that share the store, and says so when they cannot share their counts.
 *
 * <p>Each node holds one concurrency place in each group that it belongs to, such as that of all nodes, or of those with its secret.
 * The places that are taken in a group are then its size, and a dead node's place expires like any other.
 */
final class Fleet {
    /** What a node assumes until the server has answered it once. */
    private static final int ASSUMED_SIZE = 3;

    /** After an outage the others' places may have expired. So a lower number is not believed for so many counts. */
    private static final int COUNTS_DOUBTED = 10;

    /** A live change reaches all nodes within fewer counts than this. */
    private static final int COUNTS_BEFORE_A_WARNING = 4;

    /** Each count reads an entry of every node, so a larger fleet counts less often. */
    private static final int NODES_PER_SECOND = 20;

    private final Remote remote;
    private final Dispatcher dispatcher;
    private final HeldPlaces places;
    private final String secretDigest;
    private final Map<String, String> countersByPolicy = new ConcurrentSkipListMap<>();

    // This object's lock guards the next four.

    private final Map<String, Integer> timesSeenByWarning = new HashMap<>();
    private Set<StateKey> joined = Set.of();
    private boolean everCounted;
    private int countsInDoubt;

    private volatile int size = ASSUMED_SIZE;
    private volatile boolean othersDiffer;
    private int secondsWaited;

    Fleet(Remote remote, Dispatcher dispatcher, HeldPlaces places) {
        this.remote = remote;
        this.dispatcher = dispatcher;
        this.places = places;
        this.secretDigest = remote.stateOf("@secret", Key.GLOBAL).name();
    }

    /** Returns the number of nodes, this one included. */
    int size() {
        return size;
    }

    /** Takes the size that an earlier process of this node knew, unless the server has told it since. */
    synchronized void assume(int nodes) {
        if (!everCounted) {
            size = nodes;
        }
    }

    /** Returns a text that is the same on the nodes whose keys have the same names on the server. */
    String identity() {
        return secretDigest;
    }

    void declare(String policy, SortedSet<String> counters) {
        countersByPolicy.put(policy, String.join(", ", counters));
    }

    /** Called about once a second, from one thread. */
    @SuppressWarnings("FutureReturnValueIgnored") // The count goes on in the background.
    void maintain() {
        if (!dispatcher.isUp(0)) {
            doubt();
        } else if (++secondsWaited > Math.min(4, size / NODES_PER_SECOND)) {
            secondsWaited = 0;
            count();
        } else {
            // MySQL closes a connection of ours that is idle for three seconds.
            dispatcher.probe(IntStream.of(0));
        }
    }

    /** Renews this node's places, and completes when the groups are counted or the server is silent. */
    CompletableFuture<Void> count() {
        Comparison whole = new Comparison(group(""), group(secretDigest + countersByPolicy), "");
        List<Comparison> details = othersDiffer ? details() : List.of();
        join(Stream.concat(Stream.of(whole), details.stream())
                .flatMap(each -> Stream.of(each.all(), each.alike()))
                .collect(Collectors.toSet()));
        details.forEach(this::warnIfDifferent);
        return sizesOf(whole).thenAccept(sizes -> {
            if (!sizes.isEmpty()) {
                learn(sizes.get(0));
                othersDiffer = sizes.get(1) < sizes.get(0);
            }
        });
    }

    /** A group, the part of it that is set up as this node is, and what to say if that part is smaller. */
    private record Comparison(StateKey all, StateKey alike, String warning) {}

    private List<Comparison> details() {
        List<Comparison> details = new ArrayList<>();
        details.add(
                new Comparison(
                        group(""),
                        group("secret " + secretDigest),
                        "Other nodes have another rate-limit secret than this one, so they share no counts with it. Give all nodes the same."));
        countersByPolicy.forEach(
                (policy, counters) -> details.add(
                        new Comparison(
                                group("policy " + policy),
                                group("policy " + policy + " " + counters),
                                "Other nodes have other periods or algorithms for policy '" + policy
                                        + "'. This one counts " + counters
                                        + ", and shares only the counts that they have too. This is as expected during a deploy that changes them.")));
        return details;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A store's futures never fail.
    private void warnIfDifferent(Comparison comparison) {
        sizesOf(comparison).thenAccept(sizes -> {
            if (!sizes.isEmpty() && isDue(comparison.warning(), sizes.get(1) < sizes.get(0))) {
                SharedStore.LOG.log(System.Logger.Level.WARNING, comparison.warning());
            }
        });
    }

    private synchronized boolean isDue(String warning, boolean differs) {
        if (!differs) {
            timesSeenByWarning.remove(warning);
            return false;
        }
        return timesSeenByWarning.merge(warning, 1, Integer::sum) == COUNTS_BEFORE_A_WARNING;
    }

    private CompletableFuture<List<Integer>> sizesOf(Comparison comparison) {
        Call call = new Call(List.of(HeldPlaces.renewal(comparison.all()), HeldPlaces.renewal(comparison.alike())));
        return dispatcher
                .ask(call)
                .thenApply(answers -> answers.stream()
                        .map(answer -> (int) answer.counts().get(0).used())
                        .toList());
    }

    private synchronized void learn(int counted) {
        size = Math.max(counted, countsInDoubt > 0 ? size : 1);
        countsInDoubt = Math.max(0, countsInDoubt - 1);
        everCounted = true;
    }

    private synchronized void doubt() {
        countsInDoubt = COUNTS_DOUBTED;
    }

    /** Gives up this node's places, so that the others need not wait for them to expire. */
    void leave() {
        join(Set.of());
    }

    private void join(Set<StateKey> groups) {
        List<StateKey> left;
        synchronized (this) {
            groups.stream().filter(group -> !joined.contains(group)).forEach(group -> places.add(group, 1));
            left = joined.stream().filter(group -> !groups.contains(group)).toList();
            left.forEach(group -> places.add(group, -1));
            joined = groups;
            if (!othersDiffer) {
                timesSeenByWarning.clear();
            }
        }
        left.forEach(group -> dispatcher.post(HeldPlaces.renewal(group)));
    }

    /** All groups are on one shard, so that two of them can be counted at the same moment. */
    private StateKey group(String description) {
        return remote.internalState("nodes/" + KeyDigests.asText(Key.GLOBAL.sha256(description)), 0);
    }
}
