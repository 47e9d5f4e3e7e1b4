package hostlist

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestCompress(t *testing.T) {
	for hosts, want := range map[string]string{
		"n1":                 "n1",
		"n8 n9 n10 n12 gpu1": "n[8-10,12],gpu1",
		"n08 n09 n10 n011":   "n[08-10,011]",
		"a1-ib a2-ib":        "a1-ib,a2-ib",
		"r1n1 r1n2 r2n1":     "r1n[1-2],r2n1",
	} {
		if got := Compress(strings.Fields(hosts)); got != want {
			t.Errorf("%s: got %s, want %s", hosts, got, want)
		}
	}
}

func TestExpandUndoesCompress(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hosts := rapid.SliceOfDistinct(rapid.StringMatching(`(n|r1n|7)[0189]{0,3}(-ib)?`), rapid.ID).Draw(t, "hosts")
		slices.Sort(hosts)
		if again, err := Expand(Compress(hosts)); err != nil || !slices.Equal(again, hosts) {
			t.Fatalf("%s came back as %q, %v", Compress(hosts), again, err)
		}
	})
}
