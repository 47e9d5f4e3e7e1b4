package launchfile_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/huddle-sched/huddle/placement/launchfile"
)

func named(names ...string) []launchfile.Host { return launchfile.Locate(names, nil) }

func write(t *testing.T, format launchfile.Format, job launchfile.Job) launchfile.File {
	t.Helper()
	file, err := format.Write(job)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestFiles(t *testing.T) {
	for _, c := range []struct {
		format      launchfile.Format
		hosts, want string
		cpus        int
	}{
		{launchfile.OpenMPI, "n2 n1 n2 n1", "n2\nn1\nn2\nn1\n", 0},
		{launchfile.Srun, "n2 n1 n2", "n2\nn1\nn2\n", 0},
		{launchfile.MPICH, "n2 n2 n1 n2", "n2:2\nn1:1\nn2:1\n", 0},
		{launchfile.DeepSpeed, "n2 n2 n1", "n2 slots=2\nn1 slots=1\n", 0},
		{launchfile.Rankfile, "n2 n1 n2", "rank 0=n2 slot=0\nrank 1=n1 slot=0\nrank 2=n2 slot=1\n", 0},
		{launchfile.Rankfile, "n2 n1 n2", "rank 0=n2 slot=0-3\nrank 1=n1 slot=0-3\nrank 2=n2 slot=4-7\n", 4},
	} {
		if file := write(t, c.format, launchfile.Job{Hosts: named(strings.Fields(c.hosts)...), CPUsPerRank: c.cpus}); file.Text != c.want {
			t.Errorf("%s: got %q, want %q", c.format.Name, file.Text, c.want)
		}
	}
}

func TestTorchrunDoesNotGetToSortTheNodes(t *testing.T) {
	const shared = " torchrun --nnodes=3 --rdzv_backend=static --master_addr=n9 "
	want := "n9" + shared + "--node_rank=0 --nproc_per_node=2\n" +
		"n10" + shared + "--node_rank=1 --nproc_per_node=2\n" +
		"n2" + shared + "--node_rank=2 --nproc_per_node=2\n"
	if file := write(t, launchfile.Torchrun, launchfile.Job{Hosts: named("n9", "n9", "n10", "n10", "n2", "n2")}); file.Text != want {
		t.Errorf("got %s", file.Text)
	}
}

func TestNamesAndAddresses(t *testing.T) {
	hosts := []launchfile.Host{{Name: "n2", Address: "10.0.0.2"}, {Name: "rack/1", Address: "10.0.0.1"}}
	if file := write(t, launchfile.Hosts, launchfile.Job{Hosts: append(hosts, named("aws:east")...)}); file.Text != "n2\n10.0.0.1\naws:east\n" {
		t.Errorf("by name, unless only the address would work: %q", file.Text)
	}
	if file := write(t, launchfile.MPICH, launchfile.Job{Hosts: hosts, ByAddress: true}); file.Text != "10.0.0.2:1\n10.0.0.1:1\n" {
		t.Errorf("by address: %q", file.Text)
	}
}

func TestAFormatSaysWhatItCannotHold(t *testing.T) {
	twins := []launchfile.Host{{Name: "a", Address: "10.0.0.1"}, {Name: "b", Address: "10.0.0.1"}}
	for _, c := range []struct {
		format launchfile.Format
		job    launchfile.Job
		cause  string
	}{
		{launchfile.DeepSpeed, launchfile.Job{Hosts: named("n2", "n1", "n2", "n1")}, "rank 2 returns to n2"},
		{launchfile.Torchrun, launchfile.Job{Hosts: named("n2", "n1", "n2", "n1")}, "rank 2 returns to n2"},
		{launchfile.Torchrun, launchfile.Job{Hosts: named("n2", "n2", "n1")}, "n2 has 2 and n1 has 1"},
		{launchfile.Srun, launchfile.Job{Hosts: twins, ByAddress: true}, "by name"},
		{launchfile.MPICH, launchfile.Job{Hosts: twins, ByAddress: true}, "both be written as 10.0.0.1"},
		{launchfile.MPICH, launchfile.Job{Hosts: named("a"), ByAddress: true}, "no known address"},
		{launchfile.Rankfile, launchfile.Job{Hosts: named("a"), CPUsPerRank: -1}, "CPUs per rank"},
		{launchfile.Hosts, launchfile.Job{}, "no ranks"},
	} {
		if _, err := c.format.Write(c.job); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s: got %v, want an error about %q", c.format.Name, err, c.cause)
		}
	}
}

func TestANameCannotAddLinesOrOptions(t *testing.T) {
	for _, format := range launchfile.Formats() {
		names := []string{"", "a\nb", "a slots=9", "-oProxyCommand=x"}
		if format.Name != launchfile.Hosts.Name {
			names = append(names, "a:9", "a*3", "a#b", "n[1-2]", "a,b", "it's", "$(id)", "<b>")
		}
		for _, name := range names {
			if file, err := format.Write(launchfile.Job{Hosts: named("n1", name)}); err == nil {
				t.Errorf("%s wrote %q", format.Name, file.Text)
			}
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

func TestAShellGetsTheWordsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringMatching("[-a=,'\"$`\\\\ \n*~#;<{}]{0,6}"), 1, 8).Draw(t, "words")
		printed, err := exec.Command("sh", "-c", `printf '%s|' `+launchfile.ShellJoin(words)).Output()
		if got := strings.Split(string(printed), "|"); err != nil || !slices.Equal(got, append(words, "")) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
