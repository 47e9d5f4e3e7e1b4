package client

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/huddle-sched/huddle/internal/token"
)

var someToken = token.Token{Servers: []string{"127.0.0.1:1"}, Secret: "SECRET"}

func TestTheTokenNeverTravelsInTheClear(t *testing.T) {
	for url, allowed := range map[string]bool{
		"http://127.0.0.5:7700": true, "http://localhost:7700/": true, "http://[::1]:7700": true, "https://head.example:7701": true,
		"http://head.example:7700": false, "http://127.0.0.1.example": false, "head:7701": false,
	} {
		if _, err := New(someToken.Encode(), url); (err == nil) != allowed {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestAServerWithAnotherAuthorityIsToldNothing(t *testing.T) {
	impostor := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the request was sent") }))
	defer impostor.Close()
	c, err := New(someToken.Encode(), impostor.URL)
	if err == nil {
		_, err = c.Nodes(t.Context())
	}
	if !errors.Is(err, token.ErrWrongCluster) {
		t.Errorf("%v", err)
	}
}

func TestAFieldsPointerFollowsItsPath(t *testing.T) {
	if got := Invalid("traffic[3].src", errors.New("is missing")).Errors[0].Pointer; got != "#/traffic/3/src" {
		t.Errorf("got %s", got)
	}
}
