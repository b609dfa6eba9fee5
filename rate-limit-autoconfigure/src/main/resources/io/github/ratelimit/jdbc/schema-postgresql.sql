-- The table for rate-limit.store: jdbc on PostgreSQL, in version 1.
-- Rows are updated all the time. Free space in each page keeps an update there, where it touches no index.
CREATE TABLE IF NOT EXISTS rate_limit_state (
    id         VARCHAR(255) COLLATE "C" PRIMARY KEY,
    state      BYTEA NOT NULL,
    expires_at BIGINT NOT NULL
) WITH (fillfactor = 70, toast_tuple_target = 8160, autovacuum_vacuum_scale_factor = 0.02, vacuum_truncate = false);

CREATE INDEX IF NOT EXISTS rate_limit_state_expiry ON rate_limit_state (expires_at);
