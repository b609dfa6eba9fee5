package io.github.ratelimit.benchmarks;

import io.github.ratelimit.RateLimited;
import io.modelcontextprotocol.client.McpClient;
import io.modelcontextprotocol.client.McpSyncClient;
import io.modelcontextprotocol.client.transport.HttpClientStreamableHttpTransport;
import io.modelcontextprotocol.spec.McpSchema;
import java.util.Map;
import org.springframework.ai.mcp.annotation.McpTool;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;

/** Tool calls by the MCP client, over streamable HTTP on Spring MVC. */
final class McpBenchmark {

    static class Plain {
        @McpTool
        String plain() {
            return "ok";
        }
    }

    static class Limited {
        @McpTool
        @RateLimited(Apps.PLENTY_A_MINUTE)
        String rated() {
            return "ok";
        }
    }

    private McpBenchmark() {}

    static void print() throws Exception {
        try (ConfigurableApplicationContext app = Protocols.app(WebApplicationType.SERVLET, Plain.class, Limited.class)
                        .properties("spring.ai.mcp.server.enabled=true", "spring.ai.mcp.server.protocol=streamable")
                        .run();
                McpSyncClient client = McpClient.sync(HttpClientStreamableHttpTransport.builder(Wrk.url(app, ""))
                                .build())
                        .build()) {
            client.initialize();
            Twins.time(app, call(client, "plain"), call(client, "rated")).print("MCP tool");
        }
    }

    private static Twins.Call call(McpSyncClient client, String tool) {
        McpSchema.CallToolRequest request =
                McpSchema.CallToolRequest.builder(tool).arguments(Map.of()).build();
        return () -> Twins.expect(
                "ok",
                ((McpSchema.TextContent) client.callTool(request).content().get(0)).text());
    }
}
