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
import java.util.concurrent.CompletableFuture;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpRequest;
import org.springframework.mock.http.client.MockClientHttpRequest;
import org.springframework.mock.http.client.MockClientHttpResponse;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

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

        ClientResponse toReactive() throws IOException {
            return ClientResponse.create(getStatusCode())
                    .headers(headers -> headers.addAll(getHeaders()))
                    .body(Flux.<DataBuffer>empty().doOnComplete(this::close))
                    .build();
        }
    }

    final List<Duration> waits = new ArrayList<>();
    final List<Answer> given = new ArrayList<>();
    final RateLimitInterceptor.Builder builder = RateLimitInterceptor.builder().clock(this);
    final RateLimitExchangeFilter.Builder filterBuilder =
            RateLimitExchangeFilter.builder().clock(this);

    private final ManualClock clock = new ManualClock();
    private final Queue<Answer> answers = new ArrayDeque<>();
    private final Client client;
    private RateLimitInterceptor interceptor;
    private RateLimitExchangeFilter filter;

    enum Client {
        INTERCEPTOR,
        FILTER
    }

    Script(Client client) {
        this.client = client;
    }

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
            filter = filterBuilder.build();
        }
        if (client == Client.INTERCEPTOR) {
            return interceptor
                    .intercept(request, new byte[0], (sent, body) -> nextAnswer())
                    .getStatusCode()
                    .value();
        }
        ClientRequest reactive = ClientRequest.create(request.getMethod(), request.getURI())
                .headers(headers -> headers.addAll(request.getHeaders()))
                .build();
        return filter.filter(
                        reactive, sent -> Mono.fromCallable(() -> nextAnswer().toReactive()))
                .block()
                .statusCode()
                .value();
    }

    private Answer nextAnswer() {
        given.add(answers.isEmpty() ? new Answer(200) : answers.remove());
        return given.get(given.size() - 1);
    }

    Duration waited() {
        return waits.stream().reduce(Duration.ZERO, Duration::plus);
    }

    @Override
    public long epochNanos() {
        return clock.epochNanos();
    }

    @Override
    public CompletableFuture<Void> completeAfter(long nanos) {
        sleep(nanos);
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public void sleep(long nanos) {
        waits.add(Duration.ofNanos(nanos));
        clock.advance(Duration.ofNanos(nanos));
    }
}
