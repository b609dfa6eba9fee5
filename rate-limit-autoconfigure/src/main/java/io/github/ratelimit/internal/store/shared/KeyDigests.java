package io.github.ratelimit.internal.store.shared;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.ratelimit.internal.policy.Key;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.Base64;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** Turns keys into the digests that a server holds in their place. The digests outlast a release. */
public final class KeyDigests {
    private static final String HMAC = "HmacSHA256";
    private static final int DIGEST_BYTES = 16;

    private final String namespace;
    private final @Nullable SecretKeySpec secret;

    public KeyDigests(String namespace, @Nullable String secret) {
        this.namespace = namespace;
        this.secret = secret == null ? null : new SecretKeySpec(secret.getBytes(UTF_8), HMAC);
    }

    /** Returns the 16 bytes that stand for a key under an allowance's name. */
    public byte[] of(String name, Key key) {
        return Arrays.copyOf(keyed(key.sha256(namespace + "\n" + name)), DIGEST_BYTES);
    }

    public static String asText(byte[] digest) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(digest);
    }

    private byte[] keyed(byte[] digest) {
        if (secret == null) {
            return digest;
        }
        try {
            Mac mac = Mac.getInstance(HMAC);
            mac.init(secret);
            return mac.doFinal(digest);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("Every JDK has " + HMAC, e);
        }
    }
}
