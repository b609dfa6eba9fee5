package io.github.ratelimit.internal.store.shared;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Passes what a node still owes the server from a process that stops to the next one. */
final class Handover {
    /** The JDK switches its own logging off as the process ends, before the store is closed. */
    private static final Log LOG = LogFactory.getLog(SharedStore.class);

    private final StoreClock clock;
    private final Dispatcher dispatcher;
    private final OwedUse owed;
    private final KnownClients known;
    private final Fleet fleet;
    private volatile @Nullable OwedFiles files;

    Handover(StoreClock clock, Dispatcher dispatcher, OwedUse owed, KnownClients known, Fleet fleet) {
        this.clock = clock;
        this.dispatcher = dispatcher;
        this.owed = owed;
        this.known = known;
        this.fleet = fleet;
    }

    void takeOver(Path quotaFile) {
        OwedFiles beside = new OwedFiles(quotaFile, fleet.identity());
        files = beside;
        for (OwedFiles.Content left : beside.take()) {
            fleet.assume(left.nodes());
            left.debts().forEach((state, debts) -> {
                debts.forEach(debt -> owed.add(state, debt));
                known.restore(state, debts, left.stoppedAt());
            });
            for (Operation.Block block : left.blocks()) {
                known.block(block.state(), clock.storeNow() + block.untilMicros() - clock.nodeNow());
                dispatcher.post(block);
            }
            LOG.info("Taking over " + describe(left) + " from a node that stopped during an outage.");
        }
    }

    /** Saves the debts, with the changes that are still queued, and logs what is lost. */
    void leave() {
        long now = clock.storeNow();
        List<Operation.Block> blocks = new ArrayList<>();
        Set<StateKey> reset = new HashSet<>();
        List<Operation> unsent = new ArrayList<>(dispatcher.unsent());
        // The latest first, as a reset has ended the blocks before it.
        Collections.reverse(unsent);
        for (Operation operation : unsent) {
            if (operation instanceof Operation.Reset) {
                reset.add(operation.state());
            } else if (operation instanceof Operation.Block block && !reset.contains(block.state())) {
                blocks.add(block);
            } else {
                Debt.of(operation, now).forEach(debt -> owed.add(operation.state(), debt));
            }
        }
        if (!reset.isEmpty()) {
            // Carried out days later, a reset would erase what the client has used since.
            LOG.warn("Stopping during an outage: the resets of " + reset.size()
                    + " clients have not reached the store, and are lost.");
        }
        if (owed.size() > 0 || !blocks.isEmpty()) {
            save(new OwedFiles.Content(fleet.size(), now, owed.all(), blocks));
        }
    }

    private void save(OwedFiles.Content content) {
        OwedFiles beside = files;
        String stopping = "Stopping during an outage: " + describe(content);
        if (beside == null) {
            LOG.warn(stopping + " are lost. Set rate-limit.local.quota-file to keep them.");
            return;
        }
        try {
            beside.save(content);
            LOG.info(stopping + " are kept beside the quota file, for the next node that starts.");
        } catch (IOException e) {
            LOG.warn(stopping + " are lost, as they cannot be written beside the quota file: " + e);
        }
    }

    private static String describe(OwedFiles.Content content) {
        return "the counts of " + content.debts().size() + " clients and "
                + content.blocks().size() + " blocks";
    }
}
