package io.github.ratelimit.compatibility.http;

class TomcatTest extends HttpContract {
    @Override
    App start() {
        return new App(Stack.TOMCAT, "shop", "", Shop.class);
    }
}
