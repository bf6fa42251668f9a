name: scriptkb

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

  kb:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    # A command, not a server: the profile keeps it out of `docker compose up`.
    profiles: [cli]
    depends_on:
      neo4j:
        condition: service_healthy
    environment:
      KB_DB: bolt://neo4j:7687
      NEO4J_USERNAME: neo4j
      NEO4J_PASSWORD: "${NEO4J_PASSWORD:?choose a password of 8 or more characters, without a slash}"
    volumes:
      - data:/data
      - models:/models
      - ../examples:/examples:ro

volumes:
  neo4j:
  data:
  models:
