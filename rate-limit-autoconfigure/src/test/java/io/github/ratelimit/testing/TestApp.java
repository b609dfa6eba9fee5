package io.github.ratelimit.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.ratelimit.RateLimitEvent;
import io.github.ratelimit.RateLimiter;
import io.github.ratelimit.Usage;
import io.github.ratelimit.autoconfigure.RateLimitAutoConfiguration;
import io.github.ratelimit.internal.config.ConfigurationMistake;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.boot.Banner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.io.ByteArrayResource;

/** A real application on a {@link ManualClock}, configured by YAML text, and an HTTP client for it. */
public final class TestApp implements AutoCloseable {

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static final String JETTY =
            "org.springframework.boot.jetty.autoconfigure.servlet.JettyServletWebServerAutoConfiguration";
    private static final String TOMCAT =
            "org.springframework.boot.tomcat.autoconfigure.servlet.TomcatServletWebServerAutoConfiguration";

    /** The tests' class path has H2, Flyway and Liquibase, which would otherwise start in every application. */
    @EnableAutoConfiguration(
            excludeName = {
                "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration",
                "org.springframework.boot.flyway.autoconfigure.FlywayAutoConfiguration",
                "org.springframework.boot.liquibase.autoconfigure.LiquibaseAutoConfiguration"
            })
    static class Everything {}

    @ImportAutoConfiguration(RateLimitAutoConfiguration.class)
    static class LimiterOnly {

        @Bean
        MeterRegistry meterRegistry() {
            return new io.micrometer.core.instrument.simple.SimpleMeterRegistry();
        }
    }

    public final ManualClock clock;
    public final List<RateLimitEvent> events = new CopyOnWriteArrayList<>();
    private final ConfigurableApplicationContext context;

    private TestApp(SpringApplication application, ManualClock clock, List<PropertySource<?>> sources) {
        this.clock = clock;
        StandardEnvironment environment = new StandardEnvironment();
        sources.forEach(environment.getPropertySources()::addLast);
        application.setEnvironment(environment);
        application.setBannerMode(Banner.Mode.OFF);
        application.setLogStartupInfo(false);
        application.setRegisterShutdownHook(false);
        application.addInitializers(starting -> starting.getBeanFactory().registerSingleton("clock", clock));
        application.addListeners(ApplicationListener.forPayload(payload -> {
            if (payload instanceof RateLimitEvent event) {
                events.add(event);
            }
        }));
        this.context = application.run();
    }

    /** Starts the limiter without a web server. */
    public static TestApp withoutWeb(String yaml, Class<?>... beans) {
        return withoutWeb(new ManualClock(), yaml(yaml), beans);
    }

    public static TestApp withoutWeb(ManualClock clock, List<PropertySource<?>> sources, Class<?>... beans) {
        SpringApplication application = application(LimiterOnly.class, beans);
        application.setWebApplicationType(WebApplicationType.NONE);
        return new TestApp(application, clock, sources);
    }

    /** Starts Tomcat with Spring Security as {@link TestSecurity} sets it up. */
    public static TestApp onTomcat(String yaml, Class<?>... beans) {
        return onServer(JETTY, yaml, beans);
    }

    public static TestApp onJetty(String yaml, Class<?>... beans) {
        return onServer(TOMCAT, yaml, beans);
    }

    private static TestApp onServer(String otherServer, String yaml, Class<?>... beans) {
        SpringApplication application = application(Everything.class, beans);
        application.addPrimarySources(List.of(TestSecurity.class));
        application.setDefaultProperties(Map.of(
                "server.port",
                0,
                "server.address",
                "127.0.0.1",
                "server.shutdown",
                "immediate",
                "spring.autoconfigure.exclude",
                otherServer));
        return new TestApp(application, new ManualClock(), yaml(yaml));
    }

    private static SpringApplication application(Class<?> base, Class<?>... beans) {
        return new SpringApplication(
                Stream.concat(Arrays.stream(beans), Stream.of(base)).toArray(Class<?>[]::new));
    }

    public static List<PropertySource<?>> yaml(String text) {
        try {
            return new YamlPropertySourceLoader()
                    .load("test", new ByteArrayResource(text.getBytes(UTF_8), "application.yml"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Returns the report of a start-up that must fail. */
    public static String mistake(Callable<TestApp> start) {
        Throwable failure = catchThrowable(() -> start.call().close());
        assertThat(failure).as("start-up failure").isNotNull();
        Throwable root = NestedExceptionUtils.getMostSpecificCause(failure);
        assertThat(root).isInstanceOf(ConfigurationMistake.class);
        return root.getMessage();
    }

    public <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    public RateLimiter limiter() {
        return bean(RateLimiter.class);
    }

    /** Returns how many of so many calls from code are allowed. */
    public long allowed(int calls, String policy, String key) {
        return IntStream.range(0, calls)
                .filter(call -> limiter().tryAcquire(policy, key).allowed())
                .count();
    }

    /** Returns what the key has used of each limit. */
    public List<Long> used(String policy, String key) {
        return limiter().usage(policy, key).stream().map(Usage::used).toList();
    }

    /** Returns the sum of a counter's series with these tags. */
    public double counted(String meter, String... tags) {
        return bean(MeterRegistry.class).find(meter).tags(tags).counters().stream()
                .mapToDouble(Counter::count)
                .sum();
    }

    public int port() {
        return context.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
    }

    public Reply get(String path, String... headers) {
        return send("GET", path, "", headers).join();
    }

    public Reply post(String path, String body, String... headers) {
        return send("POST", path, body, headers).join();
    }

    public CompletableFuture<Reply> send(String method, String path, String body, String... headers) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port() + path))
                .timeout(Duration.ofSeconds(60))
                .method(
                        method,
                        body.isEmpty()
                                ? HttpRequest.BodyPublishers.noBody()
                                : HttpRequest.BodyPublishers.ofString(body));
        for (int i = 0; i < headers.length; i += 2) {
            request.header(headers[i], headers[i + 1]);
        }
        return HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .thenApply(response -> new Reply(response.statusCode(), response.headers(), response.body()));
    }

    /** Sends so many requests at once. */
    public List<CompletableFuture<Reply>> sendMany(int requests, String path, String... headers) {
        return IntStream.range(0, requests)
                .mapToObj(i -> send("GET", path, "", headers))
                .toList();
    }

    /** Sends so many requests in turn, and returns their statuses. */
    public List<Integer> statuses(int requests, String path, String... headers) {
        return IntStream.range(0, requests)
                .mapToObj(i -> get(path, headers).status())
                .toList();
    }

    /** Opens a connection and sends a request that an HTTP client would refuse to. The caller closes it. */
    public Socket open(String requestLine, String... headerLines) throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), port());
        socket.setSoTimeout(60_000);
        String head = Stream.concat(
                        Stream.of(requestLine + " HTTP/1.1", "Host: localhost", "Connection: close"),
                        Arrays.stream(headerLines))
                .collect(Collectors.joining("\r\n", "", "\r\n\r\n"));
        socket.getOutputStream().write(head.getBytes(StandardCharsets.ISO_8859_1));
        return socket;
    }

    public int rawStatus(String requestLine, String... headerLines) throws IOException {
        try (Socket socket = open(requestLine, headerLines)) {
            return Integer.parseInt(
                    new String(socket.getInputStream().readAllBytes(), StandardCharsets.ISO_8859_1).split(" ", 3)[1]);
        }
    }

    @Override
    public void close() {
        context.close();
    }
}
