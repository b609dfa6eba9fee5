package io.github.ratelimit.entrypoints.ai;

import io.modelcontextprotocol.spec.McpSchema;
import java.util.List;
import org.springframework.test.context.TestPropertySource;

/** An asynchronous server, which runs a plain tool on another thread. */
@TestPropertySource(properties = "spring.ai.mcp.server.type=async")
class AsyncMcpTest extends McpTest {

    @Override
    List<String> tools() {
        return List.of("weather", "forecastLater");
    }

    @Override
    int codeOfARefusal() {
        return McpSchema.ErrorCodes.INTERNAL_ERROR;
    }
}
