//go:build linux

package faults

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// keepDisks mounts a tmpfs on each folder, the database's first, and unmounts them when its input ends, however this process does.
const keepDisks = `
trap 'umount -l "$@"' EXIT
mount -t tmpfs -o size=160m,mode=700 faults "$1"
for folder in "${@:2}"; do mount -t tmpfs -o size=16m,mode=700 faults "$folder"; done
echo mounted
read -r _ || true`

// Disk returns a path in the daemon's data directory.
func (d *Daemon) Disk(name ...string) string {
	return d.cluster.Path(append([]string{"disk-" + d.Host}, name...)...)
}

func (c *Cluster) mountDisks() error {
	keeper := exec.Command("bash", "-ec", keepDisks, "bash")
	for _, d := range c.Daemons() {
		if err := cmp.Or(os.Mkdir(d.Disk(), 0o700), d.SetClock(0)); err != nil {
			return err
		}
		keeper.Args = append(keeper.Args, d.Disk())
	}
	keeper.Stderr, keeper.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Setsid: true}
	in, inErr := keeper.StdinPipe()
	out, outErr := keeper.StdoutPipe()
	if err := cmp.Or(inErr, outErr, keeper.Start()); err != nil {
		return err
	}
	c.unmount = func() error { return cmp.Or(in.Close(), keeper.Wait()) }
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		return errors.New("a tmpfs cannot be mounted here")
	}
	return nil
}

// DiskUsed returns the bytes in use on the daemon's disk.
func (d *Daemon) DiskUsed() (uint64, error) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(d.Disk(), &disk)
	return (disk.Blocks - disk.Bfree) * uint64(disk.Bsize), err
}

// FillDisk takes all the room that the daemon's disk has left.
func (d *Daemon) FillDisk() (free func() error, err error) {
	zeros, err := os.Open("/dev/zero")
	if err != nil {
		return nil, err
	}
	defer zeros.Close()
	filler, err := os.Create(d.Disk("filler"))
	if err != nil {
		return nil, err
	}
	defer filler.Close()
	if _, err := io.Copy(filler, zeros); !errors.Is(err, syscall.ENOSPC) {
		return nil, fmt.Errorf("filling the disk of %v: %w", d, err)
	}
	return func() error { return os.Remove(filler.Name()) }, nil
}
