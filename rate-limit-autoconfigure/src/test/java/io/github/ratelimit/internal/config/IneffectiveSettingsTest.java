package io.github.ratelimit.internal.config;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.ClientResolver;
import io.github.ratelimit.testing.TestApp;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;

/** A valid setting that has no effect gets one line in the log. */
@ExtendWith(OutputCaptureExtension.class)
class IneffectiveSettingsTest {

    static class Resolver {

        @Bean
        ClientResolver clients() {
            return identity -> null;
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            redis.namespace: shop                                      | rate-limit.redis.namespace has no effect
            jdbc.initialize-schema: always                             | rate-limit.jdbc.initialize-schema has no effect
            policies.p: { limit: 1/s, on-store-failure: deny }         | p.on-store-failure has no effect
            region-header: X-Country                                   | there are no rate-limit.regions
            region-header: X-Country, regions.eu: [DE]                 | rate-limit.regions.eu has no effect
            region-header: X-C, regions.uk: [UK], policies.p.regions.uk.limit: 1/s | country code is GB
            policies.p: { limit: 1/s, plans.pro.limit: 2/s }           | p.plans.pro has no effect
            policies.p: { limit: 1/s, paths: /a, key: client }         | counts every caller by address
            client-cache: 1m                                           | rate-limit.client-cache has no effect
            api-key-header: X-Key, policies.p.limit: 1/s               | rate-limit.api-key-header has no effect
            policies.p: { paths: /a, priority: low }                   | p.priority has no effect
            policies.p: { limit: 1/s, stage: after-auth }              | p.stage has no effect
            policies.p: { concurrency: 2, cost: 2 }                    | p.cost has no effect
            policies.p: { concurrency: 2, count: 2xx }                 | p.count has no effect
            policies.p: { concurrency: 2, ban: { after: 1/s, duration: 1h } } | p.ban has no effect
            policies.p: { limit: 1/s, paths: /a }                      | no web application, so the paths
            overload.max-concurrency: 5                                | rate-limit.overload has no effect
            """)
    void anIdleSettingIsNamed(String settings, String notice, CapturedOutput output) {
        TestApp.withoutWeb("rate-limit: { " + settings + " }").close();
        assertThat(output).containsOnlyOnce(notice);
    }

    @Test
    void headersThatNoProxySendsAndPathsThatAreExemptAreNamed(CapturedOutput output) {
        TestApp.onTomcat("""
                rate-limit:
                  client-ip-header: X-Real-IP
                  region-header: X-Country
                  exclude: /internal/**
                  policies:
                    internal: { limit: 1/s, paths: /internal/jobs/** }
                    health: { limit: 1/s, paths: /actuator/health }
                    api: { limit: 1/s, paths: /api/**, exclude: [/docs/**, /api/docs/**] }
                """).close();
        assertThat(output)
                .containsOnlyOnce("rate-limit.client-ip-header has no effect: only a trusted proxy")
                .containsOnlyOnce("rate-limit.region-header has no effect: only a trusted proxy")
                .containsOnlyOnce("'internal' limits nothing at /internal/jobs/**, as /internal/** is exempt")
                .containsOnlyOnce("'health' limits nothing at /actuator/health")
                .containsOnlyOnce("'api' excludes /docs/**, which is outside")
                .containsOnlyOnce("which is outside");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "rate-limit.trusted-proxies: 10.0.0.0/8",
                "server.forward-headers-strategy: native",
                "server.request.header.forwarded.strategy: web-server",
                "server.request.header.forwarded.strategy: framework"
            })
    void settingsThatHaveWhatTheyNeedAreNotNamed(String trust, CapturedOutput output) {
        TestApp.onTomcat(trust + "\n" + """
                rate-limit:
                  store: local
                  redis.namespace: for-production
                  client-cache: 1m
                  api-key-header: X-Key
                  region-header: X-Country
                  regions.eu: [DE]
                  overload.max-concurrency: 50
                  policies.api:
                    { paths: /**, key: client, limit: 1/s, priority: low, plans.pro.limit: 2/s, regions.eu.limit: 3/s }
                """, Resolver.class).close();
        assertThat(output).contains("Rate limit policies: api").doesNotContain("WARN settings:", "no effect");
    }
}
