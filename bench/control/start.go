package main

import (
	"fmt"
	"net/http"
	"time"

	"cuttle.dev/bench/measure"
)

// startFigures are medians over several cold starts. The failures are those of all.
type startFigures struct {
	took     time.Duration
	memory   footprint
	failures int
}

// coldStarts times how long `first` takes to return, from the start of the process. It reads the
// memory after `sweep` has used the routes, since a route's metrics take room only then.
func (b *bench) coldStarts(of implementation, first func(), sweep func() int) (figures startFigures) {
	var times []time.Duration
	var sizes []footprint
	for range *rounds {
		b.settle()
		started := time.Now()
		running := b.start(of)
		first()
		times = append(times, time.Since(started))
		cpu := running.agent.CPU()
		figures.failures += sweep()
		sizes = append(sizes, footprintOf(running.agent))
		progress("%s started in %s with %s of CPU, and has %s after a peak of %s", of.name, seconds(times[len(times)-1]),
			seconds(cpu), sizes[len(sizes)-1], megabytes(running.agent.Memory("VmHWM")))
		running.stop()
	}
	figures.took, figures.memory = measure.Median(times), medianFootprint(sizes)
	return figures
}

func (b *bench) coldStartsAmongApps(of implementation) startFigures {
	b.holdApps(of)
	return b.coldStarts(of, func() { awaitLastApp(of) }, func() int { return failingApps(of) })
}

func awaitLastApp(of implementation) {
	c := client{port: of.port}
	defer c.close()
	c.await(nthApp(apps-1).host(appPrefix), http.StatusOK, 0, 5*time.Millisecond)
}

func (b *bench) coldStartAndMemory() {
	colocated := b.coldStartsAmongApps(cuttle)
	b.table.Add(colocated.took <= 2*time.Second && colocated.failures == 0, "Cold start to serving, 5,000 routes",
		fmt.Sprintf("%s, %d errors", seconds(colocated.took), colocated.failures), b.peer.start, "2 s")

	var sizes []footprint
	failures := 0
	for range *rounds {
		pair := b.startPair()
		failures += failingApps(cuttle)
		sizes = append(sizes, footprintOf(pair.proxy))
		progress("the proxy has %s, and its agent %s", sizes[len(sizes)-1], megabytes(pair.agent.Memory("VmRSS")))
		pair.stop()
	}
	proxy := medianFootprint(sizes)
	b.table.Add(proxy.resident <= 35*megabyte && failures == 0, "Memory at 5,000 routes, proxy",
		fmt.Sprintf("%s, %d errors", proxy, failures), "", "35 MB")
	b.table.Add(colocated.memory.resident <= 80*megabyte, "Memory at 5,000 routes, colocated", colocated.memory.String(), b.peer.memory, "80 MB")
}

// scale compares what a tenant costs in the first quarter of them with what it costs in the rest.
// The cost of an empty cluster is in neither, or it would hide growth that is more than linear.
func (b *bench) scale() {
	const quarter, tolerance = tenants / 4, 1.25
	at := func(count int) startFigures {
		b.holdTenants(count)
		return b.coldStarts(cuttle, func() { awaitTenants(count) }, func() int { return failingTenants(count) })
	}
	none, some, all := at(0), at(quarter), at(tenants)
	growth := func(none, some, all float64) float64 {
		return (all - some) / (tenants - quarter) / ((some - none) / quarter)
	}
	timeGrowth := growth(none.took.Seconds(), some.took.Seconds(), all.took.Seconds())
	memoryGrowth := growth(none.memory.resident, some.memory.resident, all.memory.resident)
	failures := some.failures + all.failures

	const work, target = "0, 625 and 2,500 ListenerSets with certificates and 16 routes each: ", "linear: a later one costs at most 1.25x"
	b.table.Add(timeGrowth <= tolerance && failures == 0, work+"cold start", fmt.Sprintf("%s, %s and %s: %.2fx, %d errors",
		seconds(none.took), seconds(some.took), seconds(all.took), timeGrowth, failures), "", target)
	b.table.Add(memoryGrowth <= tolerance, work+"memory, colocated", fmt.Sprintf("%s, %s and %s: %.2fx",
		megabytes(none.memory.resident), megabytes(some.memory.resident), megabytes(all.memory.resident), memoryGrowth), "", target)
}

// awaitTenants returns once the last of them is served, or with none once the Gateway is.
func awaitTenants(count int) {
	c, status := &client{port: cuttle.port}, http.StatusNotFound
	if count > 0 {
		c, status = tenantClient(nthApp(count-1)), http.StatusOK
	}
	defer c.close()
	c.await(nthApp(max(count-1, 0)).host(tenantPrefix(0)), status, 0, 5*time.Millisecond)
}

// failingTenants sends a request to one route of every fifth tenant.
func failingTenants(count int) (failed int) {
	for i := 0; i < count; i += 5 {
		c := tenantClient(nthApp(i))
		if !c.reaches(nthApp(i), tenantPrefix(i%routesPerTenant)) {
			failed++
		}
		c.close()
	}
	return failed
}
