package api

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/formats"
	"github.com/huddle-sched/huddle/coscheduler/transfer"
	"github.com/huddle-sched/huddle/placement/traffic"
)

// An entry such as {} takes up to 100 times more memory than text, so a limit on the body's bytes is not enough.
const (
	maxEntries    = cluster.MaxNodes
	maxSentFlows  = 4_000_000
	maxValueBytes = 16 << 20
	// checkedBytes is how much is decoded between two looks at the limits.
	checkedBytes = 64 << 10
)

var (
	// longLists may have more than maxEntries, and fileFields more than maxValueBytes.
	longLists = map[string]int64{
		"traffic": maxSentFlows, "transfers": transfer.MaxFlows, "hosts": traffic.MaxRanks, "links": formats.MaxPairs, "unreachable": formats.MaxPairs,
	}
	fileFields = []string{"traffic_text", "workload", "text", "data"}

	wholeNumbers = json.WithUnmarshalers(json.JoinUnmarshalers(json.UnmarshalFunc(readWhole[int]), json.UnmarshalFunc(readWhole[int32]), json.UnmarshalFunc(readWhole[int64])))
)

// decodeJSON reads 1e6 and 8.0 as whole numbers, but only on a second try, which is slower.
func decodeJSON[T any](text []byte) (value T, err error) {
	value, err = decodeWithin[T](text, nil)
	if mismatch, ok := errors.AsType[*json.SemanticError](err); ok && mismatch.JSONKind == '0' {
		return decodeWithin[T](text, wholeNumbers)
	}
	return value, err
}

func readWhole[T int | int32 | int64](text []byte, whole *T) error {
	const exactBelow = 1 << 53
	exact, err := strconv.ParseInt(string(text), 10, 64)
	if number, notNumber := strconv.ParseFloat(string(text), 64); notNumber == nil && number == math.Trunc(number) && math.Abs(number) < exactBelow {
		exact, err = int64(number), nil
	}
	if *whole = T(exact); int64(*whole) != exact {
		return strconv.ErrRange
	} else if string(text) == "null" {
		return nil
	}
	return err
}

func decodeWithin[T any](text []byte, options json.Options) (value T, err error) {
	feed := &feeder{text: bytes.NewReader(text)}
	feed.decoder = jsontext.NewDecoder(feed)
	if err := json.UnmarshalDecode(feed.decoder, &value, json.RejectUnknownMembers(true), options); err != nil {
		return value, err
	}
	if _, err := feed.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return value, errors.New("there is more text after top-level value")
	}
	return value, nil
}

// feeder hands a decoder its text, and stops once the list or value that is being read has grown too long.
type feeder struct {
	text    *bytes.Reader
	decoder *jsontext.Decoder
}

func (f *feeder) Read(buffer []byte) (int, error) {
	if err := f.check(); err != nil {
		return 0, err
	}
	return f.text.Read(buffer[:min(len(buffer), checkedBytes)])
}

func (f *feeder) check() error {
	for level := 1; level <= f.decoder.StackDepth(); level++ {
		kind, entries := f.decoder.StackIndex(level)
		if kind == '{' {
			entries /= 2 // names count too
		}
		if entries <= maxEntries {
			continue
		}
		field := f.fieldAt(level - 1)
		if most := cmp.Or(longLists[field], maxEntries); entries > most {
			return tooLarge(field, fmt.Sprint(most, " entries"))
		}
	}
	if pending := f.text.Size() - int64(f.text.Len()) - f.decoder.InputOffset(); pending > maxValueBytes {
		if field := f.fieldAt(f.decoder.StackDepth()); !slices.Contains(fileFields, field) {
			return tooLarge(field, fmt.Sprint(maxValueBytes>>20, " MiB"))
		}
	}
	return nil
}

// fieldAt returns the name, or the index, of what is being read at a depth.
func (f *feeder) fieldAt(depth int) (field string) {
	for name := range f.decoder.StackPointer().Tokens() {
		if depth--; depth >= 0 {
			field = name
		}
	}
	return field
}

func tooLarge(field, most string) error {
	return client.NewProblem(http.StatusRequestEntityTooLarge, "%.60q has at most %s", field, most)
}
