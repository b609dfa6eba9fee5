package io.github.ratelimit.entrypoints.http;

class TomcatTest extends HttpContract {
    @Override
    App start() {
        return new App(Stack.TOMCAT, "shop", "", Shop.class);
    }
}
