package api

import (
	"crypto/sha256"
	"net/http"
	"strings"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/token"
)

// Role is what a token may do.
type Role string

const (
	// Admin may call every REST route.
	Admin Role = "admin"
	// Join may only enrol a node.
	Join Role = "join"
)

// TokenHash is all that a server keeps of a token.
type TokenHash [sha256.Size]byte

// HashToken hashes the secret alone, so that a token stays valid when the server's address changes.
func HashToken(t token.Token) TokenHash { return sha256.Sum256([]byte(t.Secret)) }

// guard lets only admins at /v1, whatever routes it has.
func (r *routes) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !strings.HasPrefix(request.URL.Path, "/v1/") || r.allows(w, request, Admin) {
			next.ServeHTTP(w, request)
		}
	})
}

// allows answers the request itself if its token lacks the role.
func (r *routes) allows(w http.ResponseWriter, request *http.Request, needed Role) bool {
	scheme, text, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	shown, err := token.Parse(text)
	var problem *client.Problem
	switch role := r.Roles[HashToken(shown)]; {
	case !strings.EqualFold(scheme, "Bearer"):
		problem = client.NewProblem(http.StatusUnauthorized, "this call needs a token: send Authorization: Bearer and the text of the server's %s.token", needed)
	case err != nil:
		problem = client.NewProblem(http.StatusUnauthorized, "%v", err)
	case role == "":
		problem = client.NewProblem(http.StatusUnauthorized, "this server does not know the token: use the one in its %s.token", needed)
	case role != needed:
		problem = client.NewProblem(http.StatusForbidden, "this is the %s token, and the call needs the one in %s.token", role, needed)
	default:
		return true
	}
	w.Header().Set("WWW-Authenticate", "Bearer")
	writeProblem(w, problem)
	return false
}
