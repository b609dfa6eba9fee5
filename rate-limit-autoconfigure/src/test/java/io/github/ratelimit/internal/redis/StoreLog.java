package io.github.ratelimit.internal.redis;

import io.github.ratelimit.internal.store.shared.SharedStore;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Logger;

/** Collects the lines that shared stores log. */
final class StoreLog implements AutoCloseable {

    final List<String> lines = new CopyOnWriteArrayList<>();
    private final Logger logger = Logger.getLogger(SharedStore.class.getName());

    StoreLog() {
        logger.setFilter(line -> lines.add(line.getMessage()));
    }

    @Override
    public void close() {
        logger.setFilter(null);
    }
}
