// Package puppet plays a probe with no host behind it, so that tests and load generators choose what a server hears.
package puppet

import (
	"context"
	"crypto/ed25519"
	"log/slog"
	"net/netip"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/gossip"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/token"
)

// Instance is the run that every puppet claims to be.
const Instance = "puppet"

// Puppet is connected to a server, which may have refused it.
type Puppet struct {
	protocol.Credentials
	*protocol.Conn
	Welcome protocol.Welcome
}

// Join enrols a new identity and presents it as the node.
func Join(ctx context.Context, joinToken string, node cluster.Node) (*Puppet, error) {
	return JoinWith(ctx, joinToken, protocol.Hello{Node: node})
}

// JoinWith is Join for a node that has more to say of itself.
func JoinWith(ctx context.Context, joinToken string, hello protocol.Hello) (_ *Puppet, err error) {
	hello.Instance, hello.TestAddress = Instance, "127.0.0.1:1"
	p := &Puppet{}
	if p.Cluster, err = token.Parse(joinToken); err != nil {
		return nil, err
	}
	_, p.Key, _ = ed25519.GenerateKey(nil)
	if err := p.Enrol(ctx, p.Cluster.Servers[0]); err != nil {
		return nil, err
	}
	if p.Conn, err = p.Connect(ctx, p.Cluster.Servers[0]); err != nil {
		return nil, err
	}
	p.Welcome, err = p.Greet(ctx, hello)
	return p, err
}

// Gossip joins the gossip of a server on loopback.
func (p *Puppet) Gossip(log *slog.Logger) (*gossip.Member, error) {
	server, err := netip.ParseAddrPort(p.Cluster.Servers[0])
	if err != nil {
		return nil, err
	}
	member, err := gossip.Start(gossip.Config{Name: p.ID(), Key: p.Welcome.GossipKey, Bind: netip.AddrPortFrom(server.Addr(), 0), Advertise: server.Addr(), Log: log})
	if err != nil {
		return nil, err
	}
	return member, member.Join(netip.AddrPortFrom(server.Addr(), uint16(p.Welcome.GossipPort)).String())
}
