//go:build linux

package shim

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
)

// programName makes any binary that holds this package run as a shim.
const programName = "huddle-shim"

// Handle is a probe's connection to a shim. While it is open, the shim lives.
type Handle struct {
	conn net.Conn
	news *json.Decoder
}

// Spawn starts a shim, and hands it its job. The job's environment so never touches the disk.
func Spawn(folder Folder, job Job) (*Handle, error) {
	log, err := os.OpenFile(folder.path("log"), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	listener, err := atSocket(folder, func(address *net.UnixAddr) (*os.File, error) {
		listener, err := net.ListenUnix("unix", address)
		if err != nil {
			return nil, err
		}
		listener.SetUnlinkOnClose(false)
		defer listener.Close()
		return listener.File()
	})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	command := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{programName, job.Spec.Job}, Env: []string{"GOMAXPROCS=2"},
		Dir: string(folder), Stderr: log, ExtraFiles: []*os.File{listener}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	// The connection is made first, so that a shim always finds one, closed if its probe has died.
	h, err := Attach(folder)
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		h.Close()
		return nil, err
	}
	go func() { _ = command.Wait() }()      // The connection tells of its end.
	_ = json.NewEncoder(h.conn).Encode(job) // A failure shows in Next.
	return h, nil
}

// Attach connects to the shim of a folder. It fails if that has ended.
func Attach(folder Folder) (*Handle, error) {
	conn, err := atSocket(folder, func(address *net.UnixAddr) (*net.UnixConn, error) { return net.DialUnix("unix", nil, address) })
	if err != nil {
		return nil, err
	}
	return &Handle{conn: conn, news: json.NewDecoder(conn)}, nil
}

// atSocket names the folder's socket by a path that is short enough, however long the folder's own is.
func atSocket[Result any](folder Folder, use func(*net.UnixAddr) (Result, error)) (result Result, err error) {
	dir, err := os.Open(string(folder))
	if err != nil {
		return result, err
	}
	defer dir.Close()
	return use(&net.UnixAddr{Net: "unix", Name: fmt.Sprintf("/proc/self/fd/%d/socket", dir.Fd())})
}

// Send tells the shim what is wanted.
func (h *Handle) Send(wish Wish) error { return json.NewEncoder(h.conn).Encode(wish) }

// Next waits for news. It fails once the shim has ended, or the Handle is closed.
func (h *Handle) Next() (news News, err error) {
	err = h.news.Decode(&news)
	return news, err
}

// Close leaves the job running, and thawed.
func (h *Handle) Close() { h.conn.Close() }
