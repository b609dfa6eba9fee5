package io.github.ratelimit.compatibility.http;

import java.util.List;

class JettyTest extends HttpContract {
    @Override
    App start() {
        return new App(Stack.JETTY, "shop", "", Shop.class);
    }

    /** Jetty turns some away by itself. */
    @Override
    List<Integer> answersToAnOddPath() {
        return List.of(400, 429);
    }
}
