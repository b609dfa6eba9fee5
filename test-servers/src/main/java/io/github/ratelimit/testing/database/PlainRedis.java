package io.github.ratelimit.testing.database;

import java.net.InetAddress;
import java.net.Socket;
import java.util.List;

/** One Redis that saves nothing, on a free loopback port. The environment variable REDIS_SERVER names another program. */
public final class PlainRedis implements AutoCloseable {
    private final ServerProcess process = new ServerProcess("redis", "KILL");

    public PlainRedis() {
        String program = System.getenv().getOrDefault("REDIS_SERVER", "redis-server");
        process.start(
                List.of(program, "--bind", DatabaseServer.HOST, "--port", "" + port(), "--save", ""),
                () -> new Socket(InetAddress.getLoopbackAddress(), port()));
    }

    public int port() {
        return process.port;
    }

    @Override
    public void close() {
        process.close();
    }
}
