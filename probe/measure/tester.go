// Package measure reads a host's resources and load, and tests the links to its peers.
package measure

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/protocol"
)

// What a connection to the test port is for; the last byte of its greeting.
const (
	purposeEcho byte = iota + 1
	purposeSink
)

const (
	challengeBytes = 16
	greetTimeout   = 2 * time.Second
	// longestTest bounds how long any peer may hold a connection.
	longestTest    = 30 * time.Second
	maxConnections = 2048
	acceptPause    = 50 * time.Millisecond
)

// Dialer connects to a peer's test port.
type Dialer func(ctx context.Context, address string) (net.Conn, error)

func dialFrom(local netip.Addr) Dialer {
	dialer := net.Dialer{LocalAddr: net.TCPAddrFromAddrPort(netip.AddrPortFrom(local, 0))}
	return func(ctx context.Context, address string) (net.Conn, error) {
		return dialer.DialContext(ctx, "tcp", address)
	}
}

// Tester runs tests against other nodes, and answers theirs.
type Tester struct {
	id       string
	dial     Dialer
	listener net.Listener
	key      atomic.Pointer[[]byte]
	services sync.Map
	// sent and received count test bytes, which are not the node's own traffic.
	sent, received atomic.Int64

	mu            sync.Mutex
	lastLatency   cluster.Microseconds
	lastBandwidth cluster.Mbps
}

func listen(address netip.AddrPort, id string, dial Dialer) (*Tester, error) {
	listener, err := net.Listen("tcp", address.String())
	if err != nil {
		return nil, err
	}
	t := &Tester{id: id, dial: dial, listener: listener}
	go t.accept()
	return t, nil
}

// SetKey sets the secret that members of the cluster share. Until then the port answers no one.
func (t *Tester) SetKey(key []byte) { t.key.Store(&key) }

// Port returns the number of the test port.
func (t *Tester) Port() uint16 { return t.listener.Addr().(*net.TCPAddr).AddrPort().Port() }

// Close shuts the test port.
func (t *Tester) Close() error { return t.listener.Close() }

func (t *Tester) accept() {
	slots := make(chan struct{}, maxConnections)
	for {
		slots <- struct{}{}
		conn, err := t.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		go func() {
			defer func() { <-slots }()
			if err == nil {
				t.answer(conn)
			}
		}()
		if err != nil {
			time.Sleep(acceptPause)
		}
	}
}

func (t *Tester) answer(conn net.Conn) {
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(greetTimeout))
	challenge, greeting := make([]byte, challengeBytes), make([]byte, sha256.Size+1)
	_, _ = rand.Read(challenge)
	if _, err := conn.Write(challenge); err != nil {
		return
	}
	if _, err := io.ReadFull(conn, greeting); err != nil {
		return
	}
	if proof := t.prove(challenge, t.id); proof == nil || !hmac.Equal(proof, greeting[:sha256.Size]) {
		return
	}
	_ = conn.SetDeadline(time.Now().Add(longestTest))
	switch greeting[sha256.Size] {
	case purposeEcho:
		echo(conn)
	case purposeSink:
		t.sink(conn)
	default:
		t.serve(Service(greeting[sha256.Size]), conn)
	}
}

// prove names the receiver too, so that a reused address never passes for another node.
func (t *Tester) prove(challenge []byte, receiver string) []byte {
	key := t.key.Load()
	if key == nil {
		return nil
	}
	mac := hmac.New(sha256.New, *key)
	mac.Write(challenge)
	mac.Write([]byte(receiver))
	return mac.Sum(nil)
}

func (t *Tester) connect(ctx context.Context, peer protocol.Peer, purpose byte) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, greetTimeout)
	defer cancel()
	conn, err := t.dial(ctx, peer.Address)
	if err != nil {
		return nil, err
	}
	_ = conn.SetDeadline(time.Now().Add(greetTimeout))
	challenge := make([]byte, challengeBytes)
	if _, err = io.ReadFull(conn, challenge); err == nil {
		_, err = conn.Write(append(t.prove(challenge, peer.ID), purpose))
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}
