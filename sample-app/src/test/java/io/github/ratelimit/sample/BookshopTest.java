package io.github.ratelimit.sample;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.test.AutoConfigureRateLimit;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.test.context.SpringBootTest;

@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT)
@AutoConfigureRateLimit
class BookshopTest {

    private static final HttpClient HTTP = HttpClient.newHttpClient();

    @Value("${local.server.port}")
    int port;

    private HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path));
    }

    private static HttpResponse<String> send(HttpRequest.Builder request) {
        return HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .join();
    }

    private static List<Integer> untilRefused(HttpRequest.Builder request) {
        return Stream.generate(() -> send(request).statusCode())
                .limit(200)
                .takeWhile(status -> status != 429)
                .toList();
    }

    @ParameterizedTest
    @CsvSource({
        "/api/hello, 5",
        "/api/search?q=austen, 10",
        "'/api/books?ids=1,2', 10",
        "/api/books/1/cover, 10",
        "/api/books/1/reviews, 30",
        "/api/bestsellers, 10"
    })
    void eachPublicRouteServesItsLimit(String path, int served) {
        assertThat(untilRefused(request(path))).hasSize(served).containsOnly(200);
    }

    @ParameterizedTest
    @CsvSource({"demo-free, 10, 200", "demo-pro, 100, 200", "made-up, 10, 401"})
    void partnersGetTheirPlan(String key, int served, int status) {
        assertThat(untilRefused(request("/partner/books").header("X-API-Key", key)))
                .hasSize(served)
                .containsOnly(status);
    }

    @Test
    void theAssistantIsChargedByTokensAndUsageIsFree() {
        HttpRequest.Builder ask = request("/partner/assistant?about=wells").header("X-API-Key", "demo-enterprise");
        assertThat(send(ask).body()).contains("The Time Machine", "\"tokens\":6");
        assertThat(send(ask).headers().firstValue("RateLimit").orElseThrow()).contains("\"assistant-1m\";a=1494;");
        assertThat(send(request("/partner/usage").header("X-API-Key", "demo-enterprise"))
                        .body())
                .contains("\"limit\":1000,\"used\":2");
    }

    @Test
    void eachReaderHasAnAllowance() {
        for (String reader : List.of("reader", "critic")) {
            String basic = "Basic " + Base64.getEncoder().encodeToString((reader + ":demo").getBytes(UTF_8));
            assertThat(untilRefused(request("/account").header("Authorization", basic)))
                    .hasSize(20)
                    .containsOnly(200);
        }
    }

    @Test
    void anAccountTakesFiveWrongPasswords() {
        assertThat(untilRefused(request("/sign-in")
                        .header("Content-Type", "application/json")
                        .POST(HttpRequest.BodyPublishers.ofString("{\"username\":\"reader\",\"password\":\"guess\"}"))))
                .hasSize(5)
                .containsOnly(401);
    }
}
