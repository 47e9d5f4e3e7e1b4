package web

import (
	"errors"
	"io"
)

// WriteReport writes one self-contained HTML file that draws data, as the dashboard would.
// kind is "transfer", for a plan, or "simulation", for results.
func WriteReport(_ io.Writer, _ string, _ any) error {
	return errors.ErrUnsupported
}
