// Package gossip gives membership, failure detection and small messages, encrypted, over memberlist.
package gossip

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"
)

const (
	// MaxMessageBytes leaves room in one packet for encryption and labels.
	MaxMessageBytes = 1200
	inboxDepth      = 8192
	leavePatience   = 500 * time.Millisecond
	connectPatience = 3 * time.Second
)

// Config describes one member. The callbacks are optional and must be quick.
type Config struct {
	Name string
	Key  []byte
	// Bind's port may be zero for any free one.
	Bind      netip.AddrPort
	Advertise netip.Addr
	// OnRoundTrip is told the time of each direct ping.
	OnRoundTrip func(time.Duration)
	// OnMessage is called from one goroutine.
	OnMessage func([]byte)
	// OnDrop is told of each message that came faster than OnMessage took them.
	OnDrop func()
	Log    *slog.Logger
}

// Member is this process's place in the gossip.
type Member struct {
	config Config
	list   *memberlist.Memberlist
	inbox  chan []byte
	done   chan struct{}
	// peers holds a *memberlist.Node for each live member.
	peers sync.Map
}

// Start opens the gossip port. The member is alone until it joins, or is joined.
func Start(config Config) (*Member, error) {
	m := &Member{config: config, done: make(chan struct{})}
	settings := memberlist.DefaultLANConfig()
	settings.Name, settings.SecretKey = config.Name, config.Key
	settings.BindAddr, settings.BindPort = config.Bind.Addr().String(), int(config.Bind.Port())
	settings.AdvertiseAddr, settings.AdvertisePort = config.Advertise.String(), settings.BindPort
	settings.TCPTimeout = connectPatience
	// Gossip only confirms a loss that the connection has already shown, so it can be unhurried.
	// That spares a busy or distant node false suspicions, and the cluster their storms.
	settings.ProbeInterval, settings.ProbeTimeout, settings.GossipInterval = 2*time.Second, time.Second, time.Second
	settings.SuspicionMult, settings.RetransmitMult = 3, 2
	// Without this, a crashed node could never come back at another address.
	settings.DeadNodeReclaimTime = time.Millisecond
	// Compression costs far more processor time than the few bytes are worth.
	settings.EnableCompression = false
	settings.Logger = slog.NewLogLogger(config.Log.Handler(), slog.LevelDebug)
	settings.Delegate, settings.Events, settings.Ping = hooks{m}, hooks{m}, hooks{m}
	if config.OnMessage != nil {
		m.inbox, settings.HandoffQueueDepth = make(chan []byte, inboxDepth), inboxDepth
	}
	var err error
	if m.list, err = memberlist.Create(settings); err != nil {
		return nil, fmt.Errorf("opening the gossip port %v: %w", config.Bind, err)
	}
	go m.deliver()
	return m, nil
}

func (m *Member) deliver() {
	for {
		select {
		case message := <-m.inbox:
			m.config.OnMessage(message)
		case <-m.done:
			return
		}
	}
}

// Port returns the port that the member listens on, for both UDP and TCP.
func (m *Member) Port() int { return int(m.list.LocalNode().Port) }

// Join exchanges member lists with the member at a host:port.
func (m *Member) Join(address string) error {
	_, err := m.list.Join([]string{address})
	return err
}

// Sees reports whether the named member is thought to be alive.
func (m *Member) Sees(name string) bool {
	_, alive := m.peers.Load(name)
	return alive
}

// Send posts a message to one member. It may be lost.
func (m *Member) Send(name string, message []byte) error {
	peer, alive := m.peers.Load(name)
	if !alive {
		return fmt.Errorf("%s is not in the gossip", name)
	}
	if len(message) > MaxMessageBytes {
		return fmt.Errorf("a gossip message has at most %d bytes, not %d", MaxMessageBytes, len(message))
	}
	return m.list.SendBestEffort(peer.(*memberlist.Node), message)
}

// Leave says goodbye and closes the port.
func (m *Member) Leave() {
	_ = m.list.Leave(leavePatience) // Members that miss the goodbye find out by themselves.
	_ = m.list.Shutdown()
	close(m.done)
}

// hooks receives memberlist's callbacks, which must never block.
type hooks struct{ *Member }

func (h hooks) NotifyMsg(message []byte) {
	select {
	case h.inbox <- bytes.Clone(message):
	default:
		if h.config.OnDrop != nil {
			h.config.OnDrop()
		}
	}
}

func (h hooks) NotifyJoin(node *memberlist.Node) {
	h.peers.Store(node.Name, &memberlist.Node{Name: node.Name, Addr: node.Addr, Port: node.Port})
}

func (h hooks) NotifyUpdate(node *memberlist.Node) { h.NotifyJoin(node) }

func (h hooks) NotifyLeave(node *memberlist.Node) { h.peers.Delete(node.Name) }

func (h hooks) NotifyPingComplete(_ *memberlist.Node, roundTrip time.Duration, _ []byte) {
	if h.config.OnRoundTrip != nil {
		h.config.OnRoundTrip(roundTrip)
	}
}

func (hooks) AckPayload() []byte              { return nil }
func (hooks) NodeMeta(int) []byte             { return nil }
func (hooks) GetBroadcasts(int, int) [][]byte { return nil }
func (hooks) LocalState(bool) []byte          { return nil }
func (hooks) MergeRemoteState([]byte, bool)   {}
