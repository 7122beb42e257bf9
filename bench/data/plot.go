package main

import (
	"bytes"
	"fmt"

	"cuttle.dev/bench/measure"
)

// draw plots each ratio as a bar, with the middle half of its rounds and its target.
func draw(results []result) []byte {
	const left, unit, top, step, width = 230, 340, 56, 24, 760
	x := func(ratio float64) float64 { return left + unit*min(ratio, 1.4) }
	var svg bytes.Buffer
	put := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }

	bottom := top + step*len(results)
	put(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">`, width, bottom+28)
	put(`<rect width="100%%" height="100%%" fill="white"/>`)
	put(`<text x="12" y="22" font-size="15" font-weight="bold">Cuttle against the better peer, or against itself in the last rows</text>`)
	put(`<text x="12" y="41" fill="#555">Shorter is better. The line spans the middle half of the rounds, and the red mark is the target.</text>`)
	for _, tick := range []float64{0, 0.25, 0.5, 0.75, 1, 1.25} {
		put(`<path d="M%.0f %dV%d" stroke="#ccc"/>`, x(tick), top, bottom)
		put(`<text x="%.0f" y="%d" text-anchor="middle" fill="#555">%gx</text>`, x(tick), bottom+17, tick)
	}
	for i, result := range results {
		y, ratios, colour := top+step*i+step/2, result.ratios(), "#7fb2d9"
		if !result.met() {
			colour = "#f0b36b"
		}
		put(`<text x="%d" y="%d" text-anchor="end">%s</text>`, left-8, y+4, result.work)
		put(`<path d="M%d %dH%.0f" stroke="%s" stroke-width="16"/>`, left, y, x(measure.Median(ratios)), colour)
		put(`<path d="M%.0f %dH%.0f" stroke="#222"/>`, x(measure.Quantile(ratios, 0.25)), y, x(measure.Quantile(ratios, 0.75)))
		if result.ratio > 0 {
			put(`<path d="M%.0f %dv20" stroke="#c22" stroke-width="2"/>`, x(result.ratio), y-10)
		}
		put(`<text x="%d" y="%d" text-anchor="end">%.2fx</text>`, width-8, y+4, measure.Median(ratios))
	}
	put(`</svg>`)
	return svg.Bytes()
}
