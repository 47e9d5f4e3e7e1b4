//go:build linux

package openmpi

import (
	"slices"
	"strings"
)

// The prefixes of settings. Version 5 moved those of the launcher to PRRTE.
const (
	ompi = "OMPI_MCA_"
	prte = "PRTE_MCA_"
)

// Settings returns the variables that mpirun, the daemons and the ranks need, less those that the job sets itself.
func (s Session) Settings() []string {
	agent := sh + " " + s.path("agent")
	yield := "0"
	// The blocking policies need Huddle's transport, and yielding is the nearest that MPI comes to them.
	if s.Crowded || slices.Contains([]string{"spin-yield", "sb", "cc"}, s.Spec.Cosched) {
		yield = "1"
	}
	settings := []string{
		"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
		ompi + "plm=rsh", prte + "plm=ssh",
		ompi + "plm_rsh_agent=" + agent, prte + "plm_ssh_agent=" + agent,
		"SHELL=" + sh, ompi + "plm_rsh_assume_same_shell=0", prte + "plm_ssh_assume_same_shell=0",
		ompi + "plm_rsh_no_tree_spawn=1", prte + "plm_ssh_no_tree_spawn=1",
		ompi + "plm_rsh_pass_environ_mca_params=0", prte + "plm_ssh_pass_environ_mca_params=0",
		ompi + "if_base_do_not_resolve=1", prte + "prte_do_not_resolve=1",
		// Huddle has placed the ranks, whatever allocation the caller was in.
		ompi + "ras=^slurm,tm,lsf,gridengine", prte + "ras=^slurm,pbs,lsf,gridengine",
		ompi + "rmaps_base_oversubscribe=1", prte + "rmaps_default_mapping_policy=:oversubscribe",
		// A probe that switches by signals must not have its SIGCONT passed to other nodes.
		ompi + "ess_base_forward_signals=none", prte + "ess_base_forward_signals=none",
		// Nodes may share a machine, and so its temporary files.
		ompi + "orte_tmpdir_base=" + s.Work(), prte + "prte_tmpdir_base=" + s.Work(),
		ompi + "btl_vader_backing_directory=" + s.Work(), ompi + "btl_sm_backing_directory=" + s.Work(),
		ompi + "osc_sm_backing_directory=" + s.Work(), ompi + "osc_rdma_backing_directory=" + s.Work(),
		ompi + "rtc=^hwloc",
		ompi + "oob_tcp_if_include=" + s.Interface, ompi + "btl_tcp_if_include=" + s.Interface,
		ompi + "mpi_yield_when_idle=" + yield,
		ompi + "pml_monitoring_enable=1", ompi + "pml_monitoring_enable_output=3",
		ompi + "pml_monitoring_filename=" + s.path("work/traffic"),
		// Monitoring of one-sided calls makes MPI_Win_shared_query fail. This replaces the installation's list, which mostly leaves out UCX.
		ompi + "osc=^monitoring,ucx",
	}
	// The launcher of version 5 refuses loopback on a machine that has any other interface.
	if s.Interface != "lo" {
		settings = append(settings, prte+"prte_if_include="+s.Interface)
	}
	// PMIx finds a rank's neighbours by its host's name, which on a shared machine is also that of rank 0's node.
	if s.Spec.Self > 0 {
		settings = append(settings, "PMIX_HOSTNAME="+alias(s.Spec.Self))
	}
	// These policies watch sockets, which shared memory would go round.
	if s.Spec.Cosched == "pb" || s.Spec.Cosched == "dcs" {
		settings = append(settings, ompi+"pml=ob1,monitoring", ompi+"btl=tcp,self")
	}
	return append(slices.DeleteFunc(settings, s.setByJob), dirVariable+"="+s.Dir)
}

func (s Session) setByJob(setting string) bool {
	name, _, _ := strings.Cut(setting, "=")
	// Open MPI refuses a list of interfaces to use beside a list to avoid.
	opposite := strings.Replace(name, "_if_include", "_if_exclude", 1)
	return isSet(s.Spec.Env, name) || isSet(s.Spec.Env, opposite)
}

func isSet(env []string, name string) bool {
	prefix := name + "="
	return slices.ContainsFunc(env, func(setting string) bool { return strings.HasPrefix(setting, prefix) })
}
