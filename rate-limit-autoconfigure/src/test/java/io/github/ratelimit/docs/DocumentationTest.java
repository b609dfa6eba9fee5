package io.github.ratelimit.docs;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.Usage;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.policy.Names;
import io.github.ratelimit.testing.ManualClock;
import io.github.ratelimit.testing.TestApp;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.core.env.PropertiesPropertySource;

class DocumentationTest {

    @TempDir
    Path directory;

    /** Settings for a shared store need a server, and are run by that store's own tests. */
    static Stream<Arguments> settings() throws IOException {
        return Page.all()
                .flatMap(page -> page.blocks("yaml").stream()
                        .filter(yaml -> yaml.matches("(?ms).*^rate-limit[.:].*")
                                && !yaml.matches("(?s).*store: (redis|jdbc).*"))
                        .map(yaml -> Arguments.of(page, yaml)));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("settings")
    void everyYamlBlockStartsAnApplication(Page page, String yaml) {
        try (TestApp app = TestApp.withoutWeb(Page.runnable(yaml, directory))) {
            assertThat(app.bean(Engine.class).limiters().isEmpty())
                    .as(page.toString())
                    .isEqualTo(!yaml.contains("policies"));
        }
    }

    @Test
    void thePropertiesExampleSetsTwoRates() throws IOException {
        Properties properties = new Properties();
        properties.load(new StringReader(new Page(Page.ROOT.resolve("docs/policies.md"))
                .blocks("properties")
                .get(0)));
        try (TestApp app =
                TestApp.withoutWeb(new ManualClock(), List.of(new PropertiesPropertySource("docs", properties)))) {
            assertThat(app.limiter().usage("my-api", "203.0.113.9"))
                    .extracting(Usage::limit)
                    .containsExactly(10L, 1000L);
        }
    }

    @Test
    void everyLinkLeadsToAFileAndAHeading() throws IOException {
        for (Page page : Page.all().toList()) {
            Pattern.compile("]\\((?!http)([^)#]*)(?:#([^)]*))?\\)")
                    .matcher(page.text())
                    .results()
                    .forEach(link -> {
                        Path target = link.group(1).isEmpty()
                                ? page.file()
                                : page.file().resolveSibling(link.group(1));
                        assertThat(target).as(page.toString()).exists();
                        if (link.group(2) != null) {
                            assertThat(new Page(target)
                                            .text()
                                            .lines()
                                            .filter(line -> line.startsWith("#"))
                                            .map(line -> Names.dashed(line.toLowerCase(Locale.ROOT))))
                                    .as(page.toString())
                                    .contains(link.group(2));
                        }
                    });
        }
    }
}
