package io.github.ratelimit.internal.redis;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisPassword;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.JedisClientConfig;

/** Connects with Jedis, as the application's connection factory would. */
final class JedisClient implements Client {

    private final JedisConnectionFactory application;
    private final Duration timeout;
    private final Setup setup;
    private final RedisConfiguration.WithAuthentication login;

    private JedisClient(JedisConnectionFactory application, Duration timeout) {
        this.application = application;
        this.timeout = timeout;
        RedisClusterConfiguration cluster = application.getClusterConfiguration();
        RedisSentinelConfiguration sentinels = application.getSentinelConfiguration();
        if (cluster != null) {
            this.setup = new Setup(addressesOf(cluster.getClusterNodes()), true, null);
            this.login = cluster;
        } else if (sentinels != null) {
            this.setup = new Setup(
                    addressesOf(sentinels.getSentinels()),
                    false,
                    requireNonNull(sentinels.getMaster()).getName());
            this.login = sentinels;
        } else {
            this.setup = new Setup(List.of(new Address(application.getHostName(), application.getPort())), false, null);
            this.login = requireNonNull(application.getStandaloneConfiguration());
        }
    }

    /** Returns null for any other factory. A subclass may connect in ways that its settings do not show. */
    static @Nullable Client of(RedisConnectionFactory factory, Duration timeout) {
        return ClassUtils.getUserClass(factory) == JedisConnectionFactory.class
                ? new JedisClient((JedisConnectionFactory) factory, timeout)
                : null;
    }

    private static List<Address> addressesOf(Set<RedisNode> nodes) {
        return nodes.stream()
                .map(node -> new Address(requireNonNull(node.getHost()), requireNonNull(node.getPort())))
                .toList();
    }

    @Override
    public Setup setup() {
        return setup;
    }

    @Override
    public CompletableFuture<Connection> connect(Address server) {
        return JedisChannel.open(server, settings(login.getUsername(), login.getPassword(), application.getDatabase()));
    }

    @Override
    public CompletableFuture<Connection> connectToSentinel(Address sentinel) {
        RedisSentinelConfiguration sentinels = requireNonNull(application.getSentinelConfiguration());
        return JedisChannel.open(
                sentinel, settings(sentinels.getSentinelUsername(), sentinels.getSentinelPassword(), 0));
    }

    @SuppressWarnings({"deprecation", "removal"
    }) // What replaces these is not in the versions that Spring Boot 3.5 brings.
    private JedisClientConfig settings(@Nullable String user, RedisPassword password, int database) {
        JedisClientConfiguration theirs = application.getClientConfiguration();
        DefaultJedisClientConfig.Builder ours =
                DefaultJedisClientConfig.builder().database(database);
        theirs.getClientName().ifPresent(ours::clientName);
        if (StringUtils.hasText(user)) {
            ours.user(user);
        }
        password.toOptional().map(String::new).ifPresent(ours::password);
        if (theirs.isUseSsl()) {
            ours.ssl(true);
            theirs.getSslSocketFactory().ifPresent(ours::sslSocketFactory);
            theirs.getHostnameVerifier().ifPresent(ours::hostnameVerifier);
            theirs.getSslParameters().ifPresent(ours::sslParameters);
        }
        theirs.getCustomizer().ifPresent(customizer -> customizer.customize(ours));
        return ours.timeoutMillis((int) timeout.toMillis())
                .blockingSocketTimeoutMillis(0)
                .build();
    }
}
