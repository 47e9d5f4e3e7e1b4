package server

import (
	"context"
	"crypto/rand"
	"errors"
	"os"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/datadir"
	"github.com/huddle-sched/huddle/internal/token"
	"github.com/huddle-sched/huddle/server/access"
	"github.com/huddle-sched/huddle/server/authority"
)

const keyBytes = 32

// keys are the cluster's secrets. The first server to need one makes it.
type keys struct {
	authority    *authority.Authority
	gossip, test []byte
	tokens       *access.Keyring
}

func (s *Server) loadKeys(ctx context.Context) error {
	fresh, err := authority.Generate()
	if err != nil {
		return err
	}
	keep := func(name string, candidate []byte) (secret []byte) {
		if err == nil {
			secret, err = s.store.KeepSecret(ctx, name, candidate)
		}
		return secret
	}
	bundle, session := keep("authority", fresh), keep("session", randomKey())
	if s.keys.gossip, s.keys.test = keep("gossip", randomKey()), keep("test", randomKey()); err != nil {
		return err
	}
	if s.keys.authority, err = authority.Load(bundle); err != nil {
		return err
	}
	s.keys.tokens, err = access.Open(ctx, s.store, session, s.blankToken)
	return errors.Join(err, keepFile(s.dir.Path(AuthorityFile), string(s.keys.authority.Certificate())))
}

func randomKey() []byte {
	key := make([]byte, keyBytes)
	_, _ = rand.Read(key)
	return key
}

// blankToken names this server first, and then the others.
func (s *Server) blankToken() token.Token {
	return token.Token{Servers: s.allAddresses(), Pin: s.keys.authority.Pin()}
}

// writeTokens keeps the token files valid, and current with the servers' addresses.
// rotated, if it is the admin or the join token, becomes this server's own.
func (s *Server) writeTokens(ctx context.Context, rotated client.Token) (admin, join string, err error) {
	s.writingTokens.Lock()
	defer s.writingTokens.Unlock()
	own := func(role client.Role, file string) (string, error) {
		content, _ := os.ReadFile(s.dir.Path(file))
		had := string(content)
		if rotated.Name == string(role) {
			had = rotated.Token
		}
		text, err := s.keys.tokens.Own(ctx, role, had)
		if err != nil {
			return "", err
		}
		return text, keepFile(s.dir.Path(file), text+"\n")
	}
	if admin, err = own(client.Admin, AdminTokenFile); err != nil {
		return "", "", err
	}
	if join, err = own(client.Join, JoinTokenFile); err == nil && s.config.JoinFile != "" {
		err = keepFile(s.config.JoinFile, join+"\n")
	}
	return admin, join, err
}

// keepFile writes only what has changed, so that a server can start on a full disk.
func keepFile(path, text string) error {
	if content, _ := os.ReadFile(path); string(content) == text {
		return nil
	}
	return datadir.WriteFile(path, []byte(text))
}
