package io.github.ratelimit.policy;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.regex.Pattern;

/**
 * Who is counted. It lives only as long as a call: stores keep a digest.
 *
 * @param kind keeps equal text from different sources apart
 * @param text may be a credential, so it is never shown as it is
 */
public record Key(String kind, String text) {

    public static final Key GLOBAL = new Key(KeyPart.GLOBAL.kind(), "");

    static final String COMBINATION = "combination";

    private static final Pattern HARMLESS = Pattern.compile("ip|user|client|endpoint|global|claim:.*");
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{C}\\p{Zl}\\p{Zp}]");
    private static final int LONGEST_LOGGED = 64;

    /** Returns a SHA-256 digest of this key within a scope, for use outside the process. */
    public byte[] sha256(String scope) {
        return sha256Of(scope + "\n" + kind + "\n" + text);
    }

    /** Returns whether an API key or a token may be, or be part of, this key. */
    public boolean isCredential() {
        return kind.equals(KeyPart.API_KEY.kind()) || kind.equals(KeyPart.TOKEN.kind()) || kind.equals(COMBINATION);
    }

    /** Returns the text for the application's own listeners: a fingerprint if it may be a credential. */
    public String forEvent() {
        return isCredential() || kind.startsWith("header:") || kind.startsWith("cookie:") ? fingerprint() : text;
    }

    /** Returns one short line for a log. Fields and arguments can hold secrets too, so they are fingerprinted as well. */
    @Override
    public String toString() {
        if (!HARMLESS.matcher(kind).matches()) {
            return kind + " " + fingerprint();
        }
        String start = text.substring(0, Math.min(text.length(), LONGEST_LOGGED));
        return (kind + " " + UNPRINTABLE.matcher(start).replaceAll("?")).strip();
    }

    private String fingerprint() {
        return "sha256:" + HexFormat.of().formatHex(sha256Of(text), 0, 4);
    }

    private static byte[] sha256Of(String text) {
        try {
            return MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every JDK has SHA-256", e);
        }
    }
}
