package deploy_test

import (
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// database stands in for the postgres image: this machine's PostgreSQL, set up from the same variables.
type database struct {
	programs string
	dir      string
	// account is set for root, whom PostgreSQL refuses.
	account *syscall.Credential
}

func newDatabase(t *testing.T, described service) *database {
	t.Helper()
	// Unlike t.TempDir, this has no parent that another account cannot enter.
	dir, err := os.MkdirTemp("", "huddle-compose-")
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	d := &database{programs: findPostgreSQL(t), dir: dir}
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		check(t, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		d.account = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		check(t, os.Chown(dir, uid, gid))
	}
	settings := described.Environment
	output(t, d.command("initdb", "--pgdata=data", "--username="+settings["POSTGRES_USER"], "--auth="+settings["POSTGRES_HOST_AUTH_METHOD"], "--no-sync"))
	create := d.command("postgres", "--single", "-F", "-D", "data", "postgres")
	create.Stdin = strings.NewReader("CREATE DATABASE " + settings["POSTGRES_DB"] + "\n")
	output(t, create)
	return d
}

func findPostgreSQL(t *testing.T) string {
	t.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if onPath, err := exec.LookPath("initdb"); err == nil {
		found = append(found, onPath)
	}
	if len(found) == 0 {
		missing(t, "PostgreSQL")
	}
	initdb, err := filepath.EvalSymlinks(found[len(found)-1])
	check(t, err)
	return filepath.Dir(initdb)
}

func (d *database) program(name string) string { return filepath.Join(d.programs, name) }

func (d *database) command(name string, arguments ...string) *exec.Cmd {
	cmd := exec.Command(d.program(name), arguments...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = d.dir, []string{"LC_ALL=C"}, &syscall.SysProcAttr{Credential: d.account}
	return cmd
}

// server listens at the image's port, and on a socket in its folder.
func (d *database) server(address string) *exec.Cmd {
	return d.command("postgres", "-F", "-D", "data", "-h", address, "-p", "5432", "-k", d.dir)
}
