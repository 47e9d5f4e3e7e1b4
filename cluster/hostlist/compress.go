package hostlist

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// numbered splits a name before the number that ends it. Slurm before 23.11 takes brackets nowhere else.
var numbered = regexp.MustCompile(`^(.*\D)(\d{1,9})$`)

// Compress returns the list that Expand turns into these hosts, whose names have no commas or brackets.
func Compress(hosts []string) string {
	var items []string
	for len(hosts) > 0 {
		prefix, numbers := sharedPrefix(hosts)
		if len(numbers) > 1 {
			items = append(items, prefix+"["+strings.Join(ranges(numbers), ",")+"]")
		} else {
			items = append(items, hosts[0])
		}
		hosts = hosts[max(len(numbers), 1):]
	}
	return strings.Join(items, ",")
}

// sharedPrefix returns the numbers of the leading hosts that differ in nothing else.
func sharedPrefix(hosts []string) (prefix string, numbers []string) {
	for _, host := range hosts {
		parts := numbered.FindStringSubmatch(host)
		if parts == nil || (numbers != nil && parts[1] != prefix) {
			break
		}
		prefix, numbers = parts[1], append(numbers, parts[2])
	}
	return prefix, numbers
}

func ranges(numbers []string) (list []string) {
	for len(numbers) > 0 {
		text, run := numbers[0], 1
		first, _ := strconv.Atoi(text)
		for run < len(numbers) && numbers[run] == fmt.Sprintf("%0*d", len(text), first+run) {
			run++
		}
		if run > 1 {
			text += "-" + numbers[run-1]
		}
		list, numbers = append(list, text), numbers[run:]
	}
	return list
}
