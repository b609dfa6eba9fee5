package io.github.ratelimit.compatibility.http;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class NettyTest extends WebFluxContract {
    @TempDir
    static Path directory;

    @Override
    String store() {
        return "rate-limit.local.quota-file=" + directory.resolve("quotas");
    }

    @Test
    void aPlainServiceKnowsTheCallerOfItsHandler() {
        assertThat(post("/service/plain", "application/json", "{}").status()).isEqualTo(200);
        assertThat(post("/service/plain", "application/json", "{}").status()).isEqualTo(429);
        moveToANewAddress();
        assertThat(post("/service/plain", "application/json", "{}").status()).isEqualTo(200);
    }

    @Test
    void blockHoundSeesABlockedEventLoop() {
        Mono.fromRunnable(() -> LockSupport.parkNanos(1))
                .subscribeOn(Schedulers.parallel())
                .block();
        assertThat(NoBlocking.BLOCKED.poll()).hasMessageContaining("park");
    }
}
