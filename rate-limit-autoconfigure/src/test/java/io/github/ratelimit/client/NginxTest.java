package io.github.ratelimit.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.RateLimiter;
import io.github.ratelimit.autoconfigure.RateLimitAutoConfiguration;
import io.github.ratelimit.testing.Eventually;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.web.client.RestClient;

/** A real nginx with {@code limit_req}. It has no clock to move, so these tests wait in real time, briefly. */
class NginxTest {

    private static final String CONFIGURATION = """
            daemon off;
            master_process off;
            pid nginx.pid;
            error_log stderr crit;
            events {}
            http {
              access_log off;
              client_body_temp_path temp;
              proxy_temp_path temp;
              fastcgi_temp_path temp;
              uwsgi_temp_path temp;
              scgi_temp_path temp;
              limit_req_zone $uri zone=fast:1m rate=10r/s;
              limit_req_zone $uri zone=slow:1m rate=2r/s;
              server {
                listen 127.0.0.1:%d;
                location /plain { limit_req zone=fast; empty_gif; }
                location /paced { limit_req zone=fast burst=2 nodelay; empty_gif; }
                location /polite {
                  limit_req zone=slow;
                  limit_req_status 429;
                  add_header Retry-After 1 always;
                  empty_gif;
                }
              }
            }
            """;

    private static Process nginx;
    private static int port;

    private final List<Integer> statuses = new ArrayList<>();

    @BeforeAll
    static void startNginx(@TempDir Path directory) throws IOException {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try (ServerSocket free = new ServerSocket(0, 1, loopback)) {
            port = free.getLocalPort();
        }
        Path file = Files.writeString(directory.resolve("nginx.conf"), CONFIGURATION.replace("%d", "" + port));
        Path log = directory.resolve("nginx.log");
        nginx = new ProcessBuilder("nginx", "-e", "stderr", "-p", directory.toString(), "-c", file.toString())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        Eventually.holds(() -> assertThatCode(() -> new Socket(loopback, port).close())
                .as(Files.readString(log))
                .doesNotThrowAnyException());
    }

    @AfterAll
    static void stopNginx() throws InterruptedException {
        if (nginx != null) {
            nginx.destroy();
            nginx.waitFor();
        }
    }

    private RestClient client(RateLimitInterceptor.Builder interceptor) {
        return RestClient.builder()
                .baseUrl("http://127.0.0.1:" + port)
                .requestFactory(new JdkClientHttpRequestFactory())
                .requestInterceptor(interceptor.build())
                .requestInterceptor((request, body, execution) -> {
                    ClientHttpResponse response = execution.execute(request, body);
                    statuses.add(response.getStatusCode().value());
                    return response;
                })
                .build();
    }

    private static void fetch(RestClient client, String path) {
        assertThat(client.get().uri(path).retrieve().body(String.class)).startsWith("GIF");
    }

    private void fetchUntilOneWasRefused(RestClient client, String path) {
        for (int call = 0; call < 100 && statuses.stream().allMatch(status -> status == 200); call++) {
            fetch(client, path);
        }
    }

    @Test
    void backsOffFromTheBare503ThatNginxSendsByDefault() {
        RateLimitInterceptor.Builder interceptor =
                RateLimitInterceptor.builder().maxAttempts(20).backoff(Duration.ofMillis(50), Duration.ofSeconds(1));

        fetchUntilOneWasRefused(client(interceptor), "/plain");

        assertThat(statuses).endsWith(503, 200);
    }

    @Test
    void passesAtTheSecondAttemptAfterRetryAfter() {
        fetchUntilOneWasRefused(client(RateLimitInterceptor.builder()), "/polite");

        assertThat(statuses).endsWith(200, 429, 200);
    }

    @Test
    void isNeverRefusedWhenPacedByAPolicyOfTheSameRate() {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(RateLimitAutoConfiguration.class))
                .withPropertyValues(
                        "rate-limit.policies.vendor.limit=10/second",
                        "rate-limit.policies.vendor.algorithm=leaky-bucket")
                .run(context -> {
                    RestClient client = client(RateLimitInterceptor.builder()
                            .clock(context.getBean(RateLimitClock.class))
                            .policy(context.getBean(RateLimiter.class), "vendor"));
                    for (int call = 0; call < 10; call++) {
                        fetch(client, "/paced");
                    }
                });

        assertThat(statuses).hasSize(10).containsOnly(200);
    }
}
