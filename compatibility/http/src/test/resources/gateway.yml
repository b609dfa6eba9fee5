spring.data.redis.host: 127.0.0.1
rate-limit:
  store: redis
  redis.timeout: 20s
  trusted-proxies: 127.0.0.1
  policies:
    orders: { limit: 2/minute }
    accounts: { key: "path:account", limit: 1/minute }
    users: { key: user, limit: 1/minute }
    second: { paths: /second/**, limit: 10/second }
    api: { paths: /both/**, limit: 5/minute }
    form: { paths: /form/**, key: "param:name", limit: 1/minute, stage: after-auth }
    keys: { paths: /keys/**, key: api-key, limit: 3/minute }
