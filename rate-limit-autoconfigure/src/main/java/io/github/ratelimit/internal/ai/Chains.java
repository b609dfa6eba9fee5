package io.github.ratelimit.internal.ai;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.springframework.ai.chat.client.advisor.DefaultAroundAdvisorChain;
import org.springframework.ai.chat.client.advisor.api.Advisor;
import org.springframework.ai.chat.client.advisor.api.AdvisorChain;
import org.springframework.ai.chat.client.advisor.api.BaseAdvisorChain;
import org.springframework.ai.chat.client.advisor.api.CallAdvisor;
import org.springframework.ai.chat.client.advisor.api.CallAdvisorChain;
import org.springframework.ai.chat.client.advisor.api.StreamAdvisor;
import org.springframework.ai.chat.client.advisor.api.StreamAdvisorChain;
import org.springframework.util.ClassUtils;

/** Returns the rest of an advisor chain, with one advisor more. */
final class Chains {

    /** Spring AI 2 has this, and it keeps the chain's observation convention. */
    private static final boolean CAN_MUTATE = ClassUtils.hasMethod(BaseAdvisorChain.class, "mutate");

    private Chains() {}

    static CallAdvisorChain after(CallAdvisor current, CallAdvisorChain chain, Advisor added) {
        return CAN_MUTATE && chain.copy(current) instanceof BaseAdvisorChain rest
                ? rest.mutate().push(added).build()
                : rebuild(chain, chain.getCallAdvisors(), current, added);
    }

    static StreamAdvisorChain after(StreamAdvisor current, StreamAdvisorChain chain, Advisor added) {
        return CAN_MUTATE && chain.copy(current) instanceof BaseAdvisorChain rest
                ? rest.mutate().push(added).build()
                : rebuild(chain, chain.getStreamAdvisors(), current, added);
    }

    private static BaseAdvisorChain rebuild(
            AdvisorChain chain, List<? extends Advisor> all, Advisor current, Advisor added) {
        List<Advisor> rest = new ArrayList<>(all.subList(all.indexOf(current) + 1, all.size()));
        // The builder reverses advisors of equal order.
        Collections.reverse(rest);
        return DefaultAroundAdvisorChain.builder(chain.getObservationRegistry())
                .pushAll(rest)
                .push(added)
                .build();
    }
}
