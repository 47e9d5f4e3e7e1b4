//go:build linux

package e2e

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/client"
)

func TestOddNamesStayTextOnALiveCluster(t *testing.T) {
	const (
		// name has all that a node's name may, and text what only commands, labels and paths may.
		name = `=1+1"\'<b>$(touch${IFS}ran)}`
		text = name + "\n\x1b[2J"
	)
	s := serve(t, up(t, oneRack(2)))
	for host, node := range map[string]string{"n0": name, "n1": "n1"} {
		must(t, os.Mkdir(s.Path("share-"+host), 0o755))
		must(t, s.StartProbe(host, "./huddle", "probe", "--name", node, "--run-as", "self", "--cpus", "1", "--share", "share-"+host,
			"--label", `"note=`+strings.ReplaceAll(text, `"`, `""`)+`"`))
	}
	_, err := s.Discovered(t.Context())
	must(t, err)
	if node := awaitNode(t, s, name, "alive", isAlive); node.Labels["note"] != text {
		t.Errorf("the label is %q", node.Labels["note"])
	}

	said, err := s.Huddle("run", "--name", name, "--include", name, "--", "sh", "-c", `printf '%s %s' "$HUDDLE_NODE" "$0"`, text)
	if must(t, err); strings.TrimSpace(said) != name+" "+text {
		t.Errorf("the job was given %q", said)
	}
	_, _ = s.Huddle("run", "--chdir", "/"+text, "--", text)
	if _, err := s.Huddle("run", "--name", text, "--", "true"); err == nil {
		t.Error("a job's name may hold an escape sequence")
	}
	must(t, s.Write("share-n0/"+name, []byte("content")))
	moved, err := s.API.SubmitTransfer(t.Context(), client.TransferRequest{Name: name, Files: []client.TransferFile{{Src: name, Dst: "n1", Path: name}}})
	must(t, err)
	_, err = s.API.AwaitTransfer(t.Context(), moved.ID, patience/2)
	if content, _ := os.ReadFile(s.Path("share-n1", name)); err != nil || string(content) != "content" {
		t.Errorf("the file holds %q: %v", content, err)
	}
	_, err = s.Huddle("simulate", "--on-server", "--name", text, "--pattern", "ring", "--ranks", "2", "--measured")
	must(t, err)

	for _, command := range []string{"nodes", "network", "jobs", "jobs show 1", "jobs show 2", "transfer", "events", "place --ranks 2", "doctor"} {
		if shown, _ := s.Huddle(strings.Fields(command)...); shown == "" || strings.Contains(shown, "\x1b") {
			t.Errorf("huddle %s shows %q", command, shown)
		}
	}
	if _, metrics := get(t, s, "/metrics"); !strings.Contains(metrics, "huddle_node_up{node="+strconv.Quote(name)+"} 1\n") {
		t.Errorf("the metrics are\n%s", metrics)
	}
	if _, err := os.Stat(s.Path("ran")); err == nil {
		t.Error("a name was run as a command")
	}
}
