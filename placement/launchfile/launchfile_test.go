package launchfile_test

import (
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/placement/launchfile"
)

func named(names ...string) []launchfile.Host {
	hosts := make([]launchfile.Host, len(names))
	for rank, name := range names {
		hosts[rank].Name = name
	}
	return hosts
}

func TestHostsAreNamesUnlessOnlyTheAddressWouldWork(t *testing.T) {
	var file strings.Builder
	err := launchfile.WriteHosts(&file, []launchfile.Host{{Name: "n2", Address: "10.0.0.2"}, {Name: "rack/1", Address: "10.0.0.1"}, {Name: "aws:east"}})
	if want := "n2\n10.0.0.1\naws:east\n"; err != nil || file.String() != want {
		t.Errorf("got %q, %v; want %q", file.String(), err, want)
	}
}

func TestANameCannotAddLinesOrOptions(t *testing.T) {
	for _, name := range []string{"", "a\nb", "a slots=9", "-oProxyCommand=x"} {
		var file strings.Builder
		if err := launchfile.WriteHosts(&file, named("n1", name)); err == nil || file.Len() > 0 {
			t.Errorf("%q: wrote %q, %v", name, file.String(), err)
		}
	}
}

func TestRanksOfAHostGetDifferentCores(t *testing.T) {
	for cpus, want := range map[int]string{
		0: "rank 0=n2 slot=0\nrank 1=n1 slot=0\nrank 2=n2 slot=1\n",
		4: "rank 0=n2 slot=0-3\nrank 1=n1 slot=0-3\nrank 2=n2 slot=4-7\n",
	} {
		var file strings.Builder
		if err := launchfile.WriteRankfile(&file, named("n2", "n1", "n2"), cpus); err != nil || file.String() != want {
			t.Errorf("got %q, %v; want %q", file.String(), err, want)
		}
	}
}

func TestCommand(t *testing.T) {
	for file, word := range map[string]string{"hosts.txt": "hosts.txt", "-x": "./-x", "it's $HOME": `'it'\''s $HOME'`} {
		want := "mpirun -np 2 --hostfile " + word + " --map-by seq --bind-to none ./your-program"
		if got := launchfile.Command(named("n1", "n1"), file); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
