package measure

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// readText returns a kernel file's text, or nothing where this kernel lacks the file.
func readText(path ...string) string {
	content, _ := os.ReadFile(filepath.Join(path...))
	return strings.TrimSpace(string(content))
}

// readNumber returns zero for a missing file, and for the "max" and -1 that mean no limit.
func readNumber(path ...string) int64 { return toNumber(readText(path...)) }

// readKeyed returns the number after key in a file of "key number" lines.
func readKeyed(key string, path ...string) int64 {
	for line := range strings.Lines(readText(path...)) {
		if value, found := strings.CutPrefix(line, key+" "); found {
			return toNumber(value)
		}
	}
	return 0
}

func toNumber(text string) int64 {
	number, _ := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	return max(number, 0)
}
