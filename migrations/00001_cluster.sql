-- +goose Up

-- The one row names the leader. Every transaction that decides anything locks it and checks the epoch.
CREATE TABLE lease (
    only_row   boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    holder     text NOT NULL,
    epoch      bigint NOT NULL,
    expires_at timestamptz NOT NULL
);
INSERT INTO lease (holder, epoch, expires_at) VALUES ('', 0, '-infinity');

CREATE TABLE secrets (
    name  text PRIMARY KEY,
    value bytea NOT NULL
);

CREATE TABLE tokens (
    hash       bytea PRIMARY KEY,
    role       text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE nodes (
    id           text PRIMARY KEY,
    description  json NOT NULL, -- a node of a cluster file
    interface    text NOT NULL,
    warnings     json NOT NULL,
    usage        json,
    down         boolean NOT NULL,
    last_seen_at timestamptz NOT NULL
);

-- By name, since a declared node can be drained too.
CREATE TABLE drains (
    node text PRIMARY KEY
);

-- What is replaced as a whole: the declarations, the measured network, the probing mode and budgets.
CREATE TABLE documents (
    name text PRIMARY KEY,
    body json NOT NULL
);

CREATE TABLE reservations (
    id              text PRIMARY KEY,
    placement       json NOT NULL, -- as the REST API answers it
    loads           json NOT NULL,
    term            interval NOT NULL,
    expires_at      timestamptz NOT NULL,
    idempotency_key bytea,
    request_hash    bytea
);

CREATE TABLE events (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at      timestamptz NOT NULL,
    kind    text NOT NULL,
    subject text NOT NULL,
    message text NOT NULL
);

-- A row is the mean over step seconds from at. Short steps are rolled up into long ones, then expire.
CREATE TABLE node_history (
    subject      text NOT NULL,
    step         integer NOT NULL,
    at           timestamptz NOT NULL,
    busy_cpus    double precision NOT NULL,
    load         double precision NOT NULL,
    used_memory  double precision NOT NULL,
    traffic_mbps double precision NOT NULL,
    PRIMARY KEY (subject, step, at)
);
CREATE INDEX ON node_history (step, at);

CREATE TABLE link_history (
    subject        text NOT NULL,
    step           integer NOT NULL,
    at             timestamptz NOT NULL,
    latency_us     double precision NOT NULL,
    bandwidth_mbps double precision NOT NULL,
    PRIMARY KEY (subject, step, at)
);
CREATE INDEX ON link_history (step, at);
