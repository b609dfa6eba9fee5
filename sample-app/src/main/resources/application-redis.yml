# Every limit holds across all instances. Redis is at localhost:6379 unless spring.data.redis says otherwise.
rate-limit.store: redis
