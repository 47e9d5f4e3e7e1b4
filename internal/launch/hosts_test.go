package launch

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/cluster"
)

func FuzzHostFile(f *testing.F) {
	f.Add("a slots=2 max_slots=4 # note\r\nb:1e1\na\nc:auto\n")
	f.Fuzz(func(t *testing.T, file string) {
		first, second := tally{at: map[string]int{}}, tally{at: map[string]int{}}
		if first.read(strings.NewReader(file), 1) != nil {
			return
		}
		var plain strings.Builder
		for _, h := range first.hosts {
			if h.slots > cluster.MaxCPUs {
				return
			}
			fmt.Fprintln(&plain, strings.Replace(fmt.Sprint(h.name, ":", h.slots), ":0", ":*", 1))
		}
		if err := second.read(strings.NewReader(plain.String()), 1); err != nil || !slices.Equal(first.hosts, second.hosts) {
			t.Errorf("%v reads back as %v, %v", first.hosts, second.hosts, err)
		}
	})
}
