// Package token is the one word that lets a person or a probe find a server, recognise it, and be let in.
package token

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"strings"
)

// ServerName is the name in every server's certificate, whatever its address.
const ServerName = "server.huddle.internal"

const prefix = "huddle1"

var encoding = base64.RawURLEncoding.Strict()

// ErrWrongCluster means that a server's certificate does not come from the token's authority.
var ErrWrongCluster = errors.New("the server is not the one that issued this token: its certificate authority differs")

// Token is all that a caller needs to reach a server: where it is, how to recognise it, and a secret.
type Token struct {
	// Servers are host:port addresses that speak TLS.
	Servers []string
	// Pin is the SHA-256 of the cluster's CA certificate.
	Pin    [sha256.Size]byte
	Secret string
}

// Encode returns the token as one word.
func (t Token) Encode() string {
	servers := encoding.EncodeToString([]byte(strings.Join(t.Servers, ",")))
	return strings.Join([]string{prefix, servers, encoding.EncodeToString(t.Pin[:]), t.Secret}, ".")
}

// Parse reads what Encode wrote. Its error never repeats the text, which may be a secret.
func Parse(text string) (Token, error) {
	malformed := errors.New("this is not a Huddle token, which is one word that starts with " + prefix + ": copy the whole of admin.token or join.token")
	parts := strings.Split(strings.TrimSpace(text), ".")
	if len(parts) != 4 || parts[0] != prefix || parts[3] == "" {
		return Token{}, malformed
	}
	servers, serversErr := encoding.DecodeString(parts[1])
	pin, pinErr := encoding.DecodeString(parts[2])
	if serversErr != nil || pinErr != nil || len(servers) == 0 || len(pin) != sha256.Size {
		return Token{}, malformed
	}
	return Token{Servers: strings.Split(string(servers), ","), Pin: [sha256.Size]byte(pin), Secret: parts[3]}, nil
}

// TLSConfig trusts only servers certified by the pinned authority.
func (t Token) TLSConfig() *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS13,
		// The token holds only the authority's hash, so the chain is checked below instead.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			chain := state.PeerCertificates
			authority := chain[len(chain)-1]
			if sha256.Sum256(authority.Raw) != t.Pin {
				return ErrWrongCluster
			}
			roots := x509.NewCertPool()
			roots.AddCert(authority)
			_, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, DNSName: ServerName})
			return err
		},
	}
}
