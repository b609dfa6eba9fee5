package io.github.ratelimit.internal.webflux;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpResponseDecorator;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.ServerWebExchangeDecorator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A request for a trial run of routing or CORS. It has no body, and what is set on it or on its response stays here. */
final class ScratchExchange extends ServerWebExchangeDecorator {

    private final Map<String, Object> attributes;
    private final ServerHttpRequest request;
    private final ServerHttpResponse response;

    ScratchExchange(ServerWebExchange real) {
        super(real);
        this.attributes = new HashMap<>(real.getAttributes());
        this.request = new ServerHttpRequestDecorator(real.getRequest()) {
            @Override
            public Flux<DataBuffer> getBody() {
                return Flux.empty();
            }
        };
        this.response = new Response(real.getResponse());
    }

    @Override
    public Map<String, Object> getAttributes() {
        return attributes;
    }

    @Override
    public ServerHttpRequest getRequest() {
        return request;
    }

    @Override
    public ServerHttpResponse getResponse() {
        return response;
    }

    private static final class Response extends ServerHttpResponseDecorator {
        private final HttpHeaders headers = new HttpHeaders();
        private @Nullable HttpStatusCode status;

        Response(ServerHttpResponse real) {
            super(real);
        }

        @Override
        public HttpHeaders getHeaders() {
            return headers;
        }

        @Override
        public boolean setStatusCode(@Nullable HttpStatusCode chosen) {
            status = chosen;
            return true;
        }

        @Override
        public @Nullable HttpStatusCode getStatusCode() {
            return status;
        }

        @Override
        public Mono<Void> setComplete() {
            return Mono.empty();
        }
    }
}
