package io.github.ratelimit.docs;

import static io.github.ratelimit.testing.TestSecurity.bearer;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.testing.Eventually;
import io.github.ratelimit.testing.Reply;
import io.github.ratelimit.testing.TestApp;
import java.io.IOException;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.util.ClassUtils;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Runs each recipe as it is written: its YAML, and its Java compiled from the page. */
class RecipeTest {

    private static final String[] JSON = {"Content-Type", "application/json", "X-API-Key", "k"};

    @TempDir
    Path directory;

    private final ClassLoader original = Thread.currentThread().getContextClassLoader();
    private TestApp app;

    @RestController
    static class Api {

        @GetMapping("/api/books")
        void books() {}
    }

    private void start(String recipe) throws IOException {
        Page page = new Page(Page.ROOT.resolve("docs/recipes/" + recipe + ".md"));
        List<String> names = new ArrayList<>();
        List<String> arguments =
                new ArrayList<>(List.of("-parameters", "-proc:none", "-cp", System.getProperty("java.class.path")));
        for (String source : page.blocks("java")) {
            String name = Pattern.compile("(?m)^class (\\w+)")
                    .matcher(source)
                    .results()
                    .findFirst()
                    .orElseThrow()
                    .group(1);
            names.add(name);
            arguments.add(
                    Files.writeString(directory.resolve(name + ".java"), source).toString());
        }
        if (!names.isEmpty()) {
            assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments.toArray(String[]::new)))
                    .isZero();
        }
        ClassLoader loader =
                new URLClassLoader(new java.net.URL[] {directory.toUri().toURL()}, original);
        Thread.currentThread().setContextClassLoader(loader);
        app = TestApp.onTomcat(
                Page.runnable(page.blocks("yaml").get(0), directory),
                Stream.concat(
                                Stream.of(Api.class),
                                names.stream().map(name -> ClassUtils.resolveClassName(name, loader)))
                        .toArray(Class<?>[]::new));
    }

    @AfterEach
    void stop() {
        Thread.currentThread().setContextClassLoader(original);
        if (app != null) {
            app.close();
        }
    }

    private long served(int requests, String... headers) {
        return app.statuses(requests, "/api/books", headers).stream()
                .filter(status -> status == 200)
                .count();
    }

    @Test
    void priceList() throws IOException {
        start("price-list");
        assertThat(served(15, "X-API-Key", "free")).isEqualTo(10);
        assertThat(served(105, "X-API-Key", "value-of-ACME_KEY")).isEqualTo(100);
        assertThat(app.get("/api/books", "X-API-Key", "value-of-GLOBEX_KEY").header("RateLimit-Policy"))
                .isEqualTo("\"api\";q=1000;w=60");
        assertThat(app.get("/api/usage", "X-API-Key", "value-of-ACME_KEY").body())
                .contains(
                        "{\"name\":\"api-month\",\"limit\":100000,\"used\":100,\"resetsAt\":\"2027-02-01T00:00:00Z\"}");
    }

    @Test
    void login() throws IOException {
        start("login");
        BiFunction<String, String, Integer> form = (user, password) -> app.post(
                        "/login",
                        "username=" + user + "&password=" + password,
                        "Content-Type",
                        "application/x-www-form-urlencoded")
                .status();
        BiFunction<String, String, Integer> json = (user, password) -> app.post(
                        "/session", "{\"username\":\"" + user + "\",\"password\":\"" + password + "\"}", JSON)
                .status();
        for (BiFunction<String, String, Integer> login : List.of(form, json)) {
            List<String> passwords = List.of("a", "b", "c", "d", "secret", "e", "f", "g", "h", "i");
            assertThat(passwords.stream().map(password -> login.apply("ann", password)))
                    .doesNotContain(429);
            assertThat(login.apply("ann", "secret")).isEqualTo(429);
        }
        assertThat(IntStream.range(0, 40)
                        .filter(i -> form.apply("user" + i, "guess") != 429)
                        .count())
                .as("the address has 18 failures so far")
                .isEqualTo(32);
    }

    @Test
    void aiTokens() throws IOException {
        start("ai-tokens");
        IntFunction<Reply> chat = length -> app.post("/chat", "{\"text\":\"" + "x".repeat(length) + "\"}", JSON);
        assertThat(chat.apply(400).header("RateLimit")).startsWith("\"tokens-1m\";a=8900;");
        assertThat(chat.apply(24_000).status()).isEqualTo(200);
        assertThat(chat.apply(4).status()).isEqualTo(429);
        assertThat(app.used("tokens", "k")).startsWith(12_200L, 12_200L);
    }

    @Test
    void tenants() throws IOException {
        start("tenants");
        assertThat(served(70, "Authorization", bearer("ann", "acme"))).isEqualTo(60);
        assertThat(served(70, "Authorization", bearer("bob", "acme"))).isEqualTo(40);
        assertThat(served(1, "Authorization", bearer("cy", "globex"))).isEqualTo(1);
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void outbound(CapturedOutput output) throws IOException {
        start("outbound");
        app.clock.awaitWaiters(1);
        assertThat(output).contains("e: 9.99").doesNotContain("f: 9.99");
        app.clock.advanceSeconds(1);
        Eventually.holds(() -> assertThat(output).contains("g: 9.99"));
    }
}
