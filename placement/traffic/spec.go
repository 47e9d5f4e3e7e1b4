package traffic

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/table"
)

const (
	maxPatternLength = 4096
	maxParts         = 32
	maxSteps         = 1_000_000_000
	// maxPatternBytes bounds size × steps. No flow of a pattern carries more than twice its size.
	maxPatternBytes = MaxVolume / 2
	// gridPart is the name under which a bare part such as 4x4 is kept.
	gridPart = "grid"
)

// spec holds the parts of a pattern while they are read. After an error
// its methods return harmless values, and finish reports the first.
type spec struct {
	ranks int
	steps int64
	parts []part
	// asked names the parts that the pattern knows.
	asked []string
	err   error
}

type part struct{ name, value string }

func parseSpec(text string, ranks int) *spec {
	s := &spec{ranks: ranks}
	for word := range strings.SplitSeq(text, ",") {
		name, value, hasValue := strings.Cut(word, "=")
		name, value = strings.ReplaceAll(strings.TrimSpace(name), "-", "_"), strings.TrimSpace(value)
		if !hasValue && strings.ContainsAny(name, "x×") && strings.IndexAny(name, "0123456789") == 0 {
			name, value = gridPart, name
		}
		if slices.ContainsFunc(s.parts, func(p part) bool { return p.name == name }) {
			s.failf("%.40q is given twice", name)
		} else if name != "" || hasValue {
			s.parts = append(s.parts, part{name: name, value: value})
		}
		if len(s.parts) > maxParts {
			s.failf("there are more than %d parts", maxParts)
			break
		}
	}
	s.steps = int64(s.count("steps", 1, maxSteps))
	return s
}

func (s *spec) failf(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf(format, args...)
	}
}

// finish reports an unknown part before any other error, which it may have caused.
func (s *spec) finish() error {
	for _, p := range s.parts {
		if !slices.Contains(s.asked, p.name) {
			return fmt.Errorf("%.40q is none of its parts: %s", p.name, strings.Join(s.asked, ", "))
		}
	}
	return s.err
}

func (s *spec) value(name string) (value string, given bool) {
	s.asked = append(s.asked, name)
	for _, p := range s.parts {
		if p.name == name {
			return p.value, true
		}
	}
	return "", false
}

func (s *spec) flag(name string) bool {
	value, given := s.value(name)
	if value != "" {
		s.failf("%s takes no value", name)
	}
	return given
}

// choice returns one of the choices, by default the first.
func (s *spec) choice(name string, choices ...string) string {
	value, given := s.value(name)
	if slices.Contains(choices, value) {
		return value
	}
	if given {
		s.failf("%s: %.40q is none of %s", name, value, strings.Join(choices, ", "))
	}
	return choices[0]
}

// count returns a number from 1 to most, or else fallback.
func (s *spec) count(name string, fallback, most int) int {
	if value, given := s.value(name); given {
		return s.parseCount(name, value, most)
	}
	return fallback
}

func (s *spec) parseCount(name, value string, most int) int {
	count, err := table.ParseCount([]byte(strings.TrimSpace(value)), int64(most))
	if err == nil {
		err = checkRange(count, 1, int64(most))
	}
	if err != nil {
		s.failf("%s: %w", name, err)
		return 1
	}
	return int(count)
}

func (s *spec) size(name string, size cluster.Bytes) int64 {
	if value, given := s.value(name); given {
		var err error
		if _, notBare := strconv.ParseFloat(value, 64); notBare != nil {
			size, err = cluster.ParseBytes(value)
		} else {
			var bytes int64
			bytes, err = table.ParseCount([]byte(value), maxPatternBytes)
			size = cluster.Bytes(bytes)
		}
		if err != nil {
			s.failf("%s: %w", name, err)
		}
	}
	if int64(size) > maxPatternBytes/s.steps {
		s.failf("%s × steps is above the limit of %s", name, cluster.Bytes(maxPatternBytes).Rounded())
	}
	return int64(size)
}

func (s *spec) needRanks() int {
	if s.ranks == 0 {
		s.failf("give the number of ranks")
		return 1
	}
	return s.ranks
}

// fixRanks takes the size of the job from a grid, which must agree with the ranks asked for.
func (s *spec) fixRanks(what string, shape grid) int {
	switch size := shape.size(); {
	case size > MaxRanks:
		s.failf("%s is more than the limit of %d ranks", what, MaxRanks)
	case s.ranks != 0 && size != s.ranks:
		s.failf("%s is %d ranks, not %d", what, size, s.ranks)
	default:
		return size
	}
	return 1
}
