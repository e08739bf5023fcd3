name: tandem

x-tandem: &tandem
  build: { context: .., dockerfile: docker/Dockerfile, target: server }
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  environment:
    DATABASE_URL: postgresql://tandem:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD to letters and digits}@postgres/tandem
    REDIS_URL: redis://redis
    TANDEM_API_KEY: ${TANDEM_API_KEY:?Set TANDEM_API_KEY to a long random string}
  volumes: [artifacts:/artifacts]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  server:
    <<: *tandem
    ports: ['127.0.0.1:4180:4180']
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:4180/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]

  trainer:
    <<: *tandem
    command: [train-worker]

  trainer-gpu:
    <<: *tandem
    profiles: [gpu]
    build: { context: .., dockerfile: docker/Dockerfile, target: trainer-gpu }
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: tandem
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck: { test: [CMD, pg_isready, -h, 127.0.0.1, -U, tandem], interval: 5s }

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --appendonly, 'yes', --maxmemory-policy, noeviction]
    volumes: [redis:/data]
    healthcheck: { test: [CMD, redis-cli, ping], interval: 5s }

volumes:
  artifacts:
  postgres:
  redis:
