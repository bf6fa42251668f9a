name: scriptkb

x-store: &store
  KB_DB: bolt://neo4j:7687
  NEO4J_USERNAME: neo4j
  NEO4J_PASSWORD: "${NEO4J_PASSWORD:?choose a password of 8 or more characters, without a slash}"

x-kb: &kb
  build:
    context: ..
    dockerfile: docker/Dockerfile
  depends_on:
    neo4j:
      condition: service_healthy
  volumes:
    - data:/data
    - models:/models
    - ../examples:/examples:ro

services:
  neo4j:
    image: neo4j:5.26-community
    ports:
      - "127.0.0.1:7474:7474" # Neo4j Browser
      - "127.0.0.1:7687:7687" # Bolt
    environment:
      # The image takes unknown NEO4J_* variables for settings, so NEO4J_PASSWORD stays out.
      NEO4J_AUTH: "neo4j/${NEO4J_PASSWORD:?choose a password of 8 or more characters, without a slash}"
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
    volumes:
      - neo4j:/data
    healthcheck:
      # Needs no password, and HTTP comes up after Bolt.
      test: ["CMD", "wget", "--quiet", "--output-document=/dev/null", "http://127.0.0.1:7474"]
      interval: 5s
      timeout: 5s
      retries: 12
      start_period: 60s

  service:
    <<: *kb
    # Inside the container that is every address. The port is published on loopback only.
    command: [serve, --host, 0.0.0.0, --allow-host, service]
    ports:
      - "127.0.0.1:8000:8000"
    environment:
      <<: *store
      KB_TOKEN: "${KB_TOKEN:?choose a token for the service}"
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
      interval: 10s
      timeout: 5s
      start_period: 30s

  kb:
    <<: *kb
    # A command, not a server: the profile keeps it out of `docker compose up`.
    profiles: [cli]
    environment: *store

volumes:
  neo4j:
  data:
  models:
