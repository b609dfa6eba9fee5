package io.github.ratelimit.replay.traffic;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RouteNamesTest {

    private final RouteNames routes = new RouteNames();

    @ParameterizedTest
    @CsvSource({
        "/, /",
        "/users/42/orders/, /users/{id}/orders/",
        "/o/00000000-0000-4000-8000-000000000000, /o/{id}",
        "/commit/9fceb02d0ae598e95dc970b74767f193, /commit/{id}",
        "/invite/xKqPzLmWvBnRtYuIoPaS, /invite/{id}",
        "/v2/oauth2/getAccountBalanceById, /v2/oauth2/getAccountBalanceById",
        "/talks/logging-scale11x/jquery-3.7.1.min.js, /talks/logging-scale11x/jquery-3.7.1.min.js",
        "/tags/all%20of%20the%20things, /tags/all%20of%20the%20things"
    })
    void identifiersAreFoldedAndNamesAreKept(String path, String route) {
        assertThat(routes.names().get(routes.idOf("GET", path))).isEqualTo("GET " + route);
    }

    @Test
    void routesPastTheCapShareOneName() {
        int first = routes.idOf("GET", "/first");
        IntStream.range(0, 100_000).forEach(i -> routes.idOf("GET", "/p" + i));

        assertThat(routes.names().get(routes.idOf("GET", "/late"))).isEqualTo("(other routes)");
        assertThat(routes.idOf("GET", "/first")).isEqualTo(first);
    }
}
