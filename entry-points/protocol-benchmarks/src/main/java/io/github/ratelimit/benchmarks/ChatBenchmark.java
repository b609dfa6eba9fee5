package io.github.ratelimit.benchmarks;

import io.github.ratelimit.RateLimiter;
import io.github.ratelimit.ai.RateLimitAdvisor;
import java.util.List;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.metadata.ChatResponseMetadata;
import org.springframework.ai.chat.metadata.DefaultUsage;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;

/** A {@code ChatClient} whose model answers at once, with a usage that differs from the estimate. */
final class ChatBenchmark {

    private ChatBenchmark() {}

    static void print() throws Exception {
        ChatResponse answer = new ChatResponse(
                List.of(new Generation(new AssistantMessage("ok"))),
                ChatResponseMetadata.builder().usage(new DefaultUsage(10, 10)).build());
        ChatModel model = prompt -> answer;
        try (ConfigurableApplicationContext app = Protocols.app(WebApplicationType.NONE)
                .properties("rate-limit.policies.tokens.limit=" + Apps.PLENTY_A_MINUTE)
                .run()) {
            ChatClient plain = ChatClient.create(model);
            ChatClient limited = ChatClient.builder(model)
                    .defaultAdvisors(RateLimitAdvisor.of(app.getBean(RateLimiter.class), "tokens")
                            .withKey(request -> "ada"))
                    .build();
            Twins.time(app, call(plain, "Hello"), call(limited, "Hello")).print("`ChatClient`, short prompt");
            String essay = "word ".repeat(20_000);
            Twins.time(app, call(plain, essay), call(limited, essay)).print("`ChatClient`, 100 KB prompt");
        }
    }

    private static Twins.Call call(ChatClient client, String prompt) {
        return () -> Twins.expect("ok", client.prompt(prompt).call().content());
    }
}
