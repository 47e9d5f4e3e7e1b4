package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/huddle-sched/huddle/internal/datadir"
	"github.com/huddle-sched/huddle/placement/traffic"
)

// programName returns what a recording is filed under: the program, or the script that an interpreter is given.
func programName(program []string) string {
	words := slices.DeleteFunc(slices.Clone(program), func(word string) bool {
		name := filepath.Base(word)
		return strings.HasPrefix(word, "-") || strings.Contains(word, "=") || strings.HasPrefix(name, "python") ||
			slices.Contains([]string{"env", "sh", "bash", "julia", "Rscript"}, name)
	})
	return filepath.Base(append(words, program...)[0])
}

func recordingFile(program string, ranks int) string {
	return fmt.Sprintf("huddle-traffic-%.100s-%d.csv", program, ranks)
}

// readRecording returns no matrix if the program has not been recorded with so many ranks.
func readRecording(program string, ranks int) (_ *traffic.Matrix, file string, err error) {
	file = recordingFile(program, ranks)
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		return nil, file, nil
	}
	matrix, err := traffic.ReadFile(file)
	if err != nil {
		return nil, file, refuse("%v", err)
	}
	return matrix, file, nil
}

// monitor makes Open MPI write each rank's traffic into a new folder. That lies in
// the working directory, which is the place that the nodes are likeliest to share.
func (p *Plan) monitor() (folder string, err error) {
	if folder, err = os.MkdirTemp(".", ".huddle-recording"); err != nil {
		return "", err
	}
	prefix, err := filepath.Abs(filepath.Join(folder, "rank"))
	launcher := &p.Processes[0]
	launcher.Set = append(launcher.Set,
		"OMPI_MCA_pml_monitoring_enable=2", "OMPI_MCA_pml_monitoring_enable_output=3", "OMPI_MCA_pml_monitoring_filename="+prefix)
	// A list of the only components to load must have the monitor in it.
	if only := p.command.parameter("pml"); only != "" && !strings.HasPrefix(only, "^") && !strings.Contains(only, "monitoring") {
		launcher.Set = append(launcher.Set, "OMPI_MCA_pml="+only+",monitoring")
		if at := slices.Index(launcher.Words, "pml"); p.command.has("mca pml") {
			launcher.Words[at+1] += ",monitoring"
		}
	}
	return folder, err
}

// saveRecording gathers the ranks' files into one. A run that left none, or only some, spoils no earlier recording.
func saveRecording(folder, program string) (file string, err error) {
	matrix, err := traffic.ReadFile(folder)
	if err != nil {
		return "", fmt.Errorf("the program must use Open MPI and reach MPI_Finalize, and all nodes must share this directory: %w", err)
	}
	text := []byte("src,dst,bytes,messages\n")
	for _, flow := range matrix.Flows {
		text = fmt.Appendf(text, "%d,%d,%d,%d\n", flow.Src, flow.Dst, flow.Bytes, flow.Messages)
	}
	if len(matrix.Flows) == 0 {
		return "", errors.New("the ranks sent each other nothing")
	}
	file = recordingFile(program, matrix.Ranks)
	return file, datadir.WriteFile(file, text)
}
