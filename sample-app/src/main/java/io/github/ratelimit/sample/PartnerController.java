package io.github.ratelimit.sample;

import io.github.ratelimit.RateLimitContext;
import io.github.ratelimit.Usage;
import io.swagger.v3.oas.annotations.security.SecurityRequirement;
import java.util.List;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** The paid API: an API key, a plan and a monthly quota. */
@RestController
@RequestMapping("/partner")
@SecurityRequirement(name = "partner")
class PartnerController {

    record Answer(String text, long tokens) {}

    private final Catalog catalog;

    PartnerController(Catalog catalog) {
        this.catalog = catalog;
    }

    @GetMapping("/books")
    List<Catalog.Book> books() {
        return catalog.all();
    }

    @GetMapping("/usage")
    List<Usage> usage(RateLimitContext limits) {
        return limits.usage("partner");
    }

    /** The policy reserves 500 tokens. The real number is known only once the answer is. */
    @GetMapping("/assistant")
    Answer ask(@RequestParam String about, RateLimitContext limits) {
        String text = catalog.search(about).stream()
                .findFirst()
                .map(book -> "Try " + book.title() + ".")
                .orElse("Nothing comes to mind.");
        long tokens = (about + text).length() / 4;
        limits.settle("assistant", tokens);
        return new Answer(text, tokens);
    }
}
