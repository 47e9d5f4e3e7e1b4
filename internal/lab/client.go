//go:build linux

package lab

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
)

// HTTPClient returns a client whose connections start inside a host.
func (l *Lab) HTTPClient(host string, settings *tls.Config) *http.Client {
	dial := func(_ context.Context, _, address string) (net.Conn, error) { return l.dial(host, address) }
	return &http.Client{Timeout: serverPatience, Transport: &http.Transport{DialContext: dial, TLSClientConfig: settings}}
}
