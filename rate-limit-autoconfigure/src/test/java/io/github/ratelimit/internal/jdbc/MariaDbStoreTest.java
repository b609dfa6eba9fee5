package io.github.ratelimit.internal.jdbc;

class MariaDbStoreTest extends JdbcStoreContract {
    MariaDbStoreTest() {
        super(Vendor.MARIADB);
    }
}
