//go:build linux

package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/cluster/export"
	"github.com/huddle-sched/huddle/placement/launchfile"
)

const (
	// oddName has all that a node's name may, and oddText more.
	oddName = `=1+1,"a";'</script><b>$(touch${IFS}ran)`
	oddText = "=\x1b[2J\n" + oddName
)

func TestOddNamesStayText(t *testing.T) {
	d := newDesk(t)
	const link = `"latency_us": 1, "bandwidth_mbps": 1`
	d.write("odd.json", fmt.Sprintf(`{"switches": [{"name": %[1]q}], "nodes": [{"name": %[2]q, "address": "10.0.0.1", "cpus": 2, "uplink": {"to": %[1]q, %[3]s}}]}`,
		oddName+"s", oddName, link))
	d.write("odd-switch.json", fmt.Sprintf(`{"switches": [{"name": %[1]q}], "nodes": [{"name": "a", "cpus": 2, "uplink": {"to": %[1]q, %[2]s}}]}`, oddName, link))
	lacks := func(line, file string, unwanted ...string) string {
		t.Helper()
		ran := d.run(line, file)
		for _, text := range unwanted {
			if ran.status != 0 || strings.Contains(ran.stdout+ran.stderr, text) {
				t.Errorf("%s: status %d, looking for %q in %.500s%s", line, ran.status, text, ran.stdout, ran.stderr)
			}
		}
		return ran.stdout
	}

	for _, format := range launchfile.Formats() {
		if format.Name != launchfile.Hosts.Name && format.Name != "srun" {
			lacks("place --cluster odd.json --ranks 2 -o "+format.Name, "", "touch")
		}
	}
	for _, format := range export.Formats() {
		lacks("network --cluster odd-switch.json -o "+format.Name, "", "$", "<", ";")
	}
	_, commands, _ := strings.Cut(lacks("place --cluster odd.json --ranks 1", "", "\x1b"), "Launch in this order with:\n")
	shell := exec.CommandContext(t.Context(), "sh", "-ec", replacing("mpirun", "./mpirun")(commands)+"test ! -e ran; cat huddle-hosts.txt")
	shell.Dir = d.dir
	if hosts, err := shell.Output(); err != nil || !strings.HasSuffix(string(hosts), "\n"+oddName+"\n") {
		t.Errorf("%s gives %q, %v", commands, hosts, err)
	}

	quoted := `"` + replacing(`"`, `""`)(oddName) + `"`
	lacks("transfer plan F --bandwidth-mbps 1 -o html", "src,dst,bytes\n"+quoted+",b,1", "<b>")
	matrix := lacks("network estimate F", "node,b,"+quoted+"\nb,0,1\n"+quoted+",1,0")

	// A trace is named after its folder.
	folder := replacing("/", "")(oddText)
	if err := os.Mkdir(filepath.Join(d.dir, folder), 0o700); err != nil {
		t.Fatal(err)
	}
	d.write(folder+"/index.txt", "0 compute 1e6")
	d.dir = filepath.Join(d.dir, folder)
	const simulate = "simulate --trace index.txt --copies 2 --cluster ../odd.json "
	lacks(simulate+"--timeline timeline.json", "", "\x1b")
	lacks(simulate+"-o html", "", "<b>")
	if timeline, _ := os.ReadFile(filepath.Join(d.dir, "timeline.json")); !json.Valid(timeline) {
		t.Errorf("the timeline is %s", timeline)
	}
	for table, name := range map[string]string{matrix: oddName, lacks(simulate+"-o jobs-csv", ""): folder} {
		if rows, err := csv.NewReader(strings.NewReader(table)).ReadAll(); err != nil || !strings.Contains(fmt.Sprint(rows), "'"+name) {
			t.Errorf("%v in %s", err, table)
		}
	}
}

func TestErrorsShowNoSecretAndNoEscapeSequence(t *testing.T) {
	d := newDesk(t)
	for line, want := range map[string]string{
		"probe --join-file " + deskToken:                          "no such file",
		"server postgres://huddle:SECRET@127.0.0.1:1/db":          "postgres://huddle:...@127.0.0.1:1/db",
		"backup F --database-url postgres://u:a@SECRET@127.0.0.1": "%40",
		"run --file F": `\x1b[2J: there is no such field`,
	} {
		if ran := d.run(line, `"\e[2J": 1`); !strings.Contains(ran.stderr, want) || strings.Contains(ran.stderr, "SECRET") {
			t.Errorf("%s: want %q, got %q", line, want, ran.stderr)
		}
	}
}
