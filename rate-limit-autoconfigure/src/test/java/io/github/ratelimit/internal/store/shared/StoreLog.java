package io.github.ratelimit.internal.store.shared;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Collects the lines that shared stores log, whatever level an earlier test has left the log at. */
public final class StoreLog implements AutoCloseable {

    public final List<String> lines = new CopyOnWriteArrayList<>();
    private final Logger logger = Logger.getLogger(SharedStore.class.getName());
    private final Level before = logger.getLevel();

    public StoreLog(Level least) {
        logger.setLevel(least);
        logger.setFilter(line -> lines.add(line.getMessage()));
    }

    @Override
    public void close() {
        logger.setFilter(null);
        logger.setLevel(before);
    }
}
