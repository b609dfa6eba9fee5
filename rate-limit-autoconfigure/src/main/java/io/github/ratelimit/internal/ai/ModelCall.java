package io.github.ratelimit.internal.ai;

import io.github.ratelimit.internal.adapter.Causes;
import io.github.ratelimit.internal.adapter.ProtocolCall;
import io.github.ratelimit.internal.engine.Lease;
import java.io.IOException;
import java.net.ConnectException;
import java.net.UnknownHostException;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.client.ChatClientResponse;
import org.springframework.ai.chat.metadata.Usage;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;
import org.springframework.ai.tool.execution.ToolExecutionException;

/** One admitted call to a model. It watches the answer, and settles what the call cost. The first of its endings stands. */
final class ModelCall {

    private final Lease lease;
    private final String policy;
    private final long estimate;

    private boolean answered;
    private long reportedTokens;
    private long replyCharacters;
    private boolean ended;

    ModelCall(Lease lease, String policy, long estimate) {
        this.lease = lease;
        this.policy = policy;
        this.estimate = estimate;
    }

    synchronized void onResponse(ChatClientResponse response) {
        answered = true;
        ChatResponse answer = response.chatResponse();
        if (answer == null) {
            return;
        }
        for (Generation generation : answer.getResults()) {
            replyCharacters += Tokens.charactersOf(generation.getOutput());
        }
        // A stream's chunks report the total so far, or zero.
        reportedTokens = Math.max(reportedTokens, totalOf(answer.getMetadata().getUsage()));
    }

    private static long totalOf(@Nullable Usage usage) {
        Integer total = usage == null ? null : usage.getTotalTokens();
        return total == null ? 0 : total;
    }

    synchronized void onComplete() {
        end(reportedTokens > 0 ? reportedTokens : atLeastTheEstimate());
    }

    synchronized void onCancel() {
        end(atLeastTheEstimate());
    }

    /** A call is free if the model was not reached, or turned it down. Vendors bill for one that breaks off on its way. */
    synchronized void onFailure(Throwable failure) {
        end(answered || Causes.of(failure).anyMatch(ModelCall::mayFollowWork) ? atLeastTheEstimate() : 0);
    }

    private static boolean mayFollowWork(Throwable cause) {
        if (cause instanceof IOException) {
            return !(cause instanceof ConnectException || cause instanceof UnknownHostException);
        }
        // Netty's time-outs have no type in common with the JDK's.
        return cause.getClass().getName().endsWith("TimeoutException")
                || cause instanceof InterruptedException
                || cause instanceof ToolExecutionException;
    }

    /** Otherwise a caller could read a long reply for the price of a short one, by leaving just before its end. */
    private long atLeastTheEstimate() {
        return Math.max(estimate, Math.max(reportedTokens, Tokens.in(replyCharacters)));
    }

    private void end(long tokens) {
        if (!ended) {
            ended = true;
            try {
                lease.settle(policy, tokens);
            } finally {
                ProtocolCall.NONE.end(lease, answered);
            }
        }
    }
}
