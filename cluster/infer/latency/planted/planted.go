// Package planted generates networks whose shape is known, to test and
// benchmark latency inference. A pair's latency is computed, never stored.
package planted

import (
	"math"
	"math/rand/v2"

	"github.com/huddle-sched/huddle/cluster"
)

// Network is a number of nodes and the one-way latency that measuring a pair gives.
type Network struct {
	Nodes   int
	Latency func(a, b int) cluster.Microseconds
	// Racks labels each node with its lowest switch, where that is known.
	Racks []int
}

// Tree describes a tree of switches, and what spoils its samples.
type Tree struct {
	// Fanouts is the children of each switch, from the root down to the nodes in a rack.
	Fanouts []int
	// Links is the usual latency of those children's uplinks, in microseconds.
	Links []float64
	// Uneven varies the size of racks by up to this share.
	Uneven float64
	// LinkSpread and Noise are log-normal sigmas, drawn once for each link and each pair.
	LinkSpread, Noise float64
	// Outliers is the share of pairs that read 2 to 10 times too high.
	Outliers float64
	// SlowHosts is the share of hosts that add up to SlowBy microseconds to every path.
	SlowHosts, SlowBy float64
}

// Plant draws the links of the tree, and shuffles its nodes.
func (t Tree) Plant(seed uint64) Network {
	random := rand.New(rand.NewPCG(seed, 0))
	var links []float64
	paths := [][]int{nil} // each vertex's links from the root
	for level, fanout := range t.Fanouts {
		var next [][]int
		for _, path := range paths {
			children := fanout
			if level == len(t.Fanouts)-1 {
				children = int(math.Round(float64(fanout) * (1 + t.Uneven*(2*random.Float64()-1))))
			}
			for range children {
				next = append(next, append(path[:level:level], len(links)))
				links = append(links, t.Links[level]*math.Exp(t.LinkSpread*random.NormFloat64()))
			}
		}
		paths = next
	}
	random.Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
	racks := make([]int, len(paths))
	for node, path := range paths {
		if len(path) > 1 {
			racks[node] = path[len(path)-2]
		}
		if random.Float64() < t.SlowHosts {
			links[path[len(path)-1]] += t.SlowBy * random.Float64()
		}
	}
	return Network{Nodes: len(paths), Racks: racks, Latency: func(a, b int) cluster.Microseconds {
		var sum float64
		for level, link := range paths[a] {
			if other := paths[b][level]; other != link {
				sum += links[link] + links[other]
			}
		}
		random := PairRandom(seed, a, b)
		if random.Float64() < t.Outliers {
			sum *= 2 + 8*random.Float64()
		}
		return cluster.Microseconds(sum * math.Exp(t.Noise*random.NormFloat64()))
	}}
}

// Globe scatters the nodes over sites on the Earth. A route between two sites
// has its own detour, and each node its own access delay.
func Globe(nodes, sites int, seed uint64) Network {
	const (
		radianLatency = 40_000 // microseconds
		accessLatency = 1000
		detourSpread  = 0.1
	)
	random := rand.New(rand.NewPCG(seed, 0))
	latitudes, longitudes := make([]float64, sites), make([]float64, sites)
	for site := range sites {
		latitudes[site], longitudes[site] = math.Asin(2*random.Float64()-1), 2*math.Pi*random.Float64()
	}
	access := make([]float64, nodes)
	for node := range access {
		access[node] = accessLatency * random.ExpFloat64()
	}
	return Network{Nodes: nodes, Latency: func(a, b int) cluster.Microseconds {
		from, to := min(a%sites, b%sites), max(a%sites, b%sites)
		cosine := math.Sin(latitudes[from])*math.Sin(latitudes[to]) +
			math.Cos(latitudes[from])*math.Cos(latitudes[to])*math.Cos(longitudes[from]-longitudes[to])
		detour := math.Exp(detourSpread * math.Abs(PairRandom(seed, from, to).NormFloat64()))
		return cluster.Microseconds(radianLatency*math.Acos(min(max(cosine, -1), 1))*detour + (access[a] + access[b]))
	}}
}

// PairRandom returns random numbers that depend only on the seed and the unordered pair.
func PairRandom(seed uint64, a, b int) *rand.Rand {
	mixer := rand.NewPCG(seed, uint64(min(a, b))<<32|uint64(max(a, b)))
	return rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64()))
}
