package io.github.ratelimit.entrypoints.ai;

import io.github.ratelimit.test.AutoConfigureRateLimit;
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

    @LocalServerPort
    int port;

    @DynamicPropertySource
    static void model(DynamicPropertyRegistry properties) {
        OpenAiServer.describe(properties);
    }
}
