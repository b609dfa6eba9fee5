package io.github.ratelimit.internal.jdbc;

/**
 * One row of the table.
 *
 * @param expiresAt from when the sweep may delete it, in microseconds since 1970 by the database's clock
 */
@SuppressWarnings("ArrayRecordComponent") // Rows are never compared.
record Row(String id, byte[] state, long expiresAt) {}
