package io.github.ratelimit.sample;

import java.util.List;
import java.util.concurrent.Semaphore;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Two routes on one slow database. When it cannot keep up, recommendations are shed and checkout is not. */
@RestController
class OrderController {

    private final Catalog catalog;
    private final Semaphore connections = new Semaphore(8, true);

    OrderController(Catalog catalog) {
        this.catalog = catalog;
    }

    @GetMapping("/store/recommendations")
    List<Catalog.Book> recommendations() throws InterruptedException {
        query();
        return catalog.all();
    }

    @PostMapping("/store/checkout")
    String checkout() throws InterruptedException {
        query();
        return "Thank you for your order.\n";
    }

    /** Stands in for a database that serves 200 queries a second. */
    private void query() throws InterruptedException {
        connections.acquire();
        try {
            Thread.sleep(40);
        } finally {
            connections.release();
        }
    }
}
