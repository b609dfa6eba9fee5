server.address: 127.0.0.1
spring:
  main.banner-mode: "off"
  graphql:
    websocket.path: /graphql
    schema.inspection.enabled: false
  grpc.server:
    enabled: false
    address: 127.0.0.1
    port: 0
rate-limit:
  trusted-proxies: 127.0.0.1
  clients:
    banned: { api-keys: banned-key-0123456789, plan: blocked }
    staff: { roles: SCOPE_staff, plan: unlimited }
    solo: { api-keys: solo-key-0123456789, plan: solo }
  policies:
    shared: { paths: /shared, limit: 2/minute }
    whole-api:
      paths: /graphql
      key: "header:X-Team"
      limit: 1000/minute
      plans.solo: { limit: 8/minute, concurrency: 1 }
    members: { paths: /graphql, key: user, limit: 1000/minute }
    by-endpoint: { key: [ip, endpoint], limit: 1/minute }
    by-key: { key: api-key, limit: 3/minute }
