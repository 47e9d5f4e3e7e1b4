package web_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/huddle-sched/huddle/web/webtest"
)

const (
	// patience only bounds a failure, so it allows for a very busy machine.
	patience   = time.Minute
	retryPause = 20 * time.Millisecond
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startBrowser(t *testing.T) context.Context {
	t.Helper()
	if _, err := exec.LookPath(webtest.Chromium); err != nil && os.Getenv("CI") == "" {
		t.Skip("the dashboard's tests need chromium on PATH; `make test` installs it")
	}
	chromium, closeBrowser, err := webtest.StartBrowser(context.Background())
	t.Cleanup(closeBrowser)
	check(t, err)
	return chromium
}

// page is one tab. The tabs of a browser share their cookies.
type page struct {
	t   *testing.T
	tab context.Context
}

// open fails the test if the page throws, or breaks its Content-Security-Policy.
func open(chromium context.Context, t *testing.T, url string) page {
	t.Helper()
	tab, closeTab := chromedp.NewContext(chromium)
	if err := chromedp.Do(tab); err != nil {
		t.Fatal(err)
	}
	messages, drained := chromedp.Console(tab), make(chan struct{})
	go func() {
		defer close(drained)
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.Type == chromedp.ConsoleException || strings.Contains(message.Text, "Content Security Policy") {
				t.Errorf("the page reports: %s", message.Text)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		<-drained
	})
	p := page{t, tab}
	p.do(chromedp.Navigate(url))
	p.evaluate("String(window.confirm = () => true)")
	return p
}

func run[T any](p page, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.tab, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		p.t.Fatal(err)
	}
	return result
}

func (p page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	run(p, chromedp.Steps(steps...))
}

// evaluate returns the string that a script gives or promises.
func (p page) evaluate(script string) string {
	p.t.Helper()
	return run(p, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
}

// shownBy is a script for what a user can see of the matching elements, with single spaces between words.
func shownBy(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText).join(" ").replace(/\s+/g, " ")`, selector)
}

// await waits until the matching elements show each of the wanted texts.
func (p page) await(selector string, wanted ...string) {
	p.t.Helper()
	for _, want := range wanted {
		p.awaitScript(shownBy(selector), want)
	}
}

// awaitScript waits until a script's result contains the wanted text.
func (p page) awaitScript(script, want string) {
	p.t.Helper()
	deadline := time.Now().Add(patience)
	for got := p.evaluate(script); !strings.Contains(got, want); got = p.evaluate(script) {
		if time.Now().After(deadline) {
			p.t.Fatalf("%s is %q, which lacks %q; the page shows %q", script, got, want, p.evaluate(shownBy("main")))
		}
		time.Sleep(retryPause)
	}
}

func (p page) expect(script, want string) {
	p.t.Helper()
	if got := p.evaluate(script); got != want {
		p.t.Errorf("%s is %q, want %q", script, got, want)
	}
}
