package io.github.ratelimit.compatibility;

import static io.github.ratelimit.compatibility.RunningApp.send;
import static io.github.ratelimit.compatibility.RunningApp.statuses;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.http.HttpRequest;
import org.junit.jupiter.api.Test;
import org.springdoc.core.models.GroupedOpenApi;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** The Actuator endpoint on a management port, and the API docs that follow its changes. */
class OperatorTest {

    @RestController
    static class Handlers {

        @GetMapping("/books")
        void books() {}

        @Bean
        static GroupedOpenApi shop() {
            return GroupedOpenApi.builder().group("shop").pathsToMatch("/books").build();
        }
    }

    @Test
    void aLimitIsShownChangedPublishedAndRestored() {
        // Spring Security's default chain would ask each write for a CSRF token.
        try (RunningApp app = RunningApp.start("""
                management.server.port=0
                management.server.address=127.0.0.1
                management.endpoints.web.exposure.include=ratelimits
                management.endpoint.ratelimits.access=unrestricted
                spring.autoconfigure.exclude=org.springframework.boot.actuate.autoconfigure.security.servlet.ManagementWebSecurityAutoConfiguration,org.springframework.boot.autoconfigure.security.servlet.SecurityAutoConfiguration
                rate-limit.policies.api.paths=/books
                rate-limit.policies.api.limit=1/hour
                """, Handlers.class)) {
            assertThat(statuses(2, app.request("/books"))).containsExactly(200, 429);
            assertThat(body(endpoint(app, "/api"))).contains("\"key\":\"127.0.0.1\"", "\"refusals\":1");
            assertThat(body(endpoint(app, "/api?key=127.0.0.1"))).contains("\"used\":1");
            assertThat(body(app.request("/v3/api-docs/shop"))).contains("1 per hour", "\"429\"");

            assertThat(write(app, "/api", "{'limit':'2/hour','plna':'pro'}")).isEqualTo(400);
            assertThat(write(app, "/api", "{'limit':'2/hour'}")).isEqualTo(200);
            assertThat(statuses(2, app.request("/books"))).containsExactly(200, 429);
            assertThat(body(app.request("/v3/api-docs/shop"))).contains("2 per hour");

            assertThat(statuses(1, endpoint(app, "/api").DELETE())).containsExactly(200);
            assertThat(write(app, "/api/reset", "{'key':'127.0.0.1','includeQuota':true}"))
                    .isEqualTo(200);
            assertThat(statuses(2, app.request("/books"))).containsExactly(200, 429);
        }
    }

    private static HttpRequest.Builder endpoint(RunningApp app, String path) {
        return app.managementRequest("/actuator/ratelimits" + path);
    }

    private static String body(HttpRequest.Builder request) {
        return send(request).join().body();
    }

    private static int write(RunningApp app, String path, String json) {
        return send(endpoint(app, path)
                        .header("Content-Type", "application/json")
                        .POST(HttpRequest.BodyPublishers.ofString(json.replace('\'', '"'))))
                .join()
                .statusCode();
    }
}
