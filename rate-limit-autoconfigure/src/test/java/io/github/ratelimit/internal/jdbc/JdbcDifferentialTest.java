package io.github.ratelimit.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.internal.store.DifferentialContract;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The same counters run in memory and on a database, where they are saved and restored between any two steps. */
class JdbcDifferentialTest extends DifferentialContract {

    @ParameterizedTest
    @CsvSource({"H2, 150", "POSTGRESQL, 20", "MARIADB, 10"})
    void noDecisionDiffersBetweenTheStores(Vendor vendor, int seeds) {
        try (TestDatabase database = vendor.emptyDatabase()) {
            compareWithMemory(database.start(clock), seeds);
            assertThat(database.fallbacks).hasValue(0);
        }
    }
}
