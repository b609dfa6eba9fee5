spring.cloud.gateway.server.webmvc.form-filter.enabled: false
rate-limit.policies:
  api: { paths: /both/tight, key: endpoint, limit: 2/minute }
  loose: { paths: /both/loose/**, limit: 100/minute }
