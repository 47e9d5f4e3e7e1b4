package protocol

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/coder/websocket"

	"github.com/huddle-sched/huddle/internal/token"
)

// ErrWrongToken means that a server will not enrol with this token.
var ErrWrongToken = errors.New("the token is wrong")

// ErrExpired means that a server no longer takes the node's certificate.
var ErrExpired = errors.New("this node's certificate has expired")

// Credentials are what a node shows to a server.
type Credentials struct {
	Key ed25519.PrivateKey
	// Cluster names the servers and their authority. It needs a secret only to enrol.
	Cluster token.Token
	// Certificate is nil until the node has enrolled.
	Certificate []byte
}

func (c *Credentials) publicKey() ed25519.PublicKey { return c.Key.Public().(ed25519.PublicKey) }

// ID returns the node's id.
func (c *Credentials) ID() string { return NodeID(c.publicKey()) }

func (c *Credentials) httpClient() *http.Client {
	config := c.Cluster.TLSConfig()
	if c.Certificate != nil {
		config.Certificates = []tls.Certificate{{Certificate: [][]byte{c.Certificate}, PrivateKey: c.Key}}
	}
	return &http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
}

// Enrol trades the join token for a certificate.
func (c *Credentials) Enrol(ctx context.Context, server string) error {
	body, err := json.Marshal(Enrolment{PublicKey: c.publicKey()})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+server+EnrolPath, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.Cluster.Encode())
	response, err := c.httpClient().Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var answer struct {
		Certificate
		Detail string `json:"detail"`
	}
	err = json.NewDecoder(response.Body).Decode(&answer)
	switch response.StatusCode {
	case http.StatusOK:
		c.Certificate = answer.DER
		return err
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("%w: %s", ErrWrongToken, answer.Detail)
	}
	return fmt.Errorf("enrolling: the server answered %s: %s", response.Status, answer.Detail)
}

// Connect opens the connection of an enrolled node. ctx bounds only the opening.
func (c *Credentials) Connect(ctx context.Context, server string) (*Conn, error) {
	socket, response, err := websocket.Dial(ctx, "wss://"+server+ConnectPath, &websocket.DialOptions{HTTPClient: c.httpClient()}) //nolint:bodyclose // The library closes it.
	if response != nil && response.StatusCode == http.StatusUnauthorized {
		return nil, ErrExpired
	}
	if err != nil {
		return nil, err
	}
	return NewConn(socket), nil
}
