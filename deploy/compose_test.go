// Package deploy_test checks docker-compose.yml without a container engine.
package deploy_test

import (
	"bytes"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// project is the file as docker-compose resolves it.
type project struct {
	Services map[string]service
}

type service struct {
	Image       string
	Command     []string
	Environment map[string]string
	Volumes     []volume
	Ports       []port
	Networks    map[string]any
	NetworkMode string                                `yaml:"network_mode"`
	DependsOn   map[string]struct{ Condition string } `yaml:"depends_on"`
	Healthcheck struct{ Test []string }
}

func (s service) isProbe() bool { return slices.Contains(s.Command, "probe") }

type volume struct {
	Source, Target string
	ReadOnly       bool `yaml:"read_only"`
}

// isSocket marks the volume through which the database is reached. Its owner comes from the database's image.
func (v volume) isSocket() bool { return v.Source == "socket" }

// UnmarshalYAML takes the text that docker-compose 1 prints, and the mapping of later versions.
func (v *volume) UnmarshalYAML(node *yaml.Node) error {
	if parts := strings.Split(node.Value, ":"); len(parts) == 3 {
		*v = volume{Source: parts[0], Target: parts[1], ReadOnly: parts[2] == "ro"}
		return nil
	}
	type plain volume
	return node.Decode((*plain)(v))
}

type port struct {
	HostIP string `yaml:"host_ip"`
}

// UnmarshalYAML takes both forms, as a volume's does.
func (p *port) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		p.HostIP, _, _ = strings.Cut(node.Value, ":")
		return nil
	}
	type plain port
	return node.Decode((*plain)(p))
}

// volumeHolding returns the volume on which a path of the container lies.
func (s service) volumeHolding(file string) (volume, bool) {
	for _, mounted := range s.Volumes {
		if strings.HasPrefix(file+"/", mounted.Target+"/") {
			return mounted, true
		}
	}
	return volume{}, false
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// missing skips the test, except in CI, where nothing may be missing.
func missing(t *testing.T, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is not installed", what)
	}
	t.Skipf("this test needs %s; `make test` installs it", what)
}

func output(t *testing.T, cmd *exec.Cmd) []byte {
	t.Helper()
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	text, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, &complaints)
	}
	return text
}

// loadProject has docker-compose validate the file.
func loadProject(t *testing.T) (p project) {
	t.Helper()
	if _, err := exec.LookPath("docker-compose"); err != nil {
		missing(t, "docker-compose")
	}
	cmd := exec.Command("docker-compose", "--file", "../docker-compose.yml", "config")
	check(t, yaml.Unmarshal(output(t, cmd), &p))
	return p
}

func TestComposePublishesOnlyTheServerOnLoopback(t *testing.T) {
	p := loadProject(t)
	for name, s := range p.Services {
		if (len(s.Ports) > 0) != (name == "server") {
			t.Errorf("%s publishes %d ports", name, len(s.Ports))
		}
		for _, published := range s.Ports {
			if published.HostIP != "127.0.0.1" {
				t.Errorf("%s publishes a port on %q", name, published.HostIP)
			}
		}
		if s.isProbe() && slices.ContainsFunc(s.Volumes, volume.isSocket) {
			t.Errorf("the probe %s can reach the database", name)
		}
	}
	if mode := p.Services["database"].NetworkMode; mode != "none" {
		t.Errorf("the database trusts every caller, and has the network mode %q", mode)
	}
}

func TestComposeGivesEachServiceItsOwnData(t *testing.T) {
	p := loadProject(t)
	for name, s := range p.Services {
		if s.Image != "" {
			continue
		}
		data, kept := s.volumeHolding(s.Environment["HUDDLE_DATA_DIR"])
		if !kept || data.ReadOnly {
			t.Errorf("the data directory of %s is on no writable volume", name)
		}
		for otherName, other := range p.Services {
			if otherName != name && slices.ContainsFunc(other.Volumes, func(v volume) bool { return v.Source == data.Source }) {
				t.Errorf("%s can read the secrets of %s", otherName, name)
			}
		}
		if join, _ := s.volumeHolding(path.Dir(s.Environment["HUDDLE_JOIN_FILE"])); join.ReadOnly != s.isProbe() {
			t.Errorf("only the server may write the join token, but %s mounts %+v", name, join)
		}
	}
}

// A volume on a folder that the image lacks would belong to root.
func TestImageOwnsItsMountPointsAndIsUnprivileged(t *testing.T) {
	text, err := os.ReadFile("../Dockerfile")
	check(t, err)
	words := strings.Fields(string(text))
	if at := slices.Index(words, "USER"); at < 0 || strings.HasPrefix(words[at+1], "0") || strings.HasPrefix(words[at+1], "root") {
		t.Error("the image runs as root")
	}
	for name, s := range loadProject(t).Services {
		for _, mounted := range s.Volumes {
			if s.Image == "" && !mounted.isSocket() && !slices.Contains(words, mounted.Target) {
				t.Errorf("%s mounts %s, which the Dockerfile does not create", name, mounted.Target)
			}
		}
	}
}
