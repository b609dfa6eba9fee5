-- The table for rate-limit.store: jdbc on H2, in version 1.
CREATE TABLE IF NOT EXISTS rate_limit_state (
    id         VARCHAR_CASESENSITIVE(255) PRIMARY KEY,
    state      VARBINARY NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE INDEX IF NOT EXISTS rate_limit_state_expiry ON rate_limit_state (expires_at);
