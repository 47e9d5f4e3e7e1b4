//go:build linux

package mover

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/internal/protocol"
)

const (
	patience  = time.Minute
	never     = time.Hour
	requestID = "request"
)

// node is a real mover on loopback.
type node struct {
	*testing.T
	*Mover
	peer    protocol.Peer
	account *Account
	// fetched counts what its own connections have brought.
	fetched atomic.Int64
	rounds  int
}

type counted struct {
	net.Conn
	count *atomic.Int64
}

func (c counted) Read(buffer []byte) (int, error) {
	count, err := c.Conn.Read(buffer)
	c.count.Add(int64(count))
	return count, err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newNode(t *testing.T) *node {
	public, key, err := ed25519.GenerateKey(nil)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	n := &node{T: t, peer: protocol.Peer{ID: protocol.NodeID(public), Address: listener.Addr().String()}}
	n.Mover, err = New(t.Context(), Config{Share: t.TempDir(), Key: key,
		Account: func(protocol.Submitter) (*Account, error) { return n.account, nil },
		Dial: func(ctx context.Context, peer protocol.Peer) (net.Conn, error) {
			conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", peer.Address)
			return counted{conn, &n.fetched}, err
		}})
	must(t, err)
	t.Cleanup(func() {
		listener.Close()
		n.drop(false)
	})
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func(conn net.Conn) {
				defer conn.Close()
				n.Answer(conn)
			}(conn)
		}
	}()
	return n
}

func (n *node) do(task protocol.TransferTask) protocol.TransferResult {
	task.Request = requestID
	return n.Do(context.Background(), task)
}

func (n *node) drop(discard bool) { n.do(protocol.TransferTask{Drop: true, Discard: discard}) }

func (n *node) path(name string) string { return filepath.Join(n.Share, name) }

func (n *node) write(name string, size int) []byte {
	content := make([]byte, size)
	_, _ = rand.Read(content)
	must(n.T, os.MkdirAll(filepath.Dir(n.path(name)), 0o755))
	must(n.T, os.WriteFile(n.path(name), content, 0o644))
	return content
}

func (n *node) holds(name string, want []byte) {
	n.Helper()
	if got, err := os.ReadFile(n.path(name)); err != nil || !bytes.Equal(got, want) {
		n.Errorf("%s has other contents than it should: %v", name, err)
	}
}

func (n *node) partials() []string {
	found, _ := filepath.Glob(n.path(".huddle-*"))
	return found
}

// expect prepares a stream, and returns why that failed, if it did. A path may be "from>to".
func (n *node) expect(number int, from *node, overwrite bool, paths ...string) string {
	offer, targets := protocol.OfferedStream{Stream: number, To: n.peer.ID}, []string{}
	for _, path := range paths {
		ends := strings.Split(path, ">")
		offer.Paths, targets = append(offer.Paths, ends[0]), append(targets, ends[len(ends)-1])
	}
	offered := from.do(protocol.TransferTask{Offer: &protocol.Offer{Streams: []protocol.OfferedStream{offer}}})
	if offered.Failure != "" {
		return offered.Failure
	}
	for i, target := range targets {
		offered.Files[0][i].Path = target
	}
	return n.do(protocol.TransferTask{Expect: &protocol.Expect{Overwrite: overwrite, Connect: number%2 == 0,
		Streams: []protocol.ExpectedStream{{Stream: number, From: from.peer, Files: offered.Files[0]}}}}).Failure
}

func (n *node) schedule(peers map[string]protocol.Peer, turns ...protocol.Turn) {
	for i := range turns {
		turns[i].Request = requestID
	}
	n.rounds++
	n.do(protocol.TransferTask{Timetable: &protocol.TransferTimetable{Round: protocol.Round{Series: "test", Number: n.rounds}, Turns: turns, Peers: peers}})
}

// await returns the first report that has a failure, or in which the streams together have come so far.
func (n *node) await(files int, bytes int64) protocol.TransferResult {
	n.Helper()
	for deadline := time.Now().Add(patience); ; {
		result, sum := n.do(protocol.TransferTask{Report: 10 * time.Millisecond}), protocol.StreamProgress{}
		for _, stream := range result.Progress {
			sum.Files, sum.Bytes = sum.Files+stream.Files, sum.Bytes+stream.Bytes
		}
		if result.Failure != "" || (sum.Files >= files && sum.Bytes >= bytes) {
			return result
		} else if time.Now().After(deadline) {
			n.Fatalf("stuck at %+v", result)
		}
	}
}

// fetch copies files in one turn, and returns why that failed, if it did.
func (n *node) fetch(from *node, overwrite bool, paths ...string) string {
	defer from.drop(false)
	defer n.drop(false)
	if failure := n.expect(0, from, overwrite, paths...); failure != "" {
		return failure
	}
	n.schedule(nil, protocol.Turn{Until: 1 << 40})
	return n.await(len(paths), 0).Failure
}

// wantFailure checks a failure's text. An empty want stands for none.
func wantFailure(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) || (want == "" && got != "") {
		t.Errorf("the failure is %q, want %q", got, want)
	}
}
