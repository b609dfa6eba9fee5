/** The store in this process's memory, with quotas kept in a file. */
@NullMarked
package io.github.ratelimit.store.local;

import org.jspecify.annotations.NullMarked;
