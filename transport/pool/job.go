package pool

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/huddle-sched/huddle/transport/internal/shared"
)

// statBlockBytes is the unit in which stat counts a file's blocks.
const statBlockBytes = 512

// Launch is a job's part on this node.
type Launch struct {
	// ID is the same on all of the job's nodes.
	ID     string
	Policy string
	// HostOf has each rank's node, and Self is this one.
	HostOf []int
	Self   int
	// User is the only one whose processes may join.
	User int
	// Dial connects to Answer on another of the job's nodes. Only members of the cluster may be able to.
	Dial func(ctx context.Context, host int) (net.Conn, error)
}

type job struct {
	Launch
	layout   shared.Layout
	listener *net.UnixListener
	// ctx ends when the job is removed, and visits are the goroutines that then end too.
	ctx    context.Context
	cancel context.CancelFunc
	visits sync.WaitGroup

	// The pool's mutex guards the rest. memory and file exist while any rank is attached.
	memory     *shared.Memory
	file       int
	attached   int
	joined     map[int]bool
	mailboxes  map[int]chan link
	swappedOut bool
}

// Admit lets a job's ranks join, and returns the variables that they need. Until one does, the job costs one socket.
func (p *Pool) Admit(launch Launch) (env []string, err error) {
	address := &net.UnixAddr{Name: "@huddle-" + rand.Text()}
	listener, err := net.ListenUnix(shared.Network, address)
	if err != nil {
		return nil, fmt.Errorf("opening the transport's socket: %w", err)
	}
	j := &job{Launch: launch, listener: listener, joined: map[int]bool{}, mailboxes: map[int]chan link{}}
	j.ctx, j.cancel = context.WithCancel(context.Background())
	j.layout.Size = len(launch.HostOf)
	for rank, host := range launch.HostOf {
		if host == launch.Self {
			j.layout.Local = append(j.layout.Local, rank)
		}
	}
	j.layout.RingBytes = p.window(1, j.layout) * BufferBytes

	p.mu.Lock()
	defer p.mu.Unlock()
	p.jobs[launch.ID] = j
	j.visits.Go(func() { p.listen(j) })
	return []string{shared.AddressVariable + "=" + address.Name}, nil
}

// Remove forgets a job, and reports whether any of its ranks here had joined.
// Ranks that still run go on with the windows that they have.
func (p *Pool) Remove(launch string) (used bool) {
	p.mu.Lock()
	j := p.jobs[launch]
	delete(p.jobs, launch)
	p.mu.Unlock()
	if j == nil {
		return false
	}
	j.cancel()
	j.listener.Close()
	j.visits.Wait()
	for _, mailbox := range j.mailboxes {
		for len(mailbox) > 0 {
			unix.Close((<-mailbox).socket)
		}
	}
	return len(j.joined) > 0
}

// attach gives a rank its place in the job's memory, which the first one makes.
func (p *Pool) attach(j *job, rank int) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case !j.isLocal(rank):
		return fmt.Errorf("the job has no rank %d on this node", rank)
	case j.joined[rank]:
		return fmt.Errorf("rank %d has joined before", rank)
	case j.layout.Channels() > p.buffers:
		return fmt.Errorf("the job needs a buffer for each of its %d channels on this node, and the pool has %d: raise the probe's --buffer-pool",
			j.layout.Channels(), p.buffers)
	case j.memory == nil:
		if j.file, err = shared.NewFile(j.layout.Bytes()); err != nil {
			return err
		}
		if j.memory, err = shared.Map(j.file, j.layout); err != nil {
			unix.Close(j.file)
			return err
		}
		// A window of its own lets the job go on if the probe dies before it is swapped in.
		j.memory.Buffers.Store(1)
		j.memory.Halted.Store(true)
		p.share()
	}
	j.joined[rank] = true
	j.attached++
	return nil
}

func (p *Pool) detach(j *job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if j.attached--; j.attached == 0 {
		j.memory.Unmap()
		unix.Close(j.file)
		j.memory = nil
		p.share()
	}
}

func (j *job) isLocal(rank int) bool {
	return rank >= 0 && rank < len(j.HostOf) && j.HostOf[rank] == j.Self
}

func (j *job) isQuiet() bool {
	for i, rings := range j.memory.Rings {
		receiving := j.memory.Ranks[i].InCall.Load()
		for from := range rings {
			if rings[from].IsWriting() || receiving && rings[from].Unread() > 0 {
				return false
			}
		}
	}
	return true
}

// reclaim halts the job, and takes the pages that hold nothing unread.
func (j *job) reclaim() {
	j.memory.Halted.Store(true)
	for _, rings := range j.memory.Rings {
		for from := range rings {
			// A failure leaves the pages with the job, and harms no message.
			rings[from].Reclaim(func(offset, length int) { _ = shared.Release(j.file, offset, length) })
		}
	}
}

func (j *job) held() int {
	var status unix.Stat_t
	_ = unix.Fstat(j.file, &status)
	return int(status.Blocks) * statBlockBytes
}
