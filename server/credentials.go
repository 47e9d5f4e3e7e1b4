package server

import (
	"context"
	"crypto/rand"
	"errors"
	"os"

	"github.com/huddle-sched/huddle/internal/datadir"
	"github.com/huddle-sched/huddle/internal/token"
	"github.com/huddle-sched/huddle/server/api"
	"github.com/huddle-sched/huddle/server/authority"
	"github.com/huddle-sched/huddle/server/store"
)

const keyBytes = 32

// keys are the cluster's secrets. The first server to need one makes it.
type keys struct {
	authority    *authority.Authority
	gossip, test []byte
}

func (s *Server) loadKeys(ctx context.Context) (k keys, err error) {
	bundle, err := authority.Generate()
	if err != nil {
		return k, err
	}
	var authorityErr, gossipErr, testErr error
	bundle, authorityErr = s.store.KeepSecret(ctx, "authority", bundle)
	k.gossip, gossipErr = s.store.KeepSecret(ctx, "gossip", randomKey())
	k.test, testErr = s.store.KeepSecret(ctx, "test", randomKey())
	if err := errors.Join(authorityErr, gossipErr, testErr); err != nil {
		return k, err
	}
	k.authority, err = authority.Load(bundle)
	return k, err
}

func randomKey() []byte {
	key := make([]byte, keyBytes)
	_, _ = rand.Read(key)
	return key
}

// issueTokens writes the token files with the present addresses. A file's secret
// is kept if the database knows it; otherwise a new one joins those already valid.
func (s *Server) issueTokens(ctx context.Context, epoch int64, ca *authority.Authority, addresses []string) (map[api.TokenHash]api.Role, error) {
	stored, err := s.store.Tokens(ctx)
	if err != nil {
		return nil, err
	}
	roles := map[api.TokenHash]api.Role{}
	for _, row := range stored {
		roles[api.TokenHash(row.Hash)] = api.Role(row.Role)
	}
	issue := func(role api.Role, file string) (string, error) {
		text, _ := os.ReadFile(s.dir.Path(file))
		issued, _ := token.Parse(string(text))
		if roles[api.HashToken(issued)] != role {
			issued.Secret = rand.Text()
			hash := api.HashToken(issued)
			if err := s.store.Commit(ctx, epoch, store.AddToken(store.Token{Hash: hash[:], Role: string(role)})); err != nil {
				return "", err
			}
			roles[hash] = role
		}
		issued.Servers, issued.Pin = addresses, ca.Pin()
		return issued.Encode(), s.dir.Write(file, []byte(issued.Encode()+"\n"))
	}
	var adminErr, joinErr error
	s.AdminToken, adminErr = issue(api.Admin, AdminTokenFile)
	s.JoinToken, joinErr = issue(api.Join, JoinTokenFile)
	if joinErr == nil && s.config.JoinFile != "" {
		joinErr = datadir.WriteFile(s.config.JoinFile, []byte(s.JoinToken+"\n"))
	}
	return roles, errors.Join(adminErr, joinErr, s.dir.Write(AuthorityFile, ca.Certificate()))
}
