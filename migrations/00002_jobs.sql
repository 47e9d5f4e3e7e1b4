-- +goose Up

-- Each server has an admin and a join token of its own, so only the other names are unique.
ALTER TABLE tokens ADD name text, ADD unix_user text NOT NULL DEFAULT '';
UPDATE tokens SET name = role;
ALTER TABLE tokens ALTER name SET NOT NULL;
CREATE UNIQUE INDEX ON tokens (name) WHERE name NOT IN ('admin', 'join');

CREATE TABLE audit (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at      timestamptz NOT NULL,
    caller  text NOT NULL,
    action  text NOT NULL,
    subject text NOT NULL,
    routine boolean NOT NULL -- what submitters do is counted apart, so that it pushes out nothing of an admin's
);

-- The first statement of every commit. Its lock keeps a successor out until that commit has ended.
-- +goose StatementBegin
CREATE FUNCTION fence(leader bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM lease WHERE epoch = leader FOR SHARE;
    IF NOT FOUND THEN
        RAISE 'another server leads' USING ERRCODE = 'HU001';
    END IF;
END $$;
-- +goose StatementEnd

CREATE TABLE jobs (
    id              bigint PRIMARY KEY,
    owner           text NOT NULL,
    stage           text NOT NULL,   -- queued, running or ended
    standing        bigint NOT NULL, -- the queue is listed by it, highest first
    live            boolean NOT NULL DEFAULT true, -- it is queued, or holds something on a node
    version         integer NOT NULL DEFAULT 0,
    answer          json NOT NULL,   -- as the REST API answers it
    launch          json,
    request         json NOT NULL,
    payload         json,            -- its environment and traffic, deleted when it ends
    traffic         json,            -- what its ranks were seen to send
    idempotency_key bytea,
    request_hash    bytea
);
CREATE INDEX ON jobs (standing) WHERE stage = 'queued';
CREATE INDEX ON jobs (id) WHERE stage = 'running';
CREATE INDEX ON jobs (idempotency_key) WHERE idempotency_key IS NOT NULL;

CREATE TABLE learned_traffic (
    owner      text NOT NULL,
    name       text NOT NULL,
    ranks      integer NOT NULL,
    traffic    json NOT NULL,
    learned_at timestamptz NOT NULL,
    PRIMARY KEY (owner, name, ranks)
);

-- A job's output, from all of its nodes in the order it came, or its input.
CREATE TABLE job_streams (
    job      bigint NOT NULL,
    input    boolean NOT NULL,
    position bigint NOT NULL,
    data     bytea NOT NULL,
    PRIMARY KEY (job, input, position)
);
ALTER TABLE job_streams ALTER data SET STORAGE EXTERNAL;

-- How much of a stream each source has sent: a node of the job, by its index, or -1 for the submitter's input.
CREATE TABLE job_sources (
    job    bigint NOT NULL,
    source integer NOT NULL,
    sent   bigint NOT NULL,
    ended  boolean NOT NULL,
    PRIMARY KEY (job, source)
);

CREATE TABLE revoked_nodes (
    id         text PRIMARY KEY,
    revoked_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE servers (
    id        text PRIMARY KEY,
    addresses text[] NOT NULL,
    seen_at   timestamptz NOT NULL
);
