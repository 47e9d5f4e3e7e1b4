package api

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/token"
	"github.com/huddle-sched/huddle/server/access"
	"github.com/huddle-sched/huddle/server/store"
)

// roleExtension names an operation's least role in the OpenAPI document.
const roleExtension = "x-role"

// visit is a request whose caller is known.
type visit struct {
	caller  client.Caller
	hash    access.Hash
	request *http.Request
}

type visitKey struct{}

func visitOf(ctx context.Context) visit {
	v, _ := ctx.Value(visitKey{}).(visit)
	return v
}

func callerOf(ctx context.Context) client.Caller { return visitOf(ctx).caller }

// repeatOf identifies a request by its Idempotency-Key, which is its caller's own.
func repeatOf(ctx context.Context, key string, body []byte) store.Idempotency {
	if key = strings.Trim(key, `"`); key == "" {
		return store.Idempotency{}
	}
	keyHash, requestHash := sha256.Sum256([]byte(callerOf(ctx).Name+" "+key)), sha256.Sum256(body)
	return store.Idempotency{Key: keyHash[:], Request: requestHash[:]}
}

// forRole sets the least role that may call an operation. Without it, that is read for GET and admin for the rest.
func forRole(role client.Role, operation huma.Operation) huma.Operation {
	operation.Extensions = map[string]any{roleExtension: role}
	return operation
}

func roleOf(operation *huma.Operation) client.Role {
	if role, set := operation.Extensions[roleExtension].(client.Role); set {
		return role
	}
	if operation.Method == http.MethodGet {
		return client.Read
	}
	return client.Admin
}

func needsToken(path string) bool { return strings.HasPrefix(path, "/v1/") || path == "/metrics" }

func secured(operation huma.Operation) huma.Operation {
	if needsToken(operation.Path) {
		operation = forRole(roleOf(&operation), operation)
		operation.Security = []map[string][]string{{"token": {}}}
	}
	return operation
}

// guard finds out who calls, whatever routes there are. A request ends when its token is revoked.
func (r *routes) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !needsToken(request.URL.Path) {
			next.ServeHTTP(w, request)
			return
		}
		if v, valid := r.admit(w, request, client.Read); valid != nil {
			ctx, cancel := context.WithCancel(context.WithValue(request.Context(), visitKey{}, v))
			defer cancel()
			defer context.AfterFunc(valid, cancel)()
			next.ServeHTTP(w, request.WithContext(ctx))
		}
	})
}

// authorize holds a caller to an operation's role.
func authorize(ctx huma.Context, next func(huma.Context)) {
	caller, needed := callerOf(ctx.Context()), roleOf(ctx.Operation())
	if needsToken(ctx.Operation().Path) && !caller.Role.Includes(needed) {
		_, w := humachi.Unwrap(ctx)
		writeProblem(w, forbidden(caller, needed))
		return
	}
	next(ctx)
}

func forbidden(caller client.Caller, needed client.Role) *client.Problem {
	if needed == client.Join {
		return client.NewProblem(http.StatusForbidden, "this is the token %s, and a probe needs the one in join.token", caller.Name)
	}
	return client.NewProblem(http.StatusForbidden, "the token %s has the role %s, and this call needs %s", caller.Name, caller.Role, needed)
}

// admit answers the request itself, and returns no context, unless its token has the role.
func (r *routes) admit(w http.ResponseWriter, request *http.Request, needed client.Role) (v visit, valid context.Context) {
	hash, problem := r.credentialOf(request)
	var caller client.Caller
	if problem == nil {
		caller, valid = r.Keyring.Find(request.Context(), hash)
	}
	switch {
	case problem != nil:
	case valid == nil:
		problem = client.NewProblem(http.StatusUnauthorized, "this server does not know the token: it is another cluster's, or was revoked")
	case !caller.Role.Includes(needed):
		problem = forbidden(caller, needed)
	default:
		return visit{caller, hash, request}, valid
	}
	w.Header().Set("WWW-Authenticate", "Bearer")
	writeProblem(w, problem)
	return v, nil
}

func (r *routes) credentialOf(request *http.Request) (hash access.Hash, _ *client.Problem) {
	if scheme, text, _ := strings.Cut(request.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		shown, err := token.Parse(text)
		if err != nil {
			return hash, client.NewProblem(http.StatusUnauthorized, "%v", err)
		}
		return access.HashOf(shown), nil
	}
	if cookie, err := request.Cookie(r.cookieName()); err == nil {
		// SameSite lets other ports of this host through.
		if err := http.NewCrossOriginProtection().Check(request); err != nil {
			return hash, client.NewProblem(http.StatusForbidden, "another site may not use this session")
		}
		if hash, valid := r.Keyring.OpenSession(cookie.Value, time.Now()); valid {
			return hash, nil
		}
	}
	return hash, client.NewProblem(http.StatusUnauthorized, "this call needs a token: send Authorization: Bearer and the text of a token, such as the server's admin.token")
}

// cookieName differs by cluster, since tunnels to several may share one host name.
func (r *routes) cookieName() string {
	pin := r.Authority.Pin()
	return "huddle-" + hex.EncodeToString(pin[:4])
}
