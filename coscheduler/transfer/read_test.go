package transfer_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/coscheduler/transfer"
)

var savedFlows = []string{
	"src,dst,bytes\nn0,n1,1000000\nn1,n1,0\n",
	"\ufeffBytes;Source;Destination\r\n1e6;n0;n1\r\n;;\r\n0;n1;n1\r\n",
	"Shuffle of Monday\n\nnote\tFROM\tTO\tsize\nbig\tn0\tn1\t1,000,000\n\tn1\tn1\t0",
}

func TestFlowsAreReadAsPeopleSaveThem(t *testing.T) {
	for _, text := range savedFlows {
		if flows, err := transfer.ReadFlows(strings.NewReader(text), nil); err != nil || !slices.Equal(flows, []transfer.Flow{flow(0, 1, 1e6), flow(1, 1, 0)}) {
			t.Errorf("%q: got %v, %v", text, flows, err)
		}
	}
}

func TestBadRowsAreNamed(t *testing.T) {
	for row, want := range map[string]string{
		"a,b,-1": "negative", "a,b,NaN": "not a number", "a,b,1.5": "whole", "a,b,": "missing", "a,b,1e30": "limit", "a,b,1e18": "add up", ",b,1": "src",
	} {
		_, err := transfer.ReadFlows(strings.NewReader("src,dst,bytes\na,b,1e18\n"+row), nil)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "line 3") {
			t.Errorf("%q: got %v, want %s", row, err, want)
		}
	}
	for row, want := range map[string]string{
		"a,b,../x": "leads out", "a,b,/etc/passwd": "leads out", "a,b,x,y/../../z": "leads out", "a,b,": "missing", "a,b,x,y/": "folder",
		"c,b,./one": "written twice", "b,c,one": "read and written", "c,a,one": "read and written", "c,c,same": "read and written",
	} {
		_, err := transfer.ReadManifest(strings.NewReader("src,dst,path,dst_path\na,b,one\n" + row))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "line 3") {
			t.Errorf("%q: got %v, want %s", row, err, want)
		}
	}
}

func TestAManifestIgnoresNoColumnOfDestinations(t *testing.T) {
	for heading, isIgnored := range map[string]bool{"dest": false, "New path": false, "dst_file": false, "to_dir": false, "file size": true, "total": true} {
		_, err := transfer.ReadManifest(strings.NewReader("src,dst,path," + heading + "\na,b,x,y"))
		if (err == nil) != isIgnored || err != nil && !strings.Contains(err.Error(), "head it dst_path") {
			t.Errorf("%s: got %v", heading, err)
		}
	}
}

func FuzzReadFlows(f *testing.F) {
	for _, text := range savedFlows {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if flows, err := transfer.ReadFlows(strings.NewReader(text), nil); err == nil {
			schedule(t, gigabit, flows, transfer.Auto, 0)
		}
	})
}

func FuzzReadManifest(f *testing.F) {
	f.Add("src,dst,path,dst_path\na,b,x/../y,\nb,a,z,in/z\n")
	f.Fuzz(func(t *testing.T, text string) {
		files, _ := transfer.ReadManifest(strings.NewReader(text))
		for _, file := range files {
			if !filepath.IsLocal(file.Path) || !filepath.IsLocal(file.DstPath) {
				t.Errorf("%+v leads out", file)
			}
		}
	})
}
