package protocol

import (
	"net/netip"
	"slices"
	"testing"
)

func TestSocketsAreJoinedByTheirEnds(t *testing.T) {
	socket := func(rank int32, local, remote string, sent, received int64) Socket {
		return Socket{Rank: rank, Local: netip.MustParseAddrPort(local), Remote: netip.MustParseAddrPort(remote), Sent: sent, Received: received}
	}
	got := JoinTraffic([]Observed{
		{Sockets: []Socket{
			socket(0, "127.0.0.1:1", "127.0.0.1:2", 10, 0), socket(1, "127.0.0.1:2", "127.0.0.1:1", 0, 10),
			socket(0, "192.0.2.1:5", "192.0.2.2:6", 100, 7), socket(1, "192.0.2.1:7", "198.51.100.1:443", 999, 999),
		}},
		{Volumes: []Volume{{0, 2, 1000, 4}, {2, 2, 5, 5}}, Sockets: []Socket{
			socket(2, "127.0.0.1:1", "127.0.0.1:2", 20, 0), socket(3, "127.0.0.1:2", "127.0.0.1:1", 0, 20),
			socket(2, "192.0.2.2:6", "192.0.2.1:5", 5, 150),
		}},
	})
	if want := []Volume{{0, 1, 10, 1}, {0, 2, 1150, 5}, {2, 0, 7, 1}, {2, 3, 20, 1}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheHeaviestFlowsAreKept(t *testing.T) {
	got := Observed{Volumes: []Volume{{Bytes: 1}, {Bytes: 3}, {Bytes: 2}}}.Heaviest(2)
	if want := []Volume{{Bytes: 3}, {Bytes: 2}}; !slices.Equal(got.Volumes, want) {
		t.Errorf("got %v", got)
	}
}
