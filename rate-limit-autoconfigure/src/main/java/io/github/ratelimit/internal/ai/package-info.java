/** The entry points of Spring AI: a model's calls, which are charged by their tokens, and tools. */
@NullMarked
package io.github.ratelimit.internal.ai;

import org.jspecify.annotations.NullMarked;
