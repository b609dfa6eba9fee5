package io.github.ratelimit.entrypoints.ai;

import io.github.ratelimit.test.AutoConfigureRateLimit;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

/** Runs {@link AiApp} on a port, with its model on loopback. */
@SpringBootTest(classes = AiApp.class, webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT)
@AutoConfigureRateLimit
@ExtendWith(OutputCaptureExtension.class)
abstract class AppTest {

    private static final HttpClient HTTP = HttpClient.newHttpClient();

    @LocalServerPort
    int port;

    HttpResponse<String> get(String caller, String path) throws Exception {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path));
        return HTTP.send(AiApp.as(caller, request).build(), HttpResponse.BodyHandlers.ofString());
    }

    @DynamicPropertySource
    static void model(DynamicPropertyRegistry properties) {
        OpenAiServer.describe(properties);
    }
}
