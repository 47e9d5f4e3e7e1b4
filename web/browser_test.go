package web_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
)

const (
	// patience only bounds a failure, so it allows for a very busy machine.
	patience   = time.Minute
	retryPause = 20 * time.Millisecond
)

// startBrowser returns the context of a headless Chromium that talks to nothing but the pages it is given.
func startBrowser(t *testing.T) context.Context {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("the dashboard's tests need chromium on PATH; `make test` installs it")
	} else if err != nil {
		t.Fatal(err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WindowSize(1280, 1000), chromedp.StartTimeout(patience),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(release)
	chromium, closeBrowser := chromedp.NewContext(allocator)
	t.Cleanup(closeBrowser)
	if err := chromedp.Do(chromium); err != nil {
		t.Fatalf("starting %s: %v", program, err)
	}
	return chromium
}

// page is one tab, with a session storage of its own.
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

func (p page) click(selector chromedp.CSS) {
	p.t.Helper()
	p.do(chromedp.Click(selector))
}

// fill replaces a field's text by typing.
func (p page) fill(selector chromedp.CSS, text string) {
	p.t.Helper()
	p.do(chromedp.WaitVisible(selector), chromedp.Focus(selector))
	p.evaluate("String(document.activeElement.select())")
	p.do(chromedp.KeyEvent(text))
}

// evaluate returns the string that a script gives or promises.
func (p page) evaluate(script string) string {
	p.t.Helper()
	return run(p, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
}

// text returns what a user can see of the matching elements, with single spaces between words.
func (p page) text(selector string) string {
	p.t.Helper()
	script := fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText).join(" ")`, selector)
	return strings.Join(strings.Fields(p.evaluate(script)), " ")
}

// await waits until the matching elements show each of the wanted texts.
func (p page) await(selector string, wanted ...string) {
	p.t.Helper()
	deadline := time.Now().Add(patience)
	for _, want := range wanted {
		for got := p.text(selector); !strings.Contains(got, want); got = p.text(selector) {
			if time.Now().After(deadline) {
				p.t.Fatalf("%s shows %q, which lacks %q", selector, got, want)
			}
			time.Sleep(retryPause)
		}
	}
}

func (p page) expect(script, want string) {
	p.t.Helper()
	if got := p.evaluate(script); got != want {
		p.t.Errorf("%s is %q, want %q", script, got, want)
	}
}

// download clicks a link, and returns the text of the file that it saves under the given name.
func (p page) download(selector chromedp.CSS, name string) string {
	p.t.Helper()
	dir := p.t.TempDir()
	_, err := chromedp.Call(p.tab, browser.SetDownloadBehavior,
		browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir})
	check(p.t, err)
	p.click(selector)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(retryPause) {
		if text, _ := os.ReadFile(filepath.Join(dir, name)); len(text) > 0 {
			return string(text)
		}
	}
	p.t.Fatalf("no %s was saved", name)
	return ""
}
