package io.github.ratelimit.benchmarks;

import io.github.ratelimit.RateLimiter;
import io.github.ratelimit.client.RateLimitExchangeFilter;
import jakarta.servlet.http.HttpServletResponse;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.client.WebClient;

/** A {@code WebClient} that calls Tomcat over loopback. Its filter paces by the response's headers, and by a policy. */
final class WebClientBenchmark {

    @RestController
    static class Vendor {
        @GetMapping("/vendor")
        String answer(HttpServletResponse response) {
            HttpBenchmark.writeConstantFields(response::setHeader);
            return "ok";
        }
    }

    private WebClientBenchmark() {}

    static void print() throws Exception {
        try (ConfigurableApplicationContext app = Protocols.onTomcat(Vendor.class)
                .properties("rate-limit.policies.vendor.limit=" + Apps.PLENTY_A_MINUTE)
                .run()) {
            WebClient plain = WebClient.create(Wrk.url(app, "vendor"));
            WebClient limited = plain.mutate()
                    .filter(RateLimitExchangeFilter.builder()
                            .policy(app.getBean(RateLimiter.class), "vendor")
                            .build())
                    .build();
            Twins.time(app, call(plain), call(limited)).print("`WebClient`");
        }
    }

    private static Twins.Call call(WebClient client) {
        return () -> Twins.expect(
                "ok", client.get().retrieve().bodyToMono(String.class).block());
    }
}
