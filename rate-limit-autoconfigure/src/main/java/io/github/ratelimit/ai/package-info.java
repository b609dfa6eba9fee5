/** Limits on the tokens that a Spring AI {@code ChatClient} uses. */
@NullMarked
package io.github.ratelimit.ai;

import org.jspecify.annotations.NullMarked;
