package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/server/access"
)

func (r *routes) addTokens() {
	route(r, creating(withBody[client.Caller](r, operation(http.MethodPost, "/v1/tokens", "create-token", "Make a token"))),
		func(ctx context.Context, in *body[client.Caller]) (client.Token, error) {
			caller, _, err := in.decode()
			if err != nil {
				return client.Token{}, err
			}
			caller.Role = cmp.Or(caller.Role, client.Submit)
			return r.Keyring.Create(ctx, caller)
		})
	route(r, forRole(client.Admin, operation(http.MethodGet, "/v1/tokens", "list-tokens", "List the tokens")),
		func(_ context.Context, in *Page) (client.TokenList, error) {
			list := client.TokenList{Tokens: slices.DeleteFunc(r.Keyring.List(), func(t client.Token) bool { return t.Name <= in.Cursor })}
			if len(list.Tokens) > in.Limit {
				list.Tokens, list.Next = list.Tokens[:in.Limit], list.Tokens[in.Limit-1].Name
			}
			return list, nil
		})
	route(r, operation(http.MethodPost, "/v1/tokens/{name}/rotate", "rotate-token", "Replace a token, the admin or join token too, with a new one"),
		func(ctx context.Context, in *named) (client.Token, error) {
			rotated, err := r.Keyring.Rotate(ctx, in.Name)
			if err == nil {
				err = r.Rotated(ctx, rotated)
			}
			return rotated, err
		})
	silentRoute(r, operation(http.MethodDelete, "/v1/tokens/{name}", "revoke-token", "Revoke a token"),
		func(ctx context.Context, in *named) error { return r.Keyring.Revoke(ctx, in.Name) })
}

type sessionAnswer struct {
	Cookie http.Cookie `header:"Set-Cookie"`
	Body   client.Caller
}

func (r *routes) addSession() {
	route(r, operation(http.MethodGet, "/v1/session", "get-caller", "Who the server takes the caller for"),
		func(ctx context.Context, _ *struct{}) (client.Caller, error) { return callerOf(ctx), nil })
	huma.Register(r.api, secured(forRole(client.Read, operation(http.MethodPost, "/v1/session", "sign-in", "Trade a token for a browser's cookie"))), r.signIn)
	huma.Register(r.api, secured(forRole(client.Read, operation(http.MethodDelete, "/v1/session", "sign-out", "Drop that cookie"))),
		func(ctx context.Context, _ *struct{}) (*sessionAnswer, error) { return r.withCookie(ctx, "", -1), nil })
}

func (r *routes) signIn(ctx context.Context, _ *struct{}) (*sessionAnswer, error) {
	v := visitOf(ctx)
	if v.request.Header.Get("Authorization") == "" {
		return nil, client.NewProblem(http.StatusUnauthorized, "a session cannot prolong itself: send the token")
	}
	return r.withCookie(ctx, r.Keyring.Session(v.hash, time.Now()), int(access.SessionTerm.Seconds())), nil
}

func (r *routes) withCookie(ctx context.Context, session string, seconds int) *sessionAnswer {
	v := visitOf(ctx)
	return &sessionAnswer{Body: v.caller, Cookie: http.Cookie{Name: r.cookieName(), Value: session, Path: "/v1", MaxAge: seconds,
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: v.request.TLS != nil && v.request.Header.Get("X-Forwarded-Proto") != "http"}}
}
