/** The store in a SQL database: its table, its connections, and one transaction for each batch. */
@NullMarked
package io.github.ratelimit.internal.jdbc;

import org.jspecify.annotations.NullMarked;
