package launchfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Command returns the mpirun command, for Open MPI 4 and 5, that starts rank i on line i of hostsFile.
func Command(hosts []Host, hostsFile string) string {
	if strings.HasPrefix(hostsFile, "-") {
		hostsFile = "./" + hostsFile
	}
	order := make(Order, len(hosts))
	for rank, host := range hosts {
		order[rank] = host.word()
	}
	return openMPICommand(order, hostsFile)
}

// Unbound, a rank can use all its CPUs, and two jobs on a node do not both take its first cores.
func openMPICommand(order Order, file string) string {
	return mpirun(order, "--hostfile", file, "--map-by", "seq", "--bind-to", "none")
}

// Open MPI 5 starts only on hosts that it is given beside the rankfile.
func rankfileCommand(order Order, file string) string {
	ranksOn := map[string]int{}
	for _, host := range order {
		ranksOn[host]++
	}
	var hosts []string
	for _, host := range order {
		if ranksOn[host] > 0 {
			hosts, ranksOn[host] = append(hosts, fmt.Sprintf("%s:%d", host, ranksOn[host])), 0
		}
	}
	return mpirun(order, "--host", strings.Join(hosts, ","), "--rankfile", file)
}

func mpirun(order Order, options ...string) string {
	return fmt.Sprintf("mpirun -np %d %s ./your-program", len(order), ShellJoin(append(options, KeepDots(order)...)))
}

// KeepDots returns the options, if any are needed, that stop Open MPI from cutting names at their first dot.
func KeepDots(order Order) []string {
	if !slices.ContainsFunc(order, func(host string) bool { return strings.Contains(host, ".") }) {
		return nil
	}
	// Each version ignores the other's option.
	return []string{"--mca", "orte_keep_fqdn_hostnames", "1", "--mca", "prte_keep_fqdn_hostnames", "1"}
}

func mpichCommand(order Order, file string) string {
	return fmt.Sprintf("mpiexec -f %s -n %d ./your-program", file, len(order))
}

func srunCommand(order Order, file string) string {
	return fmt.Sprintf("SLURM_HOSTFILE=%s srun --ntasks=%d --distribution=arbitrary ./your-program", file, len(order))
}

// Rendezvous returns the options under which torchrun heeds --node_rank: any other rendezvous sorts the nodes itself.
// Every version takes underscores, and only the newer ones dashes.
func Rendezvous(nodes []Block) []string {
	return []string{fmt.Sprint("--nnodes=", len(nodes)), "--rdzv_backend=static", "--master_addr=" + nodes[0].Host}
}

func torchrunCommand(_ Order, file string) string {
	return fmt.Sprintf(`while read -r host words; do ssh -n "$host" "$words your-script.py" & done < %s; wait`, file)
}

func deepSpeedCommand(_ Order, file string) string {
	return fmt.Sprintf("deepspeed --hostfile %s your-script.py", file)
}

// HostsCommand returns the shell command that writes the hosts into hostsFile, one on each line.
func HostsCommand(order Order, hostsFile string) string {
	return fmt.Sprintf(`printf '%%s\n' %s > %s`, ShellJoin(order), ShellQuote(hostsFile))
}

var plainWord = regexp.MustCompile(`^[\w./:+,-]+$|^-[\w./:+,=-]+$`)

// ShellQuote returns the word as a POSIX shell must be given it.
func ShellQuote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// ShellJoin returns the words as a POSIX shell must be given them.
func ShellJoin(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = ShellQuote(word)
	}
	return strings.Join(quoted, " ")
}
