package io.github.ratelimit.internal.setup;

import static io.github.ratelimit.internal.policy.InvalidSettingException.require;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.internal.config.RateLimitProperties;
import io.github.ratelimit.internal.config.RateLimitProperties.StoreType;
import io.github.ratelimit.internal.config.RateLimitSettings;
import io.github.ratelimit.internal.engine.SystemClock;
import io.github.ratelimit.internal.policy.Names;
import io.github.ratelimit.internal.store.MemoryBudget;
import io.github.ratelimit.internal.store.shared.StoreOptions;
import java.util.Arrays;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/** What the configuration of every shared store reads from the application. */
public final class SharedStores {

    private SharedStores() {}

    /** Returns {@code rate-limit.store} before the settings are bound, however they allow it to be written. */
    public static StoreType chosen(Environment environment) {
        String store =
                Binder.get(environment).bind("rate-limit.store", String.class).orElse("");
        String word = StringUtils.trimAllWhitespace(requireNonNull(store));
        return Arrays.stream(StoreType.values())
                .filter(type -> Names.same(type.word(), word))
                .findFirst()
                .orElse(StoreType.LOCAL);
    }

    public static StoreOptions options(
            RateLimitSettings settings,
            RateLimitProperties.Shared shared,
            RateLimitClock clock,
            ApplicationContext context) {
        String namespace = settings.check("store", () -> namespace(shared, context.getEnvironment()));
        return new StoreOptions(namespace, shared.secret(), shared.timeout(), clock instanceof SystemClock);
    }

    public static MemoryBudget budget(RateLimitSettings settings, ApplicationContext context) {
        return settings.check("local", context.getBean(MemoryBudget.class)::forSharedStore);
    }

    private static String namespace(RateLimitProperties.Shared shared, Environment environment) {
        String namespace =
                requireNonNullElse(shared.namespace(), environment.getProperty("spring.application.name", ""));
        StoreType store = chosen(environment);
        require(
                StringUtils.hasText(namespace),
                "",
                "Nothing keeps this application's counts apart from others' in the same "
                        + (store == StoreType.REDIS ? "Redis." : "database."),
                "Add 'spring.application.name: my-app', or 'rate-limit." + store.word() + ".namespace: my-app'.");
        return namespace.strip();
    }
}
