//go:build linux

package probe

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/huddle-sched/huddle/internal/protocol"
)

func TestTheSharedFolderIsApartFromTheKey(t *testing.T) {
	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	if err := cmp.Or(os.MkdirAll(at("data/jobs"), 0o700), os.Mkdir(at("data-share"), 0o755), os.Symlink(dir, at("link"))); err != nil {
		t.Fatal(err)
	}
	for share, isApart := range map[string]bool{"data-share": true, ".": false, "link": false, "data": false, "link/data/jobs": false, "absent": false} {
		if err := checkApart(at(share), at("data")); (err == nil) != isApart {
			t.Errorf("%s: got %v", share, err)
		}
	}
}

func TestWhoseRightsARootProbeMovesFilesWith(t *testing.T) {
	if os.Geteuid() != 0 && os.Getenv("CI") == "" {
		t.Skip("only root takes on other users' rights")
	}
	for _, c := range []struct {
		runAs     string
		submitter protocol.Submitter
		want      string
	}{
		{"", protocol.Submitter{Admin: true}, "root"},
		{"", protocol.Submitter{User: "nobody", Admin: true}, "user"},
		{"", protocol.Submitter{}, "refused"},
		{"submitter", protocol.Submitter{User: "nobody"}, "user"},
		{"submitter", protocol.Submitter{User: "root"}, "refused"},
		{"submitter", protocol.Submitter{User: "no-such-user"}, "refused"},
		{"nobody", protocol.Submitter{User: "root", Admin: true}, "user"},
		{"self", protocol.Submitter{}, "root"},
	} {
		got := "user"
		if account, err := accountFor(c.runAs, c.submitter); err != nil {
			got = "refused"
		} else if account == nil || account.UID == 0 {
			got = "root"
		}
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
