package io.github.ratelimit.entrypoints.ai;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.modelcontextprotocol.client.McpClient;
import io.modelcontextprotocol.client.McpSyncClient;
import io.modelcontextprotocol.client.transport.HttpClientStreamableHttpTransport;
import io.modelcontextprotocol.spec.McpError;
import io.modelcontextprotocol.spec.McpSchema;
import java.net.http.HttpRequest;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.system.CapturedOutput;

/** Tools under the annotation, called by the real MCP client on Spring AI's default server, which is synchronous. */
class McpTest extends AppTest {

    /** Returns one tool that has {@code @Tool}, and one that has {@code @McpTool}. */
    List<String> tools() {
        return List.of("weather", "forecast");
    }

    /** Spring AI calls any exception that a resource or a prompt throws "invalid params". */
    int codeOfARefusal() {
        return McpSchema.ErrorCodes.INVALID_PARAMS;
    }

    private McpSyncClient connect(UnaryOperator<HttpRequest.Builder> headers) {
        McpSyncClient client = McpClient.sync(HttpClientStreamableHttpTransport.builder("http://127.0.0.1:" + port)
                        .requestBuilder(headers.apply(HttpRequest.newBuilder()))
                        .build())
                .build();
        client.initialize();
        return client;
    }

    private static void assertPassesOnce(McpSyncClient client, String tool) {
        McpSchema.CallToolRequest call =
                McpSchema.CallToolRequest.builder(tool).arguments(Map.of()).build();
        McpSchema.CallToolResult first = client.callTool(call);
        assertThat(first.content().toString()).as(tool).contains("Sunny");
        McpSchema.CallToolResult second = client.callTool(call);
        assertThat(second.isError()).as(tool).isTrue();
        assertThat(second.content().toString()).contains("Limit of 1 per hour reached. Try again in 1 hour.");
    }

    @Test
    void aRefusalIsAToolErrorThatStatesTheWaitForThatCallerAlone(CapturedOutput log) {
        int before = log.length();
        for (String caller : List.of("ann", "bob", "192.0.2.1", "192.0.2.2")) {
            try (McpSyncClient client = connect(request -> AiApp.as(caller, request))) {
                tools().forEach(tool -> assertPassesOnce(client, tool));
            }
        }
        assertThat(log.toString().substring(before)).doesNotContain("RefusedException", "share one allowance");
    }

    @Test
    void aPolicysOwnKeyIsReadFromTheRequest() {
        for (String team : List.of("red", "blue")) {
            try (McpSyncClient client = connect(request -> request.setHeader("X-Team", team))) {
                assertPassesOnce(client, "budget");
            }
        }
    }

    @Test
    void aRefusedResourceOrPromptIsAProtocolErrorThatStatesTheWait() {
        try (McpSyncClient client = connect(request -> AiApp.as("cy", request))) {
            for (Runnable call : List.<Runnable>of(
                    () -> client.readResource(McpSchema.ReadResourceRequest.builder("weather://map")
                            .build()),
                    () -> client.getPrompt(
                            McpSchema.GetPromptRequest.builder("outlook").build()))) {
                call.run();
                assertThatThrownBy(call::run).isInstanceOfSatisfying(McpError.class, error -> {
                    assertThat(error.getJsonRpcError().code()).isEqualTo(codeOfARefusal());
                    assertThat(error).hasMessageContaining("Limit of 1 per hour reached. Try again in 1 hour.");
                });
            }
        }
    }
}
