# PostgreSQL, the server and four probes. docs/install.md shows how to use them.

x-huddle: &huddle
  build: .
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-probe: &probe
  <<: *huddle
  command: [probe]
  networks: [cluster]
  depends_on:
    server: {condition: service_healthy}

x-probe-environment: &probe-environment
  HUDDLE_BIND: 0.0.0.0
  HUDDLE_CPUS: "2"
  HUDDLE_DATA_DIR: /var/lib/huddle/probe
  HUDDLE_JOIN_FILE: /var/lib/huddle-join/join.token

services:
  database:
    image: postgres:17
    restart: unless-stopped
    user: postgres
    # With no network there is no password to keep: only the server shares the socket.
    network_mode: none
    environment:
      POSTGRES_USER: huddle
      POSTGRES_HOST_AUTH_METHOD: trust
      POSTGRES_DB: huddle
    volumes: ["database:/var/lib/postgresql/data", "socket:/var/run/postgresql"]
    healthcheck:
      # Over TCP, since the image's set-up runs a short-lived server on the socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, huddle]
      interval: 5s
      start_period: 1m

  server:
    <<: *huddle
    command: [server]
    environment:
      HUDDLE_DATABASE_URL: postgres://huddle@/huddle?host=/run/database
      HUDDLE_LISTEN: 127.0.0.1:7700
      HUDDLE_BIND: 0.0.0.0
      HUDDLE_ADVERTISE: server
      HUDDLE_DATA_DIR: /var/lib/huddle/server
      HUDDLE_JOIN_FILE: /var/lib/huddle-join/join.token
      # Commands run in this container then find admin.token by themselves.
      XDG_DATA_HOME: /var/lib
    volumes: ["server:/var/lib/huddle", "join:/var/lib/huddle-join", "socket:/run/database"]
    networks: [cluster]
    ports: ["127.0.0.1:7701:7701"]
    depends_on:
      database: {condition: service_healthy}
    healthcheck:
      test: [CMD, huddle, nodes]
      interval: 5s
      start_period: 1m

  node1:
    <<: *probe
    environment: {<<: *probe-environment, HUDDLE_NAME: node1}
    volumes: ["node1:/var/lib/huddle", "join:/var/lib/huddle-join:ro"]

  node2:
    <<: *probe
    environment: {<<: *probe-environment, HUDDLE_NAME: node2}
    volumes: ["node2:/var/lib/huddle", "join:/var/lib/huddle-join:ro"]

  node3:
    <<: *probe
    environment: {<<: *probe-environment, HUDDLE_NAME: node3}
    volumes: ["node3:/var/lib/huddle", "join:/var/lib/huddle-join:ro"]

  node4:
    <<: *probe
    environment: {<<: *probe-environment, HUDDLE_NAME: node4}
    volumes: ["node4:/var/lib/huddle", "join:/var/lib/huddle-join:ro"]

networks:
  cluster: {}

volumes:
  database:
  socket:
  server:
  join:
  node1:
  node2:
  node3:
  node4:
