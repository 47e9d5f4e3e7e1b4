package launch_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/formats"
	"github.com/huddle-sched/huddle/internal/launch"
)

// racks has the odd nodes in one rack and the even ones in the other, each with four CPUs.
const racks = "SwitchName=odd Nodes=n1,n3\nSwitchName=even Nodes=n2,n4"

// allocated is a Slurm job of two tasks on each of four nodes, which have four CPUs for it.
const allocated = "SLURM_JOB_NODELIST=n[1-4] SLURM_TASKS_PER_NODE=2(x4) SLURM_JOB_CPUS_PER_NODE=4(x4) SLURM_NTASKS=8 "

// setUp moves to a folder with host files, and with launchers that can only say what they are.
func setUp(t testing.TB) *cluster.Network {
	folder := t.TempDir()
	t.Chdir(folder)
	t.Setenv("PATH", folder)
	t.Setenv("SLURM_JOB_NODELIST", "")
	for name, content := range map[string]string{
		"mpirun": "#!/bin/sh\necho 'mpirun (Open MPI) 4.1.4'", "mpiexec": "#!/bin/sh\necho HYDRA build details",
		"mpirun.other": "#!/bin/sh\necho Other MPI", "srun": "", "torchrun": "",
		"slots": "\ufeff# nodes\r\nn1 slots=2 max_slots=4\r\n\r\nn2  slots = 1 # old\r\nn3 slots=0\r\n",
		"bare":  "n1\nn2\nn1\n", "bad": "n1\nn2 slots=many\n", "empty": "",
	} {
		if err := os.WriteFile(name, []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	c, _ := formats.Read(strings.NewReader(racks))
	for i := range c.Nodes {
		c.Nodes[i].CPUs = 4
	}
	network, err := cluster.NewNetwork(c)
	if err != nil {
		t.Fatal(err)
	}
	return network
}

// prepare takes a command line that may start with variables.
func prepare(t *testing.T, line string, request client.PlacementRequest) (*launch.Plan, error) {
	network, words := setUp(t), strings.Fields(line)
	for ; strings.Contains(words[0], "="); words = words[1:] {
		name, value, _ := strings.Cut(words[0], "=")
		t.Setenv(name, value)
	}
	plan, err := launch.Prepare(t.Context(), launch.Config{Words: words, Request: request, Network: network, Tell: func(string) {}})
	if err == nil {
		t.Cleanup(plan.Close)
	}
	return plan, err
}

func mustPrepare(t *testing.T, line string) *launch.Plan {
	plan, err := prepare(t, line, client.PlacementRequest{})
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestRanksAndHostsComeFromTheLauncher(t *testing.T) {
	// Each node's digit is repeated for each of its ranks.
	for line, want := range map[string]string{
		"mpirun --hostfile slots app":                                         "112",
		"mpirun -machinefile bare app":                                        "112222",
		"mpirun -H n4:2,n2,n2,n1 app -np 9":                                   "12244",
		"mpirun --hostfile slots --host n1 app":                               "11",
		"mpirun -np 4 -H n1,n2 --oversubscribe app":                           "1122",
		"mpirun -N 1 -H n1:4,n4:4 app":                                        "14",
		"mpirun -n 4 -H n1:4,n2:4 --map-by node app":                          "1122",
		"mpirun --map-by=ppr:3:node -H n1:*,n2:* app":                         "111222",
		"mpirun -H n1:*,n2:* --map-by slot:PE=2 app":                          "1122",
		"mpirun --default-hostfile bare --hostfile slots app":                 "112",
		"OMPI_MCA_orte_default_hostfile=slots mpirun -np 3 app":               "112",
		"OMPI_MCA_rmaps_base_oversubscribe=1 mpirun -np 4 -H n1,n2 app":       "1122",
		"mpirun --mca rmaps_base_mapping_policy ppr:1:node -H n1:4,n2:4 app":  "12",
		"mpirun -np 8 app":                                                    "11113333|22224444",
		"mpiexec -genv A=1 -genv B 2 -f bare app":                             "112",
		"mpiexec -n 6 -hosts n1,n2:2 app":                                     "112222",
		"HYDRA_HOST_FILE=bare mpiexec -ppn 2 app":                             "1122",
		"torchrun --nnodes 2 --nproc-per-node 3 -m app":                       "111333|222444",
		allocated + "mpirun app":                                              "11223344",
		allocated + "mpirun -np 12 --map-by node app":                         "111222333444",
		allocated + "mpiexec -n 4 app":                                        "1133|2244",
		allocated + "srun app":                                                "11223344",
		allocated + "srun -n4 app":                                            "1234",
		allocated + "srun -lN2 --mpi pmix app":                                "11113333|22224444",
		allocated + "srun --ntasks-per-n 1 -x n3 --unbuf app -n 9":            "124",
		allocated + "srun -K1 -n 2 -w n[1-2] app":                             "12",
		allocated + "srun torchrun --nproc=2 app":                             "11223344",
		allocated + "SLURM_NTASKS= srun app":                                  "1234",
		allocated + "SLURM_TASKS_PER_NODE=3,2(x2),1 srun app":                 "11122334",
		allocated + "SLURM_TASKS_PER_NODE=1 SLURM_CPUS_PER_TASK=4 mpirun app": "1234",
	} {
		t.Run(line, func(t *testing.T) {
			hosts := slices.Sorted(slices.Values(mustPrepare(t, line).Placement.Hosts))
			if got := strings.ReplaceAll(strings.Join(hosts, ""), "n", ""); !slices.Contains(strings.Split(want, "|"), got) {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestOptionsThatFightTheOrderAreReplaced(t *testing.T) {
	for line, want := range map[string]string{
		"mpirun -x A=1 -c 1 --map-by core --rank-by node --mca rmaps ppr --mca btl tcp -H n1 app -np 2": "mpirun -np 1 --hostfile FILE --map-by seq --bind-to none -x A=1 --mca btl tcp app -np 2",
		"mpirun -H n1 --bind-to core app":              "mpirun -np 1 --hostfile FILE --map-by seq --bind-to core app",
		"mpirun -H n1 --map-by socket:pe=2 app":        "mpirun -np 1 --hostfile FILE --map-by seq:pe=2 app",
		"mpiexec -hosts n1 -ppn 2 -iface ib0 app":      "mpiexec -f FILE -n 2 -iface ib0 app",
		allocated + "srun -lm cyclic -c 2 --pty app x": "env SLURM_HOSTFILE=FILE srun --ntasks=8 --nodes=4 --distribution=arbitrary -l -c 2 --pty app x",
		allocated + "srun -w n2 torchrun --rdzv-backend c10d --rdzv_endpoint=n1:99 --nproc_per_node gpu app": "env SLURM_HOSTFILE=FILE " +
			`srun --ntasks=1 --nodes=1 --distribution=arbitrary sh -c PET_NODE_RANK=$SLURM_PROCID exec "$@" sh ` +
			"torchrun --nnodes=1 --rdzv_backend=static --master_addr=n2 --nproc_per_node gpu --master_port=99 app",
	} {
		t.Run(line, func(t *testing.T) {
			command := strings.ReplaceAll(mustPrepare(t, line).Processes[0].String(), "'", "")
			if got := regexp.MustCompile(`/\S*huddle-launch\S+`).ReplaceAllString(command, "FILE"); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for line, cause := range map[string]string{
		"absent app":                                  "not found",
		"slots app":                                   "none of mpirun",
		"mpirun.other app":                            "neither Open MPI's nor MPICH's",
		"mpirun -np 2":                                "no program",
		"mpirun -np two app":                          `-np two: "two" is not a number`,
		"mpirun -np 1 a : -np 1 b":                    "several programs",
		"mpirun -rf ranks app":                        "-rf ranks: the file maps the ranks itself",
		"mpirun --map-by rankfile:file=r app":         "the file maps the ranks itself",
		"mpirun --map-by ppr:1:socket app":            "ppr:N:node",
		"mpirun --hostfile bad app":                   "bad: line 2",
		"mpirun --hostfile empty app":                 "names no hosts",
		"mpirun --hostfile slots -H n4 app":           "n4 is not in the host file",
		"mpirun -H n9 app":                            "n9 is not in the cluster file",
		"mpirun -H -oProxyCommand app":                "dash",
		"mpiexec -configfile f app":                   "-configfile f",
		"mpirun app":                                  "give the number of ranks",
		"srun app":                                    "salloc or sbatch",
		"torchrun --nnodes 1:4 app":                   "elastic",
		"torchrun --node-rank 1 app":                  "is run once",
		allocated + "srun -w n7 app":                  "n7 is not in the allocation",
		allocated + "srun -N 5 app":                   "5 or more nodes",
		allocated + "SLURM_STEP_NUM_TASKS=4 srun app": "4 copies",
	} {
		t.Run(line, func(t *testing.T) {
			_, err := prepare(t, line, client.PlacementRequest{})
			if problem, ok := errors.AsType[*client.Problem](err); !ok || !problem.IsBadInput() || !strings.Contains(err.Error(), cause) {
				t.Errorf("got %v, want bad input about %s", err, cause)
			}
		})
	}
	for _, line := range []string{"mpirun -np 4 app", "torchrun --nnodes 2 --nproc-per-node 2 app"} {
		if _, err := prepare(t, line, client.PlacementRequest{Ranks: 8}); err == nil || !strings.Contains(err.Error(), "--ranks is 8") {
			t.Errorf("%s with another count of ranks gives %v", line, err)
		}
	}
}

func TestTheBaselineIsTheLaunchersOwnOrder(t *testing.T) {
	for line, gains := range map[string]bool{
		"mpirun -H n1,n2,n3,n4 app": true, "mpirun -H n1,n3,n4,n2 app": false,
		allocated + "srun app": true, allocated + "SLURM_JOB_NODELIST=n[1,3,4,2] srun app": false,
	} {
		t.Run(line, func(t *testing.T) {
			if answer := mustPrepare(t, line).Placement; answer.NoGain == gains {
				t.Errorf("the gain is %v", answer.Gain)
			}
		})
	}
}

func TestTorchrunGetsOneRankOnEachNode(t *testing.T) {
	plan := mustPrepare(t, "NCCL_DEBUG=info SECRET=x torchrun --nnodes=4 --nproc_per_node=2 app")
	for rank, process := range plan.Processes {
		want := fmt.Sprintf("--nnodes=4 --rdzv_backend=static --master_addr=%s --node_rank=%d --nproc_per_node=2 app", plan.Placement.Hosts[0], rank)
		if process.Host != plan.Placement.Hosts[2*rank] || !filepath.IsAbs(process.Words[0]) || strings.Join(process.Words[1:], " ") != want ||
			!slices.Contains(process.Set, "NCCL_DEBUG=info") || slices.Contains(process.Set, "SECRET=x") {
			t.Errorf("node %d runs %v on %s", rank, process, process.Host)
		}
	}
}

func FuzzCommandLine(f *testing.F) {
	f.Add(uint8(0), "-np 4 --mca a b -H n1:2,n2:* --map-by ppr:2:node:pe=2 app")
	f.Add(uint8(2), "-lN2 --dist cyclic torchrun --nnodes=2 -m app")
	f.Add(uint8(3), "--nproc 2 app")
	f.Fuzz(func(t *testing.T, launcher uint8, line string) {
		if strings.Contains(line, "/") { // It could name any file.
			return
		}
		start := []string{"mpirun ", "mpiexec ", allocated + "srun ", "torchrun "}[launcher%4]
		if plan, err := prepare(t, start+line, client.PlacementRequest{Pattern: "none"}); err == nil && len(plan.Processes) == 0 {
			t.Error("the plan runs nothing")
		}
	})
}
