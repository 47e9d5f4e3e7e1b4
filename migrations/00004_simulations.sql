-- +goose Up

CREATE TABLE simulations (
    id              text PRIMARY KEY,
    answer          json NOT NULL, -- as the REST API lists it
    report          bytea,         -- JSON, gzipped, once it has succeeded
    idempotency_key bytea,
    request_hash    bytea
);
ALTER TABLE simulations ALTER report SET STORAGE EXTERNAL;
