//go:build linux

package server_test

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/coscheduler/transfer"
	"github.com/huddle-sched/huddle/coscheduler/transfer/plantest"
	"github.com/huddle-sched/huddle/probe"
)

func TestPlansThatComeTogetherShareARound(t *testing.T) {
	s := newSite(t, paused)
	network := plantest.Racks(2, 4, 400, 100)
	s.declare(withCPUs(network.Known.Cluster(), 1))
	// A busy machine may spread them over several rounds, and each round must hold.
	s.eventually("two requests share a round", func() bool {
		var mu sync.Mutex
		var submitters sync.WaitGroup
		flowsAt, plansAt := map[time.Time][][]transfer.Flow{}, map[time.Time][]transfer.Plan{}
		for seed := range uint64(6) {
			flows, request := plantest.NewSource(seed, 1e6).Random(8, 20), client.TransferRequest{}
			for _, flow := range flows {
				request.Transfers = append(request.Transfers, client.TransferRow(flow))
			}
			submitters.Go(func() {
				answer, err := s.api.SubmitTransfer(s.Context(), request)
				if err != nil || answer.State != client.Succeeded {
					t.Errorf("got %s, %v", answer.State, err)
				}
				plan := transfer.Plan{Makespan: answer.Makespan, LowerBound: answer.LowerBound}
				for _, piece := range answer.Transfers {
					plan.Pieces = append(plan.Pieces, transfer.Piece(piece))
				}
				mu.Lock()
				defer mu.Unlock()
				flowsAt[answer.PlannedAt], plansAt[answer.PlannedAt] = append(flowsAt[answer.PlannedAt], flows), append(plansAt[answer.PlannedAt], plan)
			})
		}
		submitters.Wait()
		for at, plans := range plansAt {
			if err := plantest.Check(network, flowsAt[at], 0, plans...); err != nil {
				t.Fatal(err)
			}
		}
		return len(plansAt) < 6
	})
}

func TestPlansAreKeptForTheirOwners(t *testing.T) {
	s, ctx := newSite(t, paused), t.Context()
	const body = `{"bandwidth_mbps":8,"transfers":[{"src":"a","dst":"b","bytes":2000000}]}`
	as := []string{"Authorization", "Bearer " + s.token("owner", client.Submit), "Idempotency-Key", "once"}
	first := s.send("POST", "/v1/transfers", body, as...)
	s.restart()
	if again := s.send("POST", "/v1/transfers", body, as...); first.status != http.StatusCreated || again.body != first.body || !strings.Contains(first.body, `"makespan":2,`) {
		t.Errorf("got %+v, and then %+v", first, again)
	}
	if other := s.send("POST", "/v1/transfers", `{"transfers":[]}`, as...); other.status != http.StatusUnprocessableEntity {
		t.Errorf("another body under the same key got %+v", other)
	}
	listed, stranger := must(s.api.Transfers(ctx))(t), s.as("stranger", client.Submit)
	if len(listed) != 1 || listed[0].Owner != "owner" || listed[0].Transfers != nil || len(must(stranger.Transfers(ctx))(t)) > 0 {
		t.Fatalf("the list is %+v, or a stranger sees it", listed)
	}
	if _, err := stranger.Transfer(ctx, listed[0].ID); statusOf(err) != http.StatusNotFound {
		t.Errorf("a stranger got %v", err)
	}
	for body, pointer := range map[string]string{
		`{}`:                                    "#/transfers",
		`{"transfers":[{"src":"a","dst":"b"}]}`: "#/transfers/0/bytes",
		`{"transfers":[{"src":"a","dst":"b","bytes":1}]}`:                     "#/transfers/0",
		`{"bandwidth_mbps":1,"transfers":[{"src":"a","dst":"b","bytes":-1}]}`: "#/transfers/0",
		`{"transfers":[],"algorithm":"best"}`:                                 "#/algorithm",
		`{"transfers":[],"guard":"-1s"}`:                                      "#/guard",
		`{"files":[{"src":"a","dst":"b","path":"../x"}]}`:                     "#/files/0",
		`{"files":[{"src":"a","dst":"b","path":"x"}]}`:                        "#/files/0",
		`{"files":[{"src":"a","dst":"b","path":"x"}],"guard":"1s"}`:           "#/files",
	} {
		if got := s.send("POST", "/v1/transfers", body); got.status != http.StatusUnprocessableEntity || !strings.Contains(got.body, `"`+pointer+`"`) {
			t.Errorf("%s: got %d %s", body, got.status, got.body)
		}
	}
}

// trickle keeps a transfer under way without filling the disk.
type trickle struct{ net.Conn }

func (t trickle) Read(buffer []byte) (int, error) {
	time.Sleep(5 * time.Millisecond)
	return t.Conn.Read(buffer)
}

func (s *site) startSharing(name string) {
	config := probe.DefaultConfig()
	config.JoinToken, config.Name, config.Port, config.Log = s.JoinToken, name, 0, quiet
	config.DataDir, config.Share = filepath.Join(s.dir, name), filepath.Join(s.dir, name+"-share")
	config.Dial = func(ctx context.Context, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", address)
		return trickle{conn}, err
	}
	if err := os.Mkdir(config.Share, 0o755); err != nil {
		s.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- probe.Run(s.Context(), config) }()
	s.Cleanup(func() {
		if err := <-ended; err != nil {
			s.Error(err)
		}
	})
	s.awaitState(name, client.Alive)
}

func TestFilesMoveAcrossARestartAndSmallRequestsOvertake(t *testing.T) {
	s, ctx := newSite(t, paused), t.Context()
	const src, dst = "src", "dst"
	s.startSharing(src)
	s.startSharing(dst)
	at := func(node, name string) string { return filepath.Join(s.dir, node+"-share", name) }
	submit := func(name string, size int64) string {
		file := must(os.Create(at(src, name)))(t)
		must(file.WriteAt([]byte(name), size))(t)
		file.Close()
		return must(s.api.SubmitTransfer(ctx, client.TransferRequest{Files: []client.TransferFile{{Src: src, Dst: dst, Path: name}}}))(t).ID
	}
	// The endless file is sparse, and only its start is ever sent.
	endless := submit("endless", 1<<40)
	s.eventually("bytes arrive", func() bool { return must(s.api.Transfer(ctx, endless))(t).Progress.BytesDone > 0 })
	s.restart()
	s.eventually("it is carried on", func() bool { return must(s.api.Transfer(ctx, endless))(t).Progress.BytesDone > 0 })

	small := must(s.api.AwaitTransfer(ctx, submit("small", 1<<20), time.Minute))(t)
	if small.State != client.Succeeded || small.Algorithm != "round" || !bytes.Equal(must(os.ReadFile(at(dst, "small")))(t), must(os.ReadFile(at(src, "small")))(t)) {
		t.Errorf("got %+v", small)
	}
	if _, err := s.as("stranger", client.Submit).CancelTransfer(ctx, endless); statusOf(err) != http.StatusNotFound {
		t.Errorf("a stranger's cancel got %v", err)
	}
	cancelled := must(s.api.CancelTransfer(ctx, endless))(t)
	if left := must(os.ReadDir(at(dst, "")))(t); cancelled.State != client.Cancelled || len(left) != 1 {
		t.Errorf("it is %s, and leaves %v", cancelled.State, left)
	}
	if again := must(s.api.AwaitTransfer(ctx, submit("small", 10), time.Minute))(t); again.State != client.Failed || !strings.Contains(again.Reason, dst+`: "small" exists`) {
		t.Errorf("got %+v", again)
	}
}

func TestNoMoreThan256TransfersAreUnfinished(t *testing.T) {
	s, ctx := newSite(t, paused), t.Context()
	s.startSharing("src")
	s.startSharing("dst")
	source := must(os.Create(filepath.Join(s.dir, "src-share", "endless")))(t)
	must(source.WriteAt([]byte{1}, 1<<40))(t)
	source.Close()
	submit := func(number int) response {
		return s.send("POST", "/v1/transfers", fmt.Sprintf(`{"files":[{"src":"src","dst":"dst","path":"endless","dst_path":"%d"}]}`, number))
	}
	var submitters sync.WaitGroup
	for number := range 300 {
		submitters.Go(func() { submit(number) })
	}
	submitters.Wait()
	listed := must(s.api.Transfers(ctx))(t)
	if refused := submit(300); len(listed) != 256 || refused.status != http.StatusTooManyRequests || refused.header.Get("Retry-After") == "" {
		t.Fatalf("%d were taken, and the next got %+v", len(listed), refused)
	}
	must(s.api.CancelTransfer(ctx, listed[0].ID))(t)
	if taken := submit(300); taken.status != http.StatusCreated {
		t.Errorf("after a cancellation the next got %+v", taken)
	}
}
