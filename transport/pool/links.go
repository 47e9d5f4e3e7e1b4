package pool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/huddle-sched/huddle/transport/internal/shared"
)

const (
	// callPatience bounds the words between two probes. A rank has no such limit, since it may be frozen.
	callPatience = 30 * time.Second
	maxCallBytes = 1 << 10
	acceptPause  = 50 * time.Millisecond
)

// link is one end of a channel, on its way to a rank.
type link struct {
	shared.Handout
	socket int
}

// call is what one probe says to another to open a channel. One byte accepts it, and the rest is the ranks' own.
type call struct {
	Version int    `json:"version"`
	Launch  string `json:"launch"`
	From    int    `json:"from"`
	To      int    `json:"to"`
}

func (p *Pool) listen(j *job) {
	for j.ctx.Err() == nil {
		conn, err := j.listener.AcceptUnix()
		if err != nil {
			if !errors.Is(err, net.ErrClosed) {
				time.Sleep(acceptPause)
			}
			continue
		}
		j.visits.Go(func() {
			defer conn.Close()
			defer context.AfterFunc(j.ctx, func() { conn.Close() })()
			if err := p.serve(j, conn); err != nil {
				_ = shared.Send(conn, shared.Handout{Refusal: err.Error()})
			}
		})
	}
}

// serve hands a rank its memory and its sockets, and returns when the rank has gone.
func (p *Pool) serve(j *job, conn *net.UnixConn) error {
	if user, err := shared.PeerUser(conn); err != nil || user != j.User {
		return cmp.Or(err, errors.New("the job belongs to another user"))
	}
	hello, err := shared.ReceiveHello(conn)
	if err != nil || hello.Version != shared.Version {
		return fmt.Errorf("the probe speaks version %d of the transport: build the program with the probe's release of Huddle", shared.Version)
	}
	if err := p.attach(j, hello.Rank); err != nil {
		return err
	}
	defer p.detach(j)

	// A rank that has died still gets its channels, whose closing tells the others.
	_ = shared.Send(conn, shared.Handout{Layout: j.layout, Policy: j.Policy}, j.file)
	hand := func(l link) {
		_ = shared.Send(conn, l.Handout, l.socket)
		unix.Close(l.socket)
	}
	for to := range j.layout.Size {
		if to == hello.Rank {
			continue
		}
		socket, err := p.open(j, hello.Rank, to)
		if err != nil {
			return fmt.Errorf("reaching rank %d: %w", to, err)
		}
		hand(link{shared.Handout{Peer: to}, socket})
	}
	p.mu.Lock()
	mailbox := j.mailbox(hello.Rank)
	p.mu.Unlock()
	for range j.layout.Size - 1 {
		select {
		case l := <-mailbox:
			hand(l)
		case <-j.ctx.Done():
			return nil
		}
	}
	_, _ = io.Copy(io.Discard, conn)
	return nil
}

// open makes a channel, and returns the sender's end of it.
func (p *Pool) open(j *job, from, to int) (socket int, err error) {
	opening := call{Version: shared.Version, Launch: j.ID, From: from, To: to}
	if j.isLocal(to) {
		pair, err := shared.SocketPair()
		if err != nil {
			return shared.NoFile, err
		}
		p.deliver(opening, pair[0])
		return pair[1], nil
	}
	conn, err := j.Dial(j.ctx, j.HostOf[to])
	if err != nil {
		return shared.NoFile, err
	}
	defer conn.Close()
	defer context.AfterFunc(j.ctx, func() { conn.Close() })()
	_ = conn.SetDeadline(time.Now().Add(callPatience))
	text, _ := json.Marshal(opening)
	if _, err = conn.Write(text); err == nil {
		_, err = conn.Read(text[:1])
	}
	if err != nil {
		return shared.NoFile, fmt.Errorf("its probe does not take the call: %w", err)
	}
	return duplicate(conn)
}

// Answer takes a channel that another node's pool opens. The caller vouches for the connection, and closes it afterwards.
func (p *Pool) Answer(conn net.Conn) {
	_ = conn.SetDeadline(time.Now().Add(callPatience))
	var opening call
	if json.NewDecoder(io.LimitReader(conn, maxCallBytes)).Decode(&opening) != nil || opening.Version != shared.Version {
		return
	}
	p.mu.Lock()
	expected := p.jobs[opening.Launch].expects(opening)
	p.mu.Unlock()
	if !expected {
		return
	}
	if socket, err := duplicate(conn); err == nil {
		_, _ = conn.Write([]byte{0})
		p.deliver(opening, socket)
	}
}

// deliver leaves the receiver's end of a channel for its rank, or else closes it.
func (p *Pool) deliver(opening call, socket int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if j := p.jobs[opening.Launch]; j.expects(opening) {
		j.mailbox(opening.To) <- link{shared.Handout{Peer: opening.From, Inbound: true}, socket}
	} else {
		unix.Close(socket)
	}
}

func (j *job) expects(c call) bool {
	return j != nil && j.isLocal(c.To) && c.From >= 0 && c.From < j.layout.Size && c.From != c.To &&
		len(j.mailbox(c.To)) < j.layout.Size-1
}

func (j *job) mailbox(rank int) chan link {
	if j.mailboxes[rank] == nil {
		j.mailboxes[rank] = make(chan link, j.layout.Size-1)
	}
	return j.mailboxes[rank]
}

func duplicate(conn net.Conn) (socket int, err error) {
	kernels, isSocket := conn.(syscall.Conn)
	if !isSocket {
		return shared.NoFile, errors.New("the link between the nodes is emulated")
	}
	raw, err := kernels.SyscallConn()
	if err != nil {
		return shared.NoFile, err
	}
	controlErr := raw.Control(func(original uintptr) { socket, err = unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, 0) })
	return socket, cmp.Or(controlErr, err)
}
