package hostlist

import (
	"slices"
	"strings"
	"testing"
)

func TestExpand(t *testing.T) {
	for list, want := range map[string]string{
		"":                  "",
		"n2,n1, n2\nn3,":    "n2 n1 n3",
		"n[08-11]":          "n08 n09 n10 n11",
		"n[3,1-2],gpu1":     "n3 n1 n2 gpu1",
		"r[1-2]n[9-10]-ib":  "r1n9-ib r1n10-ib r2n9-ib r2n10-ib",
		"127.0.0.[2-3]":     "127.0.0.2 127.0.0.3",
		"n[1-2":             "error: brackets",
		"n1]":               "error: brackets",
		"n[2-1]":            "error: backwards",
		"n[a-c]":            "error: not a number",
		"-oProxyCommand=x":  "error: dash",
		"n[1-999999999]":    "error: at most",
		"n[1-999]x[1-9999]": "error: at most",
	} {
		hosts, err := Expand(list)
		if cause, fails := strings.CutPrefix(want, "error: "); fails && (err == nil || !strings.Contains(err.Error(), cause)) {
			t.Errorf("%q gives %v, want an error about %q", list, err, cause)
		} else if got := strings.Join(hosts, " "); !fails && (err != nil || got != want) {
			t.Errorf("%q gives %q, %v; want %q", list, got, err, want)
		}
	}
}

func FuzzExpand(f *testing.F) {
	f.Add("r[1-2]n[08-11,3],gpu1")
	f.Fuzz(func(t *testing.T, list string) {
		if hosts, err := Expand(list); err == nil {
			if again, err := Expand(strings.Join(hosts, ",")); err != nil || !slices.Equal(again, hosts) {
				t.Errorf("%q came back as %q, %v", hosts, again, err)
			}
		}
	})
}
