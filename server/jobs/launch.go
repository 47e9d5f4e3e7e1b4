package jobs

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/placement/traffic"
	"github.com/huddle-sched/huddle/server/store"
)

const (
	// A job goes back to the queue if a silent node holds up its start for requeueAfter.
	requeueAfter = 10 * time.Second
	// It fails if a node that answers takes preparePatience, as one with a hung file system does.
	preparePatience = 2 * time.Minute
)

// launch sends the jobs that the scheduler started on their way, under its latest turns.
func (s *Service) launch(starts []coscheduler.Start, placing *placing, turns [][]coscheduler.JobID) {
	network := placing.floor.Pool.Fabric.Network()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, start := range starts {
		j, result := s.jobs[int64(start.ID)], placing.placed[start.ID]
		if j == nil || j.decided.Answer.State.IsFinal() {
			continue // It was cancelled meanwhile, which the scheduler is about to hear.
		}
		row := s.change(j)
		row.Answer.Hosts, row.Answer.Placed = result.hosts, &result.JobPlacement
		row.Launch = &store.Launch{ID: row.Answer.ID + "-" + strings.ToLower(rand.Text()[:10]), Phase: protocol.Prepared,
			Slot: start.Slot, ShareOf: start.ShareOf, Loads: result.loads}
		for _, share := range start.Shares {
			number, _ := network.Node(share.Node)
			peer := placing.floor.Workers[number].Peer
			row.Launch.Shares = append(row.Launch.Shares,
				store.Share{Node: share.Node, NodeID: peer.ID, Address: peer.Address, CPUs: share.CPUs, GPUs: share.GPUs, Memory: share.Memory})
		}
		s.track(j, result.env)
	}
	s.setTurns(turns)
}

// review moves a launch on as far as its nodes' statuses allow.
func (s *Service) review(j *job) {
	launch := j.decided.Launch
	if launch == nil {
		return
	}
	reached := func(phase protocol.Phase) bool {
		return !slices.ContainsFunc(j.statuses, func(status protocol.Status) bool { return status.Phase < phase })
	}
	failed := slices.IndexFunc(j.statuses, func(status protocol.Status) bool { return status.Failure != "" })
	switch {
	case launch.Phase == protocol.Ended:
		s.conclude(j)
	case failed >= 0 && j.statuses[failed].Blameless && launch.Phase == protocol.Prepared:
		s.Live.Rest(launch.Shares[failed].NodeID, j.statuses[failed].Failure)
		s.requeue(j)
	case failed >= 0:
		status := j.statuses[failed]
		s.stop(j, store.Outcome{State: client.Failed, Reason: fmt.Sprintf("on %s, %s", launch.Shares[failed].Node, status.Failure), ExitCode: new(max(status.ExitCode, 1))})
	case launch.Phase == protocol.Prepared && reached(protocol.Prepared):
		row := s.change(j)
		row.Launch.Phase, row.Launch.MasterPort = protocol.Running, j.statuses[0].Port
		row.Answer.State, row.Answer.StartedAt = client.Running, client.Now()
	case reached(protocol.Ended) || j.decided.Answer.MPI && j.statuses[0].Phase == protocol.Ended:
		s.stop(j, store.Outcome{State: client.Succeeded, ExitCode: new(0)})
	}
}

// requeue is only for a launch that is stored, and that no node was told to run.
func (s *Service) requeue(j *job) {
	row := s.change(j)
	row.Launch, row.Answer.Hosts, row.Answer.Placed = nil, nil, nil
}

// stop decides how a job ends, unless that is decided already.
func (s *Service) stop(j *job, outcome store.Outcome) {
	if decided := j.decided; decided.Answer.State.IsFinal() || decided.Launch != nil && decided.Launch.Phase == protocol.Ended {
		return
	}
	row := s.change(j)
	if row.Launch == nil {
		end(row, outcome)
		return
	}
	row.Launch.Phase, row.Launch.Outcome = protocol.Ended, outcome
	s.conclude(j)
}

func end(row *store.Job, outcome store.Outcome) {
	row.Answer.State, row.Answer.Reason, row.Answer.ExitCode, row.Answer.EndedAt = outcome.State, outcome.Reason, outcome.ExitCode, client.Now()
}

// conclude ends a stopping job once each of its nodes is clean or lost. What a lost node holds stays held.
func (s *Service) conclude(j *job) {
	if !j.decided.Answer.State.IsFinal() {
		for index, status := range j.statuses {
			if status.Phase != protocol.Ended && !j.lost[index] {
				return
			}
		}
		row := s.change(j)
		end(row, row.Launch.Outcome)
		j.traffic = observed(j.statuses, row.Answer.Ranks)
		for _, status := range j.statuses {
			row.Answer.Ran = max(row.Answer.Ran, status.Ran.Seconds())
		}
	}
	for index, status := range j.statuses {
		if status.Phase == protocol.Ended && !j.decided.Launch.Shares[index].Clean {
			share := &s.change(j).Launch.Shares[index]
			share.Clean, share.Output = true, status.Output
		}
	}
}

// observed returns the traffic that a job's nodes saw, or nil if there is none that a placement could use.
func observed(statuses []protocol.Status, ranks int) (flows []client.Flow) {
	var seen []protocol.Observed
	for _, status := range statuses {
		if status.Traffic != nil {
			seen = append(seen, *status.Traffic)
		}
	}
	matrix := traffic.Matrix{Ranks: ranks}
	for _, volume := range protocol.JoinTraffic(seen) {
		matrix.Flows = append(matrix.Flows, traffic.Flow(volume))
		flows = append(flows, client.Flow{Src: volume.Src, Dst: volume.Dst, Bytes: volume.Bytes, Messages: &volume.Messages})
	}
	if matrix.Check() != nil {
		return nil
	}
	return flows
}

// watchNodes deals with the launches on nodes that are not alive, or do not get ready.
func (s *Service) watchNodes() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, p := range s.posts {
		if len(p.shares) == 0 {
			continue
		}
		standing, known := s.Live.StateOf(id)
		for j, index := range p.shares {
			if launch := j.decided.Launch; launch != nil && j.statuses[index].Phase != protocol.Ended {
				s.watchShare(j, index, standing, known)
			}
		}
	}
}

func (s *Service) watchShare(j *job, index int, standing client.NodeState, known bool) {
	launch, waited := j.decided.Launch, time.Since(j.began)
	node := launch.Shares[index].Node
	switch starting := launch.Phase == protocol.Prepared; {
	case starting && j.stored.Launch != nil && (standing == client.Down || standing != client.Alive && waited > requeueAfter):
		s.requeue(j)
	case starting && j.statuses[index].Phase == 0 && waited > preparePatience && j.stored.Launch != nil:
		s.stop(j, store.Outcome{State: client.Failed, Reason: fmt.Sprintf("%s did not get ready within %v", node, preparePatience)})
	case !starting && standing == client.Down:
		if j.lost[index] = true; !known {
			j.statuses[index].Phase = protocol.Ended
		}
		s.stop(j, store.Outcome{State: client.Failed, Reason: node + " went down"})
		s.conclude(j)
	}
}
