package scene

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"time"

	"github.com/chromedp/chromedp"
)

// drawPatience only bounds a failure.
const drawPatience = 2 * time.Minute

//go:embed page.js
var timer string

// Load opens an address in a new tab, and returns the seconds until its view is drawn.
func Load(browser context.Context, address string) (seconds float64, err error) {
	return Submit(browser, address, nil)
}

// Submit fills in the fields of a view's form, and returns the seconds from sending it until the outcome is drawn.
// A file's field takes its text. With no fields it is Load.
func Submit(browser context.Context, address string, fields map[string]string) (seconds float64, err error) {
	tab, closeTab := chromedp.NewContext(browser)
	defer closeTab()
	tab, stop := context.WithTimeout(tab, drawPatience)
	defer stop()
	values, err := json.Marshal(fields)
	if err == nil {
		err = chromedp.Do(tab, chromedp.Navigate(address))
	}
	if err != nil {
		return 0, err
	}
	return chromedp.Run(tab, chromedp.Evaluate[float64](fmt.Sprintf("(%s)(%s)", timer, values), chromedp.EvalAwaitPromise))
}
