//go:build linux

// Package lab builds a racked cluster out of network namespaces and shaped links,
// and runs the real huddle binary and real MPI jobs on it. It needs root.
//
// The hosts are n0, n1 and so on, dealt to racks so that neither names nor addresses
// give the racks away. One more host, Head, hangs off the spine on an unshaped link.
package lab

import (
	"bufio"
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/huddle-sched/huddle/cluster"
)

//go:embed programs/lab.sh
var script []byte

const (
	// Head is the host of the server and of launchers.
	Head = "head"
	// DataNetwork is the racked network, which host names stand for.
	DataNetwork = dataSubnet + ".0/24"

	dataSubnet    = "10.77.0"
	controlSubnet = "10.78.0"
	headOctet     = 1
	firstOctet    = 10
	spareOctet    = 250

	defaultBurst = 32 * cluster.KiB
	defaultQueue = 512 * cluster.KiB
)

// Config describes a lab. A link with no rate is not shaped.
type Config struct {
	// Racks has the number of hosts in each rack.
	Racks []int
	// Seed deals the hosts to the racks. Zero deals them in turn.
	Seed         int
	Host, Uplink cluster.Mbps
	// Control, if set, is the rate of a second, flat network on eth1, where the server then listens.
	Control cluster.Mbps
	// Flow, if set, caps each TCP connection, as clouds do.
	Flow cluster.Mbps
	// Burst and Queue, if set, replace what a link passes at once, and what a switch's port holds.
	Burst, Queue cluster.Bytes
}

// Lab is a running lab.
type Lab struct {
	// Dir is a folder that all hosts share, and that goes with the lab.
	Dir string
	// Hosts are in address order, without Head.
	Hosts []string

	config   Config
	rackOf   map[string]string
	rates    map[string]cluster.Mbps
	octets   map[string]int
	buildMPI func() error
	close    func() error
}

// Missing says what a lab, and these further programs, would lack on this machine.
func Missing(programs ...string) error {
	if os.Geteuid() != 0 {
		return errors.New("network namespaces need root")
	}
	for _, program := range append([]string{"bash", "ip", "tc", "sysctl", "nsenter", "unshare", "setsid"}, programs...) {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("%s is not installed", program)
		}
	}
	return nil
}

// Up builds a lab under a name of its own. It is removed by Close, or else when this process ends in any way.
func Up(binary Binary, config Config) (*Lab, error) {
	racks := deal(config.Racks, config.Seed)
	if len(racks) == 0 || len(racks) > spareOctet-firstOctet {
		return nil, fmt.Errorf("a lab has 1 to %d hosts, not %d", spareOctet-firstOctet, len(racks))
	}
	dir, err := os.MkdirTemp("", "huddlelab")
	if err != nil {
		return nil, err
	}
	l := &Lab{Dir: dir, config: config, rackOf: map[string]string{}, rates: map[string]cluster.Mbps{}, octets: map[string]int{Head: headOctet}}
	l.buildMPI = sync.OnceValue(l.compileMPI)
	for i, rack := range racks {
		host := fmt.Sprint("n", i)
		l.Hosts = append(l.Hosts, host)
		l.rackOf[host], l.octets[host] = rack, firstOctet+i
		l.rates[host], l.rates[rack] = config.Host, config.Uplink
	}
	if err := cmp.Or(l.writeFiles(binary), l.writeNames()); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	if err := l.hold(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return l, nil
}

// Close ends every process in the lab, and removes it.
func (l *Lab) Close() error { return l.close() }

// Path returns the path of a file in Dir.
func (l *Lab) Path(name ...string) string { return filepath.Join(l.Dir, filepath.Join(name...)) }

// Write makes a file in Dir that any user may read and run.
func (l *Lab) Write(name string, content []byte) error {
	return os.WriteFile(l.Path(name), content, 0o755)
}

func (l *Lab) writeFiles(binary Binary) error {
	var racks []byte
	for _, host := range l.Hosts {
		racks = fmt.Appendln(racks, host, l.rackOf[host])
	}
	// PostgreSQL and some tests run as other users.
	return cmp.Or(os.Chmod(l.Dir, 0o755), l.Write("lab.sh", script), l.Write("huddle", binary), l.Write("racks", racks), l.writeSettings())
}

func (l *Lab) writeSettings() error {
	c := l.config
	return l.Write("settings", fmt.Appendf(nil, "%.0f %.0f %.0f %.0f %s %d %d %d\n", c.Host, c.Uplink, c.Control, c.Flow,
		controlSubnet, cpuPeriod.Microseconds(), cmp.Or(c.Burst, defaultBurst)/cluster.KiB, cmp.Or(c.Queue, defaultQueue)/cluster.KiB))
}

func (l *Lab) writeNames() error {
	names := []byte("127.0.0.1 localhost\n")
	for _, host := range append([]string{Head}, l.Hosts...) {
		names = fmt.Appendln(names, l.Address(host), host)
	}
	return l.Write("hosts", names)
}

// hold starts the process that builds the lab, and removes it once its input closes.
func (l *Lab) hold() error {
	keeper := exec.Command("bash", l.Path("lab.sh"), "hold")
	var complaints bytes.Buffer
	// In a session of its own, the keeper outlives a Ctrl-C.
	keeper.Stderr, keeper.SysProcAttr = &complaints, &syscall.SysProcAttr{Setsid: true}
	in, inErr := keeper.StdinPipe()
	out, outErr := keeper.StdoutPipe()
	if err := cmp.Or(inErr, outErr); err != nil {
		return err
	}
	if err := keeper.Start(); err != nil {
		return err
	}
	l.close = sync.OnceValue(func() error {
		in.Close()
		if err := keeper.Wait(); err != nil || complaints.Len() > 0 {
			return fmt.Errorf("lab.sh (%v): %s", keeper.ProcessState, strings.TrimSpace(complaints.String()))
		}
		return nil
	})
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		return cmp.Or(l.close(), io.ErrUnexpectedEOF)
	}
	return nil
}

func (l *Lab) namespace(host string) string { return filepath.Base(l.Dir) + "-" + host }

// script runs one of the commands of lab.sh.
func (l *Lab) script(words ...string) error {
	_, err := output(exec.Command("bash", append([]string{l.Path("lab.sh")}, words...)...))
	return err
}
