//go:build linux

package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/probe/measure"
	"github.com/huddle-sched/huddle/probe/mover"
	"github.com/huddle-sched/huddle/probe/runner"
)

// transfers is the part of the agent that moves files. Without a shared folder it has no mover.
type transfers struct{ mover *mover.Mover }

// startTransfers runs once the test port is open, before the first hello.
func (a *agent) startTransfers(ctx context.Context) (err error) {
	if a.Share == "" {
		return nil
	}
	if err = checkApart(a.Share, a.DataDir); err == nil {
		a.transfers.mover, err = mover.New(ctx, mover.Config{
			Share: a.Share, Key: a.Key,
			Dial: func(ctx context.Context, peer protocol.Peer) (net.Conn, error) {
				return a.meter.Tester.Open(ctx, peer, measure.MoverService)
			},
			Account: func(submitter protocol.Submitter) (*mover.Account, error) { return accountFor(a.RunAs, submitter) },
		})
	}
	if err != nil {
		return setupError(fmt.Errorf("--share: %w", err))
	}
	a.meter.Tester.Handle(measure.MoverService, a.transfers.mover.Answer)
	a.hello.Shares = true
	return nil
}

// checkApart keeps the node's key, and its jobs' files, out of the shared folder.
func checkApart(share, dataDir string) error {
	for _, folders := range [][2]string{{share, dataDir}, {dataDir, share}} {
		outer, err := os.Stat(folders[0])
		inner, innerErr := filepath.EvalSymlinks(folders[1])
		if err := cmp.Or(err, innerErr); err != nil {
			return err
		}
		for inner, err = filepath.Abs(inner); err == nil; inner = filepath.Dir(inner) {
			if info, err := os.Stat(inner); err == nil && os.SameFile(info, outer) {
				return fmt.Errorf("%s and the data directory %s overlap: share a folder apart from it", share, dataDir)
			}
			if inner == filepath.Dir(inner) {
				break
			}
		}
	}
	return nil
}

// accountFor gives a submitter the rights that a job of theirs would have. Only an admin, or anyone under --run-as self, gets root's.
func accountFor(runAs string, submitter protocol.Submitter) (*mover.Account, error) {
	name, isForEveryone := submitter.User, runAs != "" && runAs != protocol.RunAsSubmitter
	if isForEveryone {
		name = runAs
	}
	switch {
	case os.Geteuid() != 0 || runAs == protocol.RunAsSelf || (name == "" && submitter.Admin):
		return nil, nil
	case name == "":
		return nil, errors.New("the probe runs as root, so it moves files only for a token that names a Unix user")
	}
	user, err := runner.LookUpUser(name)
	if err == nil && user.UID == 0 && !isForEveryone && !submitter.Admin {
		err = fmt.Errorf("the user %s is root, as whom only an admin may move files", name)
	}
	return &mover.Account{UID: user.UID, GID: user.GID, Groups: user.Groups}, err
}

// transfer carries out a task. ctx ends with the connection that brought it.
func (a *agent) transfer(ctx context.Context, task protocol.TransferTask) *protocol.TransferResult {
	if a.transfers.mover == nil {
		return &protocol.TransferResult{Failure: "the probe shares no folder: start it with --share"}
	}
	return new(a.transfers.mover.Do(ctx, task))
}
