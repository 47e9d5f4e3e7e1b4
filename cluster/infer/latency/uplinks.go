package latency

import (
	"math"
	"slices"

	"github.com/huddle-sched/huddle/cluster"
)

const (
	reweightings  = 8
	gradientSteps = 12
	// leastNoise keeps weights finite on exact samples.
	leastNoise = 1e-3
	// trustedDeviations is the misfit, in standard deviations, at which a sample counts half.
	trustedDeviations = 2.5
	// hostSpread is how much the links of hosts on one switch are expected to differ, relatively.
	hostSpread = 0.3
)

// FitUplinks spreads the samples over the links of a tree, given as in
// Model.Parent, and returns each vertex's uplink. Outliers count little, no
// link is negative, and links that the samples cannot separate share evenly.
func FitUplinks(nodes int, parent []int, samples []Sample) []cluster.Microseconds {
	if len(parent) == 0 {
		return nil
	}
	t := newTree(nodes, parent)
	t.fitUplinks(toEdges(usable(nodes, samples)))
	return microseconds(t.uplink)
}

// uplinkFit is least squares on relative errors, reweighted to discount outliers.
type uplinkFit struct {
	*tree
	edges   []edge
	meets   []int     // by edge
	misfits []float64 // by edge
	weights []float64 // by edge
	// Each host's link is drawn to the usual one on its switch, with the weight in pull.
	usual, pull []float64
}

func (t *tree) fitUplinks(edges []edge) {
	size := len(t.parent)
	t.uplink, t.toRoot = make([]float64, size), make([]float64, size)
	f := uplinkFit{
		tree: t, edges: edges,
		meets: make([]int, len(edges)), misfits: make([]float64, len(edges)), weights: make([]float64, len(edges)),
		usual: make([]float64, size), pull: make([]float64, size),
	}
	sampled := f.shareEvenly()
	predicted := f.typicalByMeet()
	tolerance := 1.0
	for round := range reweightings {
		f.reweigh(predicted, tolerance)
		if round > 0 {
			f.drawHostsTogether(sampled)
		}
		f.solve()
		f.along(predicted, t.uplink, t.toRoot)
		// Narrowing slowly lets a slow host's link grow before its samples pass for outliers.
		tolerance /= 2
	}
	f.reweigh(predicted, tolerance)
	t.setReach(sampled)
	t.sumDown(t.toRoot, t.uplink)
}

// setReach also takes a node without samples to be as far from its switch as is usual there.
func (t *tree) setReach(sampled []bool) {
	t.reach = make([]float64, len(t.parent))
	var reaches []float64
	for _, vertex := range slices.Backward(t.topDown) {
		reaches = reaches[:0]
		for _, child := range t.children[vertex] {
			if sampled[child] {
				reaches = append(reaches, t.uplink[child]+t.reach[child])
			}
		}
		t.reach[vertex] = median(reaches)
		for _, child := range t.children[vertex] {
			if child < t.nodes && !sampled[child] {
				t.uplink[child] = t.reach[vertex]
			}
		}
	}
}

// shareEvenly starts each link at its least even share of a sample, and says
// which links have one. Links on the same paths start equal and stay equal.
func (f *uplinkFit) shareEvenly() (sampled []bool) {
	sampled = make([]bool, len(f.parent))
	for i, e := range f.edges {
		f.meets[i] = f.meet(e.a, e.b)
		share := e.latency / float64(f.level[e.a]+f.level[e.b]-2*f.level[f.meets[i]])
		f.climb(e.a, e.b, func(vertex int) {
			if !sampled[vertex] || share < f.uplink[vertex] {
				f.uplink[vertex], sampled[vertex] = share, true
			}
		})
	}
	return sampled
}

// typicalByMeet predicts each edge by the median of those that turn at the same switch.
func (f *uplinkFit) typicalByMeet() []float64 {
	turning := make([][]float64, len(f.parent))
	for i, e := range f.edges {
		turning[f.meets[i]] = append(turning[f.meets[i]], e.latency)
	}
	typical := make([]float64, len(f.parent))
	for vertex, latencies := range turning {
		typical[vertex] = median(latencies)
	}
	predicted := make([]float64, len(f.edges))
	for i, meet := range f.meets {
		predicted[i] = typical[meet]
	}
	return predicted
}

func (f *uplinkFit) reweigh(predicted []float64, leastTolerance float64) {
	for i, e := range f.edges {
		f.misfits[i] = misfit(e.latency, predicted[i])
	}
	// Every link fitted hides about one sample's error.
	samples := float64(len(f.edges))
	hidden := min(float64(len(f.parent)), samples/2)
	f.noise = max(leastNoise, deviation(f.misfits, 0)*math.Sqrt((samples+1)/(samples+1-hidden)))
	tolerance := max(leastTolerance, trustedDeviations*f.noise)
	for i, e := range f.edges {
		scale := max(predicted[i], e.latency/2)
		f.weights[i] = trust(f.misfits[i], tolerance) / (scale * max(scale, e.latency))
	}
}

func (f *uplinkFit) drawHostsTogether(sampled []bool) {
	var links []float64
	for _, children := range f.children[f.nodes:] {
		links = links[:0]
		for _, child := range children {
			if child < f.nodes && sampled[child] {
				links = append(links, f.uplink[child])
			}
		}
		usual := median(links)
		for _, child := range children {
			if child < f.nodes {
				spread := hostSpread * max(usual, f.uplink[child], resolution)
				f.usual[child] = usual
				f.pull[child] = square(f.noise/spread) * trust(f.uplink[child]-usual, spread)
			}
		}
	}
}

// along sums byLink over each edge's path, leaving the sums from the root in toRoot.
func (f *uplinkFit) along(byEdge, byLink, toRoot []float64) {
	f.sumDown(toRoot, byLink)
	for i, e := range f.edges {
		byEdge[i] = toRoot[e.a] + toRoot[e.b] - 2*toRoot[f.meets[i]]
	}
}

// across sums weight times byEdge over the edges that cross each link.
func (f *uplinkFit) across(byLink, byEdge []float64) {
	clear(byLink)
	for i, e := range f.edges {
		value := f.weights[i] * byEdge[i]
		byLink[e.a] += value
		byLink[e.b] += value
		byLink[f.meets[i]] -= 2 * value
	}
	f.sumUp(byLink)
}

// solve improves the uplinks by preconditioned conjugate gradients, holding at zero those that would sink.
func (f *uplinkFit) solve() {
	size := len(f.parent)
	byEdge, scratch := make([]float64, len(f.edges)), make([]float64, size)
	slope, stiffness := make([]float64, size), make([]float64, size)
	f.along(byEdge, f.uplink, scratch)
	for i, e := range f.edges {
		byEdge[i] = e.latency - byEdge[i]
		f.climb(e.a, e.b, func(vertex int) { stiffness[vertex] += f.weights[i] })
	}
	f.across(slope, byEdge)
	give := make([]float64, size)
	for vertex, link := range f.uplink {
		slope[vertex] += f.pull[vertex] * (f.usual[vertex] - link)
		if stiffness[vertex] > 0 && (link > 0 || slope[vertex] > 0) {
			give[vertex] = 1 / (stiffness[vertex] + f.pull[vertex])
		}
	}
	direction, response := make([]float64, size), make([]float64, size)
	previous := math.Inf(1)
	for range gradientSteps {
		var remaining float64
		for vertex, value := range slope {
			remaining += value * value * give[vertex]
		}
		if remaining < square(square(leastNoise)) {
			break
		}
		for vertex, value := range slope {
			direction[vertex] = value*give[vertex] + remaining/previous*direction[vertex]
		}
		f.along(byEdge, direction, scratch)
		f.across(response, byEdge)
		for vertex, value := range direction {
			response[vertex] += f.pull[vertex] * value
		}
		curvature := dot(direction, response)
		if curvature <= 0 {
			break
		}
		addScaled(f.uplink, remaining/curvature, direction)
		addScaled(slope, -remaining/curvature, response)
		previous = remaining
	}
	for vertex, link := range f.uplink {
		f.uplink[vertex] = min(max(link, 0), longest)
	}
}
