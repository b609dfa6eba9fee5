package io.github.ratelimit.web;

import org.springframework.context.ApplicationListener;
import org.springframework.security.authentication.event.AbstractAuthenticationFailureEvent;

/** Notes on the request that Spring Security rejected its login, which a form login's redirect does not show. */
public final class LoginFailureListener implements ApplicationListener<AbstractAuthenticationFailureEvent> {

    @Override
    public void onApplicationEvent(AbstractAuthenticationFailureEvent event) {
        LimitedRequest request = LimitedRequest.ofThisThread();
        if (request != null) {
            request.loginFailed();
        }
    }
}
