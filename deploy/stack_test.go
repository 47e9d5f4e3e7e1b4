package deploy_test

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/client"
)

// aliveNodes waits until the server's container lists this many, and returns their ids by name.
func aliveNodes(s *stack, want int) map[string]string {
	s.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(retryPause) {
		var list client.NodeList
		check(s.t, json.Unmarshal(output(s.t, s.command("server", "huddle", "nodes", "-o", "json")), &list))
		ids := map[string]string{}
		for _, node := range list.Nodes {
			if node.State == client.Alive {
				ids[node.Name] = node.ID
			}
		}
		if len(ids) == want {
			return ids
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("want %d alive nodes, got %+v", want, list.Nodes)
		}
	}
}

func TestComposeServicesRunNatively(t *testing.T) {
	p := loadProject(t)
	var probes []string
	for name, described := range p.Services {
		if described.isProbe() {
			probes = append(probes, name)
		}
	}
	slices.Sort(probes)
	s := newStack(t, p)
	s.up()
	first := aliveNodes(s, len(probes))
	token, err := os.ReadFile(s.path("server", "/var/lib/huddle/server/admin.token"))
	check(t, err)

	hosts := strings.Fields(string(output(t, s.command("server", "huddle", "place", "--pattern", "ring", "--ranks", "8", "-o", "hosts"))))
	if used := slices.Compact(slices.Sorted(slices.Values(hosts))); len(hosts) != 8 || !slices.Equal(used, probes) {
		t.Errorf("a ring of 8 went to %q, want all of %q", hosts, probes)
	}

	s.down()
	s.up()
	if again := aliveNodes(s, len(probes)); !maps.Equal(first, again) {
		t.Errorf("after a restart the nodes are %v, not %v", again, first)
	}
	// This is how the host reaches the published port, here with the token from before the restart.
	fromHost := s.command("server", "huddle", "nodes")
	fromHost.Env = []string{"HUDDLE_TOKEN=" + string(token), "HUDDLE_SERVER=https://" + s.addresses["server"] + ":7701"}
	if table := string(output(t, fromHost)); !strings.Contains(table, probes[0]) {
		t.Errorf("from the host, the nodes are:\n%s", table)
	}
}
