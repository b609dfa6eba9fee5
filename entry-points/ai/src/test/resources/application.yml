spring:
  main.banner-mode: "off"
  ai:
    model: { embedding: none, image: none, moderation: none, audio.speech: none, audio.transcription: none }
    openai: { api-key: unused, max-retries: 0 }
    retry.max-attempts: 1
    mcp.server.protocol: streamable
logging.level.root: warn
server: { address: 127.0.0.1, shutdown: immediate }
rate-limit:
  trusted-proxies: 127.0.0.1
  policies:
    tokens:
      key: user
      limit: 1000/hour
      plans:
        pro: { limit: 5000/hour }
    single: { key: user, limit: 1000/hour, concurrency: 1 }
    patient: { key: user, limit: 100/10s, max-wait: 30s }
    small: { key: user, limit: 100/hour }
    by-status: { limit: 100/hour, count: 2xx }
    by-team: { key: "header:X-Team", limit: 1/hour }
  clients:
    acme: { users: paula, plan: pro }
