/** Spring for GraphQL: who is calling, and a refusal as a field's error. */
@NullMarked
package io.github.ratelimit.internal.graphql;

import org.jspecify.annotations.NullMarked;
