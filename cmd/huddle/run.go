package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/coscheduler/policy"
	"github.com/huddle-sched/huddle/internal/token"
	"github.com/huddle-sched/huddle/server/placer"
)

// runFlags describe a job to run.
type runFlags struct {
	jobFlags
	job           client.JobRequest
	env           []string
	detach, label bool
}

func (r *runFlags) register(flags *pflag.FlagSet) {
	r.jobFlags.register(flags)
	flags.StringVar(&r.job.Name, "name", "", "the name under which its traffic is learned (default: the program's)")
	flags.StringVar(&r.job.TimeLimit, "time-limit", "", "end it after so much of its own turns, such as 2h; a limit lets it start sooner")
	flags.IntVar(&r.job.Priority, "priority", 0, "each point counts as an hour of waiting; only an admin may go above 0")
	flags.StringVar(&r.job.Chdir, "chdir", "", "the directory to run in (default: this one)")
	flags.StringArrayVar(&r.env, "env", nil, "a variable, as K=V; may be repeated")
	flags.StringVar(&r.job.Cosched, "cosched", "", "how jobs on one CPU take turns: "+strings.Join(policy.Names(), ", ")+" (default: gang)")
	flags.BoolVar(&r.job.MPI, "mpi", false, "the command is an Open MPI program")
	flags.BoolVar(&r.job.Exclusive, "exclusive", false, "never share its CPUs")
	flags.StringVar(&r.job.OutputFile, "output-file", "", "write the output here on each node; %j is the job, %r the rank and %n the node")
	flags.BoolVar(&r.label, "label", false, "start each line of output with its rank")
	flags.BoolVar(&r.detach, "detach", false, "print the job's id and return; standard input is then sent only if it is a file")
}

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND...",
		Short: "Queue a job, show its output, and return its status",
		Long: `Queue a job, show its output, and return its status. It runs in this directory and environment,
with standard input to rank 0. Ctrl-C cancels it; losing the connection does not.

Without --mpi each rank is the command, with RANK, WORLD_SIZE, MASTER_ADDR and torch.distributed's other variables.`,
		Example: `  huddle run --ranks 16 --mpi -- lmp < in.melt
  huddle run --ranks 8 --gpus-per-rank 1 --pattern allreduce -- python3 train.py
  huddle run --file job.yaml --detach`,
	}
	var run runFlags
	flags, output := cmd.Flags(), outputFlag(cmd, "text")
	flags.SetInterspersed(false)
	run.register(flags)
	file := flags.StringP("file", "f", "", "a job file in YAML, whose fields are these flags and command; a flag wins")
	cmd.RunE = action(func(cmd *cobra.Command, command []string) error {
		if *file != "" {
			if err := run.readFile(*file, flags); err != nil {
				return badInput{err}
			}
		}
		request, err := run.complete(command)
		if err != nil {
			return badInput{err}
		}
		api, err := connect()
		if err != nil {
			return err
		}
		// Ctrl-C must not lose a job that the server has already taken.
		job, err := api.Submit(context.WithoutCancel(cmd.Context()), request)
		switch {
		case err != nil:
			return err
		case run.detach:
			return detach(cmd.Context(), api, job, request.Stdin, output)
		}
		return attend(cmd.Context(), api, job.ID, request.Stdin, outputPrinter(output, run.label))
	})
	return cmd
}

// complete adds the command, the traffic, and this process's directory, environment and input.
func (r *runFlags) complete(command []string) (request client.JobRequest, err error) {
	matrix, err := r.load()
	if err != nil {
		return request, err
	}
	request = r.job
	request.PlacementRequest, request.Detach, request.Stdin = placer.WithTraffic(r.request, matrix), &r.detach, hasInput(r.detach)
	if len(command) > 0 {
		request.Command = command
	}
	if request.Chdir, err = filepath.Abs(request.Chdir); err != nil {
		return request, err
	}
	texts := slices.Concat(request.Command, r.env, []string{request.Chdir, request.OutputFile})
	if len(request.Command) == 0 {
		return request, errors.New("give the command after --, as in huddle run --ranks 4 -- hostname")
	} else if wrong := slices.IndexFunc(texts, func(text string) bool { return !utf8.ValidString(text) }); wrong >= 0 {
		return request, fmt.Errorf("%q is not UTF-8, and would not arrive as it is", texts[wrong])
	}
	if r.label && request.OutputFile != "" {
		return request, errors.New("--label is for the output that is shown here: put %r in --output-file for a file of each rank")
	}
	request.Env, request.Umask = inheritedEnvironment(), inheritedUmask()
	if err := request.Env.Set(r.env...); err != nil {
		return request, fmt.Errorf("--env: %w", err)
	}
	return request, nil
}

// inheritedEnvironment leaves out Huddle's own settings, and its tokens under any name.
func inheritedEnvironment() client.Environment {
	env := client.Environment{}
	for _, setting := range os.Environ() {
		name, value, _ := strings.Cut(setting, "=")
		switch _, notToken := token.Parse(value); {
		case name == "" || strings.HasPrefix(name, "HUDDLE_") || notToken == nil:
		case !utf8.ValidString(setting):
			fmt.Fprintf(os.Stderr, "huddle: the variable %q is not UTF-8, and is left out\n", name)
		default:
			env[name] = value
		}
	}
	return env
}

// inheritedUmask can read the mask only by setting it.
func inheritedUmask() string {
	mask := syscall.Umask(0o077)
	syscall.Umask(mask)
	return fmt.Sprintf("%03o", mask)
}

func hasInput(onlyFile bool) bool {
	input, err := os.Stdin.Stat()
	null, _ := os.Stat(os.DevNull)
	return err == nil && !os.SameFile(input, null) && (!onlyFile || input.Mode().IsRegular())
}

func detach(ctx context.Context, api *client.Client, job client.Job, withInput bool, output *format) error {
	if withInput {
		if err := sendInput(ctx, api, job.ID); err != nil {
			return err
		}
	}
	if output.isJSON() {
		return printJSON(job)
	}
	_, err := fmt.Println(job.ID)
	return err
}
