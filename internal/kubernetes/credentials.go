package kubernetes

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/huddle-sched/huddle/client"
)

const (
	serviceAccountFolder = "/var/run/secrets/kubernetes.io/serviceaccount"
	callPatience         = 30 * time.Second
)

// endpoint and user are the parts of a kubeconfig that Huddle heeds.
type endpoint struct {
	Server        string
	ServerName    string `yaml:"tls-server-name"`
	Authority     string `yaml:"certificate-authority"`
	AuthorityData string `yaml:"certificate-authority-data"`
}

type user struct {
	Token           string
	TokenFile       string `yaml:"tokenFile"`
	Certificate     string `yaml:"client-certificate"`
	CertificateData string `yaml:"client-certificate-data"`
	Key             string `yaml:"client-key"`
	KeyData         string `yaml:"client-key-data"`
	Exec            any
}

// entry is an element of any of a kubeconfig's lists.
type entry struct {
	Name    string
	Cluster endpoint
	User    user
	Context struct{ Cluster, User string }
}

// Connect uses a kubeconfig: the one named, or that of $KUBECONFIG. With neither
// it uses the pod's service account, and outside a pod ~/.kube/config.
func Connect(kubeconfig string) (*Client, error) {
	listed, _, _ := strings.Cut(os.Getenv("KUBECONFIG"), string(filepath.ListSeparator))
	kubeconfig = cmp.Or(kubeconfig, listed)
	if host := os.Getenv("KUBERNETES_SERVICE_HOST"); kubeconfig == "" && host != "" {
		server := "https://" + net.JoinHostPort(host, os.Getenv("KUBERNETES_SERVICE_PORT"))
		return newClient(serviceAccountFolder, endpoint{Server: server, Authority: "ca.crt"}, user{TokenFile: "token"})
	}
	home, _ := os.UserHomeDir() // Without one, the file is reported missing.
	kubeconfig = cmp.Or(kubeconfig, filepath.Join(home, ".kube", "config"))
	api, err := fromKubeconfig(kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig %s: %w", kubeconfig, err)
	}
	return api, nil
}

func fromKubeconfig(path string) (*Client, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file struct {
		Current                   string `yaml:"current-context"`
		Contexts, Clusters, Users []entry
	}
	if err := yaml.Unmarshal(text, &file); err != nil {
		if _, quotesValues := errors.AsType[*yaml.TypeError](err); quotesValues {
			return nil, errors.New("it is YAML, but not laid out as a kubeconfig")
		}
		return nil, err
	}
	current := named(file.Contexts, file.Current).Context
	where, who := named(file.Clusters, current.Cluster).Cluster, named(file.Users, current.User).User
	switch {
	case where.Server == "":
		return nil, fmt.Errorf("its current context, %q, leads to no server", file.Current)
	case who.Exec != nil:
		return nil, errors.New("its user signs in through a plugin, which Huddle does not run: use a token or a certificate, or run the commands of `huddle network -o labels`")
	}
	return newClient(filepath.Dir(path), where, who)
}

func named(entries []entry, name string) entry {
	if at := slices.IndexFunc(entries, func(e entry) bool { return e.Name == name }); at >= 0 {
		return entries[at]
	}
	return entry{}
}

// folder is where relative paths start.
type folder string

// read returns a file's content, or else the data that stands in for it.
func (f folder) read(path, base64Data string) ([]byte, error) {
	if path == "" {
		return base64.StdEncoding.DecodeString(base64Data)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(string(f), path)
	}
	return os.ReadFile(path)
}

func newClient(base string, where endpoint, who user) (*Client, error) {
	server, err := url.Parse(where.Server)
	if err != nil || server.Scheme != "https" && !client.IsLoopback(server.Hostname()) {
		return nil, errors.New("the server must be an https URL, or on loopback")
	}
	settings, err := tlsSettings(folder(base), where, who)
	if err != nil {
		return nil, err
	}
	return &Client{
		server: strings.TrimRight(where.Server, "/"),
		http:   &http.Client{Timeout: callPatience, Transport: &http.Transport{TLSClientConfig: settings}},
		token: func() (string, error) {
			stored, err := folder(base).read(who.TokenFile, "")
			return cmp.Or(strings.TrimSpace(string(stored)), who.Token), err
		},
	}, nil
}

func tlsSettings(base folder, where endpoint, who user) (*tls.Config, error) {
	authority, authorityErr := base.read(where.Authority, where.AuthorityData)
	certificate, certificateErr := base.read(who.Certificate, who.CertificateData)
	key, keyErr := base.read(who.Key, who.KeyData)
	if err := errors.Join(authorityErr, certificateErr, keyErr); err != nil {
		return nil, err
	}
	settings := &tls.Config{ServerName: where.ServerName}
	if len(authority) > 0 {
		if settings.RootCAs = x509.NewCertPool(); !settings.RootCAs.AppendCertsFromPEM(authority) {
			return nil, errors.New("the certificate authority is not in PEM")
		}
	}
	if len(certificate) == 0 {
		return settings, nil
	}
	pair, err := tls.X509KeyPair(certificate, key)
	settings.Certificates = []tls.Certificate{pair}
	return settings, err
}
