package io.github.ratelimit.internal.config;

import static io.github.ratelimit.internal.policy.InvalidSettingException.require;

import io.github.ratelimit.internal.policy.ClientSettings;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.policy.Mode;
import io.github.ratelimit.internal.policy.Names;
import io.github.ratelimit.internal.policy.OverloadSettings;
import io.github.ratelimit.internal.policy.PolicySettings;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * Everything under {@code rate-limit}. These records are the schema that settings are read against, and the source of
 * the metadata that IDEs complete from.
 *
 * @param enabled Whether to limit anything. If false, the RateLimiter bean allows all.
 * @param mode Whether policies are enforced or only watched, unless they say otherwise.
 * @param policies Policies by name.
 * @param exclude Path patterns that are never limited.
 * @param headers Header families on responses. Refusals always have Retry-After.
 * @param trustedProxies Addresses or CIDR ranges of the proxies whose forwarding header is believed.
 * @param clientIpHeader Header in which trusted proxies name the client. Default: X-Forwarded-For.
 * @param ipv6Prefix Leading bits of an IPv6 address that make one client.
 * @param apiKeyHeader Header that holds the API key.
 * @param maxWaiting Requests that may wait for a permit at once. Default: a quarter of the worker threads, or 10000 on
 *     Tomcat's virtual threads.
 * @param clients Named clients and their plans.
 * @param clientCache How long an answer of the ClientResolver bean is kept.
 * @param regionHeader Header in which trusted proxies name the caller's country, such as CF-IPCountry.
 * @param regions Regions by name, each with its countries.
 * @param overload Protection of this node against more requests than it can serve.
 * @param store Where counts are kept: local, in this process, or redis or jdbc, shared by a fleet. Default: local.
 * @param local The store in this process's memory.
 * @param redis The store in Redis.
 * @param jdbc The store in a SQL database.
 */
@ConfigurationProperties("rate-limit")
public record RateLimitProperties(
        @DefaultValue("true") boolean enabled,
        @DefaultValue("enforce") Mode mode,
        @DefaultValue Map<String, PolicySettings> policies,
        @Nullable List<String> exclude,
        @DefaultValue("all") List<HeaderFamily> headers,
        @Nullable List<String> trustedProxies,
        @Nullable String clientIpHeader,
        @DefaultValue("56") int ipv6Prefix,
        @DefaultValue("X-API-Key") String apiKeyHeader,
        @Nullable Integer maxWaiting,
        @DefaultValue Map<String, ClientSettings> clients,
        @DefaultValue("30s") Duration clientCache,
        @Nullable String regionHeader,
        @DefaultValue Map<String, List<String>> regions,
        @DefaultValue @NestedConfigurationProperty OverloadSettings overload,
        @Nullable StoreType store,
        @DefaultValue Local local,
        @DefaultValue Redis redis,
        @DefaultValue Jdbc jdbc) {

    /** The stores. */
    public enum StoreType {
        /** This process's memory. */
        LOCAL,
        /** The Redis that spring.data.redis names. */
        REDIS,
        /** The SQL database of the application's DataSource, or of the one marked @RateLimitDataSource. */
        JDBC;

        /** Returns the value as it is written, which also names the store's own settings. */
        public String word() {
            return Names.dashed(name());
        }
    }

    /** When the store creates its table. */
    public enum SchemaInitialization {
        /** Only in a database in memory. */
        EMBEDDED,
        /** Whenever the table is missing. */
        ALWAYS,
        /** Never. */
        NEVER
    }

    /** The families of response headers. */
    public enum HeaderFamily {
        /** All three families. */
        ALL,
        /** RateLimit and RateLimit-Policy. */
        IETF,
        /** RateLimit-Limit, RateLimit-Remaining and RateLimit-Reset. */
        RATELIMIT,
        /** X-RateLimit-Limit, X-RateLimit-Remaining and X-RateLimit-Reset. */
        X_RATELIMIT,
        /** No headers but Retry-After. */
        NONE
    }

    /**
     * The store in this process's memory.
     *
     * @param maxMemory Heap that all policies together may use for their clients. Default: a quarter of the maximum heap.
     * @param maxKeys Keys held for one limit before new clients are counted in a shared table. Default: what fits
     *     max-memory.
     * @param maxQuotaKeys Quota counts held before new clients are refused. Default: what fits max-memory.
     * @param quotaFile File in which quotas survive a restart, or none to keep them in memory only.
     */
    public record Local(
            @Nullable DataSize maxMemory,
            @Nullable Integer maxKeys,
            @Nullable Integer maxQuotaKeys,
            @Nullable String quotaFile) {

        public Local {
            require(
                    maxMemory == null || maxMemory.toBytes() > 0,
                    "max-memory",
                    "It is not positive.",
                    "Write it like 64MB.");
            require(maxKeys == null || maxKeys > 0, "max-keys", "It is not positive.", "Use 1 or more.");
            require(
                    maxQuotaKeys == null || maxQuotaKeys > 0,
                    "max-quota-keys",
                    "It is not positive.",
                    "Use 1 or more.");
        }
    }

    /** The settings that every shared store has. */
    public interface Shared {
        @Nullable
        String namespace();

        @Nullable
        String secret();

        Duration timeout();
    }

    /**
     * The store in Redis.
     *
     * @param namespace Keeps applications and regions apart in one Redis. Default: spring.application.name.
     * @param secret Keys the digests in Redis, so that its readers cannot test a guess at a client. The same on all nodes.
     * @param timeout How long a request waits for Redis before its policy follows on-store-failure.
     */
    public record Redis(
            @Nullable String namespace,
            @Nullable String secret,
            @DefaultValue("250ms") Duration timeout) implements Shared {

        public Redis {
            checkTimeout(timeout);
        }

        @Override
        public String toString() {
            return "Redis[namespace=" + namespace + ", timeout=" + timeout + "]";
        }
    }

    /**
     * The store in a SQL database.
     *
     * @param namespace Keeps applications and regions apart in one table. Default: spring.application.name.
     * @param secret Keys the digests in the table, so that its readers cannot test a guess at a client. The same on all nodes.
     * @param timeout How long a request waits for the database before its policy follows on-store-failure.
     * @param initializeSchema When to create the table if it is missing.
     */
    public record Jdbc(
            @Nullable String namespace,
            @Nullable String secret,
            @DefaultValue("250ms") Duration timeout,
            @DefaultValue("embedded") SchemaInitialization initializeSchema)
            implements Shared {

        public Jdbc {
            checkTimeout(timeout);
        }

        @Override
        public String toString() {
            return "Jdbc[namespace=" + namespace + ", timeout=" + timeout + ", initializeSchema=" + initializeSchema
                    + "]";
        }
    }

    public RateLimitProperties {
        require(
                headers.size() == 1 || !headers.contains(HeaderFamily.NONE),
                "headers",
                "'none' contradicts the other values.",
                "Keep one or the other.");
        require(maxWaiting == null || maxWaiting >= 0, "max-waiting", "It is negative.", "Use 0 or more.");
        require(!clientCache.isNegative(), "client-cache", "It is negative.", "Write it like 30s.");
        require(
                regions.isEmpty() || regionHeader != null,
                "regions",
                "Nothing tells which country a caller is in.",
                "Set rate-limit.region-header to the header that your proxy sends, such as CF-IPCountry.");
        checkHeaderName("client-ip-header", clientIpHeader);
        checkHeaderName("api-key-header", apiKeyHeader);
        checkHeaderName("region-header", regionHeader);
    }

    private static void checkTimeout(Duration timeout) {
        require(
                timeout.compareTo(Duration.ofMillis(1)) >= 0 && timeout.compareTo(Duration.ofMinutes(1)) <= 0,
                "timeout",
                "It is out of range.",
                "Use 1ms to 1m.");
    }

    private static void checkHeaderName(String property, @Nullable String name) {
        require(
                name == null || KeyPart.isHeaderName(name),
                property,
                "It is not a header name.",
                "Write one name, without a colon or spaces.");
    }
}
