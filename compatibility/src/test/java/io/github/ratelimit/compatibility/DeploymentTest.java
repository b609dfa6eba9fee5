package io.github.ratelimit.compatibility;

import static io.github.ratelimit.compatibility.RunningApp.send;
import static io.github.ratelimit.compatibility.RunningApp.statuses;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ratelimit.RateLimited;
import java.net.http.HttpRequest;
import org.junit.jupiter.api.Test;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** The ways in which applications are set up, on each container, with and without Spring Security. */
class DeploymentTest {

    @RestController
    static class Handlers {

        @GetMapping({"/books/{id}", "/account", "/sign-in"})
        void plain() {}

        @RateLimited("1/hour")
        @GetMapping("/search")
        void search() {}
    }

    @Endpoint(id = "report")
    static class Report {

        @RateLimited("1/hour")
        @ReadOperation
        public String report() {
            return "done";
        }
    }

    static class Mistaken {

        @RateLimited(value = "1/hour", key = "#nmae")
        void greet(String name) {}
    }

    @Test
    void theClassPathHoldsWhatThisRunIsFor() {
        Stack.assertClassPathMatches();
    }

    @Test
    void aLazyAppUnderAContextPathIsLimitedFromItsFirstRequest() {
        try (RunningApp app = RunningApp.start("""
                spring.main.lazy-initialization=true
                server.servlet.context-path=/shop
                management.endpoints.web.exposure.include=health,metrics
                management.endpoint.health.probes.enabled=true
                rate-limit.trusted-proxies=127.0.0.1
                rate-limit.policies.books.paths=/books/*,/actuator/health/**
                rate-limit.policies.books.key=endpoint
                rate-limit.policies.books.limit=1/hour
                rate-limit.policies.account.paths=/account
                rate-limit.policies.account.key=user
                rate-limit.policies.account.limit=1/hour
                rate-limit.policies.login.paths=/sign-in
                rate-limit.policies.login.count=failed-login
                rate-limit.policies.login.limit=1/hour
                """, Handlers.class)) {
            assertThat(statuses(1, app.request("/shop/books/1"))).containsExactly(200);
            assertThat(statuses(1, app.request("/shop/books/2"))).containsExactly(429);
            assertThat(statuses(2, app.request("/shop/search"))).containsExactly(200, 429);
            assertThat(statuses(2, app.request("/shop/actuator/health/liveness")))
                    .containsExactly(200, 200);
            assertThat(send(app.request("/shop/actuator/metrics/ratelimit.requests?tag=outcome:refused"))
                            .join()
                            .body())
                    .contains("\"value\":2.0");

            boolean secured = Stack.has("security");
            assertThat(statuses(2, app.request("/shop/account").header("X-Forwarded-For", "192.0.2.1")))
                    .containsExactly(200, 429);
            assertThat(statuses(1, app.request("/shop/account").header("X-Forwarded-For", "192.0.2.2")))
                    .as("the same user, or without Spring Security another address")
                    .containsExactly(secured ? 429 : 200);
            HttpRequest.Builder guess =
                    app.request("/shop/sign-in").setHeader("Authorization", RunningApp.basic("guess"));
            assertThat(statuses(2, guess)).containsExactly(secured ? 401 : 200, secured ? 429 : 200);
        }
    }

    @Test
    void aLazyAppWithAMistakenAnnotationDoesNotStart() {
        assertThatThrownBy(() -> RunningApp.start("""
                        spring.main.lazy-initialization=true
                        logging.level.root=off
                        """, Mistaken.class).close())
                .hasStackTraceContaining("uses the argument 'nmae'");
    }

    @Test
    void pathPoliciesLeaveTheManagementPortAndTheProbesAlone() {
        try (RunningApp app = RunningApp.start("""
                management.server.port=0
                management.server.address=127.0.0.1
                management.endpoints.web.exposure.include=health,metrics,report
                management.endpoint.health.probes.enabled=true
                management.endpoint.health.probes.add-additional-paths=true
                rate-limit.policies.all.paths=/**
                rate-limit.policies.all.limit=1/hour
                """, Handlers.class, Report.class)) {
            assertThat(statuses(2, app.request("/books/1"))).containsExactly(200, 429);

            assertThat(statuses(2, app.managementRequest("/actuator/health/readiness")))
                    .containsExactly(200, 200);
            assertThat(statuses(2, app.managementRequest("/actuator/metrics"))).containsExactly(200, 200);
            assertThat(statuses(2, app.request("/readyz"))).containsExactly(200, 200);
            assertThat(statuses(1, app.request("/actuator/health")))
                    .as("no probe on this port")
                    .containsExactly(429);
            assertThat(statuses(2, app.managementRequest("/actuator/report")))
                    .as("an annotation applies on any port")
                    .containsExactly(200, 429);
        }
    }
}
