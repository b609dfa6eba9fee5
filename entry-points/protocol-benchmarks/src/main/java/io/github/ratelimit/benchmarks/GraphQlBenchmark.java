package io.github.ratelimit.benchmarks;

import io.github.ratelimit.RateLimited;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.graphql.data.method.annotation.QueryMapping;
import org.springframework.stereotype.Controller;

/** GraphQL queries over HTTP, on Spring MVC. The two fields have names of one length, and so have their queries. */
final class GraphQlBenchmark {
    private static final HttpClient HTTP = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .executor(Runnable::run)
            .build();

    @Controller
    static class Plain {
        @QueryMapping
        String plain() {
            return "ok";
        }
    }

    @Controller
    static class Limited {
        @QueryMapping
        @RateLimited(Apps.PLENTY_A_MINUTE)
        String rated() {
            return "ok";
        }
    }

    private GraphQlBenchmark() {}

    static void print() throws Exception {
        try (ConfigurableApplicationContext app = Protocols.onTomcat(Plain.class, Limited.class)
                .properties("spring.graphql.schema.locations=classpath:benchmark/")
                .run()) {
            URI url = URI.create(Wrk.url(app, "graphql"));
            Twins.time(app, query(url, "plain", 1), query(url, "rated", 1)).print("GraphQL, 1 field");
            Twins.time(app, 1, 100, query(url, "plain", 100), query(url, "rated", 100))
                    .print("GraphQL, 100 aliases");
        }
    }

    private static Twins.Call query(URI url, String field, int aliases) {
        String query = "{\"query\":\"{" + eachAlias(aliases, alias -> alias + ":" + field) + "}\"}";
        String answer = "{\"data\":{" + eachAlias(aliases, alias -> "\"" + alias + "\":\"ok\"") + "}}";
        HttpRequest request = HttpRequest.newBuilder(url)
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(query))
                .build();
        return () -> Twins.expect(
                answer, HTTP.send(request, HttpResponse.BodyHandlers.ofString()).body());
    }

    private static String eachAlias(int aliases, Function<String, String> text) {
        return IntStream.range(0, aliases)
                .mapToObj(index -> text.apply("a" + index))
                .collect(Collectors.joining(","));
    }
}
