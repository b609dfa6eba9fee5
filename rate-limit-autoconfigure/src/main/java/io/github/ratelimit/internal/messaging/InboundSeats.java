package io.github.ratelimit.internal.messaging;

import io.github.ratelimit.internal.adapter.BlockingWaiter;
import io.github.ratelimit.internal.engine.Seats;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessageChannel;
import org.springframework.messaging.MessageHandler;
import org.springframework.messaging.support.ExecutorChannelInterceptor;
import org.springframework.messaging.support.ExecutorSubscribableChannel;
import org.springframework.messaging.support.InterceptableChannel;
import org.springframework.scheduling.concurrent.ConcurrentTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** Lets half of the inbound channel's threads wait for a permit. All sessions share them, and there are few. */
final class InboundSeats implements ExecutorChannelInterceptor {

    private static final System.Logger LOG = System.getLogger(InboundSeats.class.getName());
    private static final int UNKNOWN = -1;

    private final Seats seats;
    private final AtomicBoolean warned = new AtomicBoolean();

    private InboundSeats(int threads) {
        this.seats = threads > 1 ? new Seats(threads / 2) : new Seats(0, this::warnOfOneThread);
    }

    static void addTo(InterceptableChannel channel) {
        int threads = channel instanceof ExecutorSubscribableChannel own ? threadsOf(own.getExecutor()) : UNKNOWN;
        if (threads != UNKNOWN) {
            channel.addInterceptor(new InboundSeats(threads));
        }
    }

    /** A pool grows past its core size only when its queue is full, and by then other messages have been held up. */
    private static int threadsOf(@Nullable Executor executor) {
        if (executor instanceof ThreadPoolTaskExecutor pool) {
            return pool.getQueueCapacity() > 0 ? pool.getCorePoolSize() : pool.getMaxPoolSize();
        }
        if (executor instanceof ThreadPoolExecutor pool) {
            return pool.getQueue() instanceof SynchronousQueue ? pool.getMaximumPoolSize() : pool.getCorePoolSize();
        }
        if (executor instanceof ThreadPoolTaskScheduler scheduler) {
            return threadsOf(scheduler.getScheduledExecutor());
        }
        if (executor instanceof ConcurrentTaskExecutor adapter) {
            return threadsOf(adapter.getConcurrentExecutor());
        }
        return executor instanceof SimpleAsyncTaskExecutor each && each.isThrottleActive()
                ? each.getConcurrencyLimit()
                : UNKNOWN;
    }

    private void warnOfOneThread() {
        if (!warned.getAndSet(true)) {
            LOG.log(
                    System.Logger.Level.WARNING,
                    "A STOMP message was refused in spite of its max-wait, because the inbound channel has one thread and a wait"
                            + " would stall every session. Give it more in WebSocketMessageBrokerConfigurer.configureClientInboundChannel,"
                            + " with registration.executor(...). This is logged once.");
        }
    }

    @Override
    public Message<?> beforeHandle(Message<?> message, MessageChannel channel, MessageHandler handler) {
        BlockingWaiter.SEATS_OF_POOL.set(seats);
        return message;
    }

    @Override
    public void afterMessageHandled(
            Message<?> message, MessageChannel channel, MessageHandler handler, @Nullable Exception failure) {
        BlockingWaiter.SEATS_OF_POOL.remove();
    }
}
