package io.github.ratelimit.internal.http;

import io.github.ratelimit.internal.engine.Limiter;
import io.github.ratelimit.internal.engine.PermitRequest;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.policy.KeyValues;
import io.github.ratelimit.internal.policy.Policy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;

/** Finds the policies whose paths and methods cover a request. Built for one set of policies, and thread-safe. */
public final class PolicyRoutes {

    /**
     * What the settings say of a request's method and path.
     *
     * @param excluded whether the path is excluded from all policies
     * @param probe whether the path is that of a health probe
     * @param hits the policies that cover the request, in the order in which they were written
     */
    public record Match(boolean excluded, boolean probe, List<PermitRequest> hits) {

        public boolean exempt() {
            return excluded || probe;
        }
    }

    private record PolicyScope(Limiter limiter, PathPatterns exclude) {}

    /** A pattern of a policy's {@code paths}, or with no policy, a pattern that exempts paths. */
    private record Entry(RoutePattern pattern, @Nullable PolicyScope scope) {

        /** Returns whether two paths that match this pattern may still differ, in their API version or their key. */
        boolean readsSegments() {
            return pattern.version() != null
                    || (scope != null && scope.limiter().policy().key().usesPath());
        }
    }

    private final PathPatterns excluded;
    private final PathPatterns probes;
    private final PathIndex<Entry, Match> index;

    public PolicyRoutes(
            Map<String, Limiter> limiters,
            @Nullable List<String> excluded,
            List<String> probes,
            PathPatternParser parser,
            RoutePattern.Versions versions) {
        this.excluded = new PathPatterns("exclude", excluded, parser, versions);
        this.probes = new PathPatterns("", probes, parser, RoutePattern.Versions.NONE);
        List<Entry> entries = new ArrayList<>();
        add(entries, this.excluded, null);
        add(entries, this.probes, null);
        for (Limiter limiter : limiters.values()) {
            Policy policy = limiter.policy();
            if (policy.enabled()) {
                PathPatterns exclude = new PathPatterns("exclude", policy.exclude(), parser, versions);
                add(entries, exclude, null);
                add(
                        entries,
                        new PathPatterns("paths", policy.paths(), parser, versions),
                        new PolicyScope(limiter, exclude));
            }
        }
        this.index =
                new PathIndex<>(entries, entry -> entry.pattern().anyVersion().getPatternString());
    }

    private static void add(List<Entry> entries, PathPatterns patterns, @Nullable PolicyScope scope) {
        patterns.patterns().forEach(pattern -> entries.add(new Entry(pattern, scope)));
    }

    public Match match(String method, RequestPaths asked) {
        String plain = asked.plain();
        if (plain == null) {
            return matchAnew(method, asked);
        }
        PathIndex<Entry, Match>.Group group = index.find(plain);
        Match match = group.recall(method);
        if (match == null) {
            match = matchAnew(method, asked);
            if (!anyReadsSegments(group.candidates())) {
                group.remember(method, match);
            }
        }
        return match;
    }

    private static boolean anyReadsSegments(List<Entry> entries) {
        for (Entry entry : entries) {
            if (entry.readsSegments()) {
                return true;
            }
        }
        return false;
    }

    private Match matchAnew(String method, RequestPaths asked) {
        return new Match(excluded.exempts(asked), probes.exempts(asked), hits(method, asked, asked));
    }

    /**
     * Returns the policies that cover one dispatch of a request, such as a forward.
     *
     * @param asked the paths that the caller asked for; a policy that excludes those leaves a forward alone too
     */
    public List<PermitRequest> hits(String method, RequestPaths dispatched, RequestPaths asked) {
        List<PermitRequest> hits = new ArrayList<>(2);
        for (PathContainer path : dispatched.parsed()) {
            for (Entry entry : index.find(path.value()).candidates()) {
                PolicyScope scope = entry.scope();
                PermitRequest hit = scope == null ? null : hit(scope.limiter(), entry.pattern(), path, dispatched);
                if (hit != null
                        && scope != null
                        && scope.limiter().policy().coversMethod(method)
                        && !scope.exclude().exempts(path, dispatched)
                        && !scope.exclude().exempts(asked)
                        && !contains(hits, scope.limiter())) {
                    hits.add(hit);
                }
            }
        }
        return List.copyOf(hits);
    }

    /** Applications often serve {@code /login/} as {@code /login}, through a later filter, so a last slash is no way out. */
    private static @Nullable PermitRequest hit(
            Limiter limiter, RoutePattern pattern, PathContainer path, RequestPaths request) {
        PathContainer tried = path;
        PathPattern matched = pattern.cover(tried, request);
        int size = path.elements().size();
        if (matched == null && size > 1 && path.value().endsWith("/")) {
            tried = path.subPath(0, size - 1);
            matched = pattern.cover(tried, request);
        }
        if (matched == null) {
            return null;
        }
        PathPattern.PathMatchInfo found = limiter.policy().key().usesPath() ? matched.matchAndExtract(tried) : null;
        return found == null
                ? limiter.request()
                : limiter.request()
                        .withValues(KeyValues.with(
                                KeyPart.Source.PATH,
                                part -> found.getUriVariables().get(part.name())));
    }

    private static boolean contains(List<PermitRequest> hits, Limiter limiter) {
        for (PermitRequest hit : hits) {
            if (hit.limiter() == limiter) {
                return true;
            }
        }
        return false;
    }
}
