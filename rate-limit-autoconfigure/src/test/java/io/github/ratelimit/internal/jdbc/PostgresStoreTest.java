package io.github.ratelimit.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.internal.policy.Algorithm;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.testing.TestAllowance;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class PostgresStoreTest extends JdbcStoreContract {

    PostgresStoreTest() {
        super(Vendor.POSTGRESQL);
    }

    private String column(String name) {
        return database.sql.queryForObject(
                "SELECT " + name + "::text FROM rate_limit_state WHERE id NOT LIKE '%@%'", String.class);
    }

    @Test
    void aRowIsWrittenOnlyWhenItChangesAndThenKeepsItsIndexedExpiry() {
        TestAllowance allowance = open(limit(Algorithm.SLIDING_LOG, "5/hour"));
        allowance.reserve(KEY, 1, 0);
        String version = column("xmin");
        String expiry = column("expires_at");
        clock.advanceSeconds(10);

        allowance.peek(KEY, 1, 0);
        assertThat(column("xmin")).isEqualTo(version);

        allowance.reserve(KEY, 1, 0);
        assertThat(column("xmin")).isNotEqualTo(version);
        assertThat(column("expires_at")).isEqualTo(expiry);
    }

    @Test
    void aRowIsKeptForAsLongAsItsLongestCountOrBlock() {
        open(limit(Algorithm.SLIDING_LOG, "5/minute")).reserve(KEY, 1, 0);
        store.block("p", KEY, 100 * Micros.DAY);
        assertThat(Long.parseLong(column("(expires_at / 1000000 - extract(epoch FROM now()))::bigint")))
                .isBetween(
                        Duration.ofDays(100).toSeconds(), Duration.ofDays(126).toSeconds());
    }
}
