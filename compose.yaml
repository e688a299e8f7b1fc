# One web process and two workers on PostgreSQL. It needs Compose 2.23.1 or later. Settings come from .env
# (`caserelay init`), which must also hold a POSTGRES_PASSWORD of letters and digits. After
# `init --reconcile-only`, take out the ingest token wherever this file names it.
x-relay: &relay
  build: .
  env_file: .env
  # These secrets arrive as files, because `docker inspect` shows the environment. The empty value hides the
  # one from .env. Do the same for each other secret that you set, such as CASERELAY_SALESFORCE_CLIENT_SECRET.
  environment:
    CASERELAY_DATABASE_URL: ""
    CASERELAY_DATABASE_URL_FILE: /database_url
    CASERELAY_INGEST_TOKEN: ""
    CASERELAY_INGEST_TOKEN_FILE: /run/secrets/ingest_token
    CASERELAY_OPERATOR_TOKEN: ""
    CASERELAY_OPERATOR_TOKEN_FILE: /run/secrets/operator_token
    CASERELAY_STORAGE_KEY: ""
    CASERELAY_STORAGE_KEY_FILE: /run/secrets/storage_key
    POSTGRES_PASSWORD: ""
  secrets: [ingest_token, operator_token, storage_key]
  configs: [database_url]
  depends_on:
    db:
      condition: service_healthy
  restart: unless-stopped
  # Longer than WORKFORCE_TIMEOUT, so that a stop lets every request finish.
  stop_grace_period: 50s

services:
  web:
    <<: *relay
    command: [serve, --host, 0.0.0.0, --no-worker]
    ports:
      - 127.0.0.1:8000:8000

  worker:
    <<: *relay
    command: [worker, --health-file, /tmp/health]
    deploy:
      replicas: 2
    healthcheck:
      test: [CMD, caserelay, probe, /tmp/health]
      interval: 15s
      timeout: 10s
      start_period: 30s

  db:
    image: postgres:17
    environment:
      POSTGRES_USER: caserelay
      POSTGRES_PASSWORD_FILE: /run/secrets/postgres_password
    secrets: [postgres_password]
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, caserelay]
      interval: 2s
      retries: 30
    restart: unless-stopped

secrets:
  ingest_token:
    environment: CASERELAY_INGEST_TOKEN
  operator_token:
    environment: CASERELAY_OPERATOR_TOKEN
  storage_key:
    environment: CASERELAY_STORAGE_KEY
  postgres_password:
    environment: POSTGRES_PASSWORD

# A config, because a Compose secret cannot be put together from a variable.
configs:
  database_url:
    content: postgresql://caserelay:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}@db/caserelay

volumes:
  database:
