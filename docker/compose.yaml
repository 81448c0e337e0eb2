# Two replicas behind HAProxy, reachable on this machine at 127.0.0.1:50051.
name: mien

x-replica: &replica
  build: { context: .., dockerfile: docker/Dockerfile, target: server }
  environment:
    # Only the proxy can reach the replicas.
    MIEN_INSECURE: "1"
    MIEN_MODELS: /models
  volumes: ["models:/models:ro"]
  read_only: true
  cap_drop: [ALL]
  stop_grace_period: 15s
  restart: unless-stopped

services:
  mien-1: *replica
  mien-2: *replica

  proxy:
    image: haproxy:2.6
    volumes: ["./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    ports: ["127.0.0.1:50051:50051"]
    depends_on:
      mien-1: { condition: service_healthy }
      mien-2: { condition: service_healthy }
    restart: unless-stopped

  # DATA=/my/faces docker compose run --rm train fit faces.csv -o /models/lab.mien
  train:
    profiles: [train]
    build: { context: .., dockerfile: docker/Dockerfile, target: tools }
    entrypoint: [mien-train]
    volumes: ["models:/models", "${DATA:-.}:/data:ro"]

volumes:
  models:
