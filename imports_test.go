// Package huddle_test guards the import rules of docs/architecture.md.
package huddle_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/huddle-sched/huddle/"

// Every folder may import these, which import nothing of Huddle's.
var leaves = []string{"internal/table", "internal/token", "internal/datadir", "internal/wait"}

// mayImport lists what else each folder may import, besides itself.
var mayImport = map[string][]string{
	"cluster":           {},
	"placement":         {"cluster"},
	"coscheduler":       {"cluster", "placement"},
	"transport":         {"coscheduler/policy"},
	"probe":             {"cluster", "placement", "coscheduler", "transport", "internal/protocol", "internal/gossip"},
	"client":            {"cluster"},
	"server":            {"cluster", "placement", "coscheduler", "client", "migrations", "web", "internal/protocol", "internal/gossip", "internal/postgres"},
	"migrations":        {},
	"web":               {"cluster"},
	"internal/table":    {},
	"internal/token":    {},
	"internal/datadir":  {},
	"internal/wait":     {},
	"internal/protocol": {"cluster", "coscheduler"},
	"internal/gossip":   {"cluster"},
	"internal/postgres": {"cluster"},
	"internal/emunet":   {"cluster"},
}

// assemblers may import anything, and only they may import each other.
var assemblers = []string{"cmd", "bench", "e2e", "deploy", "examples", "internal/demo", "internal/survey", "internal/launch", "internal/doctor", "internal/kubernetes", "internal/faults", "internal/lab", "internal/puppet"}

// confined libraries are imported only by these folders.
var confined = map[string][]string{
	"github.com/hashicorp/memberlist": {"internal/gossip"},
	"github.com/jackc/pgx":            {"server/store", "internal/postgres"},
}

// The planners are pure: no SQL, sockets or processes, and no randomness but a seed's.
var (
	planners = []string{"cluster", "placement", "coscheduler"}
	impure   = []string{"net", "database", "os/exec", "crypto/rand", "syscall"}
)

func within(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") })
}

func TestImportsFollowTheLayout(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{if .GoFiles}}{{.ImportPath}} {{join .Imports " "}}{{end}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		words := strings.Fields(line)
		if importer := strings.TrimPrefix(words[0], module); !within(importer, assemblers...) {
			checkImports(t, importer, words[1:])
		}
	}
}

func checkImports(t *testing.T, importer string, imports []string) {
	var allowed []string
	for folder, others := range mayImport {
		if within(importer, folder) {
			allowed = slices.Concat([]string{folder}, others, leaves)
		}
	}
	if allowed == nil {
		t.Errorf("%s has no import rule", importer)
	}
	for _, imported := range imports {
		if own, isOurs := strings.CutPrefix(imported, module); isOurs && !within(own, allowed...) {
			t.Errorf("%s imports %s, and may import only %v", importer, own, allowed)
		}
		if within(importer, planners...) && within(imported, impure...) {
			t.Errorf("%s imports %s, but planners are pure", importer, imported)
		}
		for library, folders := range confined {
			if within(imported, library) && !within(importer, folders...) {
				t.Errorf("%s imports %s, which belongs in %v", importer, imported, folders)
			}
		}
	}
}
