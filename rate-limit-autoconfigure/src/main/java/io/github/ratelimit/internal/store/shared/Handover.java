package io.github.ratelimit.internal.store.shared;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Passes what a node still owes the server from a process that stops to the next one. */
final class Handover {
    private final StoreClock clock;
    private final OwedUse owed;
    private final KnownClients known;
    private final Fleet fleet;
    private volatile @Nullable OwedFiles files;

    Handover(StoreClock clock, OwedUse owed, KnownClients known, Fleet fleet) {
        this.clock = clock;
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
        }
    }

    /** Saves the debts, with the changes that were still queued, and logs what is lost. */
    void leave(List<Operation> unsent) {
        long now = clock.storeNow();
        unsent.forEach(operation -> Debt.of(operation, now).forEach(debt -> owed.add(operation.state(), debt)));
        long controls = unsent.stream()
                .filter(operation -> operation instanceof Operation.Block || operation instanceof Operation.Reset)
                .count();
        if (controls > 0) {
            warn(controls + " blocks and resets never reached the store.");
        }
        if (owed.size() > 0) {
            save(now);
        }
    }

    private void save(long now) {
        OwedFiles beside = files;
        String lost = "what " + owed.size() + " clients used in it is lost. ";
        if (beside == null) {
            warn(lost + "Set rate-limit.local.quota-file to keep it.");
            return;
        }
        try {
            beside.save(new OwedFiles.Content(fleet.size(), now, owed.all()));
        } catch (IOException e) {
            warn(lost + "It cannot be written beside the quota file: " + e);
        }
    }

    private static void warn(String loss) {
        SharedStore.LOG.log(System.Logger.Level.WARNING, "Stopping during an outage: " + loss);
    }
}
