package io.github.ratelimit.internal.jdbc;

class PostgresStoreTest extends JdbcStoreContract {
    PostgresStoreTest() {
        super(Vendor.POSTGRESQL);
    }
}
