package io.github.ratelimit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Limits calls to a bean's method, or to each method of a class or interface.
 *
 * <pre>{@code
 * @RateLimited("10/minute")
 * @GetMapping("/search")
 * List<Hit> search(String q) { ... }
 * }</pre>
 *
 * <p>Each method has its own allowance unless it names a {@link #policy}. A method's annotations replace its class's,
 * so {@code @RateLimited("unlimited")} opts out. A refused call throws {@link RateLimitExceededException}. As with
 * {@code @Transactional}, a bean's calls to its own methods are not intercepted. Text attributes take {@code ${...}}
 * placeholders.
 */
@Documented
@Repeatable(RateLimited.List.class)
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface RateLimited {

    /** Rates that all must hold, such as {@code "10/second"} and {@code "5/15m"}, or {@code "unlimited"}. */
    String[] value() default {};

    /**
     * A policy whose allowance this method shares. The other attributes are then defaults, which
     * {@code rate-limit.policies.<name>} overrides.
     */
    String policy() default "";

    /**
     * Who is counted: a key such as {@code "user"}, or SpEL on the arguments such as {@code "#login.username"}. Several
     * make a combination. The default is {@code ip} on a controller and {@code global} on any other bean.
     */
    String[] key() default {};

    /**
     * One of {@code sliding-log} (the default), {@code sliding-window}, {@code fixed-window}, {@code token-bucket} and
     * {@code leaky-bucket}.
     */
    String algorithm() default "";

    /** The token bucket's capacity. Setting it selects that algorithm. */
    long burst() default -1;

    /** The permits that a call takes: a number, or SpEL on the arguments such as {@code "#ids.size()"}. */
    String cost() default "";

    /** How long a call may wait for a permit rather than be refused, such as {@code "2s"}. */
    String maxWait() default "";

    /** How many calls may be in flight for one key. */
    int concurrency() default -1;

    /** Holds repeated annotations. */
    @Documented
    @Retention(RetentionPolicy.RUNTIME)
    @Target({ElementType.METHOD, ElementType.TYPE})
    @interface List {
        RateLimited[] value();
    }
}
