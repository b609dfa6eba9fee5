package io.github.ratelimit.sample;

import io.github.ratelimit.RateLimited;
import org.springframework.stereotype.Component;

/** Stands in for a wholesaler's API, which takes two calls a second from the whole shop. */
@Component
class Wholesaler {

    @RateLimited(value = "2/second", maxWait = "2s")
    int stock(Catalog.Book book) {
        return 7 * book.id();
    }
}
