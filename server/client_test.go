package server_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/huddle-sched/huddle/client"
)

// Every method of the client is called with blank arguments, against a stand-in that notes which route it reaches.
func TestEveryRouteIsInTheGoClient(t *testing.T) {
	s := newSite(t, paused)
	var unreached sync.Map
	routes := http.NewServeMux()
	for _, route := range s.routes() {
		unreached.Store(route, true)
		routes.HandleFunc(route, func(w http.ResponseWriter, _ *http.Request) {
			unreached.Delete(route)
			w.WriteHeader(http.StatusBadRequest)
		})
	}
	routes.HandleFunc("/", func(w http.ResponseWriter, request *http.Request) {
		t.Errorf("the client calls %s %s, which is not in the OpenAPI document", request.Method, request.URL.Path)
		w.WriteHeader(http.StatusNotFound)
	})
	standIn := httptest.NewServer(routes)
	defer standIn.Close()
	blanks := map[reflect.Type]any{reflect.TypeFor[context.Context](): t.Context(), reflect.TypeFor[string](): "x", reflect.TypeFor[io.Reader](): strings.NewReader("")}
	for _, method := range reflect.ValueOf(must(client.New(s.AdminToken, standIn.URL))(t)).Methods() {
		var arguments []reflect.Value
		for parameter := range method.Type().Ins() {
			if blank := blanks[parameter]; blank != nil {
				arguments = append(arguments, reflect.ValueOf(blank))
			} else {
				arguments = append(arguments, reflect.Zero(parameter))
			}
		}
		method.Call(arguments)
	}
	for route := range unreached.Range {
		t.Errorf("no method of the client calls %s", route)
	}
}
