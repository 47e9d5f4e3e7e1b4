//go:build linux

package mover

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/internal/protocol"
)

const megabyte = 1 << 20

func TestFilesArriveWholeWithSafeModes(t *testing.T) {
	from, to := newNode(t), newNode(t)
	var paths []string
	contents := map[string][]byte{}
	for _, size := range []int{3*megabyte + 1, 0, 1, chunkBytes, chunkBytes - 1} {
		name := fmt.Sprint("deep/er/", size)
		paths, contents[name] = append(paths, name), from.write(name, size)
	}
	must(t, os.Chmod(from.path(paths[0]), fs.ModeSetuid|fs.ModeSetgid|fs.ModeSticky|0o777))
	wantFailure(t, to.fetch(from, false, paths...), "")
	for name, content := range contents {
		to.holds(name, content)
	}
	source, _ := os.Stat(from.path(paths[0]))
	if copied, err := os.Stat(to.path(paths[0])); err != nil || copied.Mode() != 0o755 || !copied.ModTime().Equal(source.ModTime()) {
		t.Errorf("got %+v, %v", copied, err)
	}
	if left, _ := os.ReadDir(to.path("deep/er")); len(left) != len(paths) {
		t.Errorf("the folder holds %v", left)
	}
}

func TestNothingLeadsOutOfTheFolder(t *testing.T) {
	from, to, outside := newNode(t), newNode(t), t.TempDir()
	secret := filepath.Join(outside, "secret")
	must(t, os.WriteFile(secret, []byte("secret"), 0o644))
	from.write("file", 6)
	for _, n := range []*node{from, to} {
		must(t, os.Symlink(outside, n.path("door")))
		must(t, os.Symlink(secret, n.path("link")))
		must(t, syscall.Mkfifo(n.path("fifo"), 0o644))
		must(t, os.Mkdir(n.path("folder"), 0o755))
	}
	for path, want := range map[string]string{
		"door/secret>x": "escapes", "link>x": "escapes", "../x": "escapes", secret + ">x": "escapes", "fifo>x": "not a regular", "folder>x": "not a regular",
		"file>door/new": "escapes", "file>../new": "escapes", "file>link": "other than a regular", "file>fifo": "other than a regular",
		"file>folder": "other than a regular", "absent": `cannot read "absent": no such file`,
	} {
		wantFailure(t, to.fetch(from, true, path), want)
	}
	if left, _ := os.ReadDir(outside); len(left) != 1 {
		t.Errorf("outside there is now %v", left)
	}
}

func TestOverwritesOnlyWhenAsked(t *testing.T) {
	from, to := newNode(t), newNode(t)
	content := from.write("file", megabyte)
	for _, size := range []int{10, megabyte} {
		old := to.write("file", size)
		wantFailure(t, to.fetch(from, false, "file"), "exists with other contents")
		to.holds("file", old)
		// With the same size and time, only the checksum tells them apart.
		for _, n := range []*node{from, to} {
			must(t, os.Chtimes(n.path("file"), time.Time{}, time.Unix(1e9, 0)))
		}
		wantFailure(t, to.fetch(from, true, "file"), "")
		to.holds("file", content)
	}
	to.fetched.Store(0)
	if wantFailure(t, to.fetch(from, false, "file"), ""); to.fetched.Load() > megabyte/10 {
		t.Errorf("%d bytes came for a file that was there", to.fetched.Load())
	}
}

// halfway leaves half of a file in its partial one, and the stream waiting.
func halfway(t *testing.T) (from, to *node, content []byte) {
	from, to = newNode(t), newNode(t)
	content = from.write("file", 2*megabyte)
	wantFailure(t, to.expect(0, from, false, "file"), "")
	to.schedule(nil, protocol.Turn{Until: megabyte}, protocol.Turn{ID: 1, Until: 2 * megabyte, Due: never})
	to.await(0, megabyte)
	if _, err := os.Stat(to.path("file")); err == nil || len(to.partials()) != 1 {
		t.Fatalf("half a file has its name, or is not one of %v", to.partials())
	}
	return from, to, content
}

func TestResumesWhatIsSoundAndFetchesAgainWhatIsNot(t *testing.T) {
	for name, spoil := range map[string]func(partial, bait string) error{
		"sound":    func(string, string) error { return nil },
		"damaged":  func(partial, _ string) error { return os.WriteFile(partial, make([]byte, megabyte), 0o600) },
		"linked":   func(partial, bait string) error { return cmp.Or(os.Remove(partial), os.Link(bait, partial)) },
		"symbolic": func(partial, _ string) error { return cmp.Or(os.Remove(partial), os.Symlink("bait", partial)) },
	} {
		from, to, content := halfway(t)
		to.drop(false)
		bait := to.write("bait", 10)
		must(t, spoil(to.partials()[0], to.path("bait")))
		to.fetched.Store(0)
		wantFailure(t, to.fetch(from, false, "file"), "")
		to.holds("file", content)
		to.holds("bait", bait)
		if resumed := to.fetched.Load() < 3*megabyte/2; resumed != (name == "sound") || len(to.partials()) > 0 {
			t.Errorf("%s: %d bytes came, and %v is left", name, to.fetched.Load(), to.partials())
		}
	}
}

func TestDiscardRemovesPartialFiles(t *testing.T) {
	_, to, _ := halfway(t)
	if to.drop(true); len(to.partials()) > 0 || !to.do(protocol.TransferTask{}).Unknown {
		t.Errorf("%v is left, or the request is", to.partials())
	}
}

func TestAFileThatAppearsMeanwhileIsKept(t *testing.T) {
	_, to, _ := halfway(t)
	other := to.write("file", 5)
	to.schedule(nil, protocol.Turn{Until: 2 * megabyte})
	wantFailure(t, to.await(1, 0).Failure, "appeared meanwhile")
	to.holds("file", other)
}

func TestASourceThatChangesFails(t *testing.T) {
	from, to, _ := halfway(t)
	from.write("file", 2*megabyte+1)
	to.schedule(nil, protocol.Turn{Until: 2 * megabyte})
	wantFailure(t, from.await(1, 0).Failure, "changed while it was being sent")
	if _, err := os.Stat(to.path("file")); err == nil {
		t.Error("a mix of two versions has the file's name")
	}
}

func TestServesOnlyWhatItWasToldAndToWhom(t *testing.T) {
	from, to, other := newNode(t), newNode(t), newNode(t)
	from.write("file", 10)
	wantFailure(t, to.expect(0, from, false, "file"), "")
	offered := greeting{Request: requestID, Wants: []want{{}}}
	for name, c := range map[string]struct {
		caller *node
		peer   protocol.Peer
		hello  greeting
	}{
		"as offered":      {to, from.peer, offered},
		"another node":    {other, from.peer, offered},
		"another sender":  {to, protocol.Peer{ID: other.peer.ID, Address: from.peer.Address}, offered},
		"another request": {to, from.peer, greeting{Request: "other"}},
		"another stream":  {to, from.peer, greeting{Request: requestID, Stream: 1}},
		"another file":    {to, from.peer, greeting{Request: requestID, Wants: []want{{Index: 1}}}},
		"past the end":    {to, from.peer, greeting{Request: requestID, Wants: []want{{From: 11}}}},
	} {
		if _, err := c.caller.connect(t.Context(), c.peer, c.hello); (err == nil) != (name == "as offered") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestATurnComesEarlyOnceThoseBeforeItAreOver(t *testing.T) {
	first, second, third, near, far := newNode(t), newNode(t), newNode(t), newNode(t), newNode(t)
	for i, sender := range []*node{first, second, third} {
		sender.write("file", 1000)
		wantFailure(t, []*node{near, near, far}[i].expect(i, sender, false, fmt.Sprint("file>", i)), "")
	}
	far.schedule(nil, protocol.Turn{ID: 2, Stream: 2, Until: 1000, Due: never, Awaits: 1})
	near.schedule(map[string]protocol.Peer{"far": far.peer},
		protocol.Turn{Until: 1000, Next: []protocol.Successor{{Turn: 1}}},
		protocol.Turn{ID: 1, Stream: 1, Until: 1000, Due: never, Awaits: 1, Next: []protocol.Successor{{Turn: 2, Due: never, Node: "far"}}})
	wantFailure(t, far.await(1, 1000).Failure, "")
}

func TestASilentSenderHoldsNoOneUp(t *testing.T) {
	silent, prompt, to := newNode(t), newNode(t), newNode(t)
	silent.write("late", 1000)
	content := prompt.write("file", 1000)
	wantFailure(t, to.expect(1, silent, false, "late")+to.expect(2, prompt, false, "file"), "")
	silent.drop(false)
	to.schedule(nil, protocol.Turn{Stream: 1, Until: 1000, Next: []protocol.Successor{{Turn: 1}}},
		protocol.Turn{ID: 1, Stream: 2, Until: 1000, Due: 20 * time.Millisecond, Awaits: 1})
	to.await(1, 0)
	to.holds("file", content)
	wantFailure(t, to.expect(1, silent, false, "late"), "")
	wantFailure(t, to.await(2, 2000).Failure, "")
}

func TestAnAccountHasOnlyItsOwnRights(t *testing.T) {
	if os.Geteuid() != 0 && os.Getenv("CI") == "" {
		t.Skip("only root can take on another user's rights")
	}
	const user = 54321
	from, to := newNode(t), newNode(t)
	from.account, to.account = &Account{UID: user, GID: user}, &Account{UID: user, GID: user}
	content, roots := from.write("public", 10), to.write("open/roots", 5)
	from.write("private", 10)
	must(t, cmp.Or(os.Chmod(from.path("private"), 0o640), os.Chmod(from.Share, 0o755), os.Chmod(to.Share, 0o755), os.Chmod(to.path("open"), fs.ModeSticky|0o777)))
	for path, want := range map[string]string{
		"private>open/x": "permission denied", "public": "permission denied", "public>open/roots": "not permitted", "public>open/new/copy": "",
	} {
		wantFailure(t, to.fetch(from, true, path), want)
	}
	to.holds("open/roots", roots)
	to.holds("open/new/copy", content)
	if info, err := os.Stat(to.path("open/new/copy")); err != nil || info.Sys().(*syscall.Stat_t).Uid != user {
		t.Errorf("the copy is not the account's: %v", err)
	}
}
