package server_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/internal/emunet"
)

func TestOverloadGets429AndPasses(t *testing.T) {
	s := newSite(t, paused)
	// Each of these calls holds its place by never sending its body.
	var stalled []net.Conn
	for range 600 {
		conn := must(net.Dial("tcp", strings.TrimPrefix(s.URL, "http://")))(t)
		fmt.Fprintf(conn, "POST /v1/jobs HTTP/1.1\r\nHost: huddle\r\nAuthorization: Bearer %s\r\nContent-Length: 10\r\n\r\n", s.AdminToken)
		stalled = append(stalled, conn)
	}
	s.eventually("a call is refused", func() bool {
		got := s.send("GET", "/v1/nodes", "")
		return got.status == http.StatusTooManyRequests && got.header.Get("Retry-After") != ""
	})
	if got := s.send("GET", "/readyz", ""); got.status != http.StatusOK {
		t.Errorf("readiness gives %d", got.status)
	}
	for _, conn := range stalled {
		conn.Close()
	}
	must(s.api.Nodes(t.Context()))(t)
}

func (s *site) metrics() string {
	var text strings.Builder
	if err := s.api.Metrics(s.Context(), &text); err != nil {
		s.Fatal(err)
	}
	return text.String()
}

func TestMetricsGrowWithTheNodesAndForgetThem(t *testing.T) {
	s := newSite(t, paused)
	lines := func(racks int) int {
		sizes := make([]int, racks)
		for i := range sizes {
			sizes[i] = 10
		}
		s.declare(withCPUs(emunet.Racks(sizes, 400, 100, 1), 1))
		return strings.Count(s.metrics(), "\n")
	}
	lines(1)
	if small, middle, large := lines(2), lines(4), lines(8); large-middle > 2*(middle-small)+20 {
		t.Errorf("20, 40 and 80 nodes give %d, %d and %d lines", small, middle, large)
	}
	gone := s.cluster().Nodes[3].Name
	if !strings.Contains(s.metrics(), `"`+gone+`"`) || s.api.Forget(t.Context(), gone) != nil || strings.Contains(s.metrics(), `"`+gone+`"`) {
		t.Errorf("%s should have series until it is forgotten", gone)
	}
}

func TestMetricsAndAlertRulesPassPromtool(t *testing.T) {
	if _, err := exec.LookPath("promtool"); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	s := newSite(t, latencyOnly)
	s.runners(2)
	declared := declarable(1)
	declared.Nodes[len(declared.Nodes)-1].Name = `a"b\c`
	s.declare(declared)
	text := s.metrics()
	check := exec.Command("promtool", "check", "metrics")
	check.Stdin = strings.NewReader(text)
	const folder = "../deploy/prometheus/"
	for _, command := range []*exec.Cmd{check, exec.Command("promtool", "test", "rules", folder+"alerts_test.yml")} {
		if output, err := command.CombinedOutput(); err != nil {
			t.Errorf("%v: %v\n%s", command.Args, err, output)
		}
	}
	for _, name := range regexp.MustCompile(`huddle_\w+`).FindAllString(string(must(os.ReadFile(folder+"alerts.yml"))(t)), -1) {
		if !strings.Contains(text, "\n"+name) {
			t.Errorf("the alerts use %s, which the server does not have", name)
		}
	}
}
