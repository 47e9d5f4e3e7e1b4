package web_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/emunet"
)

const (
	talkCommand = "talk"
	talked      = 3 << 20
)

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == talkCommand {
		if err := talk(os.Args[2]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

// talk is a job in which rank 1 sends rank 0 three MiB, and stays connected for a time.
func talk(linger string) error {
	pause, err := time.ParseDuration(linger)
	if err != nil {
		return err
	}
	address := net.JoinHostPort(os.Getenv("MASTER_ADDR"), os.Getenv("MASTER_PORT"))
	if os.Getenv("RANK") == "0" {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return err
		}
		connection, err := listener.Accept()
		if err == nil {
			_, err = io.Copy(io.Discard, connection)
		}
		return err
	}
	connection, err := net.Dial("tcp", address)
	for deadline := time.Now().Add(patience); err != nil && time.Now().Before(deadline); time.Sleep(retryPause) {
		connection, err = net.Dial("tcp", address)
	}
	if err == nil {
		defer connection.Close()
		_, err = connection.Write(make([]byte, talked))
		time.Sleep(pause)
	}
	return err
}

func TestJobs(t *testing.T) {
	network := emunet.Racks([]int{2}, 400, 400, 1)
	for i := range network.Nodes {
		network.Nodes[i].CPUs = 1
	}
	s := startSite(t, network)
	_, err := s.Discover(func(client.Discovery) {})
	check(t, err)
	t.Parallel()
	submit := func(t *testing.T, name string, exclusive bool, command ...string) client.Job {
		t.Helper()
		job, err := s.Client.Submit(t.Context(), client.JobRequest{Name: name, Exclusive: exclusive, Command: command, PlacementRequest: client.PlacementRequest{Ranks: 2}})
		check(t, err)
		return job
	}

	t.Run("a job is submitted, followed and cancelled", func(t *testing.T) {
		p := s.openAs(t, s.token(t, "ada", client.Submit), "jobs")
		p.press("Submit a job")
		p.fill(named("command"), `sh -c 'echo`+kb.Enter)
		p.await("form", "quote that is not closed")
		p.fill(named("name"), markup)
		p.fill(named("command"), `sh -c 'printf "10 %%\r"; printf "caf\303"; sleep 0.1; printf "\251\n"; echo "$0" >&2; sleep 600' "`+markup+`"`)
		p.fill(named("time_limit"), "soon"+kb.Enter)
		p.await("form", "Time limit:")
		p.fill(named("time_limit"), "1h"+kb.Enter)
		p.await("h1", markup)
		p.await(".output .stderr", markup)
		p.await(".output", "café")
		p.expect(shownBy(".output [data-rank]:not(.stderr)"), "café")
		p.expectNoMarkup()
		p.press("Cancel")
		p.await("main .status", "cancelled")
	})

	t.Run("the matrix and the queue follow the jobs, and a submitter sees no other's", func(t *testing.T) {
		p := s.open(t, "jobs")
		p.await(cardNamed("Gang matrix"), "Every CPU is idle")
		jobs := []client.Job{submit(t, "first", false, "sleep", "600"), submit(t, "second", false, "sleep", "600")}
		p.await(cardNamed("Gang matrix"), "2 slots take turns")
		p.point("Gang matrix", kb.ArrowRight+kb.ArrowRight+kb.ArrowDown, "n1, CPUs 0 second")
		jobs = append(jobs, submit(t, markup, true, "true"))
		p.await(cardNamed("Waiting"), "1 in all", markup+" admin", "waits for running jobs to end")
		p.expectNoMarkup()

		p = s.openAs(t, s.token(t, "bob", client.Submit), "jobs")
		p.point("Gang matrix", kb.ArrowRight, "Another’s job")
		p.await(cardNamed("Running"), "No jobs here")
		p = s.openAs(t, s.token(t, "wall", client.Read), "jobs/"+jobs[0].ID)
		p.await(cardNamed("Details"), "n0: ")
		p.expect(shownBy("main button, "+cardNamed("Output")), "")
		for _, job := range jobs {
			_, err := s.Client.Cancel(t.Context(), job.ID)
			check(t, err)
		}
	})

	t.Run("a reason stays text", func(t *testing.T) {
		submit(t, "absent", false, markup)
		p := s.open(t, "jobs?show=ended")
		p.await("tbody tr:first-child", "absent failed", markup)
		p.expectNoMarkup()
	})

	t.Run("the traffic of an ended job is drawn", func(t *testing.T) {
		program, err := os.Executable()
		check(t, err)
		p := s.open(t, "jobs")
		// Sockets are sampled, and more rarely on a busy machine, so the job lingers for longer until it is seen.
		for linger, seen := time.Second, false; !seen && linger < patience/4; linger *= 2 {
			job := submit(t, "talker"+linger.String(), false, program, talkCommand, linger.String())
			p.visit("jobs/"+job.ID).await("main", job.Name, "succeeded")
			traffic, err := s.Client.JobTraffic(t.Context(), job.ID)
			check(t, err)
			seen = slices.ContainsFunc(traffic.Traffic, func(flow client.Flow) bool { return flow.Bytes == talked })
		}
		p.point("Learned traffic", kb.ArrowDown+kb.ArrowDown, "Rank 1 → 0 3 MiB")
	})
}
