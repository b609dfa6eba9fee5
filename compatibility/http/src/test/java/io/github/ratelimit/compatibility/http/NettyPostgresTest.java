package io.github.ratelimit.compatibility.http;

import io.github.ratelimit.testing.database.DatabaseServer;
import io.github.ratelimit.testing.database.PostgresServer;
import org.junit.jupiter.api.AutoClose;

class NettyPostgresTest extends WebFluxContract {
    @AutoClose
    static final PostgresServer POSTGRES = new PostgresServer();

    @Override
    String store() {
        return """
            rate-limit.store=jdbc
            rate-limit.jdbc.initialize-schema=always
            spring.datasource.url=%s
            spring.datasource.username=%s
            spring.datasource.password=%s
            """.formatted(POSTGRES.createDatabase("limits"), DatabaseServer.USER, DatabaseServer.PASSWORD);
    }
}
