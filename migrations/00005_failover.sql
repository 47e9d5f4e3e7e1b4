-- +goose Up

-- A commit that its leader gave up on may still be on its way. The leader counts such doubts,
-- and a commit with a lower count than one that has landed is refused, so that none lands out of order.
ALTER TABLE lease ADD doubts bigint NOT NULL DEFAULT 0;

DROP FUNCTION fence;
-- +goose StatementBegin
CREATE FUNCTION fence(leader bigint, doubted bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE lease SET doubts = doubted WHERE epoch = leader AND doubts < doubted;
    PERFORM FROM lease WHERE epoch = leader AND doubts = doubted FOR SHARE;
    IF NOT FOUND THEN
        RAISE 'another server leads' USING ERRCODE = 'HU001';
    END IF;
END $$;
-- +goose StatementEnd

-- By the database's clock, which a new leader trusts where its own is ahead.
ALTER TABLE reservations ADD renewed_at timestamptz NOT NULL DEFAULT now();

-- How many probes reached this server, and not the leader, as of seen_at.
ALTER TABLE servers ADD strays integer NOT NULL DEFAULT 0;
