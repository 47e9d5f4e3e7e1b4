package store

import (
	"errors"
	"strings"
)

// checkURL refuses a URL in which part of the password would pass for the host or the database, and so be shown in errors.
func checkURL(url string) error {
	_, rest, _ := strings.Cut(url, "://")
	rest, _, _ = strings.Cut(rest, "?")
	if end := strings.LastIndex(rest, "@"); end >= 0 && strings.ContainsAny(rest[:end], "@/") {
		return errors.New("--database-url has a bare @ or / in its user or password: write them as %40 and %2F")
	}
	return nil
}
