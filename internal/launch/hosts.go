package launch

import (
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/table"
)

// allCPUs are the slots of a host that takes as many ranks as its CPUs hold.
const allCPUs = 0

const maxHostFileBytes = 64 << 20

// host is a node that the job may use, with the most ranks that it takes.
type host struct {
	name  string
	slots int
}

func namesOf(hosts []host) (names []string) {
	for _, h := range hosts {
		names = append(names, h.name)
	}
	return names
}

// hostEntry matches "n1", MPICH's "n1:4" and Open MPI's "n1 slots=4 max_slots=8".
var hostEntry = regexp.MustCompile(`^([\w.-]+)(?::(\S+)|\s+(?:slots|cpu|count)\s*=\s*(\S+))?(?:\s+max[_-]slots\s*=\s*\d+)?$`)

// tally adds up the entries for each host, in the order of their first.
type tally struct {
	hosts []host
	at    map[string]int
}

// add reads an entry. A host with no count has the usual slots, unless it is repeated: then each entry is one slot.
func (t *tally) add(entry string, usual int) error {
	parts := hostEntry.FindStringSubmatch(entry)
	if parts == nil {
		return refuse("%.80q is none of HOST, HOST:N and HOST slots=N", entry)
	}
	added := host{parts[1], usual}
	if count := parts[2] + parts[3]; count == "*" || count == "auto" {
		added.slots = allCPUs
	} else if count != "" {
		slots, err := table.ParseCount([]byte(count), cluster.MaxCPUs)
		if added.slots = int(slots); err != nil || slots == 0 {
			return err
		}
	}
	// Other hosts would take that name for their own.
	if own, err := os.Hostname(); added.name == "localhost" && err == nil {
		added.name = own
	}
	if at, seen := t.at[added.name]; seen {
		t.hosts[at].slots = max(t.hosts[at].slots, 1) + max(added.slots, 1)
		return nil
	}
	if len(t.hosts) == cluster.MaxNodes {
		return refuse("there are more than %d hosts", cluster.MaxNodes)
	}
	t.at[added.name], t.hosts = len(t.hosts), append(t.hosts, added)
	return cluster.CheckName(added.name)
}

func (c *command) readHostLists(lists []string, usual int) []host {
	sum := tally{at: map[string]int{}}
	for _, list := range lists {
		for entry := range strings.SplitSeq(list, ",") {
			if err := sum.add(entry, usual); err != nil {
				c.fail("the list of hosts: %v", err)
			}
		}
	}
	return sum.hosts
}

func (c *command) readHostFiles(paths []string, usual int) []host {
	sum := tally{at: map[string]int{}}
	for _, path := range paths {
		if err := table.ReadFile(path, func(file io.Reader) error { return sum.read(file, usual) }); err != nil {
			c.fail("%v", err)
		} else if sum.hosts == nil {
			c.fail("%s names no hosts", path)
		}
	}
	return sum.hosts
}

func (t *tally) read(file io.Reader, usual int) error {
	text, err := table.Text(file, maxHostFileBytes)
	if err != nil {
		return err
	}
	lines := table.NewLines(text)
	for lines.Next() {
		entry, _, _ := strings.Cut(string(lines.Bytes()), "#")
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		if err := t.add(entry, usual); err != nil {
			lines.Failf("%w", err)
		}
	}
	return lines.Err()
}

// choose returns the chosen hosts, which have the slots of those on offer unless they state their own.
func choose(chosen, offered []host, source string) ([]host, error) {
	slots := map[string]int{}
	for _, h := range offered {
		slots[h.name] = h.slots
	}
	chosen = slices.Clone(chosen)
	for i, h := range chosen {
		usual, known := slots[h.name]
		if !known {
			return nil, refuse("%s is not in %s", h.name, source)
		}
		if h.slots == allCPUs {
			chosen[i].slots = usual
		}
	}
	return chosen, nil
}
