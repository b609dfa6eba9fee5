package io.github.ratelimit.sample;

import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** A job that shares the wholesaler's allowance with the requests. */
@Component
class StockCheck {

    private static final System.Logger LOG = System.getLogger(StockCheck.class.getName());

    private final Catalog catalog;
    private final Wholesaler wholesaler;

    StockCheck(Catalog catalog, Wholesaler wholesaler) {
        this.catalog = catalog;
        this.wholesaler = wholesaler;
    }

    @Scheduled(initialDelayString = "10m", fixedDelayString = "1h")
    void run() {
        LOG.log(
                System.Logger.Level.INFO,
                "Books in stock: "
                        + catalog.all().stream().mapToInt(wholesaler::stock).sum());
    }
}
