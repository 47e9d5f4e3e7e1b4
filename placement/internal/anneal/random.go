package anneal

import (
	"math"
	"math/rand/v2"
)

// dice draws from a PCG without the indirection of rand.Rand, and by arithmetic
// that is the same on every machine.
type dice struct{ source rand.PCG }

// below returns a number from 0 up to limit.
func (d *dice) below(limit int32) int32 { return int32(d.source.Uint64() >> 32 * uint64(limit) >> 32) }

func (d *dice) among(list []int32) int32 { return list[d.below(int32(len(list)))] }

func (d *dice) within(hosts span) int32 { return hosts.first + d.below(hosts.end-hosts.first) }

// allowance returns how many temperatures a move may raise the energy. It is about
// -log2 of a uniform number, read off that number's exponent and mantissa.
func (d *dice) allowance() float64 {
	const uniformBits, mantissaBits, exponentBias = 32, 52, 1023
	uniform := float64(int64(d.source.Uint64()>>uniformBits) + 1)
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
