package io.github.ratelimit.internal.ai;

import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.messages.ToolResponseMessage;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.util.ReflectionUtils;

/** Guesses at tokens from the length of text. A tokenizer would cost more, and fit only one vendor's models. */
public final class Tokens {

    private static final int CHARACTERS_PER_TOKEN = 4;

    /** Small, because an estimate above the whole limit can never pass. A longer reply is charged when it has come. */
    private static final int USUAL_REPLY = 256;

    private Tokens() {}

    /** Returns the tokens of a prompt and of its reply. */
    public static long estimate(Prompt prompt) {
        long characters = 0;
        for (Message message : prompt.getInstructions()) {
            characters += charactersOf(message);
        }
        if (prompt.getOptions() instanceof ToolCallingChatOptions options && options.getToolCallbacks() != null) {
            for (ToolCallback tool : options.getToolCallbacks()) {
                characters += lengthOf(tool.getToolDefinition().description())
                        + lengthOf(tool.getToolDefinition().inputSchema());
            }
        }
        Integer longestReply = prompt.getOptions() == null ? null : maxTokensOf(prompt.getOptions());
        return in(characters) + (longestReply != null && longestReply > 0 ? longestReply : USUAL_REPLY);
    }

    /** OpenAI's newer models take {@code maxCompletionTokens}, which the portable options do not show. */
    private static @Nullable Integer maxTokensOf(ChatOptions options) {
        Method getter = options.getMaxTokens() == null
                ? ReflectionUtils.findMethod(options.getClass(), "getMaxCompletionTokens")
                : null;
        if (getter == null) {
            return options.getMaxTokens();
        }
        ReflectionUtils.makeAccessible(getter);
        return ReflectionUtils.invokeMethod(getter, options) instanceof Integer tokens ? tokens : null;
    }

    static long in(long characters) {
        return (characters + CHARACTERS_PER_TOKEN - 1) / CHARACTERS_PER_TOKEN;
    }

    static long charactersOf(Message message) {
        long characters = lengthOf(message.getText());
        if (message instanceof AssistantMessage assistant) {
            for (AssistantMessage.ToolCall call : assistant.getToolCalls()) {
                characters += lengthOf(call.arguments());
            }
        } else if (message instanceof ToolResponseMessage results) {
            for (ToolResponseMessage.ToolResponse result : results.getResponses()) {
                characters += lengthOf(result.responseData());
            }
        }
        return characters;
    }

    private static long lengthOf(@Nullable String text) {
        return text == null ? 0 : text.length();
    }
}
