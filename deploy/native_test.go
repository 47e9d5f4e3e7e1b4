package deploy_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	// patience only bounds a failure, so it allows for a very busy machine.
	patience   = time.Minute
	retryPause = 50 * time.Millisecond
)

// stack runs a project's services as plain processes. Each has a loopback address
// in place of its network, and a folder, with links to the volumes, in place of its root.
type stack struct {
	project
	t         *testing.T
	dir       string
	huddle    string
	database  *database
	addresses map[string]string
	running   []*process
}

type process struct {
	name string
	cmd  *exec.Cmd
	log  bytes.Buffer
}

func newStack(t *testing.T, p project) *stack {
	t.Helper()
	s := &stack{project: p, t: t, dir: t.TempDir(), addresses: map[string]string{}, database: newDatabase(t, p.Services["database"])}
	s.huddle = filepath.Join(s.dir, "huddle")
	output(t, exec.Command("go", "build", "-o", s.huddle, "../cmd/huddle"))
	// The ports are the file's own, so addresses keep this run apart from any other.
	subnet := fmt.Sprintf("127.%d.%d", 128+rand.N(100), rand.N(256))
	for name, described := range p.Services {
		s.addresses[name] = fmt.Sprintf("%s.%d", subnet, len(s.addresses)+1)
		for _, mounted := range described.Volumes {
			source, target := filepath.Join(s.dir, "volumes", mounted.Source), s.path(name, mounted.Target)
			if mounted.isSocket() {
				source = s.database.dir
			}
			check(t, os.MkdirAll(source, 0o700))
			check(t, os.MkdirAll(filepath.Dir(target), 0o700))
			check(t, os.Symlink(source, target))
		}
	}
	t.Cleanup(s.down)
	return s
}

func (s *stack) path(name, inContainer string) string {
	return filepath.Join(s.dir, "roots", name, inContainer)
}

// resolve returns the address of a host that shares a network with the named service.
func (s *stack) resolve(name, host string) string {
	for otherName, other := range s.Services {
		for network := range other.Networks {
			if _, shared := s.Services[name].Networks[network]; shared && host == otherName {
				return s.addresses[otherName]
			}
		}
	}
	s.t.Fatalf("%s cannot reach %s", name, host)
	return ""
}

// translate maps the path or the host in a value, and leaves any other as it is.
func (s *stack) translate(name, variable, value string) string {
	switch {
	case strings.HasPrefix(value, "/"):
		return s.path(name, value)
	case variable == "HUDDLE_ADVERTISE":
		return s.resolve(name, value)
	case variable == "HUDDLE_DATABASE_URL":
		parsed, err := url.Parse(value)
		check(s.t, err)
		parsed.RawQuery = url.Values{"host": {s.path(name, parsed.Query().Get("host"))}}.Encode()
		return parsed.String()
	}
	return strings.NewReplacer("0.0.0.0", s.addresses[name], "127.0.0.1", s.addresses[name]).Replace(value)
}

// command is what `docker compose exec NAME WORDS...` would run.
func (s *stack) command(name string, words ...string) *exec.Cmd {
	program := s.huddle
	if words[0] != "huddle" {
		program = s.database.program(words[0])
	}
	cmd := exec.Command(program)
	for _, word := range words[1:] {
		cmd.Args = append(cmd.Args, s.translate(name, "", word))
	}
	for variable, value := range s.Services[name].Environment {
		cmd.Env = append(cmd.Env, variable+"="+s.translate(name, variable, value))
	}
	return cmd
}

// up starts every service after those that it depends on.
func (s *stack) up() {
	for _, name := range slices.Sorted(maps.Keys(s.Services)) {
		s.start(name)
	}
}

func (s *stack) start(name string) {
	if slices.ContainsFunc(s.running, func(p *process) bool { return p.name == name }) {
		return
	}
	described := s.Services[name]
	for needed, dependency := range described.DependsOn {
		s.start(needed)
		if dependency.Condition == "service_healthy" {
			s.awaitHealth(needed)
		}
	}
	p := &process{name: name}
	if described.Image != "" {
		p.cmd = s.database.server(s.addresses[name])
	} else {
		p.cmd = s.command(name, append([]string{"huddle"}, described.Command...)...)
	}
	p.cmd.Stdout, p.cmd.Stderr = &p.log, &p.log
	check(s.t, p.cmd.Start())
	s.running = append(s.running, p)
}

func (s *stack) awaitHealth(name string) {
	// The first word is CMD.
	words := s.Services[name].Healthcheck.Test[1:]
	for deadline := time.Now().Add(patience); ; time.Sleep(retryPause) {
		text, err := s.command(name, words...).CombinedOutput()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("%s is not healthy: %v\n%s", name, err, text)
		}
	}
}

// down stops the services, last first, as Docker does by default. Each must end cleanly.
func (s *stack) down() {
	for _, p := range slices.Backward(s.running) {
		_ = p.cmd.Process.Signal(syscall.SIGTERM)
		overdue := time.AfterFunc(patience, func() { _ = p.cmd.Process.Kill() })
		if err := p.cmd.Wait(); err != nil || s.t.Failed() {
			s.t.Errorf("%s ended with %v, and logged:\n%s", p.name, p.cmd.ProcessState, &p.log)
		}
		overdue.Stop()
	}
	s.running = nil
}
