package io.github.ratelimit.entrypoints.rpc;

import static io.github.ratelimit.entrypoints.rpc.Callers.newAddress;
import static io.grpc.Status.Code.OK;
import static io.grpc.Status.Code.PERMISSION_DENIED;
import static io.grpc.Status.Code.RESOURCE_EXHAUSTED;
import static io.grpc.Status.Code.UNAUTHENTICATED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.springframework.boot.test.context.SpringBootTest.WebEnvironment.RANDOM_PORT;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.StringValue;
import com.google.rpc.RetryInfo;
import io.github.ratelimit.RateLimiter;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.test.TestRateLimitClock;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.StatusProto;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.context.ApplicationContext;
import org.springframework.grpc.server.lifecycle.GrpcServerLifecycle;
import org.springframework.web.client.RestClient;

/** Proxies of interfaces are on, as a service must be limited under them too. */
@SpringBootTest(
        classes = GrpcApp.class,
        webEnvironment = RANDOM_PORT,
        properties = {"spring.grpc.server.enabled=true", "spring.aop.proxy-target-class=false"})
@ExtendWith(OutputCaptureExtension.class)
class GrpcTest {

    @Autowired
    ApplicationContext app;

    @Autowired
    TestRateLimitClock clock;

    @LocalServerPort
    int httpPort;

    private final String address = newAddress();
    private ManagedChannel channel;

    @BeforeEach
    void connect() {
        connectTo(app.getBean(GrpcServerLifecycle.class).getPort());
    }

    private void connectTo(int port) {
        channel = ManagedChannelBuilder.forAddress("127.0.0.1", port)
                .usePlaintext()
                .build();
    }

    @AfterEach
    void noRefusalHasLoggedAStackTrace(CapturedOutput log) {
        channel.shutdownNow();
        assertThat(log.getAll()).doesNotContain("RefusedException", "call already closed", "no request and no user");
    }

    private static Metadata.Key<String> key(String name) {
        return Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER);
    }

    /** One call of any kind. */
    private final class Call extends ClientCall.Listener<StringValue> {

        final ClientCall<StringValue, StringValue> client;
        final CompletableFuture<StringValue> firstAnswer = new CompletableFuture<>();
        final CompletableFuture<Status> status = new CompletableFuture<>();
        volatile Metadata trailers;

        Call(MethodDescriptor<StringValue, StringValue> method, CallOptions options, String from, String... header) {
            Metadata metadata = new Metadata();
            metadata.put(key("X-Forwarded-For"), from);
            for (int i = 0; i < header.length; i += 2) {
                metadata.put(key(header[i]), header[i + 1]);
            }
            client = channel.newCall(method, options);
            client.start(this, metadata);
            client.request(Integer.MAX_VALUE);
        }

        Call send(String message) {
            client.sendMessage(StringValue.of(message));
            return this;
        }

        Call finish() {
            client.halfClose();
            status.join();
            return this;
        }

        Status.Code code() {
            return status.join().getCode();
        }

        String pushback() {
            return trailers.get(key("grpc-retry-pushback-ms"));
        }

        @Override
        public void onMessage(StringValue answer) {
            firstAnswer.complete(answer);
        }

        @Override
        public void onClose(Status end, Metadata endTrailers) {
            trailers = endTrailers;
            status.complete(end);
            firstAnswer.completeExceptionally(end.asException());
        }
    }

    private Call call(MethodDescriptor<StringValue, StringValue> method, String from, String text, String... header) {
        return new Call(method, CallOptions.DEFAULT, from, header).send(text).finish();
    }

    static Stream<MethodDescriptor<StringValue, StringValue>> kindsOfCall() {
        return Stream.of(EchoGrpc.UNARY, EchoGrpc.DOWNLOAD, EchoGrpc.UPLOAD, EchoGrpc.CHAT, EchoGrpc.DELEGATE);
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("kindsOfCall")
    void aRefusalSaysWhenToRetry(MethodDescriptor<StringValue, StringValue> method)
            throws InvalidProtocolBufferException {
        assertThat(call(method, address, "hi").code()).isEqualTo(OK);
        clock.advance(Duration.ofMillis(20_500));

        Call refused = call(method, address, "hi");

        assertThat(refused.code()).isEqualTo(RESOURCE_EXHAUSTED);
        assertThat(refused.pushback()).isEqualTo("39500");
        RetryInfo retry = StatusProto.fromStatusAndTrailers(refused.status.join(), refused.trailers)
                .getDetails(0)
                .unpack(RetryInfo.class);
        assertThat(retry.getRetryDelay().getSeconds()).isEqualTo(39);
        assertThat(retry.getRetryDelay().getNanos()).isEqualTo(500_000_000);
        assertThat(call(method, newAddress(), "hi").code()).isEqualTo(OK);
        clock.advance(Duration.ofMillis(39_500));
        assertThat(call(method, address, "hi").code()).isEqualTo(OK);
    }

    @Test
    void aRefusalFurtherDownEndsAStreamThatIsUnderWay() {
        Call chat = new Call(EchoGrpc.CHAT, CallOptions.DEFAULT, address)
                .send("one")
                .send("two")
                .send("three")
                .finish();

        assertThat(chat.firstAnswer.join().getValue()).isEqualTo("one");
        assertThat(chat.code()).isEqualTo(RESOURCE_EXHAUSTED);
    }

    @Test
    void aCallerCannotChooseItsAddress() {
        assertThat(call(EchoGrpc.UNARY, newAddress() + ", " + address, "").code())
                .isEqualTo(OK);
        assertThat(call(EchoGrpc.UNARY, newAddress(), "", "X-Forwarded-For", address)
                        .code())
                .isEqualTo(RESOURCE_EXHAUSTED);
    }

    @Test
    void countsByUserAndClaimAndKnowsRoles() {
        assertThat(Stream.of("ann.acme", "ann.acme", "bob.acme", "cy.acme", "di.staff", "di.staff")
                        .map(token -> call(EchoGrpc.BY_USER, address, "", "Authorization", "Bearer " + token)
                                .code()))
                .containsExactly(OK, RESOURCE_EXHAUSTED, OK, RESOURCE_EXHAUSTED, OK, OK);
    }

    @Test
    void countsByMetadataAtTheRequestsCost() {
        assertThat(call(EchoGrpc.COSTLY, address, "123", "x-tenant", "a").code())
                .isEqualTo(OK);
        assertThat(call(EchoGrpc.COSTLY, newAddress(), "123", "x-tenant", "a").code())
                .isEqualTo(RESOURCE_EXHAUSTED);
        assertThat(call(EchoGrpc.COSTLY, address, "123", "x-tenant", "b").code())
                .isEqualTo(OK);
    }

    @Test
    void aCallThatCanNeverPassIsNotToBeRetried() {
        Call tooCostly = call(EchoGrpc.COSTLY, address, "123456");
        Call blocked = call(EchoGrpc.BY_KEY, address, "", "X-API-Key", "banned-key-0123456789");

        assertThat(List.of(tooCostly.code(), blocked.code())).containsExactly(RESOURCE_EXHAUSTED, PERMISSION_DENIED);
        assertThat(List.of(tooCostly.pushback(), blocked.pushback())).containsOnly("-1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"answer", "throw"})
    void madeUpKeysShareTheirAddressesAllowance(String rejection) {
        assertThat(IntStream.range(0, 4)
                        .mapToObj(i -> call(EchoGrpc.BY_KEY, address, rejection, "X-API-Key", rejection + i)
                                .code()))
                .containsExactly(UNAUTHENTICATED, UNAUTHENTICATED, UNAUTHENTICATED, RESOURCE_EXHAUSTED);
    }

    @Test
    void acceptedKeysHaveAnAllowanceEach() {
        assertThat(Stream.of("a", "b", "c", "d", "d", "d", "d")
                        .map(key -> call(EchoGrpc.BY_KEY, address, "", "X-API-Key", key)
                                .code()))
                .containsExactly(OK, OK, OK, OK, OK, OK, RESOURCE_EXHAUSTED);
    }

    @Test
    void sharesOneAllowanceWithHttp() {
        assertThat(getShared()).isEqualTo(200);
        assertThat(call(EchoGrpc.SHARED, address, "").code()).isEqualTo(OK);
        assertThat(call(EchoGrpc.SHARED, address, "").code()).isEqualTo(RESOURCE_EXHAUSTED);
        assertThat(getShared()).isEqualTo(429);
    }

    private int getShared() {
        return RestClient.create()
                .get()
                .uri("http://127.0.0.1:" + httpPort + "/shared")
                .header("X-Forwarded-For", address)
                .exchange((request, response) -> response.getStatusCode().value());
    }

    @ParameterizedTest
    @ValueSource(strings = {"completes", "fails", "is cancelled", "loses its connection"})
    void aStreamHoldsItsPlaceUntilIt(String end) {
        Call open = new Call(EchoGrpc.HOLD, CallOptions.DEFAULT, address).send("hi");
        open.firstAnswer.join();
        assertThat(call(EchoGrpc.HOLD, address, "hi").code()).isEqualTo(RESOURCE_EXHAUSTED);

        switch (end) {
            case "completes" -> open.finish();
            case "fails" -> open.send("throw");
            case "is cancelled" -> open.client.cancel("enough", null);
            default -> {
                channel.shutdownNow();
                connect();
            }
        }

        awaitFreePlace();
    }

    @Test
    void aDeadlineFreesThePlace() {
        assertThat(call(EchoGrpc.HOLD, address, "connects").code()).isEqualTo(OK);
        Call open = new Call(EchoGrpc.HOLD, CallOptions.DEFAULT.withDeadlineAfter(300, TimeUnit.MILLISECONDS), address);
        assertThat(open.send("hi").code()).isEqualTo(Status.Code.DEADLINE_EXCEEDED);

        awaitFreePlace();
    }

    @Test
    void aClientThatLeavesDuringItsWaitIsNotServedAndGetsItsPermitBack() throws InterruptedException {
        call(EchoGrpc.PATIENT, address, "stays");
        Call leaving = new Call(EchoGrpc.PATIENT, CallOptions.DEFAULT, address).send("leaves");
        leaving.client.halfClose();
        clock.awaitWaiters(1);
        leaving.client.cancel("enough", null);
        await().pollDelay(Duration.ZERO).until(GrpcApp.LATEST.get()::isCancelled);

        clock.advance(Duration.ofMinutes(1));

        RateLimiter limiter = app.getBean(RateLimiter.class);
        await().pollDelay(Duration.ZERO)
                .until(() -> limiter.usage("echo-patient", address).get(0).used() == 0);
        assertThat(call(EchoGrpc.PATIENT, address, "returns").code()).isEqualTo(OK);
        assertThat(GrpcApp.Echo.SERVED_PATIENTLY).containsExactly("stays", "returns");
    }

    private void awaitFreePlace() {
        await().pollDelay(Duration.ZERO)
                .until(() -> call(EchoGrpc.HOLD, address, "hi").code() == OK);
    }

    @Test
    void aClientThatHasItsAnswerHasItsPlaceBack() {
        assertThat(IntStream.range(0, 50)
                        .mapToObj(i -> call(EchoGrpc.HOLD, address, "hi").code()))
                .containsOnly(OK);
    }

    @Test
    void theClassesAnnotationLeavesOtherMethodsAlone() {
        assertThat(app.getBean(Engine.class).limiters())
                .containsKey("echo-unary")
                .doesNotContainKeys("echo-answer", "echo-bind-service");
    }

    @Test
    void aServerThatIsBuiltByHandNeedsOneInterceptor() throws IOException {
        Server server = NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                .addService(app.getBean(GrpcApp.Echo.class))
                .intercept(app.getBean("rateLimitGrpcInterceptor", ServerInterceptor.class))
                .build()
                .start();
        try {
            channel.shutdownNow();
            connectTo(server.getPort());
            assertThat(Stream.of(address, address, newAddress())
                            .map(from -> call(EchoGrpc.UNARY, from, "").code()))
                    .containsExactly(OK, RESOURCE_EXHAUSTED, OK);
        } finally {
            server.shutdownNow();
        }
    }
}
