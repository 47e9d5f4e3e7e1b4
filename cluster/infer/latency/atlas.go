package latency

import (
	"math"
)

const (
	// embeddingsPerAtlas are fitted from different starts. Their mean is better than any one.
	embeddingsPerAtlas = 3
	// atlasDegree is about the most samples of one node that an atlas uses.
	atlasDegree = 56
	// A pair borrows the errors of samples at its own ends, and at the nearest nodes to them.
	lenders   = 4
	ownWeight = 3
	// A sample lends less as its ends lie further from the pair's, on a scale of this share of the pair's length.
	lendingShare, leastLendingScale = 0.14, 0.06
	// farthestLending, in that scale, is where a sample's weight no longer matters.
	farthestLending = 3
	// noCorrectionWeight is the vote for leaving the embeddings' figure alone.
	noCorrectionWeight = 0.05
	medianRounds       = 3
)

// atlas predicts latency where no tree fits. Embeddings give the broad
// picture, and measured pairs nearby tell how real routes depart from it.
type atlas struct {
	unit       float64 // the median sample
	embeddings []embedding
	lenders    [][]neighbour
	errors     [][]knownError // by node
}

// knownError is the misfit of the embeddings on a sample, and where its other end lies.
type knownError struct {
	peer   coordinates
	misfit float64
}

func newAtlas(nodes int, edges []edge, embeddings int) *atlas {
	a := &atlas{unit: median(latenciesOf(edges)), errors: make([][]knownError, nodes)}
	edges = thinned(nodes, edges, atlasDegree)
	for i := range edges {
		edges[i].latency /= a.unit
	}
	for seed := range uint64(embeddings) {
		a.embeddings = append(a.embeddings, embed(nodes, edges, seed))
	}
	chart := a.embeddings[0]
	a.lenders = chart.nearest(lenders)
	for _, e := range edges {
		err := misfit(e.latency*a.unit, a.broadly(e.a, e.b))
		a.errors[e.a] = append(a.errors[e.a], knownError{chart[e.b].at, err})
		a.errors[e.b] = append(a.errors[e.b], knownError{chart[e.a].at, err})
	}
	return a
}

// broadly is the mean latency in the embeddings.
func (a *atlas) broadly(from, to int) float64 {
	var sum float64
	for _, e := range a.embeddings {
		sum += e.between(from, to)
	}
	return max(a.unit*sum/float64(len(a.embeddings)), resolution)
}

func (a *atlas) estimate(from, to int) float64 {
	var buffer [2 * atlasDegree]loan
	return min(a.broadly(from, to)*math.Exp(middleOf(a.borrow(buffer[:0], from, to))), longest)
}

// loan is a known error, weighted by how like the pair in question its sample is.
type loan struct{ misfit, weight float64 }

func (a *atlas) borrow(loans []loan, from, to int) []loan {
	chart := a.embeddings[0]
	perScale := 1 / (leastLendingScale + lendingShare*chart[from].at.distance(&chart[to].at))
	for _, ends := range [2][2]int{{from, to}, {to, from}} {
		target := &chart[ends[1]].at
		for _, lender := range a.lenders[ends[0]] {
			weight := 1.0
			if lender.node == ends[0] {
				weight = ownWeight
			}
			errors := a.errors[lender.node]
			for i := range errors {
				if apart := (lender.gap + target.distance(&errors[i].peer)) * perScale; apart < farthestLending {
					loans = append(loans, loan{errors[i].misfit, weight / (square(square(1+apart)) * (1 + apart))})
				}
			}
		}
	}
	return loans
}

// middleOf is a smooth weighted median of the loans and a vote for zero.
func middleOf(loans []loan) float64 {
	sum, total := 0.0, noCorrectionWeight
	for _, l := range loans {
		sum, total = sum+l.weight*l.misfit, total+l.weight
	}
	middle := sum / total
	for range medianRounds {
		sum, total = 0, noCorrectionWeight/(math.Abs(middle)+smoothError)
		for _, l := range loans {
			weight := l.weight / (math.Abs(l.misfit-middle) + smoothError)
			sum, total = sum+weight*l.misfit, total+weight
		}
		middle = sum / total
	}
	return middle
}
