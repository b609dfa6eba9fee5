package io.github.ratelimit.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Quota;
import io.github.ratelimit.testing.Receipt;
import io.github.ratelimit.testing.TestAllowance;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MariaDbStoreTest extends JdbcStoreContract {

    MariaDbStoreTest() {
        super(Vendor.MARIADB);
    }

    private long deadlocks() {
        return database.sql.queryForObject(
                "SELECT count FROM information_schema.innodb_metrics WHERE name = 'lock_deadlocks'", Long.class);
    }

    @Test
    void sixtyFourThreadsInsertSixtyFourNewKeysWithoutADeadlock() {
        List<TestAllowance> nodes = Stream.generate(() ->
                        database.start(clock).open("p", List.of(quota(5, Quota.Unit.DAY))))
                .limit(16)
                .toList();
        long before = deadlocks();
        CyclicBarrier together = new CyclicBarrier(64);
        List<FutureTask<Receipt>> calls = IntStream.range(0, together.getParties())
                .mapToObj(i -> new FutureTask<>(() -> {
                    together.await();
                    return nodes.get(i % nodes.size()).reserve(new Key("user", "u" + i), 1, 0);
                }))
                .toList();
        calls.forEach(call -> new Thread(call).start());

        assertThat(calls).allSatisfy(call -> assertThat(call.get().isTaken()).isTrue());
        assertThat(database.states()).hasSize(64);
        assertThat(deadlocks()).isEqualTo(before);
    }
}
