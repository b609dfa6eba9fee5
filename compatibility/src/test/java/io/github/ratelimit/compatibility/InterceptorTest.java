package io.github.ratelimit.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.RateLimited;
import io.github.ratelimit.RateLimiter;
import io.github.ratelimit.client.RateLimitInterceptor;
import io.github.ratelimit.test.AutoConfigureRateLimit;
import io.github.ratelimit.test.TestRateLimitClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.http.client.support.BasicAuthenticationInterceptor;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;

@SpringBootTest(
        classes = {InterceptorTest.App.class, InterceptorTest.Handlers.class},
        webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
        properties = "spring.security.user.password=secret")
@AutoConfigureRateLimit
class InterceptorTest {

    @EnableAutoConfiguration
    static class App {}

    @RestController
    static class Handlers {

        @RateLimited(policy = "hello", value = "2/10s")
        @GetMapping("/hello")
        String hello() {
            return "hello";
        }
    }

    @Value("http://127.0.0.1:${local.server.port}/hello")
    String url;

    @Autowired
    TestRateLimitClock clock;

    @Autowired
    RateLimiter limiter;

    private final List<Integer> statuses = new ArrayList<>();
    private List<ClientHttpRequestInterceptor> interceptors;

    @BeforeEach
    void skipWaitsAndNoteStatuses() {
        RateLimitClock skipping = new RateLimitClock() {
            @Override
            public long epochNanos() {
                return clock.epochNanos();
            }

            @Override
            public void sleep(long nanos) {
                clock.advance(Duration.ofNanos(nanos));
            }
        };
        interceptors = List.of(
                new BasicAuthenticationInterceptor("user", "secret"),
                RateLimitInterceptor.builder().clock(skipping).build(),
                (request, body, execution) -> {
                    ClientHttpResponse response = execution.execute(request, body);
                    statuses.add(response.getStatusCode().value());
                    return response;
                });
    }

    @Test
    void restClientSlowsDownBeforeItIsRefused() {
        RestClient client = RestClient.builder()
                .requestInterceptors(list -> list.addAll(interceptors))
                .build();

        for (int call = 0; call < 5; call++) {
            assertThat(client.get().uri(url).retrieve().body(String.class)).isEqualTo("hello");
        }

        assertThat(statuses).containsExactly(200, 200, 200, 200, 200);
        assertThat(clock.instant()).isEqualTo("2029-01-01T00:00:20Z");
    }

    @Test
    @SuppressWarnings("removal") // Spring Boot 4.2 deprecates RestTemplate, which apps still use.
    void restTemplateRepeatsARefusedCallAfterRetryAfter() {
        RestTemplate template = new RestTemplate();
        template.setInterceptors(interceptors);
        limiter.tryAcquire("hello", "127.0.0.1", 2);

        assertThat(template.getForObject(url, String.class)).isEqualTo("hello");
        // Spring 6 runs later interceptors for the first attempt only.
        assertThat(statuses).startsWith(429);
        assertThat(clock.instant()).isBetween("2029-01-01T00:00:10Z", "2029-01-01T00:00:11Z");
    }
}
