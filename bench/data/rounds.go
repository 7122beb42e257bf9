package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"cuttle.dev/bench/measure"
)

// A gauge runs one round. It gives a figure for each proxy, and counts the requests that failed.
type gauge func() (figures []float64, errors int)

type result struct {
	row
	// For Cuttle, the rivals and the floors, in that order: a figure for each round.
	samples [][]float64
	errors  int
}

func (r row) proxies() []proxy { return slices.Concat([]proxy{r.cuttle}, r.rivals, r.floors) }

func run(row row) result {
	var running []*instance
	for _, proxy := range row.proxies() {
		started := proxy.start(row)
		defer started.stop()
		running = append(running, started)
	}
	var take gauge
	if row.gauge != nil {
		take = row.gauge(running)
	} else {
		take, row.unit = cpuPerRequest(row.load, running), "µs"
		take() // fills pools and caches
	}

	result := result{row: row, samples: make([][]float64, len(running))}
	for range *rounds {
		figures, errors := take()
		for i, figure := range figures {
			result.samples[i] = append(result.samples[i], figure)
		}
		result.errors += errors
		if *verbose {
			fmt.Printf("%s: %.2f %s, %d errors\n", row.name, figures, row.unit, errors)
		}
	}
	if row.transfer != nil {
		for _, proxy := range running {
			result.errors += stalls(row.transfer, proxy.address)
		}
	}
	return result
}

func cpuPerRequest(load *load, running []*instance) gauge {
	return func() (figures []float64, errors int) {
		var before []time.Duration
		for _, proxy := range running {
			before = append(before, proxy.cpu())
		}
		for i, done := range load.inTurns(running, *seconds) {
			spent := running[i].cpu() - before[i]
			figures = append(figures, float64(spent.Microseconds())/float64(done.requests))
			errors += done.errors
		}
		return figures, errors
	}
}

// ratios holds Cuttle against the rival with the best median, round by round.
func (r result) ratios() []float64 {
	best := slices.MinFunc(r.samples[1:1+len(r.rivals)], func(a, b []float64) int {
		return cmp.Compare(measure.Median(a), measure.Median(b))
	})
	var ratios []float64
	for round, own := range r.samples[0] {
		ratios = append(ratios, own/best[round])
	}
	return ratios
}

func (r result) met() bool {
	if r.ratio == 0 {
		return r.errors == 0 && measure.Median(r.samples[0]) <= r.ceiling
	}
	return r.errors == 0 && measure.Median(r.ratios()) <= r.ratio
}

func (r result) cells() []string {
	figure := func(i int) string {
		median := measure.Median(r.samples[i])
		if median < 100 {
			return fmt.Sprintf("%.1f %s", median, r.unit)
		}
		return fmt.Sprintf("%.0f %s", median, r.unit)
	}
	var others []string
	for i, proxy := range r.proxies()[1:] {
		others = append(others, proxy.name+" "+figure(i+1))
	}
	target := fmt.Sprintf("%.2fx", r.ratio)
	if r.ratio == 0 {
		target = fmt.Sprintf("%.0f %s", r.ceiling, r.unit)
	}
	ratios := r.ratios()
	return []string{
		r.work, figure(0), strings.Join(others, ", "), fmt.Sprintf("%.2fx", measure.Median(ratios)),
		fmt.Sprintf("%.2f to %.2f", measure.Quantile(ratios, 0.25), measure.Quantile(ratios, 0.75)),
		target, fmt.Sprint(r.errors),
	}
}
