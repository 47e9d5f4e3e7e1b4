package client

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// Role is what a token may do.
type Role string

const (
	// Read may look at the cluster and ask for placements that reserve nothing.
	Read Role = "read"
	// Submit may also run jobs, reservations, transfers and simulations of its own.
	Submit Role = "submit"
	// Admin may call every REST route.
	Admin Role = "admin"
	// Join may only enrol a node.
	Join Role = "join"
)

// Includes reports whether a token of this role may do what one of the other may.
func (r Role) Includes(other Role) bool {
	return r == other || (r == Admin && other != Join) || (r == Submit && other == Read)
}

// Caller is who holds a token.
type Caller struct {
	Name string `json:"name"`
	Role Role   `json:"role" enum:"read,submit,admin,join"`
	User string `json:"user,omitempty" doc:"The Unix user that its jobs run as, on nodes with --run-as submitter."`
}

// MayChange reports whether the caller may end, or look into, what an owner has made.
func (c Caller) MayChange(owner string) bool {
	return c.Role == Admin || (c.Role == Submit && c.Name == owner)
}

// MaySee reports whether the caller may know of what an owner has made. Only submitters are kept to their own.
func (c Caller) MaySee(owner string) bool { return c.Role == Read || c.MayChange(owner) }

// Token describes a token.
type Token struct {
	Caller
	CreatedAt time.Time `json:"created_at"`
	Token     string    `json:"token,omitempty" doc:"The token itself, given only when it is made."`
}

// TokenList is one page of tokens.
type TokenList struct {
	Tokens []Token `json:"tokens"`
	Next   string  `json:"next" doc:"The cursor of the next page; empty on the last."`
}

// CreateToken makes a token, whose text the server does not keep.
func (c *Client) CreateToken(ctx context.Context, holder Caller) (Token, error) {
	return call[Token](ctx, c, http.MethodPost, "/v1/tokens", holder)
}

// Tokens returns every valid token.
func (c *Client) Tokens(ctx context.Context) ([]Token, error) {
	return allPages(ctx, c, "/v1/tokens", func(page TokenList) ([]Token, string) { return page.Tokens, page.Next })
}

// RotateToken makes a new token in place of all those of a name.
func (c *Client) RotateToken(ctx context.Context, name string) (Token, error) {
	return call[Token](ctx, c, http.MethodPost, "/v1/tokens/"+url.PathEscape(name)+"/rotate", nil)
}

// RevokeToken makes a token worthless at once.
func (c *Client) RevokeToken(ctx context.Context, name string) error {
	return c.do(ctx, http.MethodDelete, "/v1/tokens/"+url.PathEscape(name), nil, nil)
}

// Caller returns who the server takes this client for.
func (c *Client) Caller(ctx context.Context) (Caller, error) {
	return call[Caller](ctx, c, http.MethodGet, "/v1/session", nil)
}

// SignIn returns the cookie that stands for this client's token in a browser.
func (c *Client) SignIn(ctx context.Context) (*http.Cookie, error) {
	return c.cookie(ctx, http.MethodPost)
}

// SignOut returns the cookie that removes that one.
func (c *Client) SignOut(ctx context.Context) (*http.Cookie, error) {
	return c.cookie(ctx, http.MethodDelete)
}

func (c *Client) cookie(ctx context.Context, method string) (cookie *http.Cookie, err error) {
	err = c.send(ctx, method, "/v1/session", nil, func(response *http.Response) (err error) {
		if err = ReadAnswer(response, nil); err == nil {
			cookie, err = http.ParseSetCookie(response.Header.Get("Set-Cookie"))
		}
		return err
	})
	return cookie, err
}
