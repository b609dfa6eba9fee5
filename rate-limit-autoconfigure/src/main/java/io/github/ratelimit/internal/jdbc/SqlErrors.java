package io.github.ratelimit.internal.jdbc;

import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.internal.config.ConfigurationMistake;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.regex.Pattern;

/** Tells the drivers' errors apart, by their SQL states and by the codes of MySQL, MariaDB and H2. */
final class SqlErrors {

    private static final Pattern SECRETS = Pattern.compile("(?i)jdbc:\\S+|(password|pwd)\\w*=\\S*|//\\S+@");

    private SqlErrors() {}

    /** A duplicate key, a deadlock or H2's concurrent update: another node came first, and the transaction can start again. */
    static boolean isConflict(SQLException e) {
        return hasState(e, "23505", "40001", "40P01", "90131") || hasCode(e, 1062);
    }

    /** A connection that has broken or has been ended by the server, so that a new one may do better. */
    static boolean isConnectionLost(SQLException e) {
        return hasState(e, "08", "57P", "25P03", "90067", "90098", "90121") || hasCode(e, 1053, 1927, 4031);
    }

    /** A server that answers, and will not let this user into this database. */
    static boolean isLoginRefused(SQLException e) {
        return hasState(e, "28", "3D", "42501") || hasCode(e, 1044, 1049);
    }

    static boolean isMissingTable(SQLException e) {
        return hasState(e, "42P01", "42S02", "42S03", "42S04");
    }

    static boolean isMissingGrant(SQLException e) {
        return hasState(e, "42501", "90096") || hasCode(e, 1044, 1142, 1143);
    }

    static boolean isReadOnly(SQLException e) {
        return hasState(e, "25006", "90097") || hasCode(e, 1290, 1792, 1836);
    }

    /** A statement that this database or table can never run. */
    static boolean isBadStatement(SQLException e) {
        return hasState(e, "42", "0A", "3F", "3D") || hasCode(e, 1665);
    }

    /** Returns what went wrong in one line, without any URL or password that the driver has quoted. */
    static String describe(Throwable failure) {
        String message =
                requireNonNullElse(failure.getMessage(), failure.getClass().getSimpleName());
        return SECRETS.matcher(message.lines().findFirst().orElse("")).replaceAll("***");
    }

    /** Returns an exception that is safe to log. It has no cause, whose message might quote a secret. */
    static RuntimeException withoutSecrets(Throwable failure) {
        return failure instanceof ConfigurationMistake mistake
                ? new IllegalStateException(mistake.description() + " " + mistake.fix())
                : new IllegalStateException(describe(failure));
    }

    private static boolean hasState(SQLException e, String... prefixes) {
        String state = e.getSQLState();
        return state != null && Arrays.stream(prefixes).anyMatch(state::startsWith);
    }

    private static boolean hasCode(SQLException e, int... codes) {
        return Arrays.stream(codes).anyMatch(code -> code == e.getErrorCode());
    }
}
