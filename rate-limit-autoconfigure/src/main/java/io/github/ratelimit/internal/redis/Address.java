package io.github.ratelimit.internal.redis;

/** Where one Redis server or Sentinel listens. */
record Address(String host, int port) {

    /** Stands for the server of a client that alone knows where that is. */
    static final Address UNKNOWN = new Address("", 0);

    /** Reads {@code host:port}. A server that does not know its own name leaves the host out, and means the one that was asked. */
    static Address parse(String text, Address asked) {
        int colon = text.lastIndexOf(':');
        return of(text.substring(0, colon), text.substring(colon + 1), asked);
    }

    static Address of(String host, String port, Address asked) {
        return new Address(host.isEmpty() ? asked.host() : host, Integer.parseInt(port));
    }

    @Override
    public String toString() {
        return host + ":" + port;
    }
}
