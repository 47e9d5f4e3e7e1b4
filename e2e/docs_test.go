//go:build linux

package e2e

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/lab"
)

// userFiles are what the manual supposes its reader to have.
var userFiles = map[string]string{
	"your-program": "#!/bin/sh\n[ -z \"$OMPI_COMM_WORLD_RANK\" ] || exec ./mpibench ring 1024 1\n",
	"train.py":     "import os\nassert int(os.environ['RANK']) < int(os.environ['WORLD_SIZE'])\n",
	"in.melt":      "lattice fcc 0.8442\nregion cube block 0 6 0 6 0 6\ncreate_box 1 cube\ncreate_atoms 1 box\nmass 1 1\nrun 1\n",
	"hosts.txt":    "n1 slots=2\nn2 slots=2\nn3 slots=2\nn4 slots=2\n",
	"cluster.yaml": "nodes: [{name: spare, cpus: 1}]\n",
	"traffic.csv":  "src,dst,bytes\n0,1,1000\n",
	"pings.csv":    "node,a,b,c\na,0,1,\nb,1,0,2\nc,,2,0\n",
	"shuffle.csv":  "src,dst,bytes\nn1,n2,1000000\nn3,n2,2000000\n",
	"manifest.csv": "src,dst,path\nn1,n2,part\n", "n1/part": "content",
	"log.swf":      "; MaxProcs: 4\n1 0 0 10 2 -1 -1 2 20 -1 1 1 1 1 1 1 -1 -1\n",
	"cg/index.txt": "0.txt\n", "cg/0.txt": "0 compute 1e6\n", "mg/index.txt": "0.txt\n", "mg/0.txt": "0 compute 2e6\n",
}

// manual is a site with all that the manual speaks of.
type manual struct {
	*testing.T
	*lab.Server
	kubernetes      *kubernetes
	with, withSlurm func(words ...string) []string
}

var (
	commandLine   = regexp.MustCompile(`(?m)^(?:    )?(?:sudo )?((?:huddle|mpirun|curl) (?:.*\\\n)*.*)$`)
	codeBlock     = regexp.MustCompile("(?m)^```sh\n[^`]*^```|(?:^    .*\n)+")
	daemonCommand = regexp.MustCompile(`^huddle (server|probe)|--every`)
)

// Each use of huddle, mpirun or curl in the manual is run as it is written, page by page, on one site.
// What is piped to kubectl is only made. install.md is left to the tests in deploy, and studies.md is written by running its commands.
func TestTheManualsCommandsWork(t *testing.T) {
	m := openManual(t)
	pages, _ := filepath.Glob("../docs/*.md")
	// These come last, since they take nodes and tokens away.
	last := []string{"../docs/cluster.md", "../docs/access.md"}
	pages = slices.DeleteFunc(pages, func(page string) bool {
		return page == "../docs/install.md" || page == "../docs/studies.md" || slices.Contains(last, page)
	})
	count := 0
	for _, page := range slices.Concat([]string{"../README.md"}, pages, last) {
		text, err := os.ReadFile(page)
		must(t, err)
		for _, block := range codeBlock.FindAllString(string(text), -1) {
			for _, match := range commandLine.FindAllStringSubmatch(block, -1) {
				command, _, _ := strings.Cut(match[1], " | kubectl")
				if err := m.run(command); err != nil {
					t.Errorf("%s: %v", page, err)
				}
				count++
			}
		}
		m.tidy()
	}
	if count < 70 {
		t.Errorf("only %d commands were found", count)
	}
}

func openManual(t *testing.T) *manual {
	l := up(t, lab.Config{Racks: []int{2, 3}, Seed: 1, Host: 200, Uplink: 50},
		slices.Concat(slurmPrograms, lab.MPIPrograms, []string{"lmp", "curl", "python3", kubernetesProgram("etcd"), kubernetesProgram("kube-apiserver")})...)
	m := &manual{T: t, Server: serve(t, l), with: asUser(t, l)}
	for _, host := range l.Hosts {
		must(t, os.Mkdir(l.Path(host), 0o755))
		m.startProbe(host)
	}
	_, err := m.Discovered(t.Context())
	must(t, err)
	for name, content := range userFiles {
		must(t, errors.Join(os.MkdirAll(filepath.Dir(l.Path(name)), 0o755), l.Write(name, []byte(content))))
	}
	k, encode := startKubernetes(t, l), base64.StdEncoding.EncodeToString
	m.kubernetes, m.withSlurm = k, startSlurm(t, l)
	must(t, errors.Join(l.BuildMPIBench(), os.CopyFS(l.Path("examples"), os.DirFS("../examples")),
		exec.Command("go", "build", "-o", l.Path("ring"), "../examples/ring").Run(),
		l.Write("kubeconfig", fmt.Appendf(nil, kubeconfig, kubernetesURL, encode(k.certificate), encode(k.key)))))
	_, err = l.Run("n0", "sh", "-c", "cp server/*.token examples/job.yaml . && ip address add 10.0.0.1/32 dev lo && ip address add 10.0.0.2/32 dev lo")
	must(t, err)
	return m
}

func (m *manual) startProbe(host string) {
	must(m.T, m.StartProbe(host, "./huddle", "probe", "--cpus", "16", "--run-as", "self", "--share", m.Path(host)))
}

func (m *manual) run(command string) error {
	if held, err := m.API.Reservations(m.Context()); err == nil && len(held) > 0 {
		command = strings.Replace(command, " ID", " "+held[0].ID, 1)
	}
	// The manual's own server lives on n0, apart from the site's.
	host, setting, before := lab.Head, "KUBECONFIG=kubeconfig", []string{}
	switch has := func(text string) bool { return strings.Contains(command, text) }; {
	case has("huddle server"), has("huddle backup"):
		host, setting = "n0", "XDG_DATA_HOME="+m.Path("own")
	case has("huddle restore"):
		defer os.RemoveAll(m.Path("restored"))
		setting = "XDG_DATA_HOME=" + m.Path("restored")
	case strings.HasPrefix(command, "mpirun"):
		setting = "OMPI_MCA_rmaps_base_oversubscribe=1"
	case has("srun"):
		before = []string{"salloc", "--nodes=4"}
	case has("torchrun"):
		if _, err := exec.LookPath("torchrun"); err != nil {
			return nil
		}
		command = strings.Replace(command, "--nproc_per_node 8", "--nproc_per_node 1", 1) // Each takes 200 MB.
	case has("label-nodes --every"):
		m.kubernetes.create(m.T, fmt.Sprintf(bareNode, "n1"))
	case has("nodes forget n4"):
		m.stop(m.Probes["n4"])
		awaitNode(m.T, m.Server, "n4", "gone", func(node client.Node) bool { return !isAlive(node) })
		defer awaitNode(m.T, m.Server, "n4", "back", isAlive)
		defer m.startProbe("n4")
	}
	shell := func(script string) []string {
		script = `export TOKEN=$(cat admin.token); export HUDDLE_TOKEN=$TOKEN; curl() { command curl --fail-with-body "$@"; }; ` + script
		return m.withSlurm(m.with(slices.Concat([]string{setting}, before, []string{"sh", "-c", script})...)...)
	}
	if daemonCommand.MatchString(command) {
		return m.runDaemon(host, shell("exec "+command))
	}
	_, err := m.Server.Run(host, shell(command)...)
	return err
}

// runDaemon stops a command once it says that it is at work.
func (m *manual) runDaemon(host string, words []string) error {
	process, err := m.Start(host, words...)
	if err != nil {
		return err
	}
	atWork := regexp.MustCompile(`msg=ready|joined the cluster|is now under`)
	err = lab.Await(patience, func() error {
		if !atWork.MatchString(process.Log()) && process.Running() {
			return errors.New("it does not get going")
		}
		return nil
	})
	if err != nil || !process.Running() {
		return fmt.Errorf("%s: %s", words[len(words)-1], process.Log())
	}
	m.stop(process)
	must(m.T, lab.Await(patience, func() error {
		if err := m.API.Forget(m.Context(), lab.Head); err != nil && !strings.Contains(err.Error(), "there is no node") {
			return err
		}
		return nil
	}))
	return nil
}

func (m *manual) stop(process *lab.Process) {
	must(m.T, process.Signal(syscall.SIGTERM))
	must(m.T, lab.Await(patience, func() error {
		if process.Running() {
			return errors.New("it does not stop")
		}
		return nil
	}))
}

// tidy leaves the next page an idle cluster of live nodes.
func (m *manual) tidy() {
	_, err := m.Shell(`for id in $(./huddle reservations | awk 'NR > 1 { print $1 }'); do ./huddle reservations release $id; done
		for id in $(./huddle jobs | awk '$4 == "running" || $4 == "queued" { print $1 }'); do ./huddle cancel $id; done
		./huddle nodes forget spare || true`)
	must(m.T, err)
	nodes, err := m.API.Nodes(m.Context())
	must(m.T, err)
	for _, node := range nodes {
		awaitNode(m.T, m.Server, node.Name, "idle", func(node client.Node) bool { return isAlive(node) && node.FreeCPUs == node.CPUs })
	}
}
