package traffic

import (
	"errors"
	"fmt"
)

var errTooManyFlows = fmt.Errorf("a job has at most %d flows", MaxFlows)

// Check reports the first thing in the matrix that is out of range.
func (m *Matrix) Check() error {
	if err := checkRanks(m.Ranks); err != nil {
		return err
	}
	if len(m.Flows) > MaxFlows {
		return fmt.Errorf("traffic: %w", errTooManyFlows)
	}
	for i, flow := range m.Flows {
		if field, err := m.checkFlow(flow); err != nil {
			return fmt.Errorf("traffic[%d].%s: %w", i, field, err)
		}
	}
	return m.checkExchanges()
}

func checkRanks(ranks int) error {
	if err := checkRange(int64(ranks), 1, MaxRanks); err != nil {
		return fmt.Errorf("ranks: %w", err)
	}
	return nil
}

func (m *Matrix) checkFlow(flow Flow) (field string, err error) {
	if err := m.checkRank(flow.Src); err != nil {
		return "src", err
	}
	if err := m.checkRank(flow.Dst); err != nil {
		return "dst", err
	}
	return checkVolume(flow.Bytes, flow.Messages)
}

func (m *Matrix) checkExchanges() error {
	if len(m.Exchanges) == 0 {
		return nil
	}
	// lastSeen[rank] is one more than the index of the last exchange that named the rank.
	lastSeen := make([]int, m.Ranks)
	members := len(m.Flows)
	for i, exchange := range m.Exchanges {
		if members += len(exchange.Ranks); members > MaxFlows {
			return fmt.Errorf("exchanges[%d]: %w, and each member counts as one", i, errTooManyFlows)
		}
		if field, err := checkVolume(exchange.Bytes, exchange.Messages); err != nil {
			return fmt.Errorf("exchanges[%d].%s: %w", i, field, err)
		}
		for j, rank := range exchange.Ranks {
			err := m.checkRank(rank)
			if err == nil && lastSeen[rank] == i+1 {
				err = errors.New("this rank is a member already")
			}
			if err != nil {
				return fmt.Errorf("exchanges[%d].ranks[%d]: %w", i, j, err)
			}
			lastSeen[rank] = i + 1
		}
	}
	return nil
}

func (m *Matrix) checkRank(rank int32) error { return checkRange(int64(rank), 0, int64(m.Ranks)-1) }

func checkVolume(bytes, messages int64) (field string, err error) {
	if err := checkRange(bytes, 0, MaxVolume); err != nil {
		return "bytes", err
	}
	return "messages", checkRange(messages, 0, MaxVolume)
}

func checkRange(value, least, most int64) error {
	if value < least || value > most {
		return fmt.Errorf("must be from %d to %d, not %d", least, most, value)
	}
	return nil
}

// WithRanks returns the same traffic for a job of n ranks, of which the added ones are silent.
// The two matrices share their flows and exchanges.
func (m *Matrix) WithRanks(n int) (*Matrix, error) {
	if err := checkRanks(n); err != nil {
		return nil, err
	}
	if n < m.Ranks {
		return nil, fmt.Errorf("ranks: the traffic has %d, which is more than %d", m.Ranks, n)
	}
	return &Matrix{Ranks: n, Flows: m.Flows, Exchanges: m.Exchanges}, nil
}
