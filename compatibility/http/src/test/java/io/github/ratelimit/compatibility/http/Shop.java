package io.github.ratelimit.compatibility.http;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.RateLimitContext;
import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.RateLimited;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Import;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.Resource;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.CrossOrigin;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.server.ResponseStatusException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/** One set of handlers, which Spring MVC and WebFlux both serve. */
@RestController
@Import({Shop.Stock.class, Shop.OwnHandler.class, Shop.CatchAll.class})
class Shop {
    /** The calls of /hold that are waiting for the test to answer them. */
    private final BlockingQueue<Sinks.One<String>> held = new LinkedBlockingQueue<>();

    @Autowired
    Stock stock;

    record Login(String name) {}

    BlockingQueue<Sinks.One<String>> held() {
        return held;
    }

    @GetMapping({"/{area}/open", "/{area}/open/{id}", "/{area}/other/{id}", "/secure/{area}"})
    String open() {
        return "ok";
    }

    @PostMapping("/{area}/bind")
    String bind(Login login) {
        return login.name();
    }

    @GetMapping("/{area}/status/{status}")
    Mono<ResponseEntity<Login>> status(@PathVariable int status) {
        return Mono.just(ResponseEntity.status(status).body(new Login("ann")));
    }

    @GetMapping("/{area}/plain-status/{status}")
    ResponseEntity<Login> plainStatus(@PathVariable int status) {
        return ResponseEntity.status(status).body(new Login("ann"));
    }

    @GetMapping("/{area}/file")
    Resource file() {
        return new ByteArrayResource(new byte[10]);
    }

    @GetMapping("/{area}/fail")
    String fail() {
        throw new IllegalStateException("broken");
    }

    @GetMapping("/{area}/missing")
    String missing() {
        throw new ResponseStatusException(HttpStatus.NOT_FOUND);
    }

    @GetMapping("/{area}/number")
    int number(@RequestParam int n) {
        return n;
    }

    @GetMapping("/{area}/check-key")
    ResponseEntity<String> checkKey(@RequestHeader("X-API-Key") String key) {
        return ResponseEntity.status(key.startsWith("real") ? 200 : 401).body("checked");
    }

    @GetMapping("/{area}/hold")
    Mono<String> hold() {
        Sinks.One<String> answer = Sinks.one();
        return answer.asMono()
                .doOnSubscribe(subscribed -> Schedulers.boundedElastic().schedule(() -> held.add(answer)));
    }

    @GetMapping(path = "/{area}/events", produces = MediaType.TEXT_EVENT_STREAM_VALUE)
    Flux<Long> events() {
        return Flux.interval(Duration.ofMillis(5)).onBackpressureDrop();
    }

    @GetMapping("/{area}/settle")
    String settle(RateLimitContext limits, @RequestParam long cost) {
        String used = "used " + limits.usage("settle").get(0).used();
        limits.settle("settle", cost);
        return used;
    }

    @GetMapping("/{area}/reset")
    void reset(RateLimitContext limits) {
        limits.reset("settle");
    }

    @CrossOrigin(origins = Security.ORIGIN, exposedHeaders = "X-Own")
    @GetMapping("/cors/by-annotation")
    String corsByAnnotation() {
        return "ok";
    }

    @GetMapping("/cors/by-security")
    String corsBySecurity() {
        return "ok";
    }

    @RateLimited("2/minute")
    @GetMapping("/annotated/plain")
    String plain() {
        return "ok";
    }

    @RateLimited("2/minute")
    @GetMapping("/annotated/mono")
    Mono<String> mono() {
        return Mono.just("ok");
    }

    @RateLimited("2/minute")
    @GetMapping("/annotated/flux")
    Flux<Integer> flux() {
        return Flux.just(1, 2);
    }

    @RateLimited("2/minute")
    @GetMapping("/annotated/future")
    CompletableFuture<String> future(@RequestParam(defaultValue = "1") int n) {
        return completedFuture("ok");
    }

    @RateLimited(value = "3/minute", key = "#login.name", cost = "#cost")
    @PostMapping("/annotated/by-body")
    String byBody(@RequestBody Login login, @RequestParam(required = false) Integer cost) {
        return login.name();
    }

    @RateLimited(policy = "basic")
    @GetMapping({"/basic/annotated", "/annotated/shared"})
    String shared() {
        return "ok";
    }

    @RateLimited(value = "1/minute", maxWait = "2m")
    @GetMapping("/annotated/waits")
    String waits(@RequestParam String word) {
        return word;
    }

    @PreAuthorize("hasRole('VIP')")
    @RateLimited(value = "1/minute", key = "global")
    @GetMapping("/annotated/vip")
    Mono<String> vip() {
        return Mono.just("ok");
    }

    @GetMapping("/service/mono")
    Mono<String> stockLater() {
        return stock.later();
    }

    @GetMapping("/service/by-user")
    Mono<String> stockByUser() {
        return stock.byUser();
    }

    @PostMapping("/service/plain")
    String stockNow(@RequestBody Login login) {
        return stock.now();
    }

    static class Stock {
        @RateLimited(value = "1/minute", key = "ip")
        Mono<String> later() {
            return Mono.just("ok");
        }

        @RateLimited(value = "1/minute", key = "user")
        Mono<String> byUser() {
            return Mono.just("ok");
        }

        @RateLimited(value = "1/minute", key = "ip")
        String now() {
            return "ok";
        }
    }

    @RestController
    @RateLimited("1/minute")
    static class OwnHandler {
        @GetMapping("/own/plain")
        String plain() {
            return "ok";
        }

        @GetMapping("/own/argument")
        String argument(@RequestParam(required = false) String any) {
            return "ok";
        }

        @GetMapping("/own/mono")
        Mono<String> mono() {
            return Mono.just("ok");
        }

        @ExceptionHandler
        String refused(RateLimitExceededException refusal) {
            return "wait " + refusal.retryAfter().toSeconds();
        }
    }

    @RestControllerAdvice
    static class CatchAll {
        @ExceptionHandler
        ResponseEntity<String> any(Exception failure) throws Exception {
            boolean isCallersChoice = failure instanceof ErrorResponse error
                    && Set.of(404, 406).contains(error.getStatusCode().value());
            if (isCallersChoice || failure instanceof AccessDeniedException || failure instanceof IOException) {
                throw failure;
            }
            return ResponseEntity.internalServerError().body("caught");
        }
    }
}
