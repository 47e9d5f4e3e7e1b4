// Package authority is the cluster's certificate authority.
package authority

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"time"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/token"
)

const (
	// Certificates are valid from long ago, and those that probes check for decades, so that no wrong clock locks a node out.
	backdatedYears = 10
	validYears     = 30
	// A node's certificate, which only servers check, lasts nodeTerm and is renewed after RenewAfter.
	nodeTerm   = 365 * 24 * time.Hour
	RenewAfter = 30 * 24 * time.Hour
)

// Authority signs the certificates of servers and nodes.
type Authority struct {
	certificate *x509.Certificate
	key         crypto.PrivateKey
}

// Generate returns a new authority's certificate and key, in PEM.
func Generate() ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	self := template("Huddle cluster authority")
	self.IsCA, self.BasicConstraintsValid, self.KeyUsage = true, true, x509.KeyUsageCertSign
	certificate, err := x509.CreateCertificate(rand.Reader, self, self, key.Public(), key)
	if err != nil {
		return nil, err
	}
	encodedKey, err := x509.MarshalPKCS8PrivateKey(key)
	return append(encodeCertificate(certificate), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey})...), err
}

// Load reads what Generate returned.
func Load(bundle []byte) (*Authority, error) {
	pair, err := tls.X509KeyPair(bundle, bundle)
	if err != nil {
		return nil, err
	}
	return &Authority{certificate: pair.Leaf, key: pair.PrivateKey}, nil
}

func template(name string, usages ...x509.ExtKeyUsage) *x509.Certificate {
	return &x509.Certificate{
		Subject:     pkix.Name{CommonName: name},
		NotBefore:   time.Now().AddDate(-backdatedYears, 0, 0),
		NotAfter:    time.Now().AddDate(validYears, 0, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: usages,
	}
}

func encodeCertificate(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}

// Pin returns the hash by which tokens name this authority.
func (a *Authority) Pin() [sha256.Size]byte { return sha256.Sum256(a.certificate.Raw) }

// Certificate returns the authority's own certificate in PEM, for other programs to trust.
func (a *Authority) Certificate() []byte { return encodeCertificate(a.certificate.Raw) }

// CertifyNode returns a certificate that serves only to connect as the node with this key.
func (a *Authority) CertifyNode(key ed25519.PublicKey, now time.Time) ([]byte, error) {
	node := template(protocol.NodeID(key), x509.ExtKeyUsageClientAuth)
	node.NotAfter = now.Add(nodeTerm)
	return x509.CreateCertificate(rand.Reader, node, a.certificate, key, a.key)
}

// Node is the holder of a valid certificate.
type Node struct {
	Key     ed25519.PublicKey
	RenewAt time.Time
}

// Recognise returns the node at the other end of a connection.
func (a *Authority) Recognise(connection *tls.ConnectionState, now time.Time) (Node, error) {
	if connection == nil || len(connection.PeerCertificates) == 0 {
		return Node{}, errors.New("this route needs a node's certificate")
	}
	shown := connection.PeerCertificates[0]
	_, err := shown.Verify(x509.VerifyOptions{Roots: a.pool(), CurrentTime: now, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
	key, isNode := shown.PublicKey.(ed25519.PublicKey)
	if err != nil || !isNode {
		return Node{}, errors.New("the node's certificate has expired, or is not this cluster's")
	}
	return Node{Key: key, RenewAt: shown.NotAfter.Add(RenewAfter - nodeTerm)}, nil
}

func (a *Authority) pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(a.certificate)
	return pool
}

// ServerTLS returns the settings for a server reached at hosts. Nodes show a certificate; people need none.
func (a *Authority) ServerTLS(hosts []string) (*tls.Config, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	server := template(token.ServerName, x509.ExtKeyUsageServerAuth)
	server.DNSNames = []string{token.ServerName}
	// A tunnel or a published port makes any server look local.
	for _, host := range append([]string{"localhost", "127.0.0.1", "::1"}, hosts...) {
		if ip := net.ParseIP(host); ip != nil {
			server.IPAddresses = append(server.IPAddresses, ip)
		} else {
			server.DNSNames = append(server.DNSNames, host)
		}
	}
	certificate, err := x509.CreateCertificate(rand.Reader, server, a.certificate, key.Public(), a.key)
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{{Certificate: [][]byte{certificate, a.certificate.Raw}, PrivateKey: key}},
		// Recognise checks the certificate, so that a probe is told what is wrong with it.
		ClientAuth: tls.RequestClientCert,
		ClientCAs:  a.pool(),
		NextProtos: []string{"h2", "http/1.1"},
	}, err
}
