//go:build linux

package lab

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// forward returns a loopback URL that leads, while the lab lasts, to an HTTP server inside a host.
func (l *Lab) forward(host, address string) string {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	proxy.ErrorLog = log.New(io.Discard, "", 0) // The caller sees the 502.
	proxy.Transport = &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return l.dial(host, address) }}
	front, closeLab := httptest.NewServer(proxy), l.close
	l.close = func() error {
		defer front.Close()
		return closeLab()
	}
	return front.URL
}

// dial connects from inside a host. A socket stays in the namespace of the thread that made it.
func (l *Lab) dial(host, address string) (net.Conn, error) {
	inside, err := os.Open("/run/netns/" + l.namespace(host))
	if err != nil {
		return nil, err
	}
	defer inside.Close()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	outside, err := os.Open("/proc/thread-self/ns/net")
	if err != nil {
		return nil, err
	}
	defer outside.Close()
	if err := unix.Setns(int(inside.Fd()), unix.CLONE_NEWNET); err != nil {
		return nil, err
	}
	defer func() {
		if err := unix.Setns(int(outside.Fd()), unix.CLONE_NEWNET); err != nil {
			panic(err) // Other goroutines would run in the lab.
		}
	}()
	return net.Dial("tcp", address)
}
