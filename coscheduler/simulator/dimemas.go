package simulator

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/table"
)

const (
	maxConfigurationBytes = 16 << 20
	// mbpsPerMegabyte converts Dimemas's bandwidths, whose megabyte is 2²⁰ bytes.
	mbpsPerMegabyte = 8 * float64(cluster.MiB) / 1e6
	// instantaneous stands for a bandwidth of 0, and instantSpeed for a speed of 0.
	instantaneous = cluster.Mbps(1e10)
	instantSpeed  = 1e18
	// largestFigure bounds every number of a configuration.
	largestFigure = 1e9
)

// The numbers that end a node's record, in each version of the format.
const (
	processorsField = iota
	speedField
	localStartupField
	localBandwidthField
	_ // the buses and links within a node are not limited
	_
	_
	startupField
	inLinksField
	outLinksField
	_ // the start-up between machines
	nodeFields
)

var (
	comments = regexp.MustCompile(`(?s)/\*.*?\*/|(?m:^\s*//[^\n]*)`)
	// The declarations of older files have semicolons inside their braces, so this skips them.
	records      = regexp.MustCompile(`"([a-z ]+) information"\s*\{([^;]*)\}\s*;;`)
	quoted       = regexp.MustCompile(`"[^"]*"|\[\d+\]`)
	tasksPerNode = regexp.MustCompile(`"\s*(\d{1,5}) TASKS_PER_NODE`)
)

// configuration is a Dimemas configuration file as it is read.
type configuration struct {
	Platform
	cpus      []int
	bandwidth cluster.Mbps
}

// ReadDimemas reads a Dimemas configuration (.cfg) of one machine.
func ReadDimemas(input io.Reader) (Platform, error) {
	reader, err := table.Text(input, maxConfigurationBytes)
	if err != nil {
		return Platform{}, err
	}
	text, err := io.ReadAll(reader)
	if err != nil {
		return Platform{}, err
	}
	c := configuration{Platform: NewPlatform(nil)}
	c.Machines = nil
	for _, record := range records.FindAllStringSubmatch(comments.ReplaceAllString(string(text), ""), -1) {
		if err := c.read(record[1], record[2]); err != nil {
			return Platform{}, fmt.Errorf("%q: %w", record[1]+" information", err)
		}
	}
	if c.Buses == nil || len(c.cpus) == 0 {
		return Platform{}, errors.New(`a Dimemas configuration needs an "environment information" and a "node information" record`)
	}
	c.Network, err = Star(c.cpus, c.bandwidth, 0)
	return c.Platform, err
}

func (c *configuration) read(kind, body string) error {
	least, isNeeded := map[string]int{"environment": 5, "node": nodeFields, "multi node": nodeFields + 2, "mapping": 2, "predefined mapping": 0}[kind]
	if !isNeeded {
		return nil
	}
	var numbers []float64
	for word := range strings.FieldsFuncSeq(quoted.ReplaceAllString(body, ""), func(r rune) bool { return r <= ' ' || strings.ContainsRune(",{}", r) }) {
		number, err := strconv.ParseFloat(word, 64)
		if err != nil || !(number >= 0 && number <= largestFigure) {
			return fmt.Errorf("%.40q is not a number from 0 to %g", word, largestFigure)
		}
		numbers = append(numbers, number)
	}
	if len(numbers) < least {
		return fmt.Errorf("the record has %d numbers, and needs %d", len(numbers), least)
	}
	switch kind {
	case "environment":
		return c.readEnvironment(numbers)
	case "node":
		return c.addNodes(1, numbers[len(numbers)-nodeFields:])
	case "multi node":
		return c.addNodes(int(numbers[1]), numbers[len(numbers)-nodeFields:])
	case "mapping":
		c.mapListed(numbers[1:])
	default:
		c.mapPredefined(body)
	}
	return nil
}

// readEnvironment takes the machine's id, nodes, bandwidth, buses and model of collectives.
func (c *configuration) readEnvironment(numbers []float64) error {
	if c.Buses != nil {
		return errors.New("only one machine can be simulated: describe several sites in a cluster file")
	}
	c.bandwidth, c.Buses, c.Collectives = cluster.Mbps(numbers[2]*mbpsPerMegabyte), new(int(numbers[3])), Stages(numbers[4])
	if c.bandwidth == 0 {
		c.bandwidth = instantaneous
	}
	if c.Collectives < Constant || c.Collectives > Logarithmic {
		return fmt.Errorf("the model of collectives is 1, 2 or 3, not %v", numbers[4])
	}
	return nil
}

func (c *configuration) addNodes(count int, fields []float64) error {
	if len(c.cpus)+count > cluster.MaxNodes {
		return fmt.Errorf("a platform has at most %d nodes", cluster.MaxNodes)
	}
	seconds := func(field int) time.Duration { return time.Duration(fields[field]*float64(time.Second) + 0.5) }
	machine := Machine{
		Speed: fields[speedField], Startup: seconds(startupField), LocalStartup: seconds(localStartupField),
		LocalBandwidth: cluster.Mbps(fields[localBandwidthField] * mbpsPerMegabyte),
		InLinks:        int(fields[inLinksField]), OutLinks: int(fields[outLinksField]),
	}
	if machine.Speed == 0 {
		machine.Speed = instantSpeed
	}
	// With no links of one kind Dimemas's are half duplex. Here they count once each way.
	if links := max(machine.InLinks, machine.OutLinks); min(machine.InLinks, machine.OutLinks) == 0 {
		machine.InLinks, machine.OutLinks = links, links
	}
	c.Machines = append(c.Machines, slices.Repeat([]Machine{machine}, count)...)
	c.cpus = append(c.cpus, slices.Repeat([]int{int(fields[processorsField])}, count)...)
	return nil
}

// mapListed applies a list of nodes to every job with as many ranks.
func (c *configuration) mapListed(numbers []float64) {
	nodes, earlier := make([]int, len(numbers)), c.Mapping
	for rank, node := range numbers {
		nodes[rank] = int(node)
	}
	c.Mapping = func(ranks int) []int {
		if ranks == len(nodes) {
			return nodes
		} else if earlier != nil {
			return earlier(ranks)
		}
		return nil
	}
}

// mapPredefined leaves FILL_NODES to the placer, which does the same.
func (c *configuration) mapPredefined(body string) {
	perNode := 1
	if parts := tasksPerNode.FindStringSubmatch(body); parts != nil {
		perNode, _ = strconv.Atoi(parts[1])
	} else if !strings.Contains(body, "INTERLEAVED") {
		return
	}
	c.Mapping = func(ranks int) []int {
		nodes := make([]int, ranks)
		for rank := range nodes {
			nodes[rank] = rank / max(perNode, 1) % len(c.cpus)
		}
		return nodes
	}
}
