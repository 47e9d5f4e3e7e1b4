//go:build linux

package mover

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/huddle-sched/huddle/internal/protocol"
)

const (
	greetPatience    = 20 * time.Second
	maxGreetingBytes = 16 << 20
)

// greeting is the first thing said on a connection. One without a Request brings notes.
type greeting struct {
	Request string `json:"request,omitempty"`
	Stream  int    `json:"stream"`
	Wants   []want `json:"wants,omitempty"`
}

// want asks for a file from an offset on, and then for the checksum of all of it.
type want struct {
	Index int   `json:"index"`
	From  int64 `json:"from"`
	// At is where the file starts in its stream.
	At int64 `json:"at"`
}

// selfSigned only carries the key. A node's id is the hash of that, so the server's word of an id is all the trust needed.
func selfSigned(key ed25519.PrivateKey) (tls.Certificate, error) {
	template := &x509.Certificate{}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

func (m *Mover) tlsConfig(verify func(id string) error) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{m.certificate}, ClientAuth: tls.RequireAnyClientCert,
		SessionTicketsDisabled: true, DynamicRecordSizingDisabled: true, InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			key, isNodeKey := state.PeerCertificates[0].PublicKey.(ed25519.PublicKey)
			if !isNodeKey {
				return errors.New("the peer has no node's key")
			}
			return verify(protocol.NodeID(key))
		},
	}
}

func startGreeting(conn net.Conn, writePatience time.Duration) {
	if tcp, isTCP := conn.(*net.TCPConn); isTCP {
		tune(tcp, writePatience)
	}
	_ = conn.SetDeadline(time.Now().Add(greetPatience))
}

// connect returns a connection whose greeting the peer has accepted. It is closed when ctx ends.
func (m *Mover) connect(ctx context.Context, peer protocol.Peer, hello greeting) (*tls.Conn, error) {
	plain, err := m.Dial(ctx, peer)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { plain.Close() })
	startGreeting(plain, grantPatience)
	conn := tls.Client(plain, m.tlsConfig(func(id string) error {
		if id != peer.ID {
			return fmt.Errorf("the node there is %s, not %s", id, peer.ID)
		}
		return nil
	}))
	message, err := json.Marshal(hello)
	if err == nil {
		_, err = conn.Write(message)
	}
	if err != nil {
		return nil, err
	}
	if _, err := io.ReadFull(conn, make([]byte, 1)); err != nil {
		return nil, fmt.Errorf("the peer does not offer the stream: %w", err)
	}
	return conn, conn.SetDeadline(time.Time{})
}

// Answer serves one connection of a peer's. The caller closes it afterwards.
func (m *Mover) Answer(plain net.Conn) {
	defer context.AfterFunc(m.ctx, func() { plain.Close() })()
	startGreeting(plain, 0)
	var peer string
	conn := tls.Server(plain, m.tlsConfig(func(id string) error {
		peer = id
		return nil
	}))
	var hello greeting
	if json.NewDecoder(io.LimitReader(conn, maxGreetingBytes)).Decode(&hello) != nil {
		return
	}
	accept := func() bool {
		_, err := conn.Write([]byte{0})
		return err == nil && conn.SetDeadline(time.Time{}) == nil
	}
	if hello.Request == "" {
		if accept() {
			m.notes.receive(conn)
		}
	} else if r := m.find(hello.Request); r != nil {
		if files, isOffered := r.offeredTo(peer, hello); isOffered && accept() {
			defer context.AfterFunc(r.ctx, func() { plain.Close() })()
			r.send(conn, files, hello.Wants)
		}
	}
}
