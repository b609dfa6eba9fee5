spring.reactor.context-propagation: limited
management:
  endpoints.web.exposure.include: health, ratelimits
  endpoint.ratelimits.access: unrestricted
rate-limit:
  trusted-proxies: 127.0.0.1
  local.quota-file: none
  redis.timeout: 20s
  jdbc.timeout: 20s
  exclude: /basic/other/free
  clients:
    acme: { api-keys: acme-key, plan: pro }
    vips: { roles: VIP, plan: pro }
    banned: { api-keys: banned-key, plan: blocked }
  policies:
    basic: { paths: /basic/**, key: ip, limit: 2/minute, stage: before-auth }
    everything: { paths: [/actuator/**, /cors/**], limit: 1/minute, stage: before-auth }
    live: { paths: /live/**, limit: 1/minute }
    by-header: { paths: /header/**, key: "header:X-Tenant", limit: 1/minute }
    by-cookie: { paths: /cookie/**, key: "cookie:cart", limit: 1/minute }
    by-param: { paths: /param/**, key: "param:name", limit: 1/minute }
    by-path: { paths: "/path/open/{id}", key: "path:id", limit: 1/minute }
    by-endpoint: { paths: /endpoint/**, key: endpoint, limit: 1/minute }
    by-bean: { paths: /bean/**, key: "bean:tenant", limit: 1/minute }
    by-token: { paths: /token/**, key: token, limit: 1/minute }
    by-user: { paths: /secure/user, key: user, limit: 2/minute, plans.pro.limit: 3/minute }
    by-key: { paths: /key/**, key: api-key, limit: 3/minute, plans.pro.limit: 4/minute }
    quota: { paths: /quota/**, key: client, quota: 2/month }
    logins: { paths: [/login, /secure/login], limit: 2/minute, count: failed-login, methods: [GET, POST] }
    successes: { paths: /successes/**, limit: 5/minute, count: 2xx }
    rejections: { paths: /rejections/**, limit: 5/minute, count: [401, 404] }
    settle: { paths: /settle/**, limit: 10/minute }
    waits: { paths: /waits/**, limit: 1/minute, max-wait: 90s }
    places: { paths: /places/**, concurrency: 1 }
    breaker: { paths: /breaker/**, limit: 1000/minute, circuit-breaker: { minimum-calls: 4, open-for: 30s } }
