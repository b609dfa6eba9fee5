package io.github.ratelimit.client;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.client.reactive.ClientHttpRequest;
import org.springframework.http.client.reactive.ClientHttpRequestDecorator;
import org.springframework.web.reactive.function.BodyInserter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A request's body, which is copied as it is sent and repeated from that copy. Its source is never read twice: nothing tells
 * whether a second reading would give the same bytes, other ones, or none.
 */
final class RecordedBody implements BodyInserter<Object, ClientHttpRequest> {

    /** The most that is kept of a stream. A single value is in memory anyway, and is kept whatever its size. */
    static final int MAX_STREAM_BYTES = 1 << 20;

    /** A whole body, with the headers that its encoder set. */
    @SuppressWarnings("ArrayRecordComponent") // Copies are never compared.
    private record Copy(Map<String, List<String>> headers, byte[] bytes) {}

    private final BodyInserter<?, ? super ClientHttpRequest> source;

    private volatile boolean sourceWasRead;
    private volatile @Nullable Copy copy;

    RecordedBody(BodyInserter<?, ? super ClientHttpRequest> source) {
        this.source = source;
    }

    /** Returns false for a stream that was too long to keep, or has not ended. */
    boolean canBeSentAgain() {
        return !sourceWasRead || copy != null;
    }

    @Override
    public Mono<Void> insert(ClientHttpRequest request, Context context) {
        Copy whole = copy;
        if (whole == null) {
            sourceWasRead = true;
            return source.insert(new Recorder(request), context);
        }
        whole.headers().forEach(request.getHeaders()::put);
        return whole.bytes().length == 0
                ? request.setComplete()
                : request.writeWith(
                        Mono.fromSupplier(() -> request.bufferFactory().wrap(whole.bytes())));
    }

    private final class Recorder extends ClientHttpRequestDecorator {

        private final Map<String, List<String>> headersBefore = new HashMap<>();
        private final Map<String, List<String>> headersSet = new HashMap<>();

        /** Null once the stream has proved too long. */
        private @Nullable ByteArrayOutputStream bytes = new ByteArrayOutputStream();

        Recorder(ClientHttpRequest request) {
            super(request);
            request.getHeaders().forEach((name, values) -> headersBefore.put(name, List.copyOf(values)));
        }

        @Override
        public Mono<Void> writeWith(Publisher<? extends DataBuffer> body) {
            noteHeaders();
            // A connector sends a Mono in one piece, so it must stay one.
            return super.writeWith(
                    body instanceof Mono<? extends DataBuffer> value
                            ? value.doOnNext(buffer -> keep(buffer, Integer.MAX_VALUE))
                                    .doOnSuccess(last -> finish())
                            : kept(body).doOnComplete(this::finish));
        }

        @Override
        public Mono<Void> writeAndFlushWith(Publisher<? extends Publisher<? extends DataBuffer>> body) {
            noteHeaders();
            // The outer publisher may end before its last part has been read, so an empty part marks the end.
            return super.writeAndFlushWith(Flux.from(body)
                    .<Publisher<? extends DataBuffer>>map(this::kept)
                    .concatWithValues(Mono.<DataBuffer>fromRunnable(this::finish)));
        }

        @Override
        public Mono<Void> setComplete() {
            noteHeaders();
            finish();
            return super.setComplete();
        }

        private void noteHeaders() {
            getHeaders().forEach((name, values) -> {
                if (!values.equals(headersBefore.get(name))) {
                    headersSet.put(name, List.copyOf(values));
                }
            });
        }

        private Flux<? extends DataBuffer> kept(Publisher<? extends DataBuffer> stream) {
            return Flux.from(stream).doOnNext(buffer -> keep(buffer, MAX_STREAM_BYTES));
        }

        private void keep(DataBuffer buffer, int maxBytes) {
            int length = buffer.readableByteCount();
            if (bytes == null || length > maxBytes - bytes.size()) {
                bytes = null;
                return;
            }
            byte[] part = new byte[length];
            buffer.toByteBuffer(buffer.readPosition(), ByteBuffer.wrap(part), 0, length);
            bytes.writeBytes(part);
        }

        private void finish() {
            if (bytes != null) {
                copy = new Copy(headersSet, bytes.toByteArray());
                bytes = null;
            }
        }
    }
}
