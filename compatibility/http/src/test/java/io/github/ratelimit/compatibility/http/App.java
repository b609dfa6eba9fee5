package io.github.ratelimit.compatibility.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.RateLimiter;
import io.github.ratelimit.test.TestRateLimitClock;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.http.client.ReactorResourceFactory;
import reactor.core.publisher.Hooks;

/** A real application on a clock that the test moves, and an HTTP client for it. */
final class App implements AutoCloseable {
    static {
        // Reactor Netty can lose a request that comes before it has finished with the last one on that connection.
        System.setProperty("jdk.httpclient.allowRestrictedHeaders", "connection");
    }

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    @EnableAutoConfiguration
    static class Everything {
        /** The global event loops would stop for every application when the first one closes. */
        @Bean
        ReactorResourceFactory ownEventLoops() {
            ReactorResourceFactory resources = new ReactorResourceFactory();
            resources.setUseGlobalResources(false);
            resources.setShutdownQuietPeriod(Duration.ZERO);
            return resources;
        }
    }

    record Reply(int status, java.net.http.HttpHeaders headers, String body) {
        /** Returns a field's one value, or null. Fails if it was sent twice. */
        String header(String name) {
            assertThat(headers.allValues(name)).as(name).hasSizeLessThan(2);
            return headers.firstValue(name).orElse(null);
        }
    }

    final TestRateLimitClock clock = new TestRateLimitClock();
    final ConfigurableApplicationContext context;

    /** Starts it with settings in the form of a properties file, which override those of a file on the class path. */
    App(Stack stack, String file, String settings, Class<?>... beans) {
        List<String> excluded = new ArrayList<>(stack.excluded);
        if (!settings.contains("spring.datasource")) {
            excluded.add("org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration");
        }
        if (!settings.contains("spring.data.redis")) {
            excluded.add("org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration");
            excluded.add("org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration");
        }
        context = new SpringApplicationBuilder(
                        Everything.class,
                        stack.type == WebApplicationType.SERVLET
                                ? Security.ForServlets.class
                                : Security.ForWebFlux.class)
                .sources(beans)
                .web(stack.type)
                .registerShutdownHook(false)
                .initializers(starting -> starting.getBeanFactory().registerSingleton("clock", clock))
                .properties(
                        "spring.config.name=" + file,
                        "server.port=0",
                        "spring.application.name=shop",
                        "server.address=127.0.0.1",
                        "server.shutdown=immediate",
                        "springdoc.api-docs.enabled=false",
                        "spring.thymeleaf.check-template-location=false",
                        "spring.main.banner-mode=off",
                        "logging.level.root=warn",
                        "spring.autoconfigure.exclude=" + String.join(",", excluded))
                .run(settings.lines().map(line -> "--" + line).toArray(String[]::new));
    }

    <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    int port() {
        return context.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
    }

    /** Returns what the key has used of the policy's first limit. */
    long used(String policy, String key) {
        return bean(RateLimiter.class).usage(policy, key).get(0).used();
    }

    CompletableFuture<Reply> send(String method, String path, String body, String... headers) {
        URI uri = URI.create(path.startsWith("/") ? "http://127.0.0.1:" + port() + path : path);
        HttpRequest.Builder request = HttpRequest.newBuilder(uri)
                .timeout(Duration.ofSeconds(60))
                .header("Connection", "close")
                .method(method, HttpRequest.BodyPublishers.ofString(body));
        for (int i = 0; i < headers.length; i += 2) {
            request.setHeader(headers[i], headers[i + 1]);
        }
        return HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .thenApply(response -> new Reply(response.statusCode(), response.headers(), response.body()));
    }

    Reply get(String path, String... headers) {
        return send("GET", path, "", headers).join();
    }

    List<Integer> statuses(int times, String path, String... headers) {
        return IntStream.range(0, times)
                .mapToObj(time -> get(path, headers).status())
                .toList();
    }

    /** Sends a request on a connection of its own, which the test closes to hang up. */
    Socket open(String path, String address) throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), port());
        socket.getOutputStream()
                .write(("GET " + path + " HTTP/1.1\r\nHost: localhost\r\nX-Forwarded-For: " + address + "\r\n\r\n")
                        .getBytes(UTF_8));
        return socket;
    }

    static String basic(String user, String password) {
        return "Basic " + Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
    }

    /** For what follows a response, such as a refund. */
    static void eventually(ThrowingRunnable assertion) {
        Awaitility.await()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(5))
                .atMost(Duration.ofSeconds(30))
                .untilAsserted(assertion);
    }

    @Override
    public void close() {
        context.close();
        Hooks.disableAutomaticContextPropagation();
    }
}
