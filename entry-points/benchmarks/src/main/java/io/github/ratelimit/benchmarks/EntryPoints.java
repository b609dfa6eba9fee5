package io.github.ratelimit.benchmarks;

import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;

/** Runs the named groups of this module's benchmarks, or all of them, and prints their tables as Markdown. */
public final class EntryPoints {

    private EntryPoints() {}

    public static void main(String[] names) throws Exception {
        Map<String, Main.Group> groups = new LinkedHashMap<>();
        groups.put("webflux", WebFluxBenchmark::print);
        groups.put("waiting", WebFluxBenchmark::printWaiting);
        groups.put("gateway", GatewayBenchmark::print);
        Main.run(groups, names);
    }

    /** Starts an application on Netty. The class path has every server, so it names the parts that it does without. */
    static ConfigurableApplicationContext onNetty(Map<String, Object> settings, Class<?>... beans) {
        return Apps.builder(
                        WebApplicationType.REACTIVE,
                        Map.of(
                                "spring.cloud.gateway.server.webflux.enabled",
                                false,
                                "spring.cloud.gateway.server.webflux.redis.enabled",
                                false),
                        beans)
                .properties(
                        "spring.autoconfigure.exclude=org.springframework.boot.tomcat.autoconfigure.reactive.TomcatReactiveWebServerAutoConfiguration")
                .properties(settings)
                .run();
    }
}
