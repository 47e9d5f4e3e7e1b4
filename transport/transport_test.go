//go:build linux

package transport_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/coscheduler/policy"
	"github.com/huddle-sched/huddle/transport"
	"github.com/huddle-sched/huddle/transport/pool"
)

func TestEveryPolicyDeliversWithinAndAcrossNodes(t *testing.T) {
	for _, name := range policy.Names() {
		t.Run(name, func(t *testing.T) {
			finish(t, start(t, up(t, pool.DefaultBytes, pool.Switch), "brief chatter", name, 0, 1, 0))
		})
	}
}

func TestOneCreditIsEnough(t *testing.T) {
	finish(t, start(t, up(t, 4*pool.BufferBytes, pool.Switch), "brief chatter", "cc", 0, 1, 0))
}

func TestPrograms(t *testing.T) {
	for program, want := range map[string]string{
		"swap sizes":  "",
		"overlap":     transport.ErrConcurrent.Error(),
		"last words":  "true transport: rank 1 has closed or died",
		"leave early": "transport: rank 1 has closed or died",
	} {
		for name, hostOf := range layouts {
			t.Run(program+" on "+name, func(t *testing.T) {
				if got := finish(t, start(t, up(t, smallPool, pool.Switch), program, "cc", hostOf...)); got != want {
					t.Errorf("the job printed %q, want %q", got, want)
				}
			})
		}
	}
}

func TestReceiveAnyHearsEveryoneInOrder(t *testing.T) {
	got := finish(t, start(t, up(t, smallPool, pool.Switch), "gather", "sb", 0, 0, 1, 1))
	if want := "[0 20 20 20] transport: every other rank has closed or died"; got != want {
		t.Errorf("the job printed %q, want %q", got, want)
	}
}

func TestAWaitingRankTakesInOnlySoMuch(t *testing.T) {
	const limitMiB = 64
	sent, err := strconv.Atoi(finish(t, start(t, up(t, smallPool, pool.Switch), "overrun", "cc", 0, 0, 0)))
	if err != nil || sent > limitMiB {
		t.Errorf("%d MiB were taken in unasked (%v)", sent, err)
	}
}

func TestManyRanksJoin(t *testing.T) {
	finish(t, start(t, up(t, pool.DefaultBytes, pool.Switch), "brief chatter", "cc", slices.Repeat([]int{0, 1}, 8)...))
}

func TestMisuseIsExplained(t *testing.T) {
	want := `transport: there is no rank 1: the job has ranks 0 to 0
transport: there is no rank -1: the job has ranks 0 to 0
transport: this rank has sent itself nothing to receive
transport: rank 0 cannot join: rank 0 has joined before
transport: the job is closed
transport: the job is closed`
	if got := finish(t, start(t, up(t, smallPool, pool.Switch), "misuse", "gang", 0)); got != want {
		t.Errorf("the job printed\n%s\nwant\n%s", got, want)
	}
}

func joinWith(ctx context.Context, t *testing.T, env ...string) error {
	for _, setting := range env {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	_, err := transport.Join(ctx)
	return err
}

func TestJoinRefusals(t *testing.T) {
	if err := joinWith(t.Context(), t, "HUDDLE_TRANSPORT=", "RANK=0"); !errors.Is(err, transport.ErrNoJob) {
		t.Errorf("outside a job: %v", err)
	}
	for want, test := range map[string]struct {
		launch pool.Launch
		rank   string
	}{
		"the job belongs to another user":    {pool.Launch{HostOf: []int{0}, User: os.Geteuid() + 1}, "0"},
		"the job has no rank 1 on this node": {pool.Launch{HostOf: []int{0, 1}, User: os.Geteuid()}, "1"},
		"the job has no rank 7 on this node": {pool.Launch{HostOf: []int{0, 1}, User: os.Geteuid()}, "7"},
		"72 channels on this node, and the pool has 64: raise the probe's --buffer-pool": {
			pool.Launch{HostOf: make([]int, 9), User: os.Geteuid()}, "0"},
	} {
		buffers := pool.New(smallPool, pool.Switch)
		env, err := buffers.Admit(test.launch)
		must(t, err)
		if err := joinWith(t.Context(), t, append(env, "RANK="+test.rank)...); err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		if buffers.Remove(test.launch.ID) {
			t.Errorf("a refused rank counts as having joined: %s", want)
		}
	}
}

func TestJoinEndsWithItsContext(t *testing.T) {
	job, err := up(t, smallPool, pool.Switch).Admit("gang", 0, 1)
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := joinWith(ctx, t, job.Env[0]...); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("with a rank that never joins: %v", err)
	}
}
