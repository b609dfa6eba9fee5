package io.github.ratelimit.benchmarks;

import java.util.Map;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;

/** Times a call through each entry point beside the same call without a limit, and prints one table as Markdown. */
public final class Protocols {

    private Protocols() {}

    public static void main(String[] names) throws Exception {
        Main.run(Map.of("protocols", Protocols::print), names);
    }

    private static void print() throws Exception {
        Main.heading("call", "µs without", "µs with", "share of the rate", "middle half of the rounds");
        MonoBenchmark.print();
        GraphQlBenchmark.print();
        GrpcBenchmark.print();
        StompBenchmark.print();
        ListenerBenchmark.printJms();
        ListenerBenchmark.printKafka();
        McpBenchmark.print();
        ChatBenchmark.print();
        WebClientBenchmark.print();
    }

    /** The class path has every server, so each is off until a benchmark turns it on. */
    static SpringApplicationBuilder app(WebApplicationType web, Class<?>... beans) {
        return Apps.builder(
                web,
                Map.of(
                        "spring.ai.mcp.server.enabled", false,
                        "spring.artemis.embedded.enabled", false,
                        "spring.grpc.server.enabled", false),
                beans);
    }

    /** An application on Tomcat, without the Reactor hooks that the starter sets where it finds Spring AI. */
    static SpringApplicationBuilder onTomcat(Class<?>... beans) {
        return app(WebApplicationType.SERVLET, beans).sources(WithoutAiHooks.class);
    }

    static class WithoutAiHooks implements BeanDefinitionRegistryPostProcessor {
        @Override
        public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry beans) {
            beans.removeBeanDefinition("rateLimitServletCallers");
        }
    }
}
