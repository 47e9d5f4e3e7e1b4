// Package access knows who holds each token.
package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/token"
	"github.com/huddle-sched/huddle/server/store"
)

// Hash is all that a server keeps of a token.
type Hash [sha256.Size]byte

// HashOf hashes the secret alone, so that a token stays valid when the servers' addresses change.
func HashOf(t token.Token) Hash { return sha256.Sum256([]byte(t.Secret)) }

// Keyring is the valid tokens, from memory. It is safe for concurrent use.
type Keyring struct {
	store *store.Store
	// blank returns a token of this cluster that lacks only its secret.
	blank      func() token.Token
	sessionKey []byte
	holders    atomic.Pointer[map[Hash]*holder]
	changing   sync.Mutex
	// searches keeps wrong tokens from loading the database.
	searches *rate.Limiter
}

const (
	searchesASecond = 10
	searchPatience  = time.Second
)

type holder struct {
	client.Token
	valid  context.Context
	revoke context.CancelFunc
}

// Open loads the tokens.
func Open(ctx context.Context, database *store.Store, sessionKey []byte, blank func() token.Token) (*Keyring, error) {
	k := &Keyring{store: database, blank: blank, sessionKey: sessionKey, searches: rate.NewLimiter(searchesASecond, searchesASecond)}
	k.holders.Store(&map[Hash]*holder{})
	return k, k.Reload(ctx)
}

// Reload takes in what other servers have changed.
func (k *Keyring) Reload(ctx context.Context) error {
	return k.change(ctx, func() error { return nil })
}

func (k *Keyring) change(ctx context.Context, write func() error) error {
	k.changing.Lock()
	defer k.changing.Unlock()
	if err := write(); err != nil {
		return err
	}
	rows, err := k.store.Tokens(ctx)
	if err != nil {
		return store.Unavailable(err)
	}
	before, after := *k.holders.Load(), make(map[Hash]*holder, len(rows))
	for _, row := range rows {
		h := before[Hash(row.Hash)]
		if h == nil {
			h = &holder{Token: client.Token{Caller: row.Caller, CreatedAt: row.CreatedAt.UTC()}}
			h.valid, h.revoke = context.WithCancel(context.Background())
		}
		after[Hash(row.Hash)] = h
	}
	k.holders.Store(&after)
	for hash, h := range before {
		if after[hash] == nil {
			h.revoke()
		}
	}
	return nil
}

// Holder returns who holds a token, and a context that ends when it is revoked. That is nil for an unknown token.
func (k *Keyring) Holder(hash Hash) (client.Caller, context.Context) {
	if h := (*k.holders.Load())[hash]; h != nil {
		return h.Caller, h.valid
	}
	return client.Caller{}, nil
}

// Find is Holder, but also looks for a token that another server has just made.
func (k *Keyring) Find(ctx context.Context, hash Hash) (client.Caller, context.Context) {
	if caller, valid := k.Holder(hash); valid != nil || !k.searches.Allow() {
		return caller, valid
	}
	ctx, cancel := context.WithTimeout(ctx, searchPatience)
	defer cancel()
	_ = k.Reload(ctx) // Without the database, memory has the last word.
	return k.Holder(hash)
}

// List returns a token of each name, in order.
func (k *Keyring) List() (tokens []client.Token) {
	for _, h := range *k.holders.Load() {
		tokens = append(tokens, h.Token)
	}
	slices.SortFunc(tokens, func(a, b client.Token) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), a.CreatedAt.Compare(b.CreatedAt))
	})
	return slices.CompactFunc(tokens, func(a, b client.Token) bool { return a.Name == b.Name })
}

func (k *Keyring) named(name string) (client.Token, error) {
	for _, listed := range k.List() {
		if listed.Name == name {
			return listed, nil
		}
	}
	return client.Token{}, client.NewProblem(http.StatusNotFound, "there is no token %q", name)
}

var plainName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.@-]{0,63}$`)

func check(caller client.Caller) error {
	const plain = "must be 1 to 64 letters, digits and _.@-, and not start with one of the last three"
	switch {
	case !plainName.MatchString(caller.Name):
		return client.Invalid("name", errors.New(plain))
	case caller.Role != client.Admin && !client.Submit.Includes(caller.Role):
		return client.Invalid("role", errors.New("must be read, submit or admin"))
	case caller.User != "" && !plainName.MatchString(caller.User):
		return client.Invalid("user", errors.New(plain))
	case caller.User == "root":
		return client.Invalid("user", errors.New("jobs never run as root for a token: name an ordinary user"))
	}
	return nil
}

// Create makes a token under a new name.
func (k *Keyring) Create(ctx context.Context, caller client.Caller) (client.Token, error) {
	if err := check(caller); err != nil {
		return client.Token{}, err
	}
	if _, err := k.named(caller.Name); err == nil {
		return client.Token{}, client.NewProblem(http.StatusConflict, "there is a token %q already: rotate it, or choose another name", caller.Name)
	}
	return k.issue(ctx, caller, false)
}

// Rotate makes a new token in place of all those of a name.
func (k *Keyring) Rotate(ctx context.Context, name string) (client.Token, error) {
	old, err := k.named(name)
	if err != nil {
		return old, err
	}
	return k.issue(ctx, old.Caller, true)
}

// Own returns a server's admin or join token: the one that it had, if that is still valid, or else a new one.
func (k *Keyring) Own(ctx context.Context, role client.Role, had string) (string, error) {
	own := client.Caller{Name: string(role), Role: role}
	old, _ := token.Parse(had)
	if caller, _ := k.Holder(HashOf(old)); caller == own {
		return k.withSecret(old.Secret).Encode(), nil
	}
	issued, err := k.issue(ctx, own, false)
	return issued.Token, err
}

func (k *Keyring) withSecret(secret string) token.Token {
	t := k.blank()
	t.Secret = secret
	return t
}

func (k *Keyring) issue(ctx context.Context, caller client.Caller, replace bool) (client.Token, error) {
	issued := k.withSecret(rand.Text())
	hash := HashOf(issued)
	err := k.change(ctx, func() error {
		return store.Unavailable(k.store.AddToken(ctx, store.Token{Hash: hash[:], Caller: caller}, replace))
	})
	if err != nil {
		return client.Token{}, err
	}
	answer, err := k.named(caller.Name)
	answer.Token = issued.Encode()
	return answer, err
}

// Revoke makes a token worthless, and ends the streams that it has open.
func (k *Keyring) Revoke(ctx context.Context, name string) error {
	if name == string(client.Admin) || name == string(client.Join) {
		return client.NewProblem(http.StatusConflict, "a server always has its %s token: rotate it instead", name)
	}
	if _, err := k.named(name); err != nil {
		return err
	}
	return k.change(ctx, func() error { return store.Unavailable(k.store.RevokeToken(ctx, name)) })
}
