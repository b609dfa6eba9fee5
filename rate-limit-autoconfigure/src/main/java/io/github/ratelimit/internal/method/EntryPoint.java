package io.github.ratelimit.internal.method;

/** The way in which calls reach an annotated method. */
enum EntryPoint {
    /** A controller's request handler, whose limits join those of the request. */
    HTTP("ip"),
    GRAPHQL("ip"),
    GRPC("ip"),
    /** A {@code @MessageMapping} that clients send to. */
    STOMP("user"),
    /** A tool of MCP or Spring AI. */
    TOOL("user"),
    /** A JMS, Kafka or Rabbit listener. It has nobody to refuse, so it waits. */
    LISTENER("global"),
    /** Any other method, which the application's own code calls. */
    BEAN("global");

    /** Who is counted if neither the annotation nor its policy says. */
    final String defaultKey;

    EntryPoint(String defaultKey) {
        this.defaultKey = defaultKey;
    }
}
