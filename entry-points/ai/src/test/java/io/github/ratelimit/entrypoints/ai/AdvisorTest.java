package io.github.ratelimit.entrypoints.ai;

import static io.github.ratelimit.entrypoints.ai.OpenAiServer.USAGE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.RateLimiter;
import io.github.ratelimit.ai.RateLimitAdvisor;
import io.github.ratelimit.autoconfigure.RateLimitAutoConfiguration;
import io.github.ratelimit.test.TestRateLimitClock;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.advisor.MessageChatMemoryAdvisor;
import org.springframework.ai.chat.memory.ChatMemory;
import org.springframework.ai.chat.memory.MessageWindowChatMemory;
import org.springframework.ai.chat.messages.UserMessage;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.openai.OpenAiChatOptions;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The advisor, and tools in a chat, with Spring AI's OpenAI client. */
class AdvisorTest extends AppTest {

    private static final Duration PATIENCE = Duration.ofSeconds(30);

    @Autowired
    ChatModel model;

    @Autowired
    RateLimiter limiter;

    @Autowired
    TestRateLimitClock clock;

    @Autowired
    AiApp.Tools tools;

    @Autowired
    MeterRegistry meters;

    @Autowired
    AiApp.Inbox inbox;

    @Autowired
    AiApp.Jobs jobs;

    private long used(String policy, String key) {
        return limiter.usage(policy, key).get(0).used();
    }

    /** Returns a client that counts "ann", and reserves 100 tokens. */
    private ChatClient chat(String policy) {
        return chat(
                RateLimitAdvisor.of(limiter, policy).withKey(request -> "ann").withEstimate(prompt -> 100));
    }

    private ChatClient chat(RateLimitAdvisor advisor) {
        return ChatClient.builder(model).defaultAdvisors(advisor).build();
    }

    private static Mono<String> streamed(ChatClient.ChatClientRequestSpec request) {
        return request.stream().content().collect(Collectors.joining());
    }

    private static String answer(ChatClient.ChatClientRequestSpec request, boolean streams) {
        return streams ? streamed(request).block() : request.call().content();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/call", "/call-on-another-thread", "/stream", "/stream-on-another-thread"})
    void eachRoundOfAToolLoopIsChargedOnceToTheRequestsUser(String path) throws Exception {
        assertThat(get("ann", path + "?say=hi").body()).contains("Hello");
        assertThat(get("bob", path + "?say=tool").body()).contains("Sunny");
        assertThat(used("tokens", "ann")).isEqualTo(USAGE);
        assertThat(used("tokens", "bob")).isEqualTo(2 * USAGE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/call", "/stream"})
    void aRefusalIsA429ForThatCallerAloneAndTheModelIsNotCalled(String path, CapturedOutput log) throws Exception {
        limiter.tryAcquire("tokens", "ann", 900);
        limiter.tryAcquire("tokens", "paula", 900);
        int calls = OpenAiServer.CALLS.get();
        HttpResponse<String> refusal = get("ann", path + "?say=hi");
        assertThat(refusal.statusCode()).isEqualTo(429);
        assertThat(refusal.headers().firstValue("Retry-After")).isPresent();
        assertThat(OpenAiServer.CALLS).hasValue(calls);
        assertThat(log).doesNotContain("\tat ");
        assertThat(get("paula", path + "?say=hi").statusCode())
                .as("on the plan pro")
                .isEqualTo(200);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/call", "/stream"})
    void anonymousCallersAreCountedByAddress(String path) throws Exception {
        int served = 0;
        while (served < 20 && get("192.0.2.1", path + "?say=silent").statusCode() == 200) {
            served++;
        }
        assertThat(served).isBetween(2, 3);
        assertThat(get("192.0.2.2", path + "?say=hi").statusCode()).isEqualTo(200);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/call", "/stream", "/stream-without-advisor"})
    void aToolsRefusalTellsTheModelTheWaitForThatCallerAlone(String path, CapturedOutput log) throws Exception {
        for (String caller : List.of("ann", "bob", "192.0.2.1", "192.0.2.2")) {
            assertThat(get(caller, path + "?say=tool").body()).contains("Sunny");
            assertThat(get(caller, path + "?say=tool").body()).contains("Try again in 1 hour.");
        }
        assertThat(log).doesNotContain("\tat ");
    }

    @Test
    void aStreamFindsItsUserInTheReactorContext() {
        streamed(chat(RateLimitAdvisor.of(limiter, "tokens")).prompt("hi"))
                .contextWrite(ReactiveSecurityContextHolder.withAuthentication(
                        new TestingAuthenticationToken("ann", "", "ROLE_USER")))
                .block();
        assertThat(used("tokens", "ann")).isEqualTo(USAGE);
    }

    @Test
    void aParameterNamesTheKeyAheadOfTheFunction() {
        chat("tokens")
                .prompt("hi")
                .advisors(call -> call.param(RateLimitAdvisor.KEY, 42))
                .call()
                .content();
        assertThat(used("tokens", "42")).isEqualTo(USAGE);
        assertThat(used("tokens", "ann")).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theEstimateStaysWithoutUsageAndCoversWhatOtherAdvisorsAdd(boolean streams) {
        ChatMemory memory = MessageWindowChatMemory.builder().build();
        memory.add("talk", new UserMessage("x".repeat(394)));
        ChatClient.ChatClientRequestSpec request = chat(RateLimitAdvisor.of(limiter, "tokens"))
                .prompt("silent")
                .advisors(MessageChatMemoryAdvisor.builder(memory).build())
                .advisors(call -> call.param(RateLimitAdvisor.KEY, "ann").param(ChatMemory.CONVERSATION_ID, "talk"));
        answer(request, streams);
        assertThat(used("tokens", "ann")).isEqualTo(100 + 256);
    }

    @Test
    void theEstimateAllowsForTheLongestReply() {
        ChatClient chat = chat(RateLimitAdvisor.of(limiter, "tokens").withKey(request -> "ann"));
        chat.prompt(new Prompt(
                        "silent", OpenAiChatOptions.builder().maxTokens(10).build()))
                .call()
                .content();
        assertThat(used("tokens", "ann")).isEqualTo(12);
        chat.prompt(new Prompt(
                        "silent",
                        OpenAiChatOptions.builder().maxCompletionTokens(30).build()))
                .call()
                .content();
        assertThat(used("tokens", "ann")).isEqualTo(12 + 32);
    }

    @ParameterizedTest
    @CsvSource({"endless, 100", "endless and long, 600"})
    void aCancelledStreamKeepsTheEstimateOrWhatItHasSentAndFreesItsPlace(String wish, long tokens) {
        chat("single").prompt(wish).stream().content().blockFirst();
        await().untilAsserted(() -> assertThat(limiter.usage("single", "ann"))
                .extracting(usage -> usage.used())
                .containsExactly(tokens, 0L));
    }

    @ParameterizedTest
    @CsvSource({"reject, false, 0", "reject, true, 0", "break, false, 100", "break, true, 100"})
    void aFailedCallIsFreeOnlyIfTheModelTurnedItDown(String wish, boolean streams, long tokens) {
        assertThatThrownBy(() -> answer(chat("single").prompt(wish), streams))
                .isNotInstanceOf(RateLimitExceededException.class);
        assertThat(limiter.usage("single", "ann"))
                .extracting(usage -> usage.used())
                .containsExactly(tokens, 0L);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aStreamHoldsAPlaceAndALoopNeedsOnlyOne(boolean streams) {
        assertThat(answer(chat("single").prompt("tool").tools(tools), streams)).isEqualTo("Sunny");
        Disposable running = chat("single").prompt("endless").stream().content().subscribe();
        assertThatThrownBy(() -> answer(chat("single").prompt("hi"), streams))
                .isInstanceOf(RateLimitExceededException.class);
        running.dispose();
    }

    @ParameterizedTest
    @CsvSource({"false, ann", "true, ann", "false,", "true,"})
    void aListenersLoopThatExceedsTheLimitWaitsAtItsRoundAfterOneRerun(boolean streams, String key) {
        ChatClient chat = chat(
                RateLimitAdvisor.of(limiter, "small").withKey(request -> key).withEstimate(prompt -> 100));
        int before = OpenAiServer.CALLS.get();

        CompletableFuture<String> reply = CompletableFuture.supplyAsync(
                () -> inbox.answer(() -> answer(chat.prompt("tool").tools(tools), streams)));
        await().atMost(PATIENCE).until(() -> {
            if (meters.get("ratelimit.waiting").gauge().value() > 0) {
                clock.advance(Duration.ofHours(1));
            }
            return reply.isDone();
        });

        assertThat(reply).isCompletedWithValue("Sunny");
        // Only the first message that this listener gets is run twice.
        assertThat(OpenAiServer.CALLS.get() - before).isBetween(2, 3);
    }

    @Test
    void aListenersInstalmentsCountTowardTheRealUsage() {
        ChatClient chat = chat(
                RateLimitAdvisor.of(limiter, "tokens").withKey(request -> "ann").withEstimate(prompt -> 1100));

        CompletableFuture<String> reply =
                CompletableFuture.supplyAsync(() -> inbox.answer(() -> answer(chat.prompt("hi"), false)));
        await().atMost(PATIENCE)
                .until(() -> meters.get("ratelimit.waiting").gauge().value() > 0);
        clock.advance(Duration.ofHours(2));

        assertThat(reply).succeedsWithin(PATIENCE).isEqualTo("Hello");
        assertThat(used("tokens", "ann")).isZero();
    }

    @Test
    void aPipelineThatOneRequestHasStartedDoesNotChargeItForLaterWork() throws Exception {
        get("ann", "/job");
        get("bob", "/job");
        assertThat(List.of(used("jobs", "ann"), used("jobs", "bob"))).containsExactly(1L, 1L);

        // A response may arrive just before its request ends.
        await().until(() -> {
            long before = used("jobs", "ann");
            jobs.queue.tryEmitNext("for nobody");
            return used("jobs", "ann") == before;
        });
    }

    @Test
    void aCallWaitsAsThePolicySays() throws Exception {
        limiter.tryAcquire("patient", "ann", 100);
        CompletableFuture<String> call =
                CompletableFuture.supplyAsync(() -> answer(chat("patient").prompt("hi"), false));
        clock.awaitWaiters(1);
        clock.advance(Duration.ofSeconds(10));
        assertThat(call).succeedsWithin(PATIENCE).isEqualTo("Hello");
    }

    @Test
    void streamsWaitWithoutAThreadAndOneThatIsCancelledMeanwhilePaysNothing() throws Exception {
        limiter.tryAcquire("patient", "ann", 100);
        Mono<String> first = streamed(chat("patient").prompt("hi")).subscribeOn(Schedulers.single());
        Mono<String> second = streamed(chat("patient").prompt("hi")).subscribeOn(Schedulers.single());
        CompletableFuture<String> served = first.toFuture();
        Disposable cancelled = second.subscribe();
        clock.awaitWaiters(2);
        cancelled.dispose();
        await().until(() -> used("patient", "ann") == 200);
        clock.advance(Duration.ofSeconds(10));
        assertThat(served).succeedsWithin(PATIENCE).isEqualTo("Hello");
    }

    @Test
    void aPolicyThatCannotWorkIsNamedAtOnce() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RateLimitAdvisor.of(limiter, "tokns"))
                .withMessageContaining("tokns");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RateLimitAdvisor.of(limiter, "by-status"))
                .withMessageContaining("'count'");
    }

    @Test
    void everythingPassesWhileRateLimitingIsOff() {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(RateLimitAutoConfiguration.class))
                .withPropertyValues("rate-limit.enabled=false")
                .run(off -> {
                    ChatClient chat = chat(RateLimitAdvisor.of(off.getBean(RateLimiter.class), "tokens"));
                    assertThat(answer(chat.prompt("hi"), false)).isEqualTo("Hello");
                    assertThat(answer(chat.prompt("hi"), true)).isEqualTo("Hello");
                });
    }
}
