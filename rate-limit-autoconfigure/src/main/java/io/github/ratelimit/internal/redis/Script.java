package io.github.ratelimit.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.script.RedisScript;

/** A Lua script, and the digest by which Redis knows it. */
record Script(String source, String sha1) {

    /** Runs a {@link Batch}. */
    static final Script BATCH = of(Stream.of("exact.lua", "counters.lua", "state.lua", "batch.lua")
            .map(Script::read)
            .collect(Collectors.joining("\n")));

    /** Reads and replaces a fleet's live changes. */
    static final Script TEXT = of(read("text.lua"));

    /** Notes that a batch runs in parts, unless it has run whole. */
    static final Script NOTE_PARTS = of(read("parts.lua"));

    /** Returns the server's eviction policy if it may evict, and otherwise nothing. */
    static final Script EVICTION = of(read("eviction.lua"));

    /** Fails on a replica. */
    static final Script WRITE = of("redis.call('SET', KEYS[1], '', 'PX', 1) return ''");

    static final Script NOTHING = of("return ''");

    private static Script of(String source) {
        return new Script(source, RedisScript.of(source).getSha1());
    }

    private static String read(String file) {
        try {
            return new ClassPathResource(file, Script.class).getContentAsString(UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
