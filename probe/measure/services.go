package measure

import (
	"context"
	"net"
	"time"

	"github.com/huddle-sched/huddle/internal/protocol"
)

// Service is a use of the test port other than a test, so that a probe needs no further port.
type Service byte

// The services follow the purposes of tests.
const (
	ClockService Service = iota + 16
	MoverService
	TransportService
)

// Handle passes each member's connection for a service to answer, and closes it when that returns.
func (t *Tester) Handle(service Service, answer func(net.Conn)) { t.services.Store(service, answer) }

// Open connects to a peer's service. The connection proves membership, and is not encrypted.
func (t *Tester) Open(ctx context.Context, peer protocol.Peer, service Service) (net.Conn, error) {
	conn, err := t.connect(ctx, peer, byte(service))
	if err == nil {
		_ = conn.SetDeadline(time.Time{})
	}
	return conn, err
}

func (t *Tester) serve(service Service, conn net.Conn) {
	if answer, offered := t.services.Load(service); offered {
		_ = conn.SetDeadline(time.Time{})
		answer.(func(net.Conn))(conn)
	}
}
