package io.github.ratelimit.internal.http;

import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.internal.config.RateLimitProperties;
import io.github.ratelimit.internal.policy.Names;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.cloud.CloudPlatform;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/**
 * Reads a forwarding header's hops from the right, where the nearest proxy wrote. It looks at a bounded number of
 * characters, however long the caller made the header.
 */
public final class ForwardingHeader {

    static final String X_FORWARDED_FOR = "X-Forwarded-For";
    static final String FORWARDED = "Forwarded";

    /** Room for far more hops than any real chain of trusted proxies has. */
    private static final int MOST_CHARACTERS = 2_048;

    private final List<String> lines;
    private final boolean standard;
    private int line;
    private int end;
    private int budget = MOST_CHARACTERS;

    /** Reads lines of {@code Forwarded} (RFC 7239) if {@code standard}, and of comma-separated addresses otherwise. */
    ForwardingHeader(List<String> lines, boolean standard) {
        this.lines = lines;
        this.standard = standard;
        this.line = lines.size();
        this.end = -1;
    }

    /** Returns the header that {@code client-ip-header} names, or else the one that Spring Boot is set to read. */
    public static String name(RateLimitProperties properties, Environment environment) {
        String naming = environment.getProperty("server.request.header.forwarded.naming", "");
        return requireNonNullElse(
                properties.clientIpHeader(), Names.same(naming, "rfc-7239") ? FORWARDED : X_FORWARDED_FOR);
    }

    /** Returns whether Spring Boot is set to apply forwarding headers, in the server or in Spring. */
    public static boolean isHandledByBoot(Environment environment) {
        // Spring Boot 4.2 renamed the setting, and still reads the old name.
        String strategy = environment.getProperty("server.request.header.forwarded.strategy");
        strategy = strategy != null ? strategy : environment.getProperty("server.forward-headers-strategy");
        return (strategy == null ? CloudPlatform.getActive(environment) != null : !strategy.equalsIgnoreCase("none"))
                || Stream.of("remote-ip-header", "protocol-header")
                        .anyMatch(name -> environment.containsProperty("server.tomcat.remoteip." + name));
    }

    /** Returns the next hop to the left, which may be any text, or null after the last. */
    @Nullable
    String previous() {
        if (end < 0) {
            if (line == 0) {
                return null;
            }
            end = lines.get(--line).length();
        }
        String text = lines.get(line);
        int floor = Math.max(0, end - budget);
        int start = startOfItem(text, floor, end, ',');
        String hop = start == floor && floor > 0 ? "" : text.substring(start, end);
        budget = Math.max(0, budget - (end - start) - 1);
        end = start - 1;
        return standard ? forParameter(hop) : hop.strip();
    }

    private String forParameter(String element) {
        for (int pairEnd = element.length(); pairEnd > 0; ) {
            int start = startOfItem(element, 0, pairEnd, ';');
            String pair = element.substring(start, pairEnd).strip();
            if (StringUtils.startsWithIgnoreCase(pair, "for=")) {
                return StringUtils.delete(pair.substring("for=".length()), "\"");
            }
            pairEnd = start - 1;
        }
        return "";
    }

    /** Separators inside a quoted string do not count: a proxy may quote the caller's own Host there. */
    private int startOfItem(String text, int floor, int itemEnd, char separator) {
        boolean quoted = false;
        for (int i = itemEnd - 1; i >= floor; i--) {
            char c = text.charAt(i);
            if (standard && c == '"' && (!quoted || i == 0 || text.charAt(i - 1) != '\\')) {
                quoted = !quoted;
            } else if (c == separator && !quoted) {
                return i + 1;
            }
        }
        return floor;
    }
}
