package protocol

import (
	"time"

	"github.com/huddle-sched/huddle/cluster"
)

// The two values of --run-as that name no user.
const (
	// RunAsSubmitter runs each job as the Unix user that its submitter's token names.
	RunAsSubmitter = "submitter"
	// RunAsSelf runs jobs as the probe's own user.
	RunAsSelf = "self"
)

// Orders are all that should be on a node. What they leave out is killed, and its result forgotten.
// A probe that runs jobs sends a Report first on each connection, and gets Orders only after that.
type Orders struct {
	// A probe ignores orders of another Cluster than its jobs', and any older than those it has, by Epoch and then Sequence.
	Cluster   string    `json:"cluster"`
	Epoch     int64     `json:"epoch"`
	Sequence  uint64    `json:"sequence"`
	Launches  []Launch  `json:"launches"`
	Timetable Timetable `json:"timetable"`
}

// Phase is how far a launch should be, or is, on one node. It only rises.
type Phase int

const (
	// Prepared: the node has checked the user, directory and program, and holds all that the job needs. Nothing runs.
	Prepared Phase = iota + 1
	// Running: the ranks have been started.
	Running
	// Ended: no process of the job is left on the node.
	Ended
)

// Launch is one attempt at a job, on one node.
// A node that does not know a launch, and gets no Spec for it, reports it Ended with a Failure.
type Launch struct {
	// ID is made of letters, digits and dashes, and is never used twice.
	ID    string `json:"id"`
	Phase Phase  `json:"phase"`
	// Spec comes only with Prepared, until the node has reported the launch.
	Spec *Spec `json:"spec,omitempty"`
	// MasterPort comes with Running. It is the Port that rank 0's node reported.
	MasterPort int `json:"master_port,omitempty"`
	// Daemon is the command line that mpirun wants run on this node, once.
	Daemon string `json:"daemon,omitempty"`
}

// Spec is what a node needs to run its part of a job.
type Spec struct {
	Job string `json:"job"`
	// User is the Unix user that the submitter's token names, if any.
	User    string   `json:"user,omitempty"`
	Command []string `json:"command"`
	// Dir, when empty, is the user's home, or / if that is missing.
	Dir string `json:"dir,omitempty"`
	// Env is K=V. The node adds PATH, HOME and USER if they are missing, and the ranks' variables.
	Env []string `json:"env,omitempty"`
	// Umask, if set, replaces the probe's.
	Umask *int `json:"umask,omitempty"`
	// Limit counts only the job's own turns. Zero is none.
	Limit time.Duration `json:"limit_ns,omitempty"`
	// Grace is the time from SIGTERM to SIGKILL.
	Grace   time.Duration `json:"grace_ns"`
	Cosched string        `json:"cosched"`
	MPI     bool          `json:"mpi,omitempty"`
	// Stdin says that rank 0 has input to fetch.
	Stdin bool `json:"stdin,omitempty"`
	// OutputFile, if set, takes the output instead of the server. %j is the job, %r the rank and %n the node.
	OutputFile string `json:"output_file,omitempty"`

	// Hosts are the job's nodes, in the order of their first ranks. Self is this one's index, and HostOf each rank's.
	Hosts  []Host `json:"hosts"`
	Self   int    `json:"self"`
	HostOf []int  `json:"host_of"`
	// CPUs and GPUs count from 0 among those that the node offers. Its ranks take equal runs of them, in order.
	CPUs []int `json:"cpus"`
	GPUs []int `json:"gpus,omitempty"`
	// Memory is for all of the job's ranks on this node together.
	Memory cluster.Bytes `json:"memory"`
}

// Host is one of a job's nodes.
type Host struct {
	Name string `json:"name"`
	// Peer's address is on the network that jobs use.
	Peer
}

// Timetable says when the jobs that share CPUs take their turns.
// Turn number t lasts from t×Slice to (t+1)×Slice on the reference's clock, and is given to Rows[t mod len(Rows)].
type Timetable struct {
	// From is the turn at which this timetable replaces the last. It never expires.
	From  int64         `json:"from"`
	Slice time.Duration `json:"slice_ns"`
	// Rows list this node's launches that run in each turn. There are none if every launch always runs.
	Rows [][]string `json:"rows,omitempty"`
	// Reference is the node whose monotonic clock counts. It may be this one.
	Reference Peer `json:"reference"`
}

// Report is all that is on a node. A probe sends one whenever that changes, in order, as a Result with no ID.
type Report struct {
	// Clock is the node's own monotonic clock, as it answers when it is the reference.
	Clock    time.Duration `json:"clock_ns"`
	Launches []Status      `json:"launches"`
	// Trouble says why the node has stopped switching, if it has.
	Trouble string `json:"trouble,omitempty"`
}

// Status is the state of a launch on one node. It is reported until the orders leave the launch out.
type Status struct {
	ID    string `json:"id"`
	Phase Phase  `json:"phase"`
	// Port is free for MASTER_PORT. Only rank 0's node has one.
	Port int `json:"port,omitempty"`
	// Daemons are the command lines that mpirun wants run, by index in Hosts. Only rank 0's node has any.
	Daemons map[int]string `json:"daemons,omitempty"`
	// Failure is set as soon as the job must end, even while its processes are still being stopped.
	// It is a clause such as "rank 3 exited with status 2", to which the server adds the node's name.
	Failure string `json:"failure,omitempty"`
	// ExitCode goes with Failure: a rank's status, 128 and a signal, 124 when time ran out, 126 or 127 as from a shell, or else 1.
	ExitCode int `json:"exit_code,omitempty"`
	// Blameless goes with a Failure that is the node's own, such as a full disk. A job that has not started is then queued again.
	Blameless bool `json:"blameless,omitempty"`
	// Ran is how much of the time limit is used.
	Ran time.Duration `json:"ran_ns,omitempty"`

	// The rest comes with Ended. Output is the size of all the frames that the node has for the server.
	Output  int64     `json:"output,omitempty"`
	Traffic *Observed `json:"traffic,omitempty"`
}
