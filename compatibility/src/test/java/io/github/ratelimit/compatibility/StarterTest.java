package io.github.ratelimit.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.RateLimitContext;
import io.github.ratelimit.RateLimited;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.web.bind.annotation.CrossOrigin;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** An application that has the built starter, and nothing else of this project. */
@SpringBootTest(
        classes = {StarterTest.App.class, StarterTest.Handlers.class},
        webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
        properties = {
            "rate-limit.policies.api.paths=/api/**",
            "rate-limit.policies.api.key=endpoint",
            "rate-limit.policies.api.limit=2/hour",
            "rate-limit.policies.api.concurrency=5",
            "spring.main.cloud-platform=kubernetes",
            "spring.security.user.password=secret",
            "management.endpoints.web.exposure.include=metrics"
        })
class StarterTest {

    private static final String ORIGIN = "https://shop.example";

    @EnableAutoConfiguration
    static class App {}

    @RestController
    @CrossOrigin(origins = ORIGIN, exposedHeaders = "X-Own")
    static class Handlers {

        @GetMapping("/api/{id}")
        String filtered(RateLimitContext limits) {
            return "used " + limits.usage("api").get(0).used();
        }

        @RateLimited(value = "1/hour", key = "#name")
        @GetMapping("/greet")
        void greet(@RequestParam(required = false) String name) {}

        @ExceptionHandler(Exception.class)
        String any() {
            return "caught";
        }
    }

    @Value("${local.server.port}")
    int port;

    private HttpResponse<String> get(String path, String forwardedFor) {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .header("Origin", ORIGIN)
                .header("X-Forwarded-For", forwardedFor)
                .header("Authorization", RunningApp.basic("secret"))
                .build();
        return HttpClient.newHttpClient()
                .sendAsync(request, HttpResponse.BodyHandlers.ofString())
                .join();
    }

    @Test
    void runsOnTheSpringBootVersionThatTheModuleNames() {
        assertThat(Path.of("").toAbsolutePath().getFileName())
                .hasToString("boot-" + SpringBootVersion.getVersion().substring(0, 3));
    }

    @Test
    void theFilterRefusesWithHeadersBodyCorsAndMeters() {
        HttpResponse<String> first = get("/api/1", "192.0.2.1");
        assertThat(first.body()).isEqualTo("used 1");
        assertThat(String.join(",", first.headers().allValues("Access-Control-Expose-Headers")))
                .contains("X-Own", "RateLimit");
        get("/api/2", "192.0.2.1");

        HttpResponse<String> refused = get("/api/3", "192.0.2.1");
        assertThat(refused.statusCode()).isEqualTo(429);
        assertThat(refused.headers().firstValue("Access-Control-Allow-Origin")).hasValue(ORIGIN);
        assertThat(refused.body()).contains("\"violated-policies\":[\"api-1h\"]");
        assertThat(get("/actuator/metrics/ratelimit.requests?tag=policy:api&tag=outcome:refused", "192.0.2.1")
                        .body())
                .contains("\"value\":1.0");
    }

    @Test
    void theAnnotationCountsByExpressionAndThenByTheRealClientAddress() {
        assertThat(Stream.of("Ann", "ann", "bob")
                        .map(name -> get("/greet?name=" + name, "192.0.2.1").statusCode()))
                .containsExactly(200, 429, 200);
        assertThat(Stream.of("1.1.1.1, 192.0.2.1", "2.2.2.2, 192.0.2.1", "192.0.2.2")
                        .map(hops -> get("/greet", hops).statusCode()))
                .containsExactly(200, 429, 200);
    }

    @Test
    void aMistakeNamesItsProperty() {
        new ApplicationContextRunner()
                .withUserConfiguration(App.class)
                .withPropertyValues("rate-limit.policies.api.limit=5/month")
                .run(context -> assertThat(context).getFailure().hasMessageContaining("rate-limit.policies.api.limit"));
    }

    @Test
    void aCircuitBreakerWithoutItsLibrarySaysWhatToAdd() {
        new ApplicationContextRunner()
                .withUserConfiguration(App.class)
                .withPropertyValues("rate-limit.policies.api.circuit-breaker.open-for=1s")
                .run(context -> assertThat(context).getFailure().hasMessageContaining("resilience4j-circuitbreaker"));
    }
}
