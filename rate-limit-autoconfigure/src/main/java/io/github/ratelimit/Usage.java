package io.github.ratelimit;

import java.time.Instant;

/**
 * What a key has used of one limit.
 *
 * @param name the limit's name as in the {@code RateLimit} header, such as {@code api} or {@code api-month}
 * @param limit the permits that the key may hold
 * @param used the permits that it holds, which an overrun can take past the limit
 * @param resetsAt when more permits come free; for a quota, the end of its period
 */
public record Usage(String name, long limit, long used, Instant resetsAt) {}
