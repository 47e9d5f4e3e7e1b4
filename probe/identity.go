package probe

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/datadir"
	"github.com/huddle-sched/huddle/internal/protocol"
)

const identityFile = "identity.json"

// identity is who the node is, and which cluster has certified that.
type identity struct {
	dir *datadir.Dir
	id  string
	key ed25519.PrivateKey
	// cluster has a secret only while the join token is at hand.
	cluster     client.Token
	certificate []byte
}

// storedIdentity is the file. It never holds the join token's secret.
type storedIdentity struct {
	Seed        []byte   `json:"seed"`
	Servers     []string `json:"servers,omitempty"`
	Pin         []byte   `json:"pin,omitempty"`
	Certificate []byte   `json:"certificate,omitempty"`
}

// loadIdentity makes the key on the first run. A token of another cluster voids the certificate.
func loadIdentity(dir *datadir.Dir, join *client.Token) (*identity, error) {
	content, err := dir.Keep(identityFile, func() []byte {
		fresh := storedIdentity{Seed: make([]byte, ed25519.SeedSize)}
		_, _ = rand.Read(fresh.Seed)
		content, _ := json.Marshal(fresh)
		return content
	})
	if err != nil {
		return nil, err
	}
	var stored storedIdentity
	if json.Unmarshal(content, &stored) != nil || len(stored.Seed) != ed25519.SeedSize {
		return nil, fmt.Errorf("%s is damaged: restore it, or remove it to enrol as a new node", dir.Path(identityFile))
	}
	i := &identity{dir: dir, key: ed25519.NewKeyFromSeed(stored.Seed), cluster: client.Token{Servers: stored.Servers}, certificate: stored.Certificate}
	i.id = protocol.NodeID(i.publicKey())
	copy(i.cluster.Pin[:], stored.Pin)
	switch {
	case join == nil && i.certificate == nil:
		return nil, setupError(errors.New("it has not enrolled yet, so give it the server's join.token with --join-file"))
	case join == nil:
		return i, nil
	case join.Pin != i.cluster.Pin:
		i.cluster, i.certificate = *join, nil
		return i, nil
	}
	i.cluster = *join
	return i, i.save()
}

func (i *identity) publicKey() ed25519.PublicKey { return i.key.Public().(ed25519.PublicKey) }

func (i *identity) save() error {
	content, err := json.Marshal(storedIdentity{Seed: i.key.Seed(), Servers: i.cluster.Servers, Pin: i.cluster.Pin[:], Certificate: i.certificate})
	if err != nil {
		return err
	}
	return i.dir.Write(identityFile, content)
}

// httpClient trusts only the cluster's servers, and shows them the node's certificate once there is one.
func (i *identity) httpClient() *http.Client {
	config := i.cluster.TLSConfig()
	if i.certificate != nil {
		config.Certificates = []tls.Certificate{{Certificate: [][]byte{i.certificate}, PrivateKey: i.key}}
	}
	return &http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
}

// enrol trades the join token for a certificate.
func (i *identity) enrol(ctx context.Context, server string) error {
	body, err := json.Marshal(protocol.Enrolment{PublicKey: i.publicKey()})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+server+protocol.EnrolPath, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+i.cluster.Encode())
	response, err := i.httpClient().Do(request)
	if errors.Is(err, client.ErrWrongCluster) {
		return refusal{fmt.Errorf("the join token does not fit %s: %w", server, client.ErrWrongCluster)}
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	var certificate protocol.Certificate
	err = client.ReadAnswer(response, &certificate)
	if problem, ok := errors.AsType[*client.Problem](err); ok && problem.Status < http.StatusInternalServerError {
		return refusal{fmt.Errorf("%s refused the join token: %w", server, err)}
	} else if err != nil {
		return err
	}
	i.certificate = certificate.DER
	return i.save()
}
