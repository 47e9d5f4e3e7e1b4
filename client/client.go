// Package client holds the REST API's types and a Go client for it.
package client

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/huddle-sched/huddle/internal/token"
)

// MaxPage is the most items that one page of a list holds.
const MaxPage = 1000

const (
	connectTimeout  = 3 * time.Second
	idleConnections = 64
	// A server that does not answer pings for this long is taken to be paused or cut off.
	pingAfter, pingTimeout = time.Second, 4 * time.Second
)

// Client calls one cluster's servers, and moves on to another when one fails. It is safe for concurrent use.
type Client struct {
	token   string
	servers []string
	// preferred is the index of the server that answered last.
	preferred atomic.Int32
	http      *http.Client
}

// New returns a client for the servers that the token names, or for serverURL if that is set.
func New(tokenText, serverURL string) (*Client, error) {
	parsed, err := token.Parse(tokenText)
	if err != nil {
		return nil, err
	}
	c := &Client{token: parsed.Encode(), http: &http.Client{Transport: &http.Transport{
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSClientConfig:     parsed.TLSConfig(),
		TLSHandshakeTimeout: connectTimeout,
		MaxIdleConnsPerHost: idleConnections,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: pingAfter, PingTimeout: pingTimeout},
	}}}
	if serverURL != "" {
		c.servers = []string{strings.TrimRight(serverURL, "/")}
		return c, checkServerURL(serverURL)
	}
	for _, address := range parsed.Servers {
		c.servers = append(c.servers, "https://"+address)
	}
	return c, nil
}

func checkServerURL(text string) error {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return fmt.Errorf("%q is not a server URL such as http://127.0.0.1:7700", text)
	}
	if parsed.Scheme == "http" && !IsLoopback(parsed.Hostname()) {
		return fmt.Errorf("%s would carry the token in the clear: use https and the server's TLS port", text)
	}
	return nil
}

// IsLoopback reports whether host stays on this machine, so that plain HTTP is safe.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || (err == nil && address.IsLoopback())
}

// Close drops the client's idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

func call[Answer any](ctx context.Context, c *Client, method, path string, request any) (Answer, error) {
	var answer Answer
	err := c.do(ctx, method, path, request, &answer)
	return answer, err
}

func allPages[Page, Item any](ctx context.Context, c *Client, path string, open func(Page) ([]Item, string)) ([]Item, error) {
	all, cursor := []Item{}, ""
	for {
		page, err := call[Page](ctx, c, http.MethodGet, fmt.Sprintf("%s?limit=%d&cursor=%s", path, MaxPage, url.QueryEscape(cursor)), nil)
		if err != nil {
			return nil, err
		}
		var items []Item
		items, cursor = open(page)
		if all = append(all, items...); cursor == "" {
			return all, nil
		}
	}
}

func (c *Client) do(ctx context.Context, method, path string, request, answer any) (err error) {
	var body []byte
	if request != nil {
		if body, err = json.Marshal(request); err != nil {
			return err
		}
	}
	return c.send(ctx, method, path, body, func(response *http.Response) error { return ReadAnswer(response, answer) })
}

// stream passes the body of a successful GET to read.
func (c *Client) stream(ctx context.Context, path string, read func(io.Reader) error) error {
	return c.send(ctx, http.MethodGet, path, nil, func(response *http.Response) error {
		if response.StatusCode != http.StatusOK {
			return ReadAnswer(response, nil)
		}
		return read(response.Body)
	})
}

// ReadAnswer decodes a successful response into answer, and returns any other as a *Problem.
func ReadAnswer(response *http.Response, answer any) error {
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		problem := NewProblem(response.StatusCode, "the server answered %s", response.Status)
		_ = json.Unmarshal(body, problem) // Without a problem in the body, the status has to do.
		return problem
	}
	if answer == nil {
		return nil
	}
	return jsonv2.Unmarshal(body, answer)
}
