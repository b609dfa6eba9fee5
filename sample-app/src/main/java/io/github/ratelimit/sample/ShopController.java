package io.github.ratelimit.sample;

import io.github.ratelimit.RateLimited;
import java.util.List;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** The public routes, limited by address. */
@RestController
@RequestMapping("/api")
class ShopController {

    private final Catalog catalog;
    private final Wholesaler wholesaler;

    ShopController(Catalog catalog, Wholesaler wholesaler) {
        this.catalog = catalog;
        this.wholesaler = wholesaler;
    }

    @GetMapping("/hello")
    String hello() {
        return "Hello!\n";
    }

    @RateLimited("10/minute")
    @GetMapping("/search")
    List<Catalog.Book> search(@RequestParam(defaultValue = "") String q) {
        return catalog.search(q);
    }

    @RateLimited(value = "20/minute", cost = "#ids.size()")
    @GetMapping("/books")
    List<Catalog.Book> books(@RequestParam List<Integer> ids) {
        return ids.stream().map(catalog::find).toList();
    }

    @GetMapping(path = "/books/{id}/cover", produces = "image/svg+xml")
    String cover(@PathVariable int id) {
        return "<svg xmlns='http://www.w3.org/2000/svg' width='200' height='300'><text x='10' y='150'>"
                + catalog.find(id).title() + "</text></svg>";
    }

    @GetMapping("/books/{id}/reviews")
    List<String> reviews(@PathVariable int id) {
        return List.of(catalog.find(id).title() + " is worth reading twice.");
    }

    @GetMapping("/books/{id}/stock")
    int stock(@PathVariable int id) {
        return wholesaler.stock(catalog.find(id));
    }

    @GetMapping("/bestsellers")
    List<Catalog.Book> bestsellers() {
        return catalog.all();
    }

    @PostMapping("/labels")
    String printLabel() {
        return "Sent to the printer.\n";
    }
}
