//go:build linux

package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/probe/runner/shim"
)

const (
	lookupPatience = 20 * time.Second
	passwdFields   = 7
)

// Users says whom each job runs as.
type Users struct {
	// everyone is the one user of all jobs, unless each runs as its submitter.
	everyone *shim.User
}

// RunAs reads the value of --run-as, and refuses one that cannot work for this process.
func RunAs(who string) (Users, error) {
	isRoot := os.Geteuid() == 0
	switch who {
	case protocol.RunAsSelf:
		self := shim.User{UID: os.Geteuid(), GID: os.Getegid(), Name: os.Getenv("USER"), Home: cmp.Or(os.Getenv("HOME"), "/")}
		if known, err := user.Current(); err == nil {
			self.Name, self.Home = known.Username, known.HomeDir
		}
		return Users{&self}, nil
	case protocol.RunAsSubmitter:
		if !isRoot {
			return Users{}, errors.New("only root can run jobs as their submitters: start the probe as root, or choose self")
		}
		return Users{}, nil
	}
	named, err := LookUpUser(who)
	if err == nil && !isRoot && named.UID != os.Geteuid() {
		err = fmt.Errorf("only root or %s can run jobs as %[1]s", who)
	}
	return Users{&named}, err
}

func (u Users) find(submitter string) (shim.User, error) {
	if u.everyone != nil {
		return *u.everyone, nil
	}
	if submitter == "" {
		return shim.User{}, errors.New("the node runs jobs as their submitters, and this job's token names no Unix user")
	}
	found, err := LookUpUser(submitter)
	if err == nil && found.UID == 0 {
		err = fmt.Errorf("the user %s is root, as whom no submitter may run", submitter)
	}
	return found, err
}

// LookUpUser asks the system's own tools, since without cgo Go sees no user that LDAP or NIS provides.
func LookUpUser(name string) (shim.User, error) {
	entry, err := ask("getent", "passwd", "--", name)
	fields := strings.Split(entry, ":")
	if _, refused := errors.AsType[*exec.ExitError](err); refused || (err == nil && (len(fields) != passwdFields || fields[0] != name)) {
		return shim.User{}, fmt.Errorf("there is no user %s", name)
	}
	groups, groupsErr := ask("id", "-G", "--", name)
	if err := cmp.Or(err, groupsErr); err != nil {
		return shim.User{}, fmt.Errorf("the user %s cannot be looked up: %w", name, err)
	}
	var ids []int
	for _, word := range append([]string{fields[2], fields[3]}, strings.Fields(groups)...) {
		id, err := strconv.Atoi(word)
		if err != nil {
			return shim.User{}, fmt.Errorf("the user %s cannot be looked up: %w", name, err)
		}
		ids = append(ids, id)
	}
	return shim.User{Name: name, Home: fields[5], UID: ids[0], GID: ids[1], Groups: ids[2:]}, nil
}

func ask(program string, arguments ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), lookupPatience)
	defer cancel()
	answer, err := exec.CommandContext(ctx, program, arguments...).Output()
	return strings.TrimSpace(string(answer)), err
}
