# Untried: a master with the workbench on http://127.0.0.1:7420, Redis, and workers. See docs/cluster.md.
x-windrow: &windrow
  build: .
  init: true
  restart: unless-stopped
  depends_on: [redis]
  # Time to finish the requests in flight.
  stop_grace_period: 1m

services:
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?}"]

  master:
    <<: *windrow
    command: [serve, --data, /data, --host, 0.0.0.0, --redis, "redis://redis"]
    environment:
      WINDROW_REDIS_PASSWORD: ${REDIS_PASSWORD:?}
      WINDROW_TOKEN: ${WINDROW_TOKEN:?}
    ports: ["127.0.0.1:7420:7420"]
    volumes: ["data:/data", "rules:/data/rules"]

  worker:
    <<: *windrow
    command: [worker, --redis, "redis://redis"]
    environment:
      WINDROW_REDIS_PASSWORD: ${REDIS_PASSWORD:?}
    volumes: ["rules:/data/rules"]

volumes:
  data:
  rules:
