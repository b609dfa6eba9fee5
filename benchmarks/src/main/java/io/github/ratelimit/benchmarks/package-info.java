/** The limiter beside its peers. {@link io.github.ratelimit.benchmarks.Main} runs everything and prints the tables. */
@NullMarked
package io.github.ratelimit.benchmarks;

import org.jspecify.annotations.NullMarked;
