//go:build linux

package e2e

import (
	"fmt"
	"log/slog"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/lab"
	"github.com/huddle-sched/huddle/internal/postgres"
)

func TestABackupMovesARunningClusterToAnExternalDatabase(t *testing.T) {
	s := serve(t, up(t, oneRack(1)))
	must(t, s.StartRunners(t.Context(), "--cpus", "1"))
	start := func(name string, state client.JobState, flags ...string) string {
		id, err := s.Detach(append(flags, "--", "sh", "-c", `echo $$ >>$0.starts; until [ -e $0.end ]; do sleep 0.1; done`, name)...)
		must(t, err)
		awaitState(t, s, id, state)
		return id
	}
	end := func(name, id string) {
		must(t, s.Write(name+".end", nil))
		awaitState(t, s, id, client.Succeeded)
	}
	starts := func(name string) []string {
		text, _ := os.ReadFile(s.Path(name + ".starts"))
		return strings.Fields(string(text))
	}
	lasting, brief := start("lasting", client.Running), start("brief", client.Running)
	queued := start("queued", client.Queued, "--exclusive", "--priority", "-100")
	_, err := s.Huddle("backup", "--data-dir", "server", "backup.gz")
	must(t, err)
	if file, err := os.Stat(s.Path("backup.gz")); err != nil || file.Mode() != 0o600 {
		t.Fatalf("%v, %v", file, err)
	}
	end("brief", brief)
	start("later", client.Running)
	s.Process.Stop(syscall.SIGTERM)

	external, err := postgres.Start(t.Context(), postgres.Config{Dir: s.Path("external"), Throwaway: true, Log: slog.New(slog.DiscardHandler)})
	must(t, err)
	url := "postgres://huddle:secret@/postgres?pool_max_conns=12&host=" + s.Path("external")
	defer external.Stop()
	told, err := s.Huddle("restore", "--database-url", url, "backup.gz")
	if must(t, err); !strings.Contains(told, "2 running jobs") || !strings.Contains(told, "Cancelled 1 queued job") {
		t.Errorf("restore said %q", told)
	}
	moved, err := s.StartServer("--database-url", url)
	must(t, err)
	defer moved.Process.Stop(syscall.SIGTERM)

	// The tokens and the probe's certificate are the old ones.
	awaitState(t, s, queued, client.Cancelled)
	if job := awaitState(t, s, brief, client.Failed); !strings.Contains(job.Reason, "no record") {
		t.Errorf("the job that ended after the backup: %s", job.Reason)
	}
	must(t, lab.Await(patience, func() error {
		_, err := os.Stat("/proc/" + starts("later")[0])
		return expect(err != nil, "the job that the backup lacks still runs")
	}))
	end("lasting", lasting)
	if got := fmt.Sprint(len(starts("lasting")), len(starts("brief")), len(starts("queued")), len(starts("later"))); got != "1 1 0 1" {
		t.Errorf("the jobs started %s times", got)
	}
}
