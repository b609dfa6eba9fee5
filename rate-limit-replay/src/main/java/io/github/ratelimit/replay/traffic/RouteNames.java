package io.github.ratelimit.replay.traffic;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Groups requests into numbered routes for the report. Identifiers in a path, which may be secrets, become {id}. */
final class RouteNames {

    static final int NOT_HTTP = 0;

    private static final int OTHERS = 1;
    private static final int MOST_ROUTES = 100_000;
    private static final int LONGEST_NAME = 120;
    private static final int SHORTEST_TOKEN = 16;

    private static final Pattern UUID_FORM = Pattern.compile("\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

    private final List<String> names = new ArrayList<>(List.of("(no HTTP request)", "(other routes)"));
    private final Map<String, Integer> ids = new HashMap<>();

    int idOf(String method, String path) {
        StringBuilder route = new StringBuilder(method).append(' ');
        for (int start = 1; start <= path.length() && route.length() <= LONGEST_NAME; ) {
            int slash = path.indexOf('/', start);
            int end = slash < 0 ? path.length() : slash;
            String segment = withoutParameters(path.substring(start, end));
            route.append('/').append(isIdentifier(segment) ? "{id}" : segment);
            start = end + 1;
        }
        String name = route.length() > LONGEST_NAME ? route.substring(0, LONGEST_NAME) + "..." : route.toString();
        Integer id = ids.get(name);
        if (id == null && names.size() < MOST_ROUTES) {
            id = names.size();
            ids.put(name, id);
            names.add(name);
        }
        return requireNonNullElse(id, OTHERS);
    }

    /** Drops ;jsessionid=..., and the remains of a query whose question mark was lost or a fragment. */
    private static String withoutParameters(String segment) {
        for (int i = 0; i < segment.length(); i++) {
            char c = segment.charAt(i);
            if (c == ';' || c == '&' || c == '#' || (c == '%' && segment.regionMatches(true, i, "%3F", 0, 3))) {
                return segment.substring(0, i);
            }
        }
        return segment;
    }

    /** A number, an e-mail address, a UUID, or text that changes between digits, small and capital letters as no name does. */
    private static boolean isIdentifier(String segment) {
        String text = segment.replace("%20", " ");
        int digits = 0;
        int changes = 0;
        char before = ' ';
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            digits += Character.isDigit(c) ? 1 : 0;
            boolean joined = Character.isLetterOrDigit(before) && Character.isLetterOrDigit(c);
            if (joined
                    && (Character.isDigit(before) != Character.isDigit(c)
                            || (Character.isLowerCase(before) && Character.isUpperCase(c)))) {
                changes++;
            }
            before = c;
        }
        if (text.indexOf('@') > 0 || text.contains("%40") || (digits > 0 && digits == text.length())) {
            return true;
        }
        return text.length() >= SHORTEST_TOKEN
                && (changes >= (digits > 0 ? 4 : 7)
                        || (digits > 0 && UUID_FORM.matcher(text).matches()));
    }

    List<String> names() {
        return names;
    }
}
