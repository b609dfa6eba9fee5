/** The caller's side of a rate limit: an interceptor for {@code RestClient} and {@code RestTemplate}, and a filter for {@code WebClient}. */
@NullMarked
package io.github.ratelimit.client;

import org.jspecify.annotations.NullMarked;
