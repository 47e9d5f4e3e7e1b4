package measure

import (
	"net/netip"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/protocol"
)

var loopback = netip.MustParseAddr("127.0.0.1")

func startTester(t *testing.T, id, key string) (*Tester, protocol.Peer) {
	t.Helper()
	tester, err := listen(netip.AddrPortFrom(loopback, 0), id, dialFrom(loopback))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { tester.Close() })
	if key != "" {
		tester.SetKey([]byte(key))
	}
	return tester, protocol.Peer{ID: id, Address: netip.AddrPortFrom(loopback, tester.Port()).String()}
}

func TestOnlyTheIntendedMemberAnswers(t *testing.T) {
	sender, _ := startTester(t, "sender", "key")
	_, member := startTester(t, "member", "key")
	_, stranger := startTester(t, "stranger", "other key")
	_, unjoined := startTester(t, "unjoined", "")
	gone, absent := startTester(t, "absent", "key")
	gone.Close()
	peers := []protocol.Peer{member, stranger, unjoined, absent, {ID: "earlier tenant", Address: member.Address}}

	send := protocol.Send{Duration: 20 * time.Millisecond}
	for _, peer := range peers {
		send.Flows = append(send.Flows, protocol.Flow{To: peer, Streams: 2, MaxBytes: cluster.GiB})
	}
	latencies, flows := sender.Ping(t.Context(), peers), sender.Send(t.Context(), send)
	for i, peer := range peers {
		if answers := peer == member; (latencies[i] > 0) != answers || (latencies[i] == protocol.NoAnswer) == answers || (flows[i].Rate > 0) != answers {
			t.Errorf("%s: %v and %v", peer.ID, latencies[i], flows[i].Rate)
		}
	}
}

func TestAFlowStopsAtItsBytes(t *testing.T) {
	sender, _ := startTester(t, "sender", "key")
	receiver, peer := startTester(t, "receiver", "key")
	const most = 8 * cluster.MiB
	result := sender.Send(t.Context(), protocol.Send{Duration: time.Second, Flows: []protocol.Flow{{To: peer, Streams: 4, MaxBytes: most}}})[0]
	// The kernel may send some bytes twice.
	if received := cluster.Bytes(receiver.received.Load()); received > most || result.Sent < received || result.Rate <= 0 {
		t.Errorf("%v were received, and the result is %+v", received, result)
	}
}
