package server_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/postgres"
	"github.com/huddle-sched/huddle/server"
)

// dump returns the SQL of a backup.
func (s *site) dump() string {
	s.Helper()
	path := filepath.Join(s.TempDir(), "backup")
	if err := server.Backup(s.Context(), s.config, path); err != nil {
		s.Fatal(err)
	}
	return string(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(path))(s))))(s)))(s))
}

func pack(dump string) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(dump))
	writer.Close()
	return packed.Bytes()
}

func TestARestoreThatIsRefusedChangesNothing(t *testing.T) {
	database := newDatabase(t)
	s := newSite(t, func(c *server.Config) { c.DatabaseURL = database.URL() })
	s.declare(declarable(1))
	dump := s.dump()
	held, whole := s.reserve(1, "1h"), pack(dump)
	restore := func(backup []byte, replace bool) error {
		_, err := server.Restore(t.Context(), s.config, bytes.NewReader(backup), server.Restoring{Replace: replace})
		return err
	}
	expectMentions(t, restore(whole, true), "a server is using")
	if err := s.stop(); err != nil {
		t.Fatal(err)
	}
	s.eventually("only --replace is missing", func() bool { return strings.Contains(restore(whole, false).Error(), "--replace") })
	for cause, backup := range map[string][]byte{
		"not a file from huddle backup": []byte("hello"),
		"damaged: unexpected EOF":       whole[:len(whole)*3/4],
		"damaged: gzip":                 append(whole[:len(whole)-8:len(whole)-8], "checksum"...),
		"not a backup of a Huddle":      pack("--\n-- PostgreSQL database dump\nCREATE TABLE other ();\n"),
		"run a newer huddle":            pack(dump + "INSERT INTO public.goose_db_version (version_id, is_applied) VALUES (9999, true);\n"),
	} {
		expectMentions(t, restore(backup, true), cause)
	}
	s.start()
	must(s.api.Reservation(t.Context(), held.ID))(t)
}

func TestAQueueIsKeptOnlyOnRequestAndOthersTablesAlways(t *testing.T) {
	database := newDatabase(t)
	s := newSite(t, func(c *server.Config) { c.DatabaseURL = database.URL() })
	s.declare(declarable(1))
	id, backup := s.submit(shell(1, "true")), pack(s.dump())
	sql := func(text string) {
		if err := postgres.Database(database.URL()).Run(t.Context(), strings.NewReader(text)); err != nil {
			t.Fatal(err)
		}
	}
	sql("CREATE TABLE neighbour ();")
	for keep, want := range map[bool]client.JobState{true: client.Queued, false: client.Cancelled} {
		if err := s.stop(); err != nil {
			t.Fatal(err)
		}
		var err error
		s.eventually("the server's connections are gone", func() bool {
			_, err = server.Restore(t.Context(), s.config, bytes.NewReader(backup), server.Restoring{Replace: true, KeepQueue: keep})
			return err == nil || !strings.Contains(err.Error(), "a server is using")
		})
		if s.start(); err != nil || must(s.api.Job(t.Context(), id))(t).State != want {
			t.Errorf("keeping the queue %t: %v, and the job is not %s", keep, err, want)
		}
	}
	sql("SELECT FROM neighbour;")
}
