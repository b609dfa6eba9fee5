package io.github.ratelimit.entrypoints.ai;

import org.springframework.test.context.TestPropertySource;

/** A synchronous server without sessions. */
@TestPropertySource(properties = "spring.ai.mcp.server.protocol=stateless")
class StatelessMcpTest extends McpTest {}
