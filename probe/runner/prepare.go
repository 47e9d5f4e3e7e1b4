//go:build linux

package runner

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/probe/measure"
	"github.com/huddle-sched/huddle/probe/runner/shim"
)

const defaultPath = "/usr/local/bin:/usr/bin:/bin"

// spawn journals a new launch and starts its shim, which is told to start no rank until this has returned.
func (l *launch) spawn(spec protocol.Spec, networkInterface string) (*shim.Handle, error) {
	r := l.runner
	ranks, err := r.localRanks(spec)
	if err != nil {
		return nil, err
	}
	user, err := r.Users.find(spec.User)
	if err != nil {
		return nil, err
	}
	shift := r.cores.acquire(anyShift)
	l.holdsCores = true
	job := shim.Job{Spec: spec, User: user, Interface: networkInterface, Crowded: r.CPUs > len(r.Host.Cores),
		Group: r.Hierarchy.Plan(l.id, r.cores.processors(spec.CPUs, shift), spec.Memory)}
	for local, rank := range ranks {
		// With fewer CPUs than ranks, neighbours share one.
		from, to := local*len(spec.CPUs)/len(ranks), (local+1)*len(spec.CPUs)/len(ranks)
		job.Ranks = append(job.Ranks, shim.Rank{Number: rank, CPUs: r.cores.processors(spec.CPUs[from:max(to, from+1)], shift)})
	}
	hookEnv, err := l.join(job)
	if err != nil {
		return nil, err
	}
	job.Spec.Env = append(r.environment(job), hookEnv...)
	if err := writeRecord(l.folder, record{job, shift}); err != nil {
		return nil, shim.NodeFault(fmt.Errorf("the journal cannot be written: %w", err))
	}
	l.record = record{job, shift}
	l.record.Spec.Env = nil
	handle, err := shim.Spawn(l.folder, job)
	if err != nil {
		return nil, shim.NodeFault(fmt.Errorf("its shim cannot be started: %w", err))
	}
	// The disk works while the shim starts.
	if err := syncRecord(l.folder); err != nil {
		_ = handle.Send(shim.Wish{Phase: protocol.Ended})
		handle.Close()
		return nil, shim.NodeFault(fmt.Errorf("the journal cannot be written: %w", err))
	}
	return handle, nil
}

// attach reaches the shim of an adopted launch.
func (l *launch) attach() (*shim.Handle, error) {
	handle, err := shim.Attach(l.folder)
	if err != nil {
		return nil, shim.NodeFault(errors.New("its shim was lost while the probe was away"))
	}
	l.runner.cores.acquire(l.record.Shift)
	l.holdsCores = true
	// To restart a probe, an older systemd has to take the controllers away from its jobs, which resets their limits.
	_, err = l.join(l.record.Job)
	if err := errors.Join(err, l.record.Group.Limit()); err != nil {
		l.runner.Log.Warn("an adopted job lacks its buffers or limits", "job", l.record.Spec.Job, "cause", err)
	}
	return handle, nil
}

func (l *launch) join(job shim.Job) (env []string, err error) {
	if l.runner.Hook != nil {
		env, err = l.runner.Hook.Join(l.id, job.Spec, job.User.UID, job.User.GID)
		l.joined = err == nil
	}
	return env, err
}

// localRanks returns the ranks that a sound spec puts on this node.
func (r *Runner) localRanks(spec protocol.Spec) (ranks []int32, err error) {
	for rank, host := range spec.HostOf {
		if host == spec.Self {
			ranks = append(ranks, int32(rank))
		}
	}
	beyond := func(numbers []int, count int) bool {
		return slices.ContainsFunc(numbers, func(number int) bool { return number < 0 || number >= count })
	}
	switch {
	case len(spec.Command) == 0 || len(ranks) == 0 || len(spec.CPUs) == 0 || beyond(spec.HostOf, len(spec.Hosts)):
		return nil, errors.New("the job has no command, rank or CPU for this node")
	case beyond(spec.CPUs, r.CPUs) || beyond(spec.GPUs, r.GPUs):
		return nil, errors.New("the job was given a CPU or GPU that the node does not offer")
	}
	return ranks, nil
}

// environment returns the variables that all of the node's ranks share. The last of one name counts.
func (r *Runner) environment(job shim.Job) []string {
	spec := job.Spec
	master, _, _ := net.SplitHostPort(spec.Hosts[spec.HostOf[0]].Address)
	defaults := []string{"PATH=" + defaultPath, "HOME=" + job.User.Home, "USER=" + job.User.Name, "GLOO_SOCKET_IFNAME=" + job.Interface, "NCCL_SOCKET_IFNAME==" + job.Interface}
	return slices.Concat(defaults, spec.Env, r.visibleGPUs(spec.GPUs), []string{
		"HUDDLE_JOB_ID=" + spec.Job, "HUDDLE_NODE=" + spec.Hosts[spec.Self].Name, "MASTER_ADDR=" + master,
		fmt.Sprint("WORLD_SIZE=", len(spec.HostOf)), fmt.Sprint("LOCAL_WORLD_SIZE=", len(job.Ranks)), fmt.Sprint("GROUP_RANK=", spec.Self),
	})
}

// visibleGPUs shows a job its own GPUs, and none of the node's others.
func (r *Runner) visibleGPUs(own []int) (env []string) {
	lists := map[string][]string{}
	for number := range max(r.GPUs, len(r.Host.GPUs)) {
		gpu := measure.GPU{Variable: measure.NvidiaDevices, ID: strconv.Itoa(number)}
		if number < len(r.Host.GPUs) {
			gpu = r.Host.GPUs[number]
		}
		list := lists[gpu.Variable]
		if slices.Contains(own, number) {
			list = append(list, gpu.ID)
		}
		lists[gpu.Variable] = list
	}
	for _, variable := range slices.Sorted(maps.Keys(lists)) {
		env = append(env, variable+"="+strings.Join(lists[variable], ","))
	}
	return env
}
