# Prometheus alert rules. docs/dashboard.md says what to do about each, and alerts-test.yml tests them.
groups:
  - name: rate-limit
    rules:
      # Blocked clients are refused on purpose. The floor keeps a quiet policy's few refusals from being a large share.
      - alert: RateLimitRefusalShareHigh
        expr: |
          sum by (job, policy) (increase(ratelimit_requests_total{outcome="refused", plan!="blocked"}[5m]))
            / sum by (job, policy) (increase(ratelimit_requests_total{plan!="blocked"}[5m])) > 0.1
          and
          sum by (job, policy) (increase(ratelimit_requests_total{outcome="refused", plan!="blocked"}[5m])) > 30
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Policy {{ $labels.policy }} refuses {{ $value | humanizePercentage }} of its requests."

      - alert: RateLimitShadowRefusals
        expr: sum by (job, policy) (increase(ratelimit_requests_total{outcome="shadow-refused"}[1h])) > 0
        labels:
          severity: info
        annotations:
          summary: "Policy {{ $labels.policy }} would have refused requests in the last hour."

      - alert: RateLimitStoreFallback
        expr: sum by (job, action) (increase(ratelimit_redis_fallbacks_total[5m]) or increase(ratelimit_jdbc_fallbacks_total[5m])) > 0
        labels:
          severity: warning
        annotations:
          summary: "Requests were decided without the shared store, by on-store-failure: {{ $labels.action }}."

      - alert: RateLimitStoreDown
        expr: ratelimit_redis_up == 0 or ratelimit_jdbc_up == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot use the shared store, or a shard of it."

      # Every request waits for a round trip. The floor keeps a new node's first calls, which load classes, from being the mean.
      - alert: RateLimitStoreSlow
        expr: |
          (
            rate(ratelimit_redis_calls_seconds_sum[5m]) / rate(ratelimit_redis_calls_seconds_count[5m]) > 0.05
              and increase(ratelimit_redis_calls_seconds_count[5m]) > 50
          ) or (
            rate(ratelimit_jdbc_calls_seconds_sum[5m]) / rate(ratelimit_jdbc_calls_seconds_count[5m]) > 0.05
              and increase(ratelimit_jdbc_calls_seconds_count[5m]) > 50
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} waits {{ $value | humanizeDuration }} for each call to the shared store."

      - alert: RateLimitKeyCapReached
        expr: increase(ratelimit_keys_overflow_total[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has no room for new clients."

      # One burst stays in the window for less time than the alert waits.
      - alert: RateLimitShedding
        expr: sum by (job, gate, cause) (rate(ratelimit_overload_shed_total{mode="enforce"}[3m])) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Gate {{ $labels.gate }} keeps shedding requests: {{ $labels.cause }}."

      - alert: RateLimitSheddingCritical
        expr: sum by (job, gate, cause) (increase(ratelimit_overload_shed_total{mode="enforce", priority="critical"}[5m])) > 0
        labels:
          severity: critical
        annotations:
          summary: "Gate {{ $labels.gate }} has shed critical requests: {{ $labels.cause }}."
