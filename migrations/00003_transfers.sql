-- +goose Up

CREATE TABLE transfers (
    number          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id              text NOT NULL UNIQUE,
    owner           text NOT NULL,
    answer          json NOT NULL, -- as the REST API lists it
    pieces          json,          -- those of its last plan
    work            json,          -- the files to move, until it has ended
    idempotency_key bytea,
    request_hash    bytea
);
CREATE INDEX ON transfers (idempotency_key);
