package io.github.ratelimit.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Locale;

/** An HTTP response. */
public record Reply(int status, java.net.http.HttpHeaders headers, String body) {

    /** Returns a field's one value, or null. Fails if it was sent twice. */
    public String header(String name) {
        assertThat(headers.allValues(name)).as(name).hasSizeLessThan(2);
        return headers.firstValue(name).orElse(null);
    }

    public List<String> rateLimitFields() {
        return headers.map().keySet().stream()
                .map(name -> name.toLowerCase(Locale.ROOT))
                .filter(name -> name.contains("ratelimit"))
                .toList();
    }
}
