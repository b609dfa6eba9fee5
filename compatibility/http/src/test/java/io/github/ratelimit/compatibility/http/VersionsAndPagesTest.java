package io.github.ratelimit.compatibility.http;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.format.FormatterRegistry;
import org.springframework.validation.MessageCodesResolver;
import org.springframework.validation.Validator;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** What needs an application of its own, on each stack. */
class VersionsAndPagesTest {

    @RestController
    static class Orders {
        @GetMapping(path = "/api/{version}/orders", version = "1")
        void first() {}

        @GetMapping(path = "/api/{version}/orders", version = "2")
        void second() {}
    }

    /** A header's version beats the path's. */
    static class Versions implements WebMvcConfigurer, WebFluxConfigurer {
        @Override
        public void configureApiVersioning(
                org.springframework.web.servlet.config.annotation.ApiVersionConfigurer versions) {
            versions.useRequestHeader("X-Version").usePathSegment(1);
        }

        @Override
        public void configureApiVersioning(org.springframework.web.reactive.config.ApiVersionConfigurer versions) {
            versions.useRequestHeader("X-Version").usePathSegment(1);
        }

        @Override
        public void addFormatters(FormatterRegistry registry) {}

        @Override
        public Validator getValidator() {
            return null;
        }

        @Override
        public MessageCodesResolver getMessageCodesResolver() {
            return null;
        }

        @Override
        public void addErrorResponseInterceptors(List<ErrorResponse.Interceptor> interceptors) {}
    }

    @ParameterizedTest
    @EnumSource(names = {"TOMCAT", "NETTY"})
    void aPatternFollowsTheVersionThatServesTheRequest(Stack stack) {
        String settings = """
            rate-limit.policies.old.paths=/api/v1/**
            rate-limit.policies.old.limit=1/minute
            rate-limit.exclude=/api/v2/**
            """;
        try (App app = new App(stack, "none", settings, Orders.class, Versions.class)) {
            assertThat(app.get("/api/v1/orders").status()).isEqualTo(200);
            assertThat(app.get("/api/1.0/orders").status()).isEqualTo(429);
            assertThat(app.get("/api/any/orders", "X-Version", "1").status()).isEqualTo(429);
            assertThat(app.get("/api/v2/orders", "X-Version", "1").status()).isEqualTo(429);
            assertThat(app.get("/api/v2/orders").status()).isEqualTo(200);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"TOMCAT", "NETTY"})
    void aRefusedBrowserGetsTheAppsTemplateEvenAheadOfItsLogin(Stack stack) {
        String settings = """
            spring.thymeleaf.prefix=classpath:/pages/
            rate-limit.policies.all.paths=/**
            rate-limit.policies.all.limit=1/minute
            """;
        try (App app = new App(stack, "none", settings, Shop.OwnHandler.class)) {
            app.get("/secure/a");
            App.Reply page = app.get("/secure/a", "Accept", "text/html");
            assertThat(page.status()).isEqualTo(429);
            assertThat(page.header("Retry-After")).isEqualTo("60");
            assertThat(page.header("Content-Type")).startsWith("text/html");
            assertThat(page.body()).contains("<p>429: Limit of 1 per minute reached. Try again in 1 minute.</p>");
        }
    }
}
