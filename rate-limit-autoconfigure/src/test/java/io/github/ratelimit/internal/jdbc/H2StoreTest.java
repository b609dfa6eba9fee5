package io.github.ratelimit.internal.jdbc;

class H2StoreTest extends JdbcStoreContract {
    H2StoreTest() {
        super(Vendor.H2);
    }
}
