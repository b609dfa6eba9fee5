package io.github.ratelimit.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** What the POM means this run of the tests to have on its class path. */
final class Stack {

    private static final List<String> PARTS =
            List.of(StringUtils.tokenizeToStringArray(System.getProperty("stack", ""), " "));

    private Stack() {}

    static boolean has(String part) {
        return PARTS.contains(part);
    }

    static void assertClassPathMatches() {
        Map.of(
                        "org.apache.catalina.startup.Tomcat", has("tomcat"),
                        "org.eclipse.jetty.server.Server", has("jetty"),
                        "jakarta.servlet.Filter", has("tomcat") || has("jetty"),
                        "org.springframework.web.servlet.DispatcherServlet", has("tomcat") || has("jetty"),
                        "org.springframework.http.HttpHeaders", has("web"),
                        "org.springframework.security.core.Authentication", has("security"))
                .forEach((type, expected) ->
                        assertThat(ClassUtils.isPresent(type, null)).as(type).isEqualTo(expected));
    }
}
