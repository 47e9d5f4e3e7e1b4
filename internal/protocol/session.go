// Package protocol holds the versioned messages between a probe and a server.
package protocol

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"

	"github.com/huddle-sched/huddle/cluster"
)

// The routes that probes use, on a server's TLS port. The version is in the path.
const (
	EnrolPath   = "/probe/v1/enrol"
	ConnectPath = "/probe/v1/connect"
)

// Default ports. Each role's gossip port follows its main one.
const (
	ServerPort = 7701
	ProbePort  = 7703
)

// GossipPort returns the gossip port that goes with a main port. Zero means any free one.
func GossipPort(main uint16) uint16 {
	if main == 0 {
		return 0
	}
	return main + 1
}

const nodeIDBytes = 12

// NodeID derives a node's id from its key, so that no one else can claim it.
func NodeID(key ed25519.PublicKey) string {
	sum := sha256.Sum256(key)
	return hex.EncodeToString(sum[:nodeIDBytes])
}

// Enrolment asks, with the join token, for a certificate.
type Enrolment struct {
	PublicKey ed25519.PublicKey `json:"public_key"`
}

// Certificate answers an Enrolment.
type Certificate struct {
	DER []byte `json:"der"`
}

// Hello is a probe's first message on a connection.
type Hello struct {
	// Instance differs for every run of a probe, which tells a reconnection from a clone.
	Instance string       `json:"instance"`
	Node     cluster.Node `json:"node"`
	// TestAddress is the host:port, on the data network, where the probe answers tests.
	TestAddress string   `json:"test_address"`
	Interface   string   `json:"interface"`
	Warnings    []string `json:"warnings,omitempty"`
	// RunAs is the probe's --run-as. Without one it runs no commands.
	RunAs string `json:"run_as,omitempty"`
	// Enforces names what the probe holds jobs to, such as "cpus", "memory" and "freezer".
	Enforces []string `json:"enforces,omitempty"`
	// Shares says that the probe has a folder for transfers.
	Shares bool `json:"shares,omitempty"`
}

// Welcome answers a Hello.
type Welcome struct {
	// Refusal, if set, says why the probe may not join. Retry says that this will pass.
	Refusal string `json:"refusal,omitempty"`
	Retry   bool   `json:"retry,omitempty"`
	// Servers are all that the probe may try.
	Servers []string `json:"servers,omitempty"`
	// Standby says that another server could take over.
	Standby bool `json:"standby,omitempty"`
	// Certificate, if set, replaces the node's.
	Certificate []byte `json:"certificate,omitempty"`

	// Epoch rises with each leader. A probe obeys no server with a lower one than it has seen.
	Epoch        int64  `json:"epoch,omitempty"`
	GossipKey    []byte `json:"gossip_key,omitempty"`
	GossipMember string `json:"gossip_member,omitempty"`
	GossipPort   int    `json:"gossip_port,omitempty"`
	// TestKey lets probes tell each other from strangers.
	TestKey []byte `json:"test_key,omitempty"`
}
