package io.github.ratelimit.entrypoints.ai;

import org.springframework.test.context.TestPropertySource;

/** An asynchronous server without sessions. */
@TestPropertySource(properties = "spring.ai.mcp.server.protocol=stateless")
class StatelessAsyncMcpTest extends AsyncMcpTest {}
