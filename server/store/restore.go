package store

import (
	"context"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/huddle-sched/huddle/migrations"
)

// Occupancy is what a database is used for.
type Occupancy struct {
	HasCluster bool
	// InUse says that a server is connected.
	InUse bool
}

// Occupancy looks at a database that may be empty.
func (s *Store) Occupancy(ctx context.Context) (occupancy Occupancy, err error) {
	err = s.pool.QueryRow(ctx, `
		SELECT to_regclass('lease') IS NOT NULL, EXISTS (
			SELECT FROM pg_stat_activity WHERE datname = current_database() AND starts_with(application_name, $1) AND application_name <> $1)`,
		connectionPrefix).Scan(&occupancy.HasCluster, &occupancy.InUse)
	return occupancy, err
}

// Contents counts what a cluster's database holds.
type Contents struct {
	Nodes        int `json:"nodes"`
	Reservations int `json:"reservations"`
	QueuedJobs   int `json:"queued_jobs"`
	RunningJobs  int `json:"running_jobs"`
	// CancelledJobs were queued in a backup, and cancelled when that was restored.
	CancelledJobs int `json:"cancelled_jobs"`
}

const restoreReason = "it was queued in a backup that was restored, and may have run since"

// Contents counts the rows.
func (s *Store) Contents(ctx context.Context) (c Contents, err error) {
	err = s.pool.QueryRow(ctx, `
		SELECT (SELECT count(*) FROM nodes), (SELECT count(*) FROM reservations),
			count(*) FILTER (WHERE stage = 'queued'), count(*) FILTER (WHERE stage = 'running'),
			count(*) FILTER (WHERE answer->>'reason' = $1 AND (answer->>'ended_at')::timestamptz >= (SELECT expires_at FROM lease))
		FROM jobs`, restoreReason).Scan(&c.Nodes, &c.Reservations, &c.QueuedJobs, &c.RunningJobs, &c.CancelledJobs)
	return c, err
}

var creation = regexp.MustCompile(`CREATE (TABLE|FUNCTION) (\w+)`)

// RestoreScript returns the SQL that goes before and after a dump, to make it replace Huddle's tables and no others.
// It is all one transaction, so a dump that breaks off changes nothing.
func RestoreScript(keepQueue bool) (before, after string) {
	var script strings.Builder
	script.WriteString("BEGIN; SET client_min_messages = error; DROP TABLE IF EXISTS goose_db_version;\n")
	steps, _ := fs.Glob(migrations.Files, "*.sql")
	for _, step := range steps {
		text, _ := migrations.Files.ReadFile(step)
		for _, made := range creation.FindAllSubmatch(text, -1) {
			fmt.Fprintf(&script, "DROP %s IF EXISTS %s CASCADE;\n", made[1], made[2])
		}
	}
	return script.String(), fmt.Sprintf(`
		RESET search_path;
		DO $$ BEGIN
			IF to_regclass('lease') IS NULL THEN
				RAISE 'this is not a backup of a Huddle cluster';
			ELSIF (SELECT max(version_id) FROM goose_db_version) > %[1]d THEN
				RAISE 'the backup has a later schema than %[1]d, the last that this huddle knows: run a newer huddle';
			END IF;
		END $$;
		UPDATE lease SET holder = '', expires_at = now();
		DELETE FROM servers;
		UPDATE jobs SET stage = 'ended', live = false, launch = NULL, payload = NULL,
			answer = answer::jsonb - 'hosts' - 'placed' || jsonb_build_object('state', 'cancelled', 'reason', '%[2]s', 'ended_at', now())
		WHERE stage = 'queued' AND NOT %[3]t;
		DELETE FROM job_streams USING jobs WHERE job = id AND input AND stage = 'ended';
		COMMIT;
`, len(steps), restoreReason, keepQueue)
}
