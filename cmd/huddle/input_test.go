//go:build linux

package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/token"
)

// desk is a folder in which huddle runs against a server that refuses each request with the request's own text.
type desk struct {
	*testing.T
	dir, server string
}

type outcome struct {
	stdout, stderr string
	status         int
	memory         cluster.Bytes
}

var deskToken = token.Token{Servers: []string{"127.0.0.1:1"}, Secret: "SECRET"}.Encode()

func newDesk(t *testing.T) desk {
	t.Parallel()
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		w.WriteHeader(http.StatusConflict)
		_ = json.NewEncoder(w).Encode(client.NewProblem(http.StatusConflict, "%s", body))
	}))
	t.Cleanup(echo.Close)
	d := desk{t, t.TempDir(), echo.URL}
	d.write("two.yaml", "nodes: [{name: a, cpus: 2}, {name: b, cpus: 2}]")
	d.write("sum.dim", dimemasTrace)
	d.write("rank 0.txt", "0 compute 2e6")
	d.write("mpirun", "#!/bin/sh\necho 'mpirun (Open MPI) 4.1.4'")
	return d
}

func (d desk) write(name, text string) {
	if err := os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o700); err != nil {
		d.Fatal(err)
	}
}

// run saves text as the file F, and runs huddle with the words of a line.
func (d desk) run(line, text string) outcome {
	d.write("F", text)
	var stdout, stderr strings.Builder
	command := exec.CommandContext(d.Context(), "huddle", strings.Fields(line)...)
	command.Env = []string{"PATH=" + d.dir + ":/bin", "HOME=" + d.dir, "HUDDLE_TOKEN=" + deskToken, "HUDDLE_SERVER=" + d.server}
	command.Dir, command.Stdout, command.Stderr = d.dir, &stdout, &stderr
	if err := command.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		d.Fatal(err)
	}
	peak := cluster.Bytes(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * cluster.KiB
	return outcome{stdout.String(), stderr.String(), command.ProcessState.ExitCode(), peak}
}

func gzipped(text string) string {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(packer, text)
	_ = packer.Close()
	return packed.String()
}

type form func(text string) string

func replacing(pairs ...string) form { return strings.NewReplacer(pairs...).Replace }

func eachLine(change form) form {
	return func(text string) string { return regexp.MustCompile(`.+`).ReplaceAllStringFunc(text, change) }
}

var (
	// asAnyFile are the forms of any text. Each has several changes, to keep the runs few.
	asAnyFile = map[string]form{
		"BOM, CRLF and empty lines": func(text string) string { return "\ufeff" + replacing("\n", "\r\n\r\n")(text) },
		"gzip, 1e6 and no last newline": func(text string) string {
			return gzipped(strings.TrimSpace(replacing("1000000", "1e6")(text)))
		},
		"UTF-16 and trailing blanks": func(text string) string {
			wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(replacing("\n", "  \n")(text))
			return wide
		},
	}
	asTable = map[string]form{
		"semicolons and decimal commas": replacing(",", ";", "0.", "0,"),
		"tabs under a title":            func(text string) string { return "Measured on Monday\n" + replacing(",", "\t")(text) },
		"spaces and empty rows":         replacing(",", " , ", "\n", "\n,,\n"),
	}
	withHeader = map[string]form{"capitals": func(text string) string {
		header, rows, _ := strings.Cut(text, "\n")
		return strings.ToUpper(header) + "\n" + rows
	}}
	inAnyOrder = map[string]form{"columns reversed": eachLine(func(line string) string {
		cells := strings.Split(line, ",")
		slices.Reverse(cells)
		return strings.Join(cells, ",")
	})}
)

const (
	dimemasTrace = "#DIMEMAS:\"sum\":0:2(1,1),0\n1:0:0:0.01\n2:0:0:1:-1:1000000:1:1:1\n3:1:0:0:-1:1000000:1:1:0\n"
	dimemasStart = `"environment information" {"", 0, "", 2, 2.0, 0, 1};;` + "\n"
	dimemasNodes = `"multi node information" {0, 2, "", 2, 0.5, 0.0, 1000000, 1, 1, 0, 0.001, 1, 1, 0.0};;` + "\n"

	placeTraffic = "place --cluster two.yaml --traffic F -o json"
	showCluster  = "network --cluster F -o json"
	planFlows    = "transfer plan F --bandwidth-mbps 8 -o json"
	launchHosts  = "launch --cluster two.yaml --dry-run mpirun --hostfile F true"
)

// readers has a clean file for each, and a part of its result. Those with a million in them also meet bad numbers.
var readers = map[string]struct {
	command, file, want string
	forms               []map[string]form
}{
	"flows":         {placeTraffic, "src,dst,bytes\n0,1,1000000\n1,2,5\n2,3,70\n", `"hosts":`, []map[string]form{asTable, withHeader, inAnyOrder}},
	"square matrix": {placeTraffic, "0,1000000,0\n0,0,70\n9,0,0\n", `"hosts":`, []map[string]form{asTable}},
	"monitoring":    {placeTraffic, "# POINT TO POINT\nE\t0\t1\t1000000 bytes\t1 msgs sent\n# POINT TO POINT\nE\t1\t0\t5 bytes\t1 msgs sent\n", `"hosts":`, []map[string]form{{"spaces": replacing("\t", " ")}}},
	"latencies":     {"network estimate F", "node,a,b,c\na,0,0.5,1000000\nb,0.5,0,2\nc,3,2,0\n", "a,0,0.5,1000000", []map[string]form{asTable, withHeader}},
	"transfers":     {planFlows, "src,dst,bytes\na,b,1000000\nb,c,20\n", `"makespan":1,`, []map[string]form{asTable, withHeader, inAnyOrder}},
	"manifest":      {"transfer run F", "src,dst,path\na,b,two words\n", `"path":"two words"`, []map[string]form{asTable, withHeader, inAnyOrder}},
	"JSON cluster":  {showCluster, "{\"nodes\": [\n{\"name\": \"a\", \"cpus\": 2, \"memory\": 1000000}]}\n", `"1000000B"`, nil},
	"YAML cluster":  {showCluster, "nodes:\n- name: a\n  cpus: 2\n  memory: 1000000\n", `"1000000B"`, nil},
	"topology.conf": {showCluster, "SwitchName=s Nodes=n[1-2]\nSwitchName=top Switches=s\n", `"n2"`, []map[string]form{{"tabs and case": replacing(" ", "\t", "Nodes", "NODES")}}},
	"job":           {"run --file F", "ranks: 1000000\ncommand: [hostname]\n", `"ranks":1000000`, nil},
	"SWF": {"simulate --workload F -o csv", "; MaxProcs: 2\n1 0 0 1000000 1 -1 -1 1 -1 -1 1 1 1 1 1 1 -1 -1\n", ",1000000,",
		[]map[string]form{{"tabs": replacing(" ", "\t"), "commas under a title": func(text string) string { return "Our log\n" + replacing(" ", ",")(text) }}}},
	"SimGrid":       {"simulate --trace F -o csv", "0 compute 1000000\n1 compute 5\n", ",0.001,", []map[string]form{{"tabs": replacing(" ", "\t")}}},
	"SimGrid index": {"simulate --trace F -o csv", "rank 0.txt\n", ",0.002,", nil},
	"Dimemas":       {"simulate --trace F -o csv", dimemasTrace, ",0.01805,", nil},
	"Dimemas .cfg":  {"simulate --trace sum.dim --dimemas F -o csv", dimemasStart + dimemasNodes, ",0.02", nil},
	"host file":     {launchHosts, "b slots=1\na:2\n", "-np 3", []map[string]form{{"tabs and comments": replacing(" ", "\t", "\n", " # note\n")}}},
}

func TestEveryReaderTakesFilesAsPeopleSaveThem(t *testing.T) {
	scratchName := regexp.MustCompile(`huddle-launch\S*`)
	for name, reader := range readers {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			result := func(file string) string {
				ran := d.run(reader.command, file)
				return scratchName.ReplaceAllString(ran.stdout+ran.stderr, "")
			}
			clean := result(reader.file)
			if !strings.Contains(clean, reader.want) {
				t.Fatalf("the clean file gives %s", clean)
			}
			for _, forms := range append(reader.forms, asAnyFile) {
				for what, save := range forms {
					if got := result(save(reader.file)); got != clean {
						t.Errorf("with %s, it gives\n%s\nand not\n%s", what, got, clean)
					}
				}
			}
		})
	}
}

func TestEveryReaderRefusesBadNumbers(t *testing.T) {
	for name, reader := range readers {
		if !strings.Contains(reader.file, "1000000") {
			continue
		}
		t.Run(name, func(t *testing.T) {
			d, where := newDesk(t), regexp.MustCompile(`F: (line \d|"multi node information")`)
			for _, bad := range []string{"NaN", "-2", "1e999"} {
				// A job's numbers are judged by the server.
				if ran := d.run(reader.command, replacing("1000000", bad)(reader.file)); (ran.status != exitBadInput || !where.MatchString(ran.stderr)) && name+bad != "job-2" {
					t.Errorf("%s gives %+v", bad, ran)
				}
			}
		})
	}
}
