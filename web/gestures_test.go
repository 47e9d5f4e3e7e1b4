package web_test

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
)

// visit follows a link within the page.
func (p page) visit(route string) page {
	p.t.Helper()
	p.evaluate(fmt.Sprintf("location.hash = %q", "#/"+route))
	return p
}

// press clicks the first button or link that has this text, once there is one.
func (p page) press(text string) {
	p.t.Helper()
	p.awaitScript(fmt.Sprintf(`String([...document.querySelectorAll("a, button")].some(e => e.innerText === %q && !e.click()))`, text), "true")
}

// choose picks an option of a menu.
func (p page) choose(selector chromedp.CSS, value string) {
	p.t.Helper()
	p.do(chromedp.WaitVisible(selector))
	p.evaluate(fmt.Sprintf(`String(Object.assign(document.querySelector(%q), {value: %q}).dispatchEvent(new Event("change")))`, selector, value))
}

func (p page) upload(selector chromedp.CSS, text string) {
	p.t.Helper()
	path := filepath.Join(p.t.TempDir(), "upload.txt")
	check(p.t, os.WriteFile(path, []byte(text), 0o600))
	p.do(chromedp.WaitVisible(selector), chromedp.SetUploadFiles(selector, []string{path}))
}

// point moves through the plot of a card by the arrow keys, the first of which lands on its first mark, and awaits the tooltip.
func (p page) point(card, keys string, tooltip ...string) {
	p.t.Helper()
	plot := cardNamed(card) + " huddle-plot"
	p.awaitScript(fmt.Sprintf(`String(document.querySelector(%q)?.hasAttribute("height"))`, plot+" canvas"), "true")
	p.do(chromedp.Focus(chromedp.CSS(plot)), chromedp.KeyEvent(keys))
	p.await(plot+" .tooltip", tooltip...)
}

func cardNamed(title string) string { return fmt.Sprintf("section[aria-label=%q]", title) }

func named(field string) chromedp.CSS { return chromedp.CSS("[name=" + field + "]") }

// markup would add an element if any text were taken for HTML.
const markup = "<img/src=x/onerror=alert(1)></script><marquee>"

func (p page) expectNoMarkup() {
	p.t.Helper()
	p.awaitScript(`"found " + document.querySelectorAll("main img, marquee").length`, "found 0")
}

// fill replaces a field's text by typing.
func (p page) fill(selector chromedp.CSS, text string) {
	p.t.Helper()
	p.do(chromedp.WaitVisible(selector), chromedp.Focus(selector))
	p.evaluate("String(document.activeElement.select())")
	p.do(chromedp.KeyEvent(text))
}

// download presses the button for a file, and returns the text that it saves.
func (p page) download(name string) string {
	p.t.Helper()
	dir := p.t.TempDir()
	_, err := chromedp.Call(p.tab, browser.SetDownloadBehavior,
		browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir})
	check(p.t, err)
	p.press("Download " + name)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(retryPause) {
		if text, _ := os.ReadFile(filepath.Join(dir, name)); len(text) > 0 {
			return string(text)
		}
	}
	p.t.Fatalf("no %s was saved", name)
	return ""
}
