//go:build linux

package e2e

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/huddle-sched/huddle/internal/lab"
)

// kubernetesURL is on the loopback of the lab's head.
const kubernetesURL = "https://127.0.0.1:6443"

// kubernetesProgram looks on PATH, and then where the Makefile installs.
func kubernetesProgram(name string) string {
	if _, err := exec.LookPath(name); err == nil {
		return name
	}
	path, _ := filepath.Abs(filepath.Join("..", ".tools", "kubernetes", "bin", name))
	return path
}

// kubernetes is a real API server, with no controllers or kubelets, as its administrator sees it.
type kubernetes struct {
	http *http.Client
	// certificate is the authority's, the server's and the administrator's in one.
	certificate, key []byte
}

func startKubernetes(t *testing.T, l *lab.Lab) *kubernetes {
	t.Helper()
	k := &kubernetes{}
	k.certificate, k.key = selfSigned(t)
	must(t, errors.Join(l.Write("ca.crt", k.certificate), l.Write("ca.key", k.key)))
	pair, err := tls.X509KeyPair(k.certificate, k.key)
	must(t, err)
	roots := x509.NewCertPool()
	roots.AddCert(pair.Leaf)
	k.http = l.HTTPClient(lab.Head, &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{pair}})

	_, err = l.Start(lab.Head, kubernetesProgram("etcd"), "--data-dir=etcd", "--unsafe-no-fsync")
	must(t, err)
	server, err := l.Start(lab.Head, kubernetesProgram("kube-apiserver"), "--etcd-servers=http://127.0.0.1:2379", "--bind-address=127.0.0.1",
		"--advertise-address="+l.Address(lab.Head), "--service-cluster-ip-range=10.79.0.0/24", "--authorization-mode=RBAC",
		"--tls-cert-file=ca.crt", "--tls-private-key-file=ca.key", "--client-ca-file=ca.crt",
		"--service-account-issuer="+kubernetesURL, "--service-account-key-file=ca.key", "--service-account-signing-key-file=ca.key")
	must(t, err)
	if err := lab.Await(patience, func() error { return k.call(http.MethodGet, "/readyz", nil, nil) }); err != nil {
		t.Fatalf("%v\n%s", err, server.Log())
	}
	return k
}

func selfSigned(t *testing.T) (certificate, key []byte) {
	t.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "admin", Organization: []string{"system:masters"}}, IPAddresses: []net.IP{{127, 0, 0, 1}},
		NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	certificate, err = x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	must(t, err)
	key, err = x509.MarshalECPrivateKey(private)
	must(t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: key})
}

func (k *kubernetes) call(method, path string, object, answer any) error {
	body, err := json.Marshal(object)
	if err != nil {
		return err
	}
	request, err := http.NewRequest(method, kubernetesURL+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := k.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, body)
	} else if err != nil || answer == nil {
		return err
	}
	return json.Unmarshal(body, answer)
}

// create makes each object of a YAML text. A field that the server does not know is an error.
func (k *kubernetes) create(t *testing.T, text string) {
	t.Helper()
	for document := range strings.SplitSeq(strings.TrimPrefix(text, "---\n"), "\n---\n") {
		var object map[string]any
		must(t, yaml.Unmarshal([]byte(document), &object))
		path := fmt.Sprint("/apis/", object["apiVersion"])
		if object["apiVersion"] == "v1" {
			path = "/api/v1"
		}
		if namespace, set := object["metadata"].(map[string]any)["namespace"]; set {
			path += fmt.Sprint("/namespaces/", namespace)
		}
		must(t, k.call(http.MethodPost, fmt.Sprintf("%s/%ss?fieldValidation=Strict", path, strings.ToLower(object["kind"].(string))), object, nil))
	}
}
