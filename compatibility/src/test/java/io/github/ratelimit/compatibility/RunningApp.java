package io.github.ratelimit.compatibility;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** An application that is started as its main method would, and called on loopback. */
record RunningApp(ConfigurableApplicationContext context) implements AutoCloseable {

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    @EnableAutoConfiguration
    static class App {}

    /** Starts it with settings in the form of a properties file. */
    static RunningApp start(String settings, Class<?>... beans) {
        return new RunningApp(new SpringApplicationBuilder(App.class)
                .sources(beans)
                .properties(
                        "server.port=0",
                        "server.address=127.0.0.1",
                        "server.shutdown=immediate",
                        "spring.main.banner-mode=off",
                        "spring.security.user.password=secret",
                        "logging.level.root=warn")
                .properties(settings.lines().toArray(String[]::new))
                .run());
    }

    HttpRequest.Builder request(String path) {
        return request("local.server.port", path);
    }

    HttpRequest.Builder managementRequest(String path) {
        return request("local.management.port", path);
    }

    private HttpRequest.Builder request(String portProperty, String path) {
        String port = context.getEnvironment().getRequiredProperty(portProperty);
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .header("Authorization", basic("secret"));
    }

    static String basic(String password) {
        return "Basic " + Base64.getEncoder().encodeToString(("user:" + password).getBytes(StandardCharsets.UTF_8));
    }

    static CompletableFuture<HttpResponse<String>> send(HttpRequest.Builder request) {
        return HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString());
    }

    static List<Integer> statuses(int times, HttpRequest.Builder request) {
        return IntStream.range(0, times)
                .mapToObj(time -> send(request).join().statusCode())
                .toList();
    }

    @Override
    public void close() {
        context.close();
    }
}
