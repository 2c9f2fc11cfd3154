# API replicas behind one port, a worker, PostgreSQL and Redis. See docs/how-to/deploy.md.

x-ulam: &ulam
  build:
    context: .
    dockerfile: deploy/Dockerfile
    args: { EXTRAS: "${EXTRAS:-}" }
  environment:
    ULAM_DATABASE_URL: postgresql://ulam:${POSTGRES_PASSWORD:?put it in .env}@postgres/ulam
    ULAM_REDIS_URL: redis://:${REDIS_PASSWORD:?put it in .env}@redis:6379/0
    ULAM_ADMIN_TOKEN: ${ULAM_ADMIN_TOKEN:?put it in .env}
    ULAM_RATE_LIMIT: ${ULAM_RATE_LIMIT:-}
    ULAM_CORS_ORIGINS: ${ULAM_CORS_ORIGINS:-}
    ULAM_CACHE_MEGABYTES: ${ULAM_CACHE_MEGABYTES:-}
    ULAM_WEBHOOK_NETWORKS: ${ULAM_WEBHOOK_NETWORKS:-}
    ULAM_PUBLIC_URL: ${ULAM_PUBLIC_URL:-}
    ULAM_OIDC_ISSUER: ${ULAM_OIDC_ISSUER:-}
    ULAM_OIDC_CLIENT_ID: ${ULAM_OIDC_CLIENT_ID:-}
    ULAM_OIDC_CLIENT_SECRET: ${ULAM_OIDC_CLIENT_SECRET:-}
    ULAM_OIDC_SCOPES: ${ULAM_OIDC_SCOPES:-}
    ULAM_OIDC_ROLES: ${ULAM_OIDC_ROLES:-}
    ULAM_LOG_LEVEL: ${ULAM_LOG_LEVEL:-}
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  restart: unless-stopped

services:
  proxy:
    image: nginxinc/nginx-unprivileged:1.28-alpine
    ports: ["${ULAM_BIND:-127.0.0.1}:${ULAM_PORT:-8000}:8080"]
    volumes: ["./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    depends_on:
      api: { condition: service_healthy }
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/readyz"]
      interval: 10s
    restart: unless-stopped

  api:
    <<: *ulam
    command: [serve, --host, 0.0.0.0]
    deploy:
      replicas: ${ULAM_REPLICAS:-2}
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as web; web.urlopen("http://127.0.0.1:8000/readyz", timeout=4)
      interval: 10s
      timeout: 5s
      start_period: 60s

  worker:
    <<: *ulam
    command: [worker]
    healthcheck:
      # A worker touches this file every few seconds.
      test: [CMD-SHELL, find /data/worker-alive -mmin -1 | grep -q .]
      interval: 20s
      start_period: 60s

  postgres:
    image: postgres:17-alpine
    environment:
      POSTGRES_USER: ulam
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in .env}
    command: [postgres, -c, max_connections=200]
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 256mb
    healthcheck:
      # Over TCP, because the server that sets up a new volume listens on its socket alone.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, ulam]
      interval: 5s
      start_period: 30s
    restart: unless-stopped

  # Redis holds nothing that PostgreSQL doesn't, so it saves nothing and needs no volume.
  redis:
    image: redis:7-alpine
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?put it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?put it in .env}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
    restart: unless-stopped

volumes:
  postgres:
