//go:build linux

package main

import (
	"bytes"
	"fmt"
	"math"

	"github.com/huddle-sched/huddle/client"
)

// A figure is two panels and a legend. Lengths are in pixels.
const (
	plotWidth, plotHeight     = 260.0, 180.0
	left, top, bottom, gutter = 45.0, 30.0, 45.0, 60.0
	legendWidth, lineHeight   = 120.0, 18.0
)

// palette can be told apart with any common kind of colour blindness.
var palette = map[string]string{
	backToBack: "#999999", "gang": "#000000", "local": "#d55e00", "spin-yield": "#e69f00",
	"sb": "#0072b2", "pb": "#cc79a7", "dcs": "#56b4e9", "cc": "#009e73",
}

// chart draws throughput and mean response time, on logarithmic scales.
func (g *grid) chart(axis string) []byte {
	var svg bytes.Buffer
	width, height := left+2*plotWidth+gutter+legendWidth, top+plotHeight+bottom
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%g" height="%g" font-family="sans-serif" font-size="12">`+"\n", width, height)
	fmt.Fprintln(&svg, `<rect width="100%" height="100%" fill="white"/>`)
	g.panel(&svg, left, "Throughput, jobs a second", axis, func(r client.SimulationResult) float64 { return r.Throughput })
	g.panel(&svg, left+plotWidth+gutter, "Mean response time, seconds", axis, func(r client.SimulationResult) float64 { return r.MeanResponse })
	for i, series := range g.series {
		x, y := width-legendWidth+lineHeight, top+lineHeight*float64(i+1)
		fmt.Fprintf(&svg, `<circle cx="%g" cy="%g" r="4" fill="%s"/>`, x, y-4, palette[series])
		label(&svg, x+10, y, "start", series)
	}
	fmt.Fprintln(&svg, "</svg>")
	return svg.Bytes()
}

func label(svg *bytes.Buffer, x, y float64, anchor, text string) {
	fmt.Fprintf(svg, `<text x="%.0f" y="%.0f" text-anchor="%s">%s</text>`+"\n", x, y, anchor, text)
}

func (g *grid) panel(svg *bytes.Buffer, origin float64, title, axis string, measure func(client.SimulationResult) float64) {
	const margin = 1.2
	low, high := math.Inf(1), 0.0
	for _, result := range g.results {
		low, high = min(low, measure(result)/margin), max(high, measure(result)*margin)
	}
	xOf := func(i int) float64 { return origin + plotWidth*(float64(i)+0.5)/float64(len(g.values)) }
	yOf := func(value float64) float64 { return top + plotHeight*math.Log(high/value)/math.Log(high/low) }
	label(svg, origin, top-lineHeight/2, "start", title)
	label(svg, origin+plotWidth/2, top+plotHeight+2*lineHeight, "middle", axis)
	for decade := math.Pow(10, math.Floor(math.Log10(low))); decade < high; decade *= 10 {
		for _, tick := range []float64{decade, 2 * decade, 5 * decade} {
			if tick >= low && tick <= high {
				fmt.Fprintf(svg, `<path d="M%g %.0fh%g" stroke="#ddd"/>`, origin, yOf(tick), plotWidth)
				label(svg, origin-5, yOf(tick)+4, "end", figure(tick))
			}
		}
	}
	for i, value := range g.values {
		label(svg, xOf(i), top+plotHeight+lineHeight, "middle", value)
	}
	for _, series := range g.series {
		fmt.Fprintf(svg, `<polyline fill="none" stroke="%s" stroke-width="2" points="`, palette[series])
		for j, value := range g.values {
			fmt.Fprintf(svg, "%.0f,%.1f ", xOf(j), yOf(measure(g.at(series, value))))
		}
		fmt.Fprintln(svg, `"/>`)
	}
}
