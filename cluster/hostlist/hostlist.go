// Package hostlist reads and writes lists of hosts as Slurm does, such as "n[01-04,9],gpu1".
package hostlist

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/huddle-sched/huddle/cluster"
)

var (
	item    = regexp.MustCompile(`(?:[^\s,\[]|\[[^\]]*\]?)+`)
	numbers = regexp.MustCompile(`^\s*(\d{1,9})(?:-(\d{1,9}))?\s*$`)

	errTooMany = fmt.Errorf("a list has at most %d hosts", cluster.MaxNodes)
)

// Expand returns the hosts in order, each once. Commas or blanks separate the items.
func Expand(list string) ([]string, error) {
	var hosts []string
	seen, named := map[string]bool{}, 0
	for _, text := range item.FindAllString(list, -1) {
		names, err := expand(text)
		if err != nil {
			return nil, err
		}
		if named += len(names); named > cluster.MaxNodes {
			return nil, errTooMany
		}
		for _, name := range names {
			if err := cluster.CheckName(name); err != nil {
				return nil, err
			}
			if !seen[name] {
				hosts, seen[name] = append(hosts, name), true
			}
		}
	}
	return hosts, nil
}

func expand(text string) ([]string, error) {
	names := []string{""}
	for rest := text; rest != ""; {
		literal, after, opened := strings.Cut(rest, "[")
		ranges, after, closed := strings.Cut(after, "]")
		if opened != closed || strings.Contains(literal, "]") {
			return nil, fmt.Errorf("the brackets of %q do not match", text)
		}
		if err := cluster.CheckName(names[0] + literal + "0"); err != nil {
			return nil, fmt.Errorf("in %.40q: %w", text, err)
		}
		suffixes := []string{""}
		if opened {
			var err error
			if suffixes, err = count(ranges, cluster.MaxNodes/len(names)); err != nil {
				return nil, err
			}
		}
		var longer []string
		for _, name := range names {
			for _, suffix := range suffixes {
				longer = append(longer, name+literal+suffix)
			}
		}
		names, rest = longer, after
	}
	return names, nil
}

// count lists up to most numbers of "01-04,9", each as wide as the start of its range.
func count(ranges string, most int) (list []string, err error) {
	for text := range strings.SplitSeq(ranges, ",") {
		match := numbers.FindStringSubmatch(text)
		if match == nil {
			return nil, fmt.Errorf("%q is not a number or a range such as 1-4", text)
		}
		first, _ := strconv.Atoi(match[1])
		last := first
		if match[2] != "" {
			last, _ = strconv.Atoi(match[2])
		}
		if last < first {
			return nil, fmt.Errorf("the range %s runs backwards", text)
		}
		if len(list)+last-first >= most {
			return nil, errTooMany
		}
		for number := first; number <= last; number++ {
			list = append(list, fmt.Sprintf("%0*d", len(match[1]), number))
		}
	}
	return list, nil
}
