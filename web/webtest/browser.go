// Package webtest is what the dashboard's tests and its benchmark share: a browser, and a large network.
package webtest

import (
	"context"
	"os"
	"time"

	"github.com/chromedp/chromedp"
)

// Chromium is the program that StartBrowser looks for on PATH.
const Chromium = "chromium"

// startPatience only bounds a failure, so it allows for a very busy machine.
const startPatience = time.Minute

// StartBrowser returns the context of a headless Chromium that talks to nothing but loopback, and what closes it.
func StartBrowser(ctx context.Context) (context.Context, func(), error) {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(Chromium), chromedp.DisableGPU, chromedp.WindowSize(1440, 1000), chromedp.StartTimeout(startPatience),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	allocator, release := chromedp.NewExecAllocator(ctx, options...)
	browser, closeBrowser := chromedp.NewContext(allocator)
	return browser, func() { closeBrowser(); release() }, chromedp.Do(browser)
}
