package io.github.ratelimit.internal.store.shared;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.testing.Eventually;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class CourierTest {
    private final Courier courier = new Courier();
    private final List<String> delivered = new CopyOnWriteArrayList<>();

    @Test
    void aLoneAnswerIsNotHandedBetweenThreads() {
        courier.deliver(() -> delivered.add(Thread.currentThread().getName()), false);

        assertThat(delivered).containsExactly(Thread.currentThread().getName());
    }

    @Test
    void slowCallersDoNotHoldUpTheLinkAndAreNotOvertaken() {
        CompletableFuture<String> slow = new CompletableFuture<>();
        courier.deliver(() -> delivered.add(slow.join()), true);
        courier.deliver(() -> delivered.add("second"), false);
        assertThat(delivered).isEmpty();

        slow.complete("first");
        Eventually.holds(() -> assertThat(delivered).containsExactly("first", "second"));
    }
}
