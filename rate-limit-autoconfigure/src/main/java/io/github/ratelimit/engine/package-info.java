/** One decision. The filter, the annotation and the API all go through {@link io.github.ratelimit.engine.Charge}. */
@NullMarked
package io.github.ratelimit.engine;

import org.jspecify.annotations.NullMarked;
