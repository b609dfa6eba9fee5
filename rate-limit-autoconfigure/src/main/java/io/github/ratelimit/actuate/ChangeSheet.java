package io.github.ratelimit.actuate;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Properties;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * The live changes to all policies, in the form in which a fleet stores them: a properties file with lines such as {@code
 * api.plans.pro.limit=50/minute}. Immutable.
 */
final class ChangeSheet {

    static final ChangeSheet EMPTY = new ChangeSheet("");

    final String text;
    private final Properties lines = new Properties();

    ChangeSheet(String text) {
        this.text = text;
        try {
            lines.load(new StringReader(text));
        } catch (IOException | IllegalArgumentException unreadable) {
            // Like any other value that we cannot read, it counts as none and is overwritten.
            lines.clear();
        }
    }

    /** Returns a policy's changes, by their dotted paths within it. */
    SortedMap<String, String> of(String policy) {
        String prefix = policy + ".";
        SortedMap<String, String> changes = new TreeMap<>();
        lines.stringPropertyNames().stream()
                .filter(name -> name.startsWith(prefix))
                .forEach(name -> changes.put(name.substring(prefix.length()), lines.getProperty(name)));
        return changes;
    }

    /** Returns a sheet on which the policy has these changes and no others. */
    ChangeSheet with(String policy, Map<String, String> changes) {
        Properties next = new Properties();
        next.putAll(lines);
        of(policy).keySet().forEach(path -> next.remove(policy + "." + path));
        changes.forEach((path, value) -> next.setProperty(policy + "." + path, value));
        if (next.isEmpty()) {
            return EMPTY;
        }
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try {
            next.store(out, null);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return new ChangeSheet(out.toString(ISO_8859_1));
    }
}
