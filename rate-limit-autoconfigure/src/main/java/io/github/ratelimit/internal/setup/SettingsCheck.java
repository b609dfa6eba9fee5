package io.github.ratelimit.internal.setup;

import io.github.ratelimit.internal.config.RateLimitSettings;
import io.github.ratelimit.internal.policy.Policy;
import java.util.List;

/** A check on all settings together, at start-up once every annotation is known, and at each refresh. */
public interface SettingsCheck {

    /** Throws {@link io.github.ratelimit.internal.config.ConfigurationMistake} for settings that must not take effect. */
    default void verify(RateLimitSettings settings, List<Policy> policies) {}

    /** Returns whether settings outside {@code rate-limit}, such as a gateway's routes, put a policy to use. */
    default boolean uses(String policy) {
        return false;
    }

    /** Logs what has no effect in the settings that are now in force. */
    void report(RateLimitSettings settings, List<Policy> policies);
}
