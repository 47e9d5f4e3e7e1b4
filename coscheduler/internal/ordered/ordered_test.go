package ordered

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

type thing struct {
	key    Key
	length time.Duration
}

func TestALineAgreesWithASortedList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var line Line[thing]
		var list []*thing
		first := func(matches func(*thing) bool) *thing {
			if at := slices.IndexFunc(list, matches); at >= 0 {
				return list[at]
			}
			return nil
		}
		for serial := range uint64(60) {
			small := rapid.Int64Range(0, 9)
			added := &thing{Key{time.Duration(small.Draw(t, "since")), serial}, time.Duration(small.Draw(t, "length"))}
			line.Insert(added.key, added.length, added)
			list = append(list, added)
			slices.SortFunc(list, func(a, b *thing) int { return a.key.Compare(b.key) })
			if at := rapid.IntRange(0, 2*len(list)).Draw(t, "deleted"); at < len(list) {
				line.Delete(list[at].key)
				list = slices.Delete(list, at, at+1)
			}
			if line.Empty() != (len(list) == 0) ||
				line.First(added.length) != first(func(other *thing) bool { return other.length <= added.length }) ||
				line.After(added.key) != first(func(other *thing) bool { return other.key.Compare(added.key) > 0 }) {
				t.Fatalf("the line and the list disagree about %+v", added)
			}
		}
	})
}
