package server_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestBodiesAreReadAsPeopleSendThemAndWithinLimits(t *testing.T) {
	s := newSite(t)
	s.declare(declarable(4))
	list := func(field, entry string, count int) string {
		return fmt.Sprintf(`{%q: [%s%s]}`, field, strings.Repeat(entry+",", count-1), entry)
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	fmt.Fprint(packer, "0 compute 1", strings.Repeat(" ", 1<<20))
	_ = packer.Close()

	for _, c := range []struct {
		path, body string
		status     int
		want       string
	}{
		{"placements", "\ufeff{\"ranks\": 2.0, \"traffic\": [{\"src\": 0, \"dst\": 1, \"bytes\": 1e6, \"messages\": null}]}\r\n", http.StatusOK, "hosts"},
		{"placements", `{"ranks": 2.5}`, http.StatusUnprocessableEntity, "ranks: must be a whole number"},
		{"placements", `{"traffic": [{"src": 0, "dst": 4294967297.0, "bytes": 1}]}`, http.StatusUnprocessableEntity, "traffic[0].dst: must be a whole number"},
		{"placements", `{"traffic": [{"src": 0, "dst": 1, "bytes": 1e19}]}`, http.StatusUnprocessableEntity, "traffic[0].bytes: must be a whole number"},
		{"placements", `{"ranks": 1} {}`, http.StatusBadRequest, "more text"},
		{"placements", `{"ranks": 1, "ranks": 2}`, http.StatusBadRequest, "duplicate"},
		{"placements", `{"pattern": "halo3d:128x128x64"}`, http.StatusConflict, "1048576 ranks"},
		{"placements", list("include", `""`, 250_000), http.StatusRequestEntityTooLarge, "at most 200000 entries"},
		{"launch-files", list("hosts", `""`, 1_100_000), http.StatusRequestEntityTooLarge, "at most 1048576 entries"},
		{"transfers", list("files", "{}", 250_000), http.StatusRequestEntityTooLarge, "at most 200000 entries"},
		{"jobs", list("env", `""`, 6_000_000), http.StatusRequestEntityTooLarge, `env\" has at most 16 MiB`},
		{"simulations", `{"cluster": ` + list("nodes", "{}", 250_000) + "}", http.StatusRequestEntityTooLarge, `nodes\" has at most 200000`},
		{"simulations", list("trace", `{"text": "#DIMEMAS:\"a\":0:65536(1),0"}`, 1024), http.StatusUnprocessableEntity, "trace[4]: the jobs of a study have at most 262144 ranks"},
		{"simulations", list("trace", `{"data": "`+base64.StdEncoding.EncodeToString(packed.Bytes())+`"}`, 1024), http.StatusUnprocessableEntity, "limit of 256 KiB"},
	} {
		if got := s.send(http.MethodPost, "/v1/"+c.path, c.body); got.status != c.status || !strings.Contains(got.body, c.want) {
			t.Errorf("%s %.60s: want %d %q, got %d %.300s", c.path, c.body, c.status, c.want, got.status, got.body)
		}
	}
}
