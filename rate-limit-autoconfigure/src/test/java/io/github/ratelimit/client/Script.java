package io.github.ratelimit.client;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.testing.ManualClock;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpRequest;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.mock.http.client.MockClientHttpRequest;
import org.springframework.mock.http.client.MockClientHttpResponse;

/** A server that gives prepared answers and then 200, to one thread, on a clock that skips each wait and notes it. */
final class Script implements RateLimitClock {

    static final class Answer extends MockClientHttpResponse {

        boolean closed;

        /** Each header is a line such as {@code Retry-After: 3}. */
        Answer(int status, String... headers) {
            super(new byte[0], status);
            for (String header : headers) {
                String[] parts = header.split(":", 2);
                getHeaders().add(parts[0], parts[1].strip());
            }
        }

        @Override
        public void close() {
            closed = true;
        }
    }

    final List<Duration> waits = new ArrayList<>();
    final List<Answer> given = new ArrayList<>();
    final RateLimitInterceptor.Builder builder = RateLimitInterceptor.builder().clock(this);

    private final ManualClock clock = new ManualClock();
    private final Queue<Answer> answers = new ArrayDeque<>();
    private RateLimitInterceptor interceptor;

    static HttpRequest request(String method, String url, String... headers) {
        MockClientHttpRequest request = new MockClientHttpRequest(HttpMethod.valueOf(method), URI.create(url));
        request.getHeaders().addAll(new Answer(200, headers).getHeaders());
        return request;
    }

    Script answer(int times, int status, String... headers) {
        for (int i = 0; i < times; i++) {
            answers.add(new Answer(status, headers));
        }
        return this;
    }

    int get() throws IOException {
        return send(request("GET", "https://api.example/books"));
    }

    int send(HttpRequest request) throws IOException {
        if (interceptor == null) {
            interceptor = builder.build();
        }
        ClientHttpResponse response = interceptor.intercept(request, new byte[0], (sent, body) -> {
            given.add(answers.isEmpty() ? new Answer(200) : answers.remove());
            return given.get(given.size() - 1);
        });
        return response.getStatusCode().value();
    }

    Duration waited() {
        return waits.stream().reduce(Duration.ZERO, Duration::plus);
    }

    @Override
    public long epochNanos() {
        return clock.epochNanos();
    }

    @Override
    public void sleep(long nanos) {
        waits.add(Duration.ofNanos(nanos));
        clock.advance(Duration.ofNanos(nanos));
    }
}
