# A production site: put PORTAL_HOST=portal.example.org into .env, then `docker compose up -d`. See docs/how-to/admin/install.md.

x-portal: &portal
  build: .
  restart: unless-stopped
  environment:
    PORTAL_ALLOWED_HOSTS: ${PORTAL_HOST:-localhost}
    PORTAL_BROKER_URL: redis://redis:6379/0
    PORTAL_DATABASE_URL: postgres://portal@postgres/portal
    PORTAL_DATABASE_PASSWORD_FILE: /database-secret/password
    PORTAL_TRUSTED_PROXIES: 172.30.77.254
    # From .env. An empty value is the default; add any other setting in the same way.
    PORTAL_APPS_DOMAIN: ${PORTAL_APPS_DOMAIN:-}
    PORTAL_EMAIL_FROM: ${PORTAL_EMAIL_FROM:-}
    PORTAL_EMAIL_URL: ${PORTAL_EMAIL_URL:-}
    PORTAL_LOG_FORMAT: ${PORTAL_LOG_FORMAT:-}
    PORTAL_METRICS_TOKEN: ${PORTAL_METRICS_TOKEN:-}
    PORTAL_OIDC_ADMIN_GROUP: ${PORTAL_OIDC_ADMIN_GROUP:-}
    PORTAL_OIDC_CLIENT_ID: ${PORTAL_OIDC_CLIENT_ID:-}
    PORTAL_OIDC_CLIENT_SECRET: ${PORTAL_OIDC_CLIENT_SECRET:-}
    PORTAL_OIDC_CLUSTERS: ${PORTAL_OIDC_CLUSTERS:-}
    PORTAL_OIDC_DOMAIN: ${PORTAL_OIDC_DOMAIN:-}
    PORTAL_OIDC_DOMAIN_IN_LOGIN: ${PORTAL_OIDC_DOMAIN_IN_LOGIN:-}
    PORTAL_OIDC_GROUPS_CLAIM: ${PORTAL_OIDC_GROUPS_CLAIM:-}
    PORTAL_OIDC_ISSUER: ${PORTAL_OIDC_ISSUER:-}
    PORTAL_OIDC_LOGIN_CLAIM: ${PORTAL_OIDC_LOGIN_CLAIM:-}
    PORTAL_OIDC_SCOPES: ${PORTAL_OIDC_SCOPES:-}
    PORTAL_SIGNIN_ACCOUNT_CAP: ${PORTAL_SIGNIN_ACCOUNT_CAP:-}
    PORTAL_SIGNIN_CLUSTER_CAP: ${PORTAL_SIGNIN_CLUSTER_CAP:-}
    PORTAL_TIME_ZONE: ${PORTAL_TIME_ZONE:-}
  volumes:
    - data:/data
    - database-secret:/database-secret:ro
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

services:
  proxy:
    image: caddy:2
    restart: unless-stopped
    environment:
      PORTAL_HOST: ${PORTAL_HOST:-localhost}
      PORTAL_APPS_DOMAIN: ${PORTAL_APPS_DOMAIN:-localhost}
    ports: ["80:80", "443:443"]
    volumes:
      - ./deploy/caddy/compose.Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
      - own-certificates:/own-certificates
    networks:
      default: {ipv4_address: 172.30.77.254}
    depends_on:
      web: {condition: service_healthy}

  web:
    <<: *portal
    command: [serve, --host, 0.0.0.0, --port, "8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
      interval: 10s

  gateway:
    <<: *portal
    command: [gateway]

  worker:
    <<: *portal
    command: [worker]

  beat:
    <<: *portal
    command: [beat]

  migrate:
    <<: *portal
    restart: "no"
    command: [manage, migrate, --no-input]
    depends_on:
      postgres: {condition: service_healthy}

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]  # Its messages only wake workers, so nothing in it needs keeping.
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: portal
      POSTGRES_PASSWORD_FILE: /database-secret/password
    volumes:
      - database:/var/lib/postgresql/data
      - database-secret:/database-secret:ro
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, portal]
      interval: 5s
    depends_on:
      database-password: {condition: service_completed_successfully}

  database-password:
    image: postgres:17
    entrypoint: [sh, -c]
    command: ["test -s /database-secret/password || head -c 24 /dev/urandom | base64 >/database-secret/password"]
    volumes: ["database-secret:/database-secret"]

networks:
  default:
    ipam:
      config: [{subnet: 172.30.77.0/24}]

volumes:
  certificates:
  data:
  database:
  database-secret:
  own-certificates:
