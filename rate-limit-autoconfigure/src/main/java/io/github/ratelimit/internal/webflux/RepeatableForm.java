package io.github.ratelimit.internal.webflux;

import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.core.io.buffer.DefaultDataBufferFactory;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.util.StringUtils;
import org.springframework.web.server.ResponseStatusException;
import reactor.core.publisher.Flux;

/** A request whose form can be read for a key, and whose bytes still reach a handler or a gateway's upstream afterwards. */
final class RepeatableForm extends ServerHttpRequestDecorator {

    private volatile @Nullable Flux<byte[]> kept;

    private RepeatableForm(ServerHttpRequest request) {
        super(request);
    }

    static ServerHttpRequest of(ServerHttpRequest request) {
        return hasType(request, MediaType.APPLICATION_FORM_URLENCODED_VALUE) ? new RepeatableForm(request) : request;
    }

    static boolean hasType(ServerHttpRequest request, String typePrefix) {
        return StringUtils.startsWithIgnoreCase(request.getHeaders().getFirst(HttpHeaders.CONTENT_TYPE), typePrefix);
    }

    /** Keeps the bytes that are read from now on. Reading stops past {@code mostBytes}, and fails for every reader. */
    synchronized void keep(int mostBytes) {
        if (kept == null) {
            AtomicInteger size = new AtomicInteger();
            kept = super.getBody()
                    .map(RepeatableForm::drain)
                    .doOnNext(bytes -> {
                        if (size.addAndGet(bytes.length) > mostBytes) {
                            throw new ResponseStatusException(HttpStatusCode.valueOf(413));
                        }
                    })
                    .cache();
        }
    }

    private static byte[] drain(DataBuffer buffer) {
        byte[] bytes = new byte[buffer.readableByteCount()];
        buffer.read(bytes);
        DataBufferUtils.release(buffer);
        return bytes;
    }

    @Override
    public Flux<DataBuffer> getBody() {
        // Spring asks for a form's body as soon as the request arrives, and reads it later.
        return Flux.defer(() -> {
            Flux<byte[]> bytes = kept;
            return bytes == null ? super.getBody() : bytes.map(DefaultDataBufferFactory.sharedInstance::wrap);
        });
    }
}
