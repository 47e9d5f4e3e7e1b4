package state

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/server/store"
)

// Revoke shuts a node's identity out for good, and forgets the node.
func (s *State) Revoke(ctx context.Context, name string) error {
	var n *node
	return s.decide(ctx, func() ([]store.Write, error) {
		if n = s.byName[name]; n == nil {
			return nil, client.NewProblem(http.StatusNotFound, "no probe is named %q", name)
		}
		return []store.Write{store.RevokeNode(n.id), store.DeleteNode(n.id)}, nil
	}, func() {
		s.revoked[n.id] = true
		if current := s.byID[n.id]; current != nil {
			s.forget(current)
		}
		// The others come back at once, for a test key that the revoked node lacks.
		for _, other := range s.byID {
			other.hangUp()
		}
	})
}

// testKey changes with each revocation.
func (s *State) testKey() []byte {
	mac := hmac.New(sha256.New, s.config.TestKey)
	fmt.Fprint(mac, len(s.revoked))
	return mac.Sum(nil)
}
