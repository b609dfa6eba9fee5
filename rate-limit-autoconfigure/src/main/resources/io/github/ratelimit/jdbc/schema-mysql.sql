-- The table for rate-limit.store: jdbc on MySQL and MariaDB, in version 1.
CREATE TABLE IF NOT EXISTS rate_limit_state (
    id         VARCHAR(255) CHARACTER SET ascii COLLATE ascii_bin NOT NULL PRIMARY KEY,
    state      MEDIUMBLOB NOT NULL,
    expires_at BIGINT NOT NULL,
    INDEX rate_limit_state_expiry (expires_at)
) ENGINE = InnoDB;
