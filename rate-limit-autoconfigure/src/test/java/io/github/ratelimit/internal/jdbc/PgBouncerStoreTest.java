package io.github.ratelimit.internal.jdbc;

class PgBouncerStoreTest extends JdbcStoreContract {
    PgBouncerStoreTest() {
        super(Vendor.PGBOUNCER);
    }
}
