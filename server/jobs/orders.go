package jobs

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/wait"
	"github.com/huddle-sched/huddle/server/store"
)

// dispatcher is the part of the Service that talks to probes.
type dispatcher struct {
	// posts are by node id: those that are connected, or hold anything.
	posts    map[string]*post
	sequence uint64
	// rotation counts from turn number from, on the reference's clock.
	rotation  rotation
	from      int64
	reference *line
}

// post is a node as the dispatcher knows it.
type post struct {
	// shares has the index of the node's share in each job.
	shares map[*job]int
	// line is nil unless the probe is connected and has reported.
	line *line
}

// line is one connection to a probe.
type line struct {
	peer protocol.Peer
	wake chan struct{}
	// zero is when the probe's clock read 0.
	zero time.Time
	// reported has the launches of its latest report.
	reported map[string]bool
}

func (d *dispatcher) post(id string) *post {
	if d.posts[id] == nil {
		d.posts[id] = &post{shares: map[*job]int{}}
	}
	return d.posts[id]
}

func (d *dispatcher) dropIfIdle(id string) {
	if p := d.posts[id]; p != nil && p.line == nil && len(p.shares) == 0 {
		delete(d.posts, id)
	}
}

func (p *post) wake() {
	if p != nil && p.line != nil {
		wait.Nudge(p.line.wake)
	}
}

func (d *dispatcher) wakePosts(launch *store.Launch) {
	for _, share := range launch.Shares {
		d.posts[share.NodeID].wake()
	}
}

// track enters a job's launch at its nodes' posts.
func (s *Service) track(j *job, env client.Environment) {
	launch := j.decided.Launch
	j.attempt = &attempt{began: time.Now(), env: env, statuses: make([]protocol.Status, len(launch.Shares)), lost: map[int]bool{}}
	s.launched[j.decided.ID] = j
	for index, share := range launch.Shares {
		s.post(share.NodeID).shares[j] = index
	}
}

func (s *Service) untrack(j *job, launch *store.Launch) {
	if delete(s.launched, j.decided.ID); launch == nil {
		return
	}
	s.wakePosts(launch)
	for _, share := range launch.Shares {
		delete(s.post(share.NodeID).shares, j)
		s.dropIfIdle(share.NodeID)
	}
}

// takeOn is the state's Foreman.
func (s *Service) takeOn(ctx context.Context, peer protocol.Peer, send func(protocol.Orders) error) func(protocol.Report) {
	l := &line{peer: peer, wake: make(chan struct{}, 1)}
	return func(report protocol.Report) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if l.reported == nil {
			s.post(peer.ID).line = l
			go s.keepOrdering(ctx, l, send)
		}
		s.hear(l, report)
	}
}

func (s *Service) hear(l *line, report protocol.Report) {
	l.zero, l.reported = time.Now().Add(-report.Clock), make(map[string]bool, len(report.Launches))
	p := s.post(l.peer.ID)
	for _, status := range report.Launches {
		l.reported[status.ID] = true
		j := s.launched[jobOf(status.ID)]
		index, holds := p.shares[j]
		if !holds || j.decided.Launch == nil || j.decided.Launch.ID != status.ID || j.statuses[index].Phase == protocol.Ended {
			continue
		}
		before := j.statuses[index]
		j.statuses[index] = status
		for other := range status.Daemons {
			if shares := j.decided.Launch.Shares; before.Daemons[other] == "" && other >= 0 && other < len(shares) {
				s.posts[shares[other].NodeID].wake()
			}
		}
		if status.Phase != before.Phase || status.Failure != before.Failure {
			s.review(j)
		}
	}
	if s.reference == nil {
		s.chooseReference()
	}
	wait.Nudge(l.wake)
}

// keepOrdering sends a probe its orders whenever they differ from the last.
func (s *Service) keepOrdering(ctx context.Context, l *line, send func(protocol.Orders) error) {
	var last protocol.Orders
	for wait.ForSignal(ctx, time.Hour, l.wake) {
		s.mu.Lock()
		s.sequence++
		orders, sequence := s.ordersFor(l, last.Timetable), s.sequence
		s.mu.Unlock()
		if !reflect.DeepEqual(orders, last) {
			last = orders
			orders.Sequence = sequence
			_ = send(orders) // A failure ends the connection.
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.post(l.peer.ID); p.line == l {
		p.line = nil
	}
	if s.dropIfIdle(l.peer.ID); s.reference == l {
		s.chooseReference()
	}
}

// ordersFor tells only of what is stored.
func (s *Service) ordersFor(l *line, was protocol.Timetable) protocol.Orders {
	orders := protocol.Orders{Cluster: s.Cluster, Epoch: s.Epoch, Launches: []protocol.Launch{}}
	shares := s.post(l.peer.ID).shares
	here := slices.SortedFunc(maps.Keys(shares), func(a, b *job) int { return cmp.Compare(a.stored.ID, b.stored.ID) })
	here = slices.DeleteFunc(here, func(j *job) bool { return j.stored.Launch == nil || j.stored.Launch.Shares[shares[j]].Clean })
	for _, j := range here {
		launch, index := j.stored.Launch, shares[j]
		order := protocol.Launch{ID: launch.ID, Phase: launch.Phase, MasterPort: launch.MasterPort}
		if launch.Phase == protocol.Running {
			order.Daemon = j.statuses[0].Daemons[index]
		} else if launch.Phase == protocol.Prepared && !l.reported[launch.ID] {
			order.Spec = s.specOf(j, index)
		}
		orders.Launches = append(orders.Launches, order)
	}
	orders.Timetable = s.timetableFor(here, was)
	return orders
}

func (s *Service) specOf(j *job, index int) *protocol.Spec {
	row, launch := j.stored, j.stored.Launch
	share := launch.Shares[index]
	spec := &protocol.Spec{Job: row.Answer.ID, User: row.Request.User, Command: row.Answer.Command, Dir: row.Request.Chdir,
		Limit: j.wish.Limit, Grace: s.Grace, Cosched: row.Answer.Cosched, MPI: row.Answer.MPI, Stdin: row.Request.Stdin, OutputFile: row.Request.OutputFile,
		Umask: umaskOf(&row.Request.JobRequest), Self: index, HostOf: launch.ShareOf, CPUs: share.CPUs, GPUs: share.GPUs, Memory: share.Memory}
	for _, name := range slices.Sorted(maps.Keys(j.env)) {
		spec.Env = append(spec.Env, name+"="+j.env[name])
	}
	for _, share := range launch.Shares {
		spec.Hosts = append(spec.Hosts, protocol.Host{Name: share.Node, Peer: protocol.Peer{ID: share.NodeID, Address: share.Address}})
	}
	return spec
}
