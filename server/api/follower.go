package api

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"strconv"
	"time"

	"github.com/coder/websocket"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/token"
)

const (
	// epochHeader is on a leader's /healthz.
	epochHeader  = "Huddle-Epoch"
	peerPatience = time.Second
	// passedHeader keeps two servers that each take the other for the leader from passing a request round.
	passedHeader = "Huddle-Passed-On"
)

// Follower passes requests to the leader, and sends probes there, until ctx ends. servers lists all that they may try,
// and visited is told of each that comes.
func Follower(ctx context.Context, leader token.Token, servers func() []string, visited func(*tls.ConnectionState)) http.Handler {
	transport := transportTo(leader)
	context.AfterFunc(ctx, transport.CloseIdleConnections)
	proxy := &httputil.ReverseProxy{
		Transport: transport,
		ErrorLog:  log.New(io.Discard, "", 0), // The caller sees a stream that is cut short.
		Rewrite: func(request *httputil.ProxyRequest) {
			request.Out.URL.Scheme, request.Out.URL.Host = "https", token.ServerName
			request.SetXForwarded()
			request.Out.Header.Set(passedHeader, "1")
		},
		ErrorHandler: func(w http.ResponseWriter, request *http.Request, _ error) { Starting(w, request) },
	}
	return until(ctx)(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch path := request.URL.Path; {
		case path == "/healthz", path == protocol.OutputPath, path == protocol.InputPath, request.Header.Get(passedHeader) != "":
			Starting(w, request)
		case path == protocol.ConnectPath:
			visited(request.TLS)
			redirectProbe(w, request, servers())
		default:
			proxy.ServeHTTP(w, request)
		}
	}))
}

// redirectProbe cannot pass the connection on, since the leader must see the node's own certificate.
func redirectProbe(w http.ResponseWriter, request *http.Request, servers []string) {
	socket, err := websocket.Accept(w, request, nil)
	if err != nil {
		return
	}
	conn := protocol.NewConn(socket)
	defer conn.Close()
	ctx, cancel := context.WithTimeout(request.Context(), peerPatience)
	defer cancel()
	if request.TLS != nil && conn.Read(ctx, &protocol.Hello{}) == nil {
		_ = conn.Write(protocol.Welcome{Retry: true, Refusal: "another server leads", Servers: servers})
	}
}

// transportTo reaches one server by whichever of its addresses answers.
func transportTo(server token.Token) *http.Transport {
	return &http.Transport{
		TLSClientConfig: server.TLSConfig(), TLSHandshakeTimeout: 3 * peerPatience,
		// Without pings, a request to a leader that is cut off from this server alone would wait for as long as TCP does.
		ForceAttemptHTTP2: true, HTTP2: &http.HTTP2Config{SendPingTimeout: peerPatience, PingTimeout: 3 * peerPatience},
		DialContext: func(ctx context.Context, network, _ string) (_ net.Conn, failures error) {
			for _, address := range server.Servers {
				conn, err := (&net.Dialer{Timeout: peerPatience}).DialContext(ctx, network, address)
				if err == nil {
					return conn, nil
				}
				failures = errors.Join(failures, err)
			}
			return nil, failures
		},
	}
}

// AskEpoch returns the epoch in which a server says that it leads, or zero.
func AskEpoch(ctx context.Context, server token.Token) int64 {
	transport := transportTo(server)
	transport.DisableKeepAlives = true
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+token.ServerName+"/healthz", nil)
	response, err := (&http.Client{Transport: transport, Timeout: peerPatience}).Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	epoch, _ := strconv.ParseInt(response.Header.Get(epochHeader), 10, 64)
	return epoch
}

// Starting answers for a server that neither leads nor reaches a leader.
func Starting(w http.ResponseWriter, request *http.Request) {
	limitBodyTime(w, request)
	if request.URL.Path == "/healthz" {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"status":"ok"}` + "\n"))
		return
	}
	writeProblem(w, tryAgain(w, http.StatusServiceUnavailable, "no server leads at the moment; one is starting or taking over"))
}

func tryAgain(w http.ResponseWriter, status int, cause string) *client.Problem {
	w.Header().Set("Retry-After", "1")
	return client.NewProblem(status, "%s: try again", cause)
}

// until ends the requests under way when ctx does, and those whose bodies are overdue.
func until(ctx context.Context) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			limitBodyTime(w, request)
			bounded, cancel := context.WithCancel(request.Context())
			defer cancel()
			defer context.AfterFunc(ctx, cancel)()
			next.ServeHTTP(w, request.WithContext(bounded))
		})
	}
}
