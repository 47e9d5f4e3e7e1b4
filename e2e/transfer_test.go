//go:build linux

package e2e

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/lab"
)

// sharing starts probes that each share a folder with their host's name.
func sharing(t *testing.T, config lab.Config) *lab.Server {
	s := serve(t, up(t, config))
	for _, host := range s.Hosts {
		must(t, os.Mkdir(s.Path(host), 0o755))
		startSharing(t, s, host)
	}
	for _, host := range s.Hosts {
		awaitNode(t, s, host, "alive", isAlive)
	}
	return s
}

func startSharing(t *testing.T, s *lab.Server, host string) {
	must(t, s.StartProbe(host, "./huddle", "probe", "--cpus", "1", "--share", s.Path(host)))
}

// shuffle writes a manifest by which each host sends a file of this size to each other, and returns the check of the copies.
func shuffle(t *testing.T, s *lab.Server, size int) (check func()) {
	manifest, copies := []byte("src,dst,path,dst_path\n"), map[string][]byte{}
	for _, src := range s.Hosts {
		content := make([]byte, size)
		_, _ = rand.Read(content)
		must(t, os.WriteFile(s.Path(src, "part"), content, 0o644))
		for _, dst := range s.Hosts {
			if dst != src {
				manifest, copies[s.Path(dst, "in", src)] = fmt.Appendf(manifest, "%s,%s,part,in/%[1]s\n", src, dst), content
			}
		}
	}
	must(t, s.Write("manifest.csv", manifest))
	return func() {
		t.Helper()
		for path, want := range copies {
			if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s differs: %v", path, err)
			}
		}
	}
}

func TestTransferOutlastsAKilledProbeACutLinkAndAKilledServer(t *testing.T) {
	s := sharing(t, lab.Config{Racks: []int{3}, Host: 20})
	check := shuffle(t, s, 8<<20)
	submitted, err := lab.Decode[client.Transfer](s.Huddle("transfer", "run", "manifest.csv", "--detach", "-o", "json"))
	must(t, err)
	await := func(what string, holds func(client.Transfer) bool) {
		t.Helper()
		must(t, lab.Await(patience, func() error {
			now, err := s.API.AwaitTransfer(t.Context(), submitted.ID, 0)
			if err == nil && !holds(now) {
				return fmt.Errorf("it is not %s: %+v, %+v", what, now, now.Progress)
			}
			return err
		}))
	}
	must(t, s.Shape("n0", 2))
	await("under way", func(now client.Transfer) bool { return now.Progress.BytesDone > 1<<20 })
	s.Probes["n0"].Stop(syscall.SIGKILL)
	await("held up", func(now client.Transfer) bool { return strings.Contains(now.Reason, "waiting for n0") })
	startSharing(t, s, "n0")
	await("going again", func(now client.Transfer) bool { return now.Reason == "" })

	must(t, s.Cut("n0"))
	await("done between the others", func(now client.Transfer) bool { return now.Progress.FilesDone >= 2 && now.Reason != "" })
	s.Process.Stop(syscall.SIGKILL)
	must(t, s.Mend("n0"))
	must(t, s.Shape("n0", 200))
	s = serve(t, s.Lab)
	await("finished", func(now client.Transfer) bool { return now.State == client.Succeeded })
	check()
}

func TestTransferSaysThatADiskIsFullAndGoesOnWhenRunAgain(t *testing.T) {
	s := sharing(t, lab.Config{Racks: []int{2}})
	check := shuffle(t, s, 2<<20)
	// The small disk is mounted only where this probe sees it.
	s.Probes["n1"].Stop(syscall.SIGTERM)
	must(t, s.StartProbe("n1", "sh", "-ec", "mkdir n1/in; mount -t tmpfs -o size=1m tmpfs n1/in; exec ./huddle probe --share n1"))
	run := func(want string) {
		t.Helper()
		must(t, lab.Await(patience, func() error {
			text, err := s.Huddle("transfer", "run", "manifest.csv")
			if got := fmt.Sprint(text, err); !strings.Contains(got, want) {
				return fmt.Errorf("got %s, want %s", got, want)
			}
			return nil
		}))
	}
	run(`n1: cannot write "in/n0": no space left on device`)
	s.Probes["n1"].Stop(syscall.SIGTERM)
	startSharing(t, s, "n1")
	run("succeeded")
	check()
}
