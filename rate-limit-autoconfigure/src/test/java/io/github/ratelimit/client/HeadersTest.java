package io.github.ratelimit.client;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.HttpRequest;

/** What a response's headers do to the next call. The clock starts at Unix time 1798761600. */
@ParameterizedClass
@EnumSource(Script.Client.class)
class HeadersTest {

    private final Script.Client client;
    private final Script server;

    HeadersTest(Script.Client client) {
        this.client = client;
        this.server = new Script(client);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "RateLimit: \"api\";r=0;t=7",
                "RateLimit: \"api\";a=0;w=7",
                "ratelimit: api; r=0; t=7",
                "RateLimit: \"api\";t=7;flag;pk=:cHJvamVjdA==:;r=0",
                "RateLimit: \"a,b;r=9\\\"\";r=0;t=7",
                "RateLimit: \"second\";r=0;t=1, \"minute\";r=0;t=7, \"day\";r=90;t=50",
                "RateLimit: \"day\";r=90;t=50 | RateLimit: \"minute\";r=0;t=7",
                "RateLimit: \"month\";r=0;t=86400, \"minute\";r=0;t=7",
                "RateLimit: \"api\";r=0;t=7, \"broken",
                "RateLimit: \"api\";r=0;t=7 | RateLimit-Remaining: 0 | RateLimit-Reset: 30",
                "RateLimit: ??? | RateLimit-Remaining: 0 | RateLimit-Reset: 7",
                "RateLimit-Remaining: 0 | RateLimit-Reset: 7 | X-RateLimit-Remaining: 0 | X-RateLimit-Reset: 8",
                "X-RateLimit-Remaining: 0 | X-RateLimit-Reset: 7",
                "X-RateLimit-Remaining: 0.0 | X-RateLimit-Reset: 1798761607",
                "X-RateLimit-Remaining: 0 | X-RateLimit-Reset: 1798761607000",
                "X-RateLimit-Remaining: 0 | X-RateLimit-Reset: Fri, 01 Jan 2027 00:00:07 GMT",
                "X-RateLimit-Remaining: 0 | X-RateLimit-Reset: 1798765207 | Date: Fri, 01 Jan 2027 01:00:00 GMT",
                "X-RateLimit-Remaining: 0 | X-RateLimit-Reset: 1798761607 | Date: Thu, 31 Dec 2026 23:59:59 GMT",
                "X-RateLimit-Remaining: 0 | X-RateLimit-Reset: 1798761607 | Date: yesterday"
            })
    void aSpentLimitHoldsTheNextCallUntilItsReset(String headers) throws IOException {
        server.answer(1, 200, headers.split(" \\| ")).get();
        assertThat(server.waits).isEmpty();

        server.get();
        server.get();

        assertThat(server.waits).containsExactly(ofSeconds(7));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "RateLimit: \"api\";r=1;t=7",
                "RateLimit: \"api\";r=-1;t=7",
                "RateLimit: \"api\";r=0;t=-7",
                "RateLimit: \"api\";r=0",
                "RateLimit: \"api\";r=0;t=61",
                "RateLimit: \"api\";r=99999999999999999999999;t=7",
                "RateLimit-Remaining: none | RateLimit-Reset: 7",
                "X-RateLimit-Remaining: 0",
                "X-RateLimit-Reset: 7",
                "X-RateLimit-Remaining: 0 | X-RateLimit-Reset: 1500000000"
            })
    void otherHeadersHoldNobody(String headers) throws IOException {
        server.answer(1, 200, headers.split(" \\| ")).get();
        server.get();

        assertThat(server.waits).isEmpty();
    }

    @Test
    void junkNeverThrowsAndNeverOutlastsTheBudget() throws IOException {
        List<String> pieces = List.of(
                "\"",
                "\\",
                ";",
                ",",
                "=",
                " ",
                "\"api\"",
                ";r=0",
                ";t=",
                ";a=",
                ";w=",
                ";q=0",
                ";qu=\"concurrent-requests\"",
                "0",
                "7",
                ".",
                "-",
                "@",
                "9".repeat(18),
                "9".repeat(400),
                "\0",
                "٣",
                "Fri, 01 Jan 2027 00:00:07 GMT");
        List<String> names = List.of(
                "Retry-After",
                "Date",
                "RateLimit",
                "RateLimit-Policy",
                "RateLimit-Remaining",
                "RateLimit-Reset",
                "X-RateLimit-Remaining",
                "X-RateLimit-Reset");
        Random random = new Random(429);
        for (int round = 0; round < 2_000; round++) {
            String[] headers = names.stream()
                    .map(name -> Stream.generate(() -> pieces.get(random.nextInt(pieces.size())))
                            .limit(random.nextInt(5))
                            .collect(Collectors.joining("", name + ": ", "")))
                    .toArray(String[]::new);
            Script junk = new Script(client).answer(5, 429, headers);

            assertThat(junk.get()).isEqualTo(429);
            assertThat(junk.waited()).isLessThanOrEqualTo(ofSeconds(60));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"\\\"", ";a", "a,", " ", "\"a\";r=0;t=1,", "9"})
    void longFieldsAreSurvived(String piece) throws IOException {
        for (int length : List.of(4_000, 400_000)) {
            String text = piece.repeat(length / piece.length());
            for (String start : List.of("", "a", "\"")) {
                server.answer(1, 200, "RateLimit: " + start + text, "X-RateLimit-Remaining: " + text);
                assertThat(server.get()).isEqualTo(200);
            }
        }
    }

    @Test
    void eachHostAndCredentialIsPacedByItself() throws IOException {
        server.builder.credentialHeader("Api-Token");
        server.filterBuilder.credentialHeader("Api-Token");
        server.answer(1, 200, "RateLimit: \"api\";r=0;t=7");
        server.send(Script.request("GET", "https://api.example/a", "X-API-Key: one"));

        server.send(Script.request("GET", "https://other.example/a", "X-API-Key: one"));
        server.send(Script.request("GET", "https://api.example:8443/a", "X-API-Key: one"));
        server.send(Script.request("GET", "https://api.example/a", "X-API-Key: two"));
        server.send(Script.request("GET", "https://api.example/a", "Authorization: one"));
        server.send(Script.request("GET", "https://api.example/a", "X-API-Key: one", "Api-Token: t"));
        server.send(Script.request("GET", "https://api.example/a"));
        assertThat(server.waits).isEmpty();

        server.send(Script.request("POST", "https://API.example:443/b?page=2", "x-api-key: one"));
        assertThat(server.waits).containsExactly(ofSeconds(7));
    }

    @Test
    void hostsWithAnUnderscoreAreToldApart() throws IOException {
        server.answer(1, 200, "RateLimit: \"api\";r=0;t=7").send(Script.request("GET", "http://shop_1/a"));

        server.send(Script.request("GET", "http://shop_2/a"));
        assertThat(server.waits).isEmpty();
        server.send(Script.request("GET", "http://shop_1/b"));
        assertThat(server.waits).containsExactly(ofSeconds(7));
    }

    @Test
    void aRefusalThatIsNotRepeatedStillHoldsTheNextCall() throws IOException {
        server.answer(1, 429, "Retry-After: 7").send(Script.request("POST", "https://api.example"));
        server.get();

        assertThat(server.waits).containsExactly(ofSeconds(7));
    }

    @Test
    void memoryIsBoundedHoweverManyCredentialsAreUsed() {
        HostPacers pacers = new HostPacers(List.of("Authorization"), server);
        for (int user = 0; user < 2 * HostPacers.MAX_PACERS; user++) {
            HttpRequest request = Script.request("GET", "https://api.example", "Authorization: Bearer " + user);
            pacers.of(request.getURI(), request.getHeaders());
        }

        assertThat(pacers.size()).isEqualTo(HostPacers.MAX_PACERS);
    }
}
