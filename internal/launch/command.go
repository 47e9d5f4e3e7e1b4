package launch

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/huddle-sched/huddle/placement/launchfile"
	"github.com/huddle-sched/huddle/placement/traffic"
)

// command is a user's command line, taken apart.
type command struct {
	demand
	// words are the whole command, options those of the launcher's that are left to it, and program what it starts.
	words, program []string
	options        []option
	// replaced lists the options that would have fought the order.
	replaced []string

	// start returns what runs a rank on each of the hosts, in their order, and saves the files that this needs.
	start func(hosts []launchfile.Host, files scratch) ([]Process, error)
	// rsh is the command by which the launcher reaches a host, if the user chose one.
	rsh []string
	// recordable is set where Open MPI's monitoring can reach the ranks.
	recordable bool
	// needsHuddle is set where the words alone would not start the whole job.
	needsHuddle bool

	// err is the first fault that was found.
	err error
}

// parse recognises the launcher, and reads its options and the Slurm allocation, if there is one.
func parse(ctx context.Context, words []string) (*command, error) {
	c := &command{words: slices.Clone(words), demand: demand{shape: launchfile.Any}}
	if _, err := exec.LookPath(words[0]); err != nil {
		return nil, refuse("%v", err)
	}
	slurm, err := readAllocation()
	if err != nil {
		return nil, err
	}
	// Debian installs mpirun.openmpi beside mpirun.mpich.
	switch name, _, _ := strings.Cut(filepath.Base(words[0]), "."); name {
	case "srun":
		c.readSrun(slurm)
	case "torchrun":
		c.readTorchrun(slurm)
	case "mpirun", "mpiexec", "orterun":
		c.readMPI(ctx, slurm)
	default:
		return nil, refuse("%q is none of mpirun, mpiexec, srun and torchrun: put huddle launch directly before the launcher", words[0])
	}
	if slurm != nil && c.err == nil {
		c.err = slurm.confine(&c.demand)
	}
	return c, c.err
}

func (c *command) readMPI(ctx context.Context, slurm *allocation) {
	version, _ := exec.CommandContext(ctx, c.words[0], "--version").CombinedOutput() // What it printed tells all.
	switch text := strings.TrimSpace(string(version)); {
	case strings.Contains(text, "Open MPI"), strings.Contains(text, "OpenRTE"):
		c.readOpenMPI(slurm)
	case strings.Contains(text, "HYDRA"):
		c.readMPICH(slurm)
	default:
		c.fail("%s is neither Open MPI's nor MPICH's: --version says %.80q", c.words[0], text)
	}
}

func (c *command) fail(format string, args ...any) { c.err = cmp.Or(c.err, refuse(format, args...)) }

func (c *command) scan(s syntax) {
	if c.options, c.program = s.scan(c.words[1:]); len(c.program) == 0 {
		c.fail("%s is given no program to start", c.words[0])
	}
}

// refuseParts refuses the form A : B, in which each part has ranks and options of its own.
func (c *command) refuseParts() {
	if slices.Contains(c.program, ":") {
		c.fail("a job of several programs, parted by a colon, cannot be reordered: start one script that chooses the program by its rank")
	}
}

// find returns the last option with one of the names.
func (c *command) find(names ...string) (found option, given bool) {
	for _, o := range c.options {
		if slices.Contains(names, o.name) {
			found, given = o, true
		}
	}
	return found, given
}

func (c *command) value(names ...string) string {
	found, _ := c.find(names...)
	return found.value
}

func (c *command) has(names ...string) bool {
	_, given := c.find(names...)
	return given
}

// take removes the options of these names, and returns their values.
func (c *command) take(names ...string) (values []string) {
	c.options = slices.DeleteFunc(c.options, func(o option) bool {
		if slices.Contains(names, o.name) {
			values = append(values, o.value)
		}
		return slices.Contains(names, o.name)
	})
	return values
}

// takeCount removes an option, and returns its number, or zero if it was not given.
func (c *command) takeCount(name string) int {
	defer c.take(name)
	return c.count(name)
}

func (c *command) count(name string) int {
	found, given := c.find(name)
	if !given {
		return 0
	}
	return c.number(found.value, strings.Join(found.words, " "))
}

func (c *command) number(text, where string) int {
	number, err := strconv.Atoi(text)
	if err != nil || number < 1 || number > traffic.MaxRanks {
		c.fail("%s: %.40q is not a number from 1 to %d", where, text, traffic.MaxRanks)
		return 0
	}
	return number
}

// replace removes options whose work Huddle does.
func (c *command) replace(names ...string) {
	for _, o := range c.options {
		if slices.Contains(names, o.name) {
			c.replaced = append(c.replaced, strings.Join(o.words, " "))
		}
	}
	c.take(names...)
}

func (c *command) forbid(cause string, names ...string) {
	if found, given := c.find(names...); given {
		c.fail("%s: %s", strings.Join(found.words, " "), cause)
	}
}

// with returns the command with these options before those that the user has left.
func (c *command) with(options ...string) []string {
	words := append([]string{c.words[0]}, options...)
	for _, o := range c.options {
		words = append(words, o.words...)
	}
	return append(words, c.program...)
}
