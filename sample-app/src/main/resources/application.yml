spring.application.name: bookshop
management.endpoints.web.exposure.include: health, metrics, prometheus, ratelimits

# Only the redis and jdbc profiles use a server, and the shop stays healthy without it.
management.health.redis.enabled: false
management.health.db.enabled: false
spring.data.redis.repositories.enabled: false

# Demo keys. A real app keeps them out of its source.
bookshop.api-keys:
  free: ${FREE_KEY:demo-free}
  pro: ${PRO_KEY:demo-pro}
  enterprise: ${ENTERPRISE_KEY:demo-enterprise}

rate-limit:
  overload:
    target-latency: 500ms

  policies:
    hello:
      paths: /api/hello
      limit: 5/minute

    # One policy for each of the other algorithms.
    covers:
      paths: /api/books/*/cover
      limit: 2/second
      burst: 10
    reviews:
      paths: /api/books/*/reviews
      limit: 30/minute
      algorithm: sliding-window
    bestsellers:
      paths: /api/bestsellers
      limit: 10/minute
      algorithm: fixed-window
    labels:
      paths: /api/labels
      key: global
      limit: 2/second
      algorithm: leaky-bucket
      queue: 4

    # The price list.
    partner:
      paths: /partner/**
      exclude: /partner/usage
      key: api-key
      limit: 10/minute
      quota: 1000/month
      plans:
        pro: { limit: 100/minute, quota: 100000/month }
        enterprise: { limit: 1000/minute, quota: unlimited }
    usage:
      paths: /partner/usage
      key: api-key
      limit: 30/minute
    assistant:
      paths: /partner/assistant
      key: api-key
      limit: 2000/minute
      cost: 500
      concurrency: 2

    account:
      paths: /account/**
      key: user
      limit: 20/minute
    passwords:
      paths: [/account/**, /sign-in]
      limit: 20/15m
      count: failed-login
      ban: { after: 20/minute, duration: 1h }
    sign-in:
      limit: 5/15m
      count: failed-login

    checkout:
      paths: /store/checkout
      limit: 100/minute
      priority: critical
    recommendations:
      paths: /store/recommendations
      priority: low

    # On trial: counted and logged, not enforced.
    crawlers:
      paths: /api/**
      limit: 300/minute
      mode: shadow

  clients:
    corner-shop: { api-keys: "${bookshop.api-keys.pro}", plan: pro }
    national-chain: { api-keys: "${bookshop.api-keys.enterprise}", plan: enterprise }

  local:
    # One file for each instance.
    quota-file: data/quotas-${server.port:8080}
