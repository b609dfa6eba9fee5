package io.github.ratelimit.entrypoints.http;

class JettyTest extends HttpContract {
    @Override
    App start() {
        return new App(Stack.JETTY, "shop", "", Shop.class);
    }
}
