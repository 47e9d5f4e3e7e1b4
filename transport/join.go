package transport

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/huddle-sched/huddle/coscheduler/policy"
	"github.com/huddle-sched/huddle/transport/internal/shared"
)

// Join connects this process to the other ranks of its job. It returns once they have all called it, or ctx ends.
// A rank can join only once.
func Join(ctx context.Context) (*Job, error) {
	address := os.Getenv(shared.AddressVariable)
	rank, err := strconv.Atoi(os.Getenv("RANK"))
	if address == "" || err != nil {
		return nil, ErrNoJob
	}
	probe, err := net.DialUnix(shared.Network, nil, &net.UnixAddr{Name: address})
	if err != nil {
		return nil, fmt.Errorf("transport: the probe that started this job is gone: %w", err)
	}
	j := &Job{rank: rank, probe: probe}
	stop := context.AfterFunc(ctx, func() { _ = probe.CloseRead() })
	if err = j.mapMemory(); err == nil {
		err = j.connect()
	}
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		j.release()
		return nil, fmt.Errorf("transport: rank %d cannot join: %w", rank, err)
	}
	return j, nil
}

func (j *Job) mapMemory() error {
	// Anyone may take the address once the probe is gone.
	if user, err := shared.PeerUser(j.probe); err != nil || user != 0 && user != os.Geteuid() {
		return cmp.Or(err, fmt.Errorf("user %d, who is not the probe's, answers at its address", user))
	}
	// If this fails, the reason is in the answer.
	_ = shared.Send(j.probe, shared.Hello{Version: shared.Version, Rank: j.rank})
	handout, file, err := shared.ReceiveHandout(j.probe)
	if err != nil {
		return err
	}
	defer unix.Close(file)
	if j.policy, err = policy.Lookup(handout.Policy); err != nil {
		return err
	}
	layout := handout.Layout
	if j.memory, err = shared.Map(file, layout); err != nil {
		return err
	}

	own := slices.Index(layout.Local, j.rank)
	j.self = &j.memory.Ranks[own]
	for rank := range layout.Size {
		j.peers = append(j.peers, &peer{in: shared.NoFile, out: shared.NoFile, incoming: &j.memory.Rings[own][rank]})
	}
	for i, rank := range layout.Local {
		j.peers[rank].neighbour, j.peers[rank].outgoing = &j.memory.Ranks[i], &j.memory.Rings[i][j.rank]
	}
	return j.prepareWaits(len(layout.Local) < layout.Size)
}

func (j *Job) connect() error {
	for range 2 * (len(j.peers) - 1) {
		handout, socket, err := shared.ReceiveHandout(j.probe)
		switch {
		case err != nil:
			return err
		case handout.Inbound:
			j.peers[handout.Peer].in = socket
		default:
			j.peers[handout.Peer].out = socket
		}
	}
	// This gives the first credits, so that others can send before this rank first receives.
	j.tend()
	return nil
}
