package io.github.ratelimit.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.store.shared.KeyDigests;
import io.github.ratelimit.internal.store.shared.StateKey;
import java.net.URLEncoder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/** Names the keys in Redis. The names outlast a release: a change here needs a new version in the prefix. */
final class KeyLayout {

    /** Enough to spread over a large Cluster, and few enough for each node to keep a reply in each. */
    static final int SHARDS = 1024;

    private final KeyDigests digests;
    private final String[] prefixes = new String[SHARDS];

    KeyLayout(String namespace, @Nullable String secret) {
        this.digests = new KeyDigests(namespace, secret);
        // Encoded, because a brace would become the hash tag and a colon could reach into another namespace.
        String start = "ratelimit:v1:" + URLEncoder.encode(namespace, UTF_8) + ":{";
        Arrays.setAll(prefixes, shard -> start + shard + "}:");
    }

    StateKey state(String policy, Key key) {
        byte[] digest = digests.of(policy, key);
        int shard = ((digest[0] & 0xff) << 8 | (digest[1] & 0xff)) % SHARDS;
        return new StateKey(prefixes[shard] + policy + ":" + KeyDigests.asText(digest), shard);
    }

    /** Returns the hash slot in which a Cluster keeps a shard's keys. */
    static int slotOf(int shard) {
        return ClusterSlotHashUtil.calculateSlot(Integer.toString(shard));
    }

    /** Returns the key that holds a node's last reply from a shard. Only a node that is far from Redis uses more than one lane. */
    String lastReply(int shard, long node, int lane) {
        return prefixes[shard] + "@" + Long.toHexString(node) + (lane == 0 ? "" : "-" + lane);
    }

    String liveChanges() {
        return prefixes[0] + "@changes";
    }

    /** Returns a key that no client has, and that no secret changes. */
    StateKey internal(String name, int shard) {
        return new StateKey(prefixes[shard] + "@" + name, shard);
    }
}
