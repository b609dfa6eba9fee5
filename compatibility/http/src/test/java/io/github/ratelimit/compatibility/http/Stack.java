package io.github.ratelimit.compatibility.http;

import java.util.List;
import java.util.stream.Stream;
import org.springframework.boot.WebApplicationType;

/** A web stack on a server. The class path has all of them, so each names the auto-configurations that it does without. */
enum Stack {
    TOMCAT(WebApplicationType.SERVLET, "jetty.autoconfigure.servlet.JettyServletWebServerAutoConfiguration"),
    JETTY(WebApplicationType.SERVLET, "tomcat.autoconfigure.servlet.TomcatServletWebServerAutoConfiguration"),
    NETTY(
            WebApplicationType.REACTIVE,
            "tomcat.autoconfigure.reactive.TomcatReactiveWebServerAutoConfiguration",
            "tomcat.autoconfigure.actuate.web.server.TomcatReactiveManagementContextAutoConfiguration",
            "jetty.autoconfigure.actuate.web.server.JettyReactiveManagementContextAutoConfiguration",
            "jetty.autoconfigure.reactive.JettyReactiveWebServerAutoConfiguration"),
    WEBFLUX_ON_TOMCAT(
            WebApplicationType.REACTIVE,
            "reactor.netty.autoconfigure.NettyReactiveWebServerAutoConfiguration",
            "jetty.autoconfigure.reactive.JettyReactiveWebServerAutoConfiguration");

    final WebApplicationType type;

    @SuppressWarnings("ImmutableEnumChecker")
    final List<String> excluded;

    Stack(WebApplicationType type, String... excluded) {
        this.type = type;
        this.excluded = Stream.of(excluded)
                .map(name -> "org.springframework.boot." + name)
                .toList();
    }
}
