package traffic_test

import (
	"testing"

	"github.com/huddle-sched/huddle/placement/traffic"
)

func TestCheckNamesTheRowAndField(t *testing.T) {
	withFlow := func(flow traffic.Flow) traffic.Matrix {
		return traffic.Matrix{Ranks: 2, Flows: []traffic.Flow{{Dst: 1}, flow}}
	}
	withExchange := func(bytes int64, ranks ...int32) traffic.Matrix {
		return traffic.Matrix{Ranks: 2, Exchanges: []traffic.Exchange{{Ranks: []int32{0, 1}}, {Ranks: ranks, Bytes: bytes}}}
	}
	for want, m := range map[string]traffic.Matrix{
		"ranks: must be from 1 to 1048576, not 0":     {},
		"traffic[1].src: must be from 0 to 1, not -1": withFlow(traffic.Flow{Src: -1}),
		"traffic[1].dst: must be from 0 to 1, not 2":  withFlow(traffic.Flow{Dst: 2}),
		"traffic[1].bytes":                            withFlow(traffic.Flow{Bytes: traffic.MaxVolume + 1}),
		"traffic[1].messages":                         withFlow(traffic.Flow{Messages: -1}),
		"exchanges[1].bytes":                          withExchange(-1, 0, 1),
		"exchanges[1].ranks[1]: must be from 0 to 1":  withExchange(1, 0, 2),
		"exchanges[1].ranks[1]: this rank is a":       withExchange(1, 0, 0),
	} {
		expectError(t, want, m.Check(), want)
	}
}

func TestWithRanksAddsSilentRanksOnly(t *testing.T) {
	m := &traffic.Matrix{Ranks: 2, Flows: []traffic.Flow{{Dst: 1, Bytes: 5}}}
	for ranks, want := range map[int]string{
		2:                    "2: 0>1=5",
		4:                    "4: 0>1=5",
		1:                    "ranks: the traffic has 2, which is more than 1",
		traffic.MaxRanks + 1: "ranks: must be from 1 to 1048576, not 1048577",
	} {
		if got := summary(m.WithRanks(ranks)); got != want || m.Ranks != 2 {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
