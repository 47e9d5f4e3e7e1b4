package anneal

import (
	"math"
	"math/rand/v2"
)

// dice is a 64-bit congruential generator, read from its high half. It is several
// times faster than rand.Rand, and a search draws many numbers for each move.
type dice struct{ state uint64 }

func newDice(seed, stream uint64) dice { return dice{rand.NewPCG(seed, stream).Uint64()} }

// next returns 32 random bits.
func (d *dice) next() uint64 {
	const multiplier, increment = 6364136223846793005, 1442695040888963407 // Knuth's MMIX
	d.state = d.state*multiplier + increment
	return d.state >> 32
}

// below returns a number from 0 up to limit.
func (d *dice) below(limit int32) int32 { return int32(d.next() * uint64(limit) >> 32) }

func (d *dice) among(list []int32) int32 { return list[d.below(int32(len(list)))] }

func (d *dice) within(hosts span) int32 { return hosts.first + d.below(hosts.end-hosts.first) }

// allowance returns how many temperatures a move may raise the energy. It is about
// -log2 of a uniform number, read off that number's exponent and mantissa.
func (d *dice) allowance() float64 {
	const uniformBits, mantissaBits, exponentBias = 32, 52, 1023
	uniform := float64(int64(d.next()) + 1)
	return float64((exponentBias+uniformBits)<<mantissaBits-int64(math.Float64bits(uniform))) / (1 << mantissaBits)
}

// fade falls from 1 to end as progress goes from 0 to 1, nearly geometrically.
func fade(end, progress float64) float64 {
	const halvings = 4
	for range halvings {
		end = math.Sqrt(end)
	}
	factor := 1 - float64((1-end)*progress)
	for range halvings {
		factor *= factor
	}
	return factor
}
