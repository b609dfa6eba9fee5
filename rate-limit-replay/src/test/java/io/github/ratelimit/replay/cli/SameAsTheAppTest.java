package io.github.ratelimit.replay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.RateLimitClock;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletResponse;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.JsonNode;

/** Sends traffic to a real application on Tomcat, and replays its log under the same application.yml. */
class SameAsTheAppTest {

    private static final String CONFIG = """
            server:
              address: 127.0.0.1
              port: 0
              servlet.context-path: /shop
            rate-limit:
              trusted-proxies: [127.0.0.1, 10.0.0.0/8]
              exclude: /static/**
              local.quota-file: none
              clients:
                office: { addresses: ["198.51.100.0/24", "2001:db8::2"], plan: unlimited }
                partner: { addresses: 203.0.113.2, plan: pro }
                scraper: { addresses: 203.0.113.66, plan: blocked }
              policies:
                api:
                  paths: /api/**
                  exclude: /api/free
                  limit: [2/second, 6/minute]
                  plans.pro.limit: 9/minute
                  ban: { after: 8/minute, duration: 40s }
                search: { paths: /search, key: "param:q", limit: 6/minute, algorithm: sliding-window }
                accounts: { paths: "/api/accounts/{name}", key: "path:name", limit: 9/minute, algorithm: fixed-window }
                login: { paths: /login, methods: POST, count: 401, limit: 2/minute }
                reports: { paths: /reports, quota: 9/hour, cost: 2 }
                slow: { paths: /slow, limit: 2/minute, algorithm: leaky-bucket, max-wait: 20s }
                site: { paths: /**, key: global, limit: 100/minute, burst: 10, stage: after-auth }
            """;

    private static final List<String> CLIENTS = List.of(
            "203.0.113.1",
            "203.0.113.1, 10.2.3.4",
            "203.0.113.2",
            "203.0.113.66",
            "198.51.100.7",
            "2001:db8::1",
            "2001:db8::2",
            "2001:db8:0:7::3",
            "unknown");
    private static final List<String> REQUESTS = List.of(
            "GET /api/orders",
            "GET /%61pi/orders;v=1",
            "GET /static/../api/orders",
            "GET /api/free",
            "GET /api/accounts/Ann",
            "GET /api/accounts/ann/",
            "GET /search?q=Red+hat",
            "GET /search?x=1&q=red%20HAT",
            "GET /search",
            "POST /login?wrong",
            "POST /login",
            "GET /login?wrong",
            "GET /reports",
            "GET /slow",
            "GET /static/app.js",
            "GET /actuator/health");

    static final class TestClock implements RateLimitClock {

        volatile long second;

        @Override
        public long epochNanos() {
            return TimeUnit.SECONDS.toNanos(Logs.START.getEpochSecond() + second);
        }

        @Override
        public void sleep(long nanos) {}
    }

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration
    @RestController
    static class App {

        @Bean
        TestClock clock() {
            return new TestClock();
        }

        /** Stands where Spring Security would. */
        @Bean
        FilterRegistrationBean<Filter> security() {
            FilterRegistrationBean<Filter> registration = new FilterRegistrationBean<>((request, response, chain) -> {
                if (request.getParameter("wrong") != null) {
                    ((HttpServletResponse) response).setStatus(401);
                } else {
                    chain.doFilter(request, response);
                }
            });
            registration.setOrder(-100);
            return registration;
        }

        @RequestMapping("/**")
        String answer() {
            return "ok";
        }
    }

    private static int statusOf(String target) {
        return target.endsWith("wrong") ? 401 : 200;
    }

    @Test
    void refusesAsTheRunningApplicationDid(@TempDir Path folder) throws Exception {
        Path config = Files.writeString(folder.resolve("application.yml"), CONFIG);
        StringBuilder log = new StringBuilder();
        long[] refusedBySecond = new long[140];
        Random random = new Random(5);
        try (ConfigurableApplicationContext app = new SpringApplicationBuilder(App.class)
                .run(
                        "--spring.config.location=file:" + config,
                        "--logging.level.root=warn",
                        "--spring.main.banner-mode=off")) {
            String base = "http://127.0.0.1:" + app.getEnvironment().getProperty("local.server.port");
            HttpClient http =
                    HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
            for (int i = 0; i < 5 * refusedBySecond.length; i++) {
                int second = i / 5;
                app.getBean(TestClock.class).second = second;
                String client = CLIENTS.get(random.nextInt(CLIENTS.size()));
                String[] request = REQUESTS.get(random.nextInt(REQUESTS.size())).split(" ", 2);
                int status = http.send(
                                HttpRequest.newBuilder(URI.create(base + "/shop" + request[1]))
                                        .method(request[0], HttpRequest.BodyPublishers.noBody())
                                        .header("X-Forwarded-For", client)
                                        .build(),
                                HttpResponse.BodyHandlers.discarding())
                        .statusCode();
                refusedBySecond[second] += status == 429 || status == 403 ? 1 : 0;
                // The log of an application without limits.
                log.append(Logs.line(
                        "127.0.0.1",
                        "-",
                        second,
                        request[0] + " /shop" + request[1],
                        statusOf(request[1]),
                        " \"" + client + "\""));
            }
        }

        JsonNode replayed = Run.json(log.toString(), "--config", config.toString());

        assertThat(replayed.at("/results/0/refusedOverTime")
                        .valueStream()
                        .mapToLong(JsonNode::asLong)
                        .toArray())
                .containsExactly(refusedBySecond);
        assertThat(Run.shares(replayed, "policies")).hasSize(7).noneMatch(policy -> policy.contains(" 0/"));
    }
}
