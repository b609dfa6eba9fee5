package io.github.ratelimit.internal.webflux;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.internal.adapter.ActiveRequest;
import io.github.ratelimit.internal.adapter.Causes;
import io.github.ratelimit.internal.adapter.CurrentCaller;
import io.github.ratelimit.internal.adapter.RefusedException;
import io.github.ratelimit.internal.config.RateLimitProperties;
import io.github.ratelimit.internal.engine.Lease;
import io.github.ratelimit.internal.engine.PermitRequest;
import io.github.ratelimit.internal.engine.Refusal;
import io.github.ratelimit.internal.engine.Stage;
import io.github.ratelimit.internal.http.RequestScope;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.FilterStage;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.RequestPath;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.cors.reactive.CorsUtils;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;
import reactor.core.publisher.SignalType;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** One WebFlux request's {@link Lease}. It admits the lease at each stage, and writes the headers. */
final class LimitedExchange implements ActiveRequest {
    private static final String ATTRIBUTE = LimitedExchange.class.getName();

    final FluxLimits web;
    final RequestScope scope;
    final ExchangeCaller caller;
    final ExchangeEnding ending;
    final ExchangeWaiter waiter;

    /** The policies whose paths cover the request. */
    private volatile List<PermitRequest> matched;

    /** The path that was matched, or null on the management port. */
    private final @Nullable RequestPath matchedPath;

    private final Lease lease;
    private final boolean hasOrigin;
    private final BlockingTasks blockingTasks = new BlockingTasks();

    /** The request as the latest filter or handler sees it. */
    private volatile ServerWebExchange exchange;

    /** The Reactor context of the latest filter, in which Spring Security has the user. */
    private volatile ContextView context = Context.empty();

    private boolean watchesCommit;

    LimitedExchange(FluxLimits web, Arrival arrival, ServerWebExchange exchange) {
        ServerHttpRequest request = exchange.getRequest();
        RateLimitProperties properties = web.rules.properties;
        this.web = web;
        this.exchange = exchange;
        this.hasOrigin = request.getHeaders().getFirst(HttpHeaders.ORIGIN) != null;
        // A wait holds no thread here, so only a max-waiting that the user has set bounds it.
        this.waiter = new ExchangeWaiter(web.rules.engine.clock(), arrival.eventLoop, properties.maxWaiting() != null);
        this.scope = new RequestScope(
                web.rules,
                request.getMethod().name(),
                web.routes.pathsOf(exchange),
                hasOrigin && CorsUtils.isPreFlightRequest(request),
                waiter);
        this.lease = scope.lease;
        // The management port has our filters too, as its context inherits them. Paths are about the application's own.
        boolean onOwnPort = exchange.getApplicationContext() == null
                || exchange.getApplicationContext().getParent() != web.context;
        this.matched = onOwnPort ? scope.policies(request.getHeaders()::getFirst) : List.of();
        this.matchedPath = onOwnPort ? request.getPath() : null;
        this.ending = new ExchangeEnding(lease, exchange.getResponse());
        this.caller = new ExchangeCaller(this, arrival);
        exchange.getAttributes().put(ATTRIBUTE, this);
    }

    static @Nullable LimitedExchange of(ServerWebExchange exchange) {
        return exchange.getAttribute(ATTRIBUTE);
    }

    /** Returns the request whose handler this thread is calling, or null. */
    static @Nullable LimitedExchange ofThisThread() {
        return CurrentCaller.get() instanceof ExchangeCaller current ? current.limited : null;
    }

    ServerWebExchange exchange() {
        return exchange;
    }

    ContextView context() {
        return context;
    }

    void moveTo(ServerWebExchange current) {
        exchange = current;
    }

    void moveTo(ServerWebExchange current, ContextView view) {
        exchange = current;
        context = view;
    }

    /** Watching a handler's result takes time, which most policies have no use for. */
    boolean judgesOutcome() {
        return lease.hasCheckpoint() || web.needsOutcome();
    }

    @Override
    public Caller caller() {
        return caller;
    }

    @Override
    public Lease lease() {
        return lease;
    }

    /** Meets the policies of one of the two filters, and then goes on with its chain, or refuses. */
    Mono<Void> filter(Stage stage, ServerWebExchange current, ContextView view, WebFilterChain chain) {
        moveTo(current, view);
        if (stage == Stage.AFTER_AUTH) {
            ending.onPastAuthentication();
            if (matchedPath != null
                    && !matchedPath
                            .value()
                            .equals(current.getRequest().getPath().value())) {
                return filterRewritten(current, chain);
            }
        }
        return isIdle(stage)
                ? chain.filter(current)
                : unlessRefused(admit(stage, matched), () -> chain.filter(current));
    }

    /** A filter has changed the path. As after a servlet's forward, the request also meets the policies of the new one. */
    private Mono<Void> filterRewritten(ServerWebExchange current, WebFilterChain chain) {
        ServerHttpRequest request = current.getRequest();
        List<PermitRequest> added = scope.policies(
                request.getHeaders()::getFirst, request.getMethod().name(), web.routes.pathsOf(current));
        List<PermitRequest> before = matched;
        matched = Stream.concat(
                        before.stream(),
                        added.stream()
                                .filter(next -> before.stream().noneMatch(known -> known.limiter() == next.limiter())))
                .toList();
        return unlessRefused(
                admit(Stage.BEFORE_AUTH, matched),
                () -> unlessRefused(admit(Stage.AFTER_AUTH, matched), () -> chain.filter(current)));
    }

    /** Behind authentication there may be no policy, no gate, no credential and no user to look at. */
    private boolean isIdle(Stage stage) {
        if (stage == Stage.BEFORE_AUTH) {
            return matched.isEmpty();
        }
        for (int i = 0; i < matched.size(); i++) {
            if (matched.get(i).limiter().stage() == FilterStage.AFTER_AUTH) {
                return false;
            }
        }
        return !judgesOutcome();
    }

    /** Goes on once the lease is admitted, and otherwise writes the refusal. */
    Mono<Void> unlessRefused(CompletableFuture<@Nullable Refusal> admission, Supplier<Mono<Void>> next) {
        if (admission.isDone() && !admission.isCompletedExceptionally()) {
            return goOn(admission.join(), next);
        }
        // A cancellation ends the lease, which ends this future in its own way.
        return Mono.fromFuture(admission.thenApply(Optional::ofNullable), true)
                .flatMap(refusal -> goOn(refusal.orElse(null), next));
    }

    private Mono<Void> goOn(@Nullable Refusal refusal, Supplier<Mono<Void>> next) {
        return refusal == null ? next.get() : refuse(new RefusedException(refusal));
    }

    @Override
    public CompletableFuture<@Nullable Refusal> admit(List<PermitRequest> requests) {
        // Work that a handler has left running may call another handler after the request's end.
        // But a request that was cancelled must not start its handler, and the closed lease refuses that.
        return scope.isExempt() || (lease.isClosed() && !ending.wasCancelled())
                ? Lease.ADMITTED
                : admit(Stage.METHOD, requests);
    }

    @Override
    public CompletableFuture<?> loadKeys(List<PermitRequest> requests) {
        return withKeysLoaded(Stage.METHOD, requests, () -> Lease.ADMITTED);
    }

    /** Admits the request at its handler, or fails with the refusal. */
    Mono<Void> admitOrFail(List<PermitRequest> requests) {
        return Mono.fromFuture(admit(requests), true).flatMap(refusal -> Mono.error(new RefusedException(refusal)));
    }

    private CompletableFuture<@Nullable Refusal> admit(Stage stage, List<PermitRequest> requests) {
        return withKeysLoaded(stage, requests, () -> admitLoaded(stage, requests));
    }

    /** Takes a step that reads these policies' keys, once all their parts are there. */
    <T extends @Nullable Object> CompletableFuture<T> withKeysLoaded(
            Stage stage, List<PermitRequest> requests, Supplier<CompletableFuture<T>> step) {
        Mono<Void> loading = caller.load(stage, requests);
        return loading == null
                ? step.get()
                : waiter.then(loading.contextWrite(context).toFuture(), loaded -> step.get());
    }

    private CompletableFuture<@Nullable Refusal> admitLoaded(Stage stage, List<PermitRequest> requests) {
        int passed = lease.policiesPassed();
        return waiter.then(lease.admit(stage, caller, requests), refusal -> {
            if (refusal != null) {
                return completedFuture(refusal);
            }
            onAdmitted(lease.policiesPassed() > passed);
            return Lease.ADMITTED;
        });
    }

    private void onAdmitted(boolean metPolicies) {
        ServerHttpResponse response = exchange.getResponse();
        if (response.isCommitted()) {
            return;
        }
        if (metPolicies) {
            web.rules.fields.write(lease.reports(), response.getHeaders()::set);
        }
        if (!watchesCommit && ((hasOrigin && metPolicies) || lease.hasCheckpoint() || lease.checksCredentials())) {
            watchesCommit = true;
            response.beforeCommit(() -> Mono.fromRunnable(this::onCommit));
        }
    }

    private void onCommit() {
        HttpHeaders headers = exchange.getResponse().getHeaders();
        // Only now, as the application's own list of exposed headers would replace ours.
        if (hasOrigin && headers.getFirst(web.rules.fields.firstField()) != null) {
            web.refusals.expose(headers);
        }
        ending.onCommit();
    }

    /** Notes an exception on its way to the exception handlers. If it is a refusal, one of them may write its body. */
    void onFailure(Throwable failure) {
        ending.onFailure(failure, caller);
        RateLimitExceededException refusal = Causes.refusalIn(failure);
        if (refusal != null && !exchange.getResponse().isCommitted()) {
            ending.onRefusal();
            web.refusals.writeHead(exchange, refusal);
        }
    }

    /** Answers an exception that is a refusal, and passes on any other. */
    <T> Mono<T> refuseOrRethrow(Throwable failure) {
        RateLimitExceededException refusal = Causes.refusalIn(failure);
        if (refusal == null || exchange.getResponse().isCommitted()) {
            ending.onFailure(failure, caller);
            return Mono.error(failure);
        }
        return refuse(refusal).then(Mono.empty());
    }

    private Mono<Void> refuse(RateLimitExceededException refusal) {
        ending.onRefusal();
        web.refusals.writeHead(exchange, refusal);
        return web.refusals.writeBody(exchange, refusal);
    }

    void runBlocking(Runnable task) {
        blockingTasks.run(() -> CurrentCaller.runAs(caller, task));
    }

    void end(SignalType signal) {
        if (signal == SignalType.CANCEL) {
            blockingTasks.whenIdle(() -> endNow(signal));
        } else {
            endNow(signal);
        }
    }

    private void endNow(SignalType signal) {
        ending.end(signal, exchange);
        // A request that is still waiting gives its turn back.
        waiter.giveUp();
    }
}
