package cluster

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// Mbps is a rate in 10^6 bits a second.
type Mbps float64

func (m Mbps) String() string {
	if m >= 1000 {
		return threeDigits(float64(m)/1000) + " Gbit/s"
	}
	return threeDigits(float64(m)) + " Mbit/s"
}

// Microseconds is a latency.
type Microseconds float64

func (u Microseconds) String() string {
	if u >= 1000 {
		return threeDigits(float64(u)/1000) + " ms"
	}
	return threeDigits(float64(u)) + " µs"
}

// Significant rounds a measured figure to the three digits that mean something.
func Significant[T ~float64](figure T) T {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(float64(figure), 'g', 3, 64), 64)
	return T(rounded)
}

func threeDigits(value float64) string { return strconv.FormatFloat(Significant(value), 'f', -1, 64) }

// Bytes is a size. In JSON it is a string such as "2GiB".
type Bytes int64

// Binary multiples of a byte.
const (
	KiB Bytes = 1 << (10 * (iota + 1))
	MiB
	GiB
	TiB
)

// ParseBytes reads a size such as "512MiB", "2GB" (decimal), "4096" or "1e6".
func ParseBytes(text string) (Bytes, error) {
	plain := strings.TrimSpace(text)
	if number, err := strconv.ParseFloat(plain, 64); err == nil && strings.ContainsAny(plain, "eE") {
		plain = strconv.FormatFloat(number, 'f', -1, 64)
	}
	size, err := humanize.ParseBytes(plain)
	// The library drops commas, so "1,5GiB" would pass for 15GiB.
	if err != nil || size > math.MaxInt64/2 || strings.Contains(text, ",") {
		return 0, fmt.Errorf("%.40q is not a size such as 512MiB or 1.5GiB", text)
	}
	return Bytes(size), nil
}

// String is exact: it uses the largest binary unit that divides the size.
func (b Bytes) String() string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for len(units) > 1 && b != 0 && b%KiB == 0 {
		b, units = b/KiB, units[1:]
	}
	return strconv.FormatInt(int64(b), 10) + units[0]
}

// Rounded is the size for people to read, such as "23 GiB".
func (b Bytes) Rounded() string { return humanize.IBytes(uint64(max(b, 0))) }

// MarshalText writes the exact size.
func (b Bytes) MarshalText() ([]byte, error) { return []byte(b.String()), nil }

// UnmarshalText reads what ParseBytes does.
func (b *Bytes) UnmarshalText(text []byte) (err error) {
	*b, err = ParseBytes(string(text))
	return err
}

// UnmarshalJSON also takes a bare number of bytes.
func (b *Bytes) UnmarshalJSON(data []byte) error {
	text := string(data)
	if text == "null" {
		return nil
	}
	if strings.HasPrefix(text, `"`) {
		if err := json.Unmarshal(data, &text); err != nil {
			return err
		}
	}
	return b.UnmarshalText([]byte(text))
}
