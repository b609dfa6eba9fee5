# promtool test rules monitoring/alerts-test.yml
# Each check lists all that fire, so every other series of its test must stay quiet.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: refusal share
    interval: 1m
    input_series:
      # 20% over both nodes.
      - { series: 'ratelimit_requests_total{job="shop", instance="a", policy="api", plan="default", outcome="allowed"}', values: 0+80x40 }
      - { series: 'ratelimit_requests_total{job="shop", instance="b", policy="api", plan="pro", outcome="refused"}', values: 0+20x20 400x20 }
      # 9%.
      - { series: 'ratelimit_requests_total{job="shop", policy="busy", plan="default", outcome="allowed"}', values: 0+910x40 }
      - { series: 'ratelimit_requests_total{job="shop", policy="busy", plan="default", outcome="refused"}', values: 0+90x40 }
      # All of very few.
      - { series: 'ratelimit_requests_total{job="shop", policy="quiet", plan="default", outcome="refused"}', values: 0+5x40 }
      # One burst.
      - { series: 'ratelimit_requests_total{job="shop", policy="burst", plan="default", outcome="refused"}', values: 0x4 5000x35 }
      - { series: 'ratelimit_requests_total{job="shop", policy="guarded", plan="blocked", outcome="refused"}', values: 0+500x40 }
      - { series: 'ratelimit_requests_total{job="shop", policy="trial", plan="default", outcome="shadow-refused"}', values: 0+500x40 }
    alert_rule_test:
      - { alertname: RateLimitRefusalShareHigh, eval_time: 8m }
      - alertname: RateLimitRefusalShareHigh
        eval_time: 15m
        exp_alerts:
          - exp_labels: { job: shop, policy: api, severity: warning }
            exp_annotations: { summary: Policy api refuses 20% of its requests. }
      - { alertname: RateLimitRefusalShareHigh, eval_time: 26m }

  - name: shadow refusals
    interval: 1m
    input_series:
      - { series: 'ratelimit_requests_total{job="shop", policy="trial", outcome="shadow-refused"}', values: 0x4 1x70 }
      - { series: 'ratelimit_requests_total{job="shop", policy="roomy", outcome="shadow-refused"}', values: 0x75 }
      - { series: 'ratelimit_requests_total{job="shop", policy="api", outcome="refused"}', values: 0+9x75 }
    alert_rule_test:
      - { alertname: RateLimitShadowRefusals, eval_time: 4m }
      - alertname: RateLimitShadowRefusals
        eval_time: 5m
        exp_alerts:
          - exp_labels: { job: shop, policy: trial, severity: info }
            exp_annotations: { summary: Policy trial would have refused requests in the last hour. }
      - { alertname: RateLimitShadowRefusals, eval_time: 70m }

  - name: store fall-back
    interval: 1m
    input_series:
      - { series: 'ratelimit_redis_fallbacks_total{job="shop", instance="a", action="local"}', values: 0x4 3x10 }
      # A restart is no increase.
      - { series: 'ratelimit_redis_fallbacks_total{job="shop", instance="b", action="deny"}', values: 7x3 0x11 }
      - { series: 'ratelimit_jdbc_fallbacks_total{job="bank", instance="c", action="share"}', values: 0x4 3x10 }
    alert_rule_test:
      - { alertname: RateLimitStoreFallback, eval_time: 4m }
      - alertname: RateLimitStoreFallback
        eval_time: 5m
        exp_alerts:
          - exp_labels: { job: shop, action: local, severity: warning }
            exp_annotations: { summary: "Requests were decided without the shared store, by on-store-failure: local." }
          - exp_labels: { job: bank, action: share, severity: warning }
            exp_annotations: { summary: "Requests were decided without the shared store, by on-store-failure: share." }
      - { alertname: RateLimitStoreFallback, eval_time: 11m }

  - name: store down
    interval: 1m
    input_series:
      - { series: 'ratelimit_redis_up{job="shop", instance="a"}', values: 1 0 0 0 0 1 }
      - { series: 'ratelimit_redis_up{job="shop", instance="b"}', values: 1 1 1 0 1 1 }
      - { series: 'ratelimit_jdbc_up{job="bank", instance="c"}', values: 1 0 0 0 0 1 }
    alert_rule_test:
      - { alertname: RateLimitStoreDown, eval_time: 2m }
      - alertname: RateLimitStoreDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: { job: shop, instance: a, severity: critical }
            exp_annotations: { summary: "a cannot use the shared store, or a shard of it." }
          - exp_labels: { job: bank, instance: c, severity: critical }
            exp_annotations: { summary: "c cannot use the shared store, or a shard of it." }
      - { alertname: RateLimitStoreDown, eval_time: 5m }

  - name: slow store
    interval: 1m
    input_series:
      # A call takes 200 ms for 10 minutes, and then 1 ms.
      - { series: 'ratelimit_redis_calls_seconds_count{job="shop", instance="a"}', values: 0+600x20 }
      - { series: 'ratelimit_redis_calls_seconds_sum{job="shop", instance="a"}', values: 0+120x10 1200.6+0.6x9 }
      - { series: 'ratelimit_jdbc_calls_seconds_count{job="bank", instance="c"}', values: 0+600x20 }
      - { series: 'ratelimit_jdbc_calls_seconds_sum{job="bank", instance="c"}', values: 0+60x10 600.6+0.6x9 }
      # One is quick enough, and one makes too few calls to tell.
      - { series: 'ratelimit_redis_calls_seconds_count{job="shop", instance="b"}', values: 0+600x20 }
      - { series: 'ratelimit_redis_calls_seconds_sum{job="shop", instance="b"}', values: 0+24x20 }
      - { series: 'ratelimit_redis_calls_seconds_count{job="shop", instance="d"}', values: 0+2x20 }
      - { series: 'ratelimit_redis_calls_seconds_sum{job="shop", instance="d"}', values: 0+2x20 }
    alert_rule_test:
      - { alertname: RateLimitStoreSlow, eval_time: 5m }
      - alertname: RateLimitStoreSlow
        eval_time: 7m
        exp_alerts:
          - exp_labels: { job: shop, instance: a, severity: warning }
            exp_annotations: { summary: a waits 200ms for each call to the shared store. }
          - exp_labels: { job: bank, instance: c, severity: warning }
            exp_annotations: { summary: c waits 100ms for each call to the shared store. }
      - { alertname: RateLimitStoreSlow, eval_time: 16m }

  - name: key cap
    interval: 1m
    input_series:
      - { series: 'ratelimit_keys_overflow_total{job="shop", instance="a"}', values: 0x4 1x15 }
      - { series: 'ratelimit_keys_overflow_total{job="shop", instance="b"}', values: 900x20 }
    alert_rule_test:
      - { alertname: RateLimitKeyCapReached, eval_time: 4m }
      - alertname: RateLimitKeyCapReached
        eval_time: 5m
        exp_alerts:
          - exp_labels: { job: shop, instance: a, severity: warning }
            exp_annotations: { summary: a has no room for new clients. }
      - { alertname: RateLimitKeyCapReached, eval_time: 16m }

  - name: shedding
    interval: 1m
    input_series:
      - { series: 'ratelimit_overload_shed_total{job="shop", gate="(node)", cause="overload", priority="low", mode="enforce"}', values: 0+60x10 600x10 }
      - { series: 'ratelimit_overload_shed_total{job="shop", gate="pay", cause="circuit-open", priority="critical", mode="enforce"}', values: 0x4 1x15 }
      - { series: 'ratelimit_overload_shed_total{job="shop", gate="trial", cause="overload", priority="critical", mode="shadow"}', values: 0+60x20 }
    alert_rule_test:
      - { alertname: RateLimitShedding, eval_time: 4m }
      - alertname: RateLimitShedding
        eval_time: 7m
        exp_alerts:
          - exp_labels: { job: shop, gate: (node), cause: overload, severity: warning }
            exp_annotations: { summary: "Gate (node) keeps shedding requests: overload." }
      - { alertname: RateLimitShedding, eval_time: 15m }
      - { alertname: RateLimitSheddingCritical, eval_time: 4m }
      - alertname: RateLimitSheddingCritical
        eval_time: 5m
        exp_alerts:
          - exp_labels: { job: shop, gate: pay, cause: circuit-open, severity: critical }
            exp_annotations: { summary: "Gate pay has shed critical requests: circuit-open." }
      - { alertname: RateLimitSheddingCritical, eval_time: 11m }
