package probe

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/huddle-sched/huddle/internal/datadir"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/token"
)

const identityFile = "identity.json"

// identity is who the node is, and which cluster has certified that.
type identity struct {
	protocol.Credentials
	dir *datadir.Dir
	id  string
}

// storedIdentity is the file. It never holds the join token's secret.
type storedIdentity struct {
	Seed        []byte   `json:"seed"`
	Servers     []string `json:"servers,omitempty"`
	Pin         []byte   `json:"pin,omitempty"`
	Certificate []byte   `json:"certificate,omitempty"`
}

// loadIdentity makes the key on the first run. A token of another cluster voids the certificate.
func loadIdentity(dir *datadir.Dir, joinToken string) (*identity, error) {
	join, err := token.Parse(joinToken)
	if err != nil && joinToken != "" {
		return nil, setupError(fmt.Errorf("the join token: %w", err))
	}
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
	i := &identity{dir: dir, Credentials: protocol.Credentials{
		Key: ed25519.NewKeyFromSeed(stored.Seed), Cluster: token.Token{Servers: stored.Servers}, Certificate: stored.Certificate}}
	i.id = i.ID()
	copy(i.Cluster.Pin[:], stored.Pin)
	switch {
	case joinToken == "" && i.Certificate == nil:
		return nil, setupError(errors.New("it has not enrolled yet, so give it the server's join.token with --join-file"))
	case joinToken == "":
		return i, nil
	case join.Pin != i.Cluster.Pin:
		i.Cluster, i.Certificate = join, nil
		return i, nil
	}
	i.Cluster = join
	_ = i.learnServers(stored.Servers) // A probe must adopt its jobs on a full disk too. Each welcome tries again.
	return i, nil
}

// maxServers bounds the list as servers come and go.
const maxServers = 32

// learnServers adds to the servers that the node may try.
func (i *identity) learnServers(servers []string) error {
	fresh := slices.DeleteFunc(slices.Clone(servers), func(server string) bool { return slices.Contains(i.Cluster.Servers, server) })
	all := slices.Concat(i.Cluster.Servers, fresh)
	i.Cluster.Servers = all[max(0, len(all)-maxServers):]
	return i.save()
}

func (i *identity) save() error {
	content, err := json.Marshal(storedIdentity{Seed: i.Key.Seed(), Servers: i.Cluster.Servers, Pin: i.Cluster.Pin[:], Certificate: i.Certificate})
	if err != nil {
		return err
	}
	if stored, _ := os.ReadFile(i.dir.Path(identityFile)); bytes.Equal(stored, content) {
		return nil
	}
	return i.dir.Write(identityFile, content)
}

// enrol trades the join token for a certificate, and keeps it.
func (i *identity) enrol(ctx context.Context, server string) error {
	err := i.Enrol(ctx, server)
	switch {
	case errors.Is(err, token.ErrWrongCluster), errors.Is(err, protocol.ErrWrongToken):
		return refusal{fmt.Errorf("the join token was not accepted at %s: %w", server, err)}
	case err != nil:
		return err
	}
	return i.save()
}
