package state

import (
	"context"
	"errors"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/server/store"
)

const (
	compactEvery = 5 * time.Minute
	expireEvery  = 25 * time.Second
)

// keepHistory writes each node's mean usage, and each link's figures after a test, once a step.
func (s *State) keepHistory(ctx context.Context) {
	ticker := time.NewTicker(store.HistoryStep)
	defer ticker.Stop()
	recordedAt := map[string]time.Time{}
	var compactedAt, expiredAt time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		now, database := time.Now(), s.config.Store
		compact := now.Sub(compactedAt) > compactEvery
		var links map[string][]float64
		links, recordedAt = testedLinks(s.snapshot.Load().network, recordedAt)
		err := errors.Join(database.Record(ctx, store.NodeHistory, now, s.takeMeans(compact)), database.Record(ctx, store.LinkHistory, now, links))
		if now.Sub(expiredAt) > expireEvery {
			err, expiredAt = errors.Join(err, database.Expire(ctx, s.config.Keep)), now
		}
		if compact {
			err, compactedAt = errors.Join(err, database.Compact(ctx, now)), now
		}
		if err != nil && ctx.Err() == nil {
			s.config.Log.Warn("history was not written", "cause", err)
		}
	}
}

// takeMeans empties the nodes' sums. With save, their rows are refreshed too, and so are the links' ages.
func (s *State) takeMeans(save bool) map[string][]float64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	means := make(map[string][]float64, len(s.byName))
	for name, n := range s.byName {
		if n.samples == 0 {
			continue
		}
		for _, sum := range n.sums {
			means[name] = append(means[name], sum/float64(n.samples))
		}
		if n.sums, n.samples = [4]float64{}, 0; save {
			s.unsaved[n.id] = true
		}
	}
	s.networkChanged = s.networkChanged || save
	return means
}

// testedLinks returns the figures of the uplinks that were tested again since recordedAt, and the new times.
func testedLinks(network *cluster.Network, recordedAt map[string]time.Time) (map[string][]float64, map[string]time.Time) {
	figures, testedAt := map[string][]float64{}, map[string]time.Time{}
	for vertex := 0; network.IsTree() && vertex < network.Vertices(); vertex++ {
		name, link := network.Name(vertex), network.Uplink(vertex)
		if testedAt[name] = link.MeasuredAt; !link.MeasuredAt.Equal(recordedAt[name]) {
			figures[name] = []float64{float64(link.Latency), float64(link.Bandwidth)}
		}
	}
	return figures, testedAt
}

// NodeHistory returns a node's usage over the last span.
func (s *State) NodeHistory(ctx context.Context, name string, span time.Duration) (client.History[client.NodePoint], error) {
	return history(ctx, s, store.NodeHistory, name, span, func(p store.Point) client.NodePoint {
		return client.NodePoint{At: p.At.UTC(), BusyCPUs: p.Figures[0], Load: p.Figures[1],
			UsedMemory: cluster.Bytes(p.Figures[2]) / cluster.MiB * cluster.MiB, Traffic: cluster.Mbps(p.Figures[3])}
	})
}

// LinkHistory returns the figures of a node's or a switch's uplink over the last span.
func (s *State) LinkHistory(ctx context.Context, name string, span time.Duration) (client.History[client.LinkPoint], error) {
	return history(ctx, s, store.LinkHistory, name, span, func(p store.Point) client.LinkPoint {
		return client.LinkPoint{At: p.At.UTC(), Latency: cluster.Microseconds(p.Figures[0]), Bandwidth: cluster.Mbps(p.Figures[1])}
	})
}

func history[Point any](ctx context.Context, s *State, series store.Series, name string, span time.Duration, convert func(store.Point) Point) (client.History[Point], error) {
	if _, listed := s.snapshot.Load().network.Vertex(name); !listed {
		return client.History[Point]{}, notFound("node or switch", name)
	}
	step, rows, err := s.config.Store.History(ctx, series, name, time.Now(), span)
	answer := client.History[Point]{Step: step.String(), Points: make([]Point, len(rows))}
	for i, row := range rows {
		answer.Points[i] = convert(row)
	}
	return answer, store.Unavailable(err)
}
