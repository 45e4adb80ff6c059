# Facetry with PostgreSQL, on this machine's port 8000. Settings go into .env, beside this file.
x-facetry: &facetry
  build: .
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgresql://facetry@database:5432/facetry
    PGPASSWORD: ${POSTGRES_PASSWORD:?Put a POSTGRES_PASSWORD into .env}
    FACETRY_ALLOWED_HOSTS: ${FACETRY_ALLOWED_HOSTS:-localhost,facetry}
  volumes:
    - data:/var/lib/facetry

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: facetry
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put a POSTGRES_PASSWORD into .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that first sets up the database listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=facetry]
      interval: 2s
      retries: 30

  migrate:
    <<: *facetry
    command: [migrate]
    depends_on:
      database:
        condition: service_healthy

  facetry:
    <<: *facetry
    restart: unless-stopped
    # Relayed streams get 120 seconds to finish.
    stop_grace_period: 130s
    ports:
      - 127.0.0.1:8000:8000
    depends_on:
      migrate:
        condition: service_completed_successfully

volumes:
  data:
  database:
