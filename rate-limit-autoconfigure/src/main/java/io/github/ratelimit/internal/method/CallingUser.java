package io.github.ratelimit.internal.method;

import io.github.ratelimit.internal.adapter.ForwardingCaller;
import io.github.ratelimit.internal.policy.Address;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.security.UserNames;
import io.github.ratelimit.internal.security.Users;
import java.security.Principal;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** A caller that works for a user whom its entry point may not know. A user that the entry point does know comes first. */
public final class CallingUser extends ForwardingCaller {

    private final Caller caller;
    private final Principal user;

    public CallingUser(Caller caller, Principal user) {
        super(caller);
        this.caller = caller;
        this.user = user;
    }

    /** Returns the caller as its entry point knows it. */
    public Caller caller() {
        return caller;
    }

    /** Adds the user of the security context, or else that of a {@link Principal} argument. */
    static Caller of(Caller caller, @Nullable Principal ofContext, @Nullable Object[] arguments) {
        Principal user = ofContext != null ? ofContext : among(arguments);
        return user == null ? caller : new CallingUser(caller, user);
    }

    private static @Nullable Principal among(@Nullable Object[] arguments) {
        for (Object argument : arguments) {
            if (argument instanceof Principal principal && Users.isAuthenticated(principal)) {
                return principal;
            }
        }
        return null;
    }

    /** Returns false if the caller is someone else. One user's claims and roles must not be lent to another. */
    private boolean isThatUser() {
        String known = caller.value(KeyPart.USER);
        return known == null || known.equals(UserNames.of(user));
    }

    @Override
    public @Nullable String value(KeyPart part) {
        String own = caller.value(part);
        if (own != null) {
            return own;
        }
        return switch (part.source()) {
            case USER -> UserNames.of(user);
            case CLAIM -> isThatUser() ? Users.claim(user, part.name()) : null;
            default -> null;
        };
    }

    /** Users with no name are counted together, but apart from the calls that have no caller. */
    @Override
    public @Nullable Address address() {
        Address address = caller.address();
        return address != null || StringUtils.hasLength(value(KeyPart.USER)) ? address : Address.UNKNOWN;
    }

    @Override
    public boolean hasRole(String role) {
        return caller.hasRole(role) || (Users.hasRole(user, role) && isThatUser());
    }
}
