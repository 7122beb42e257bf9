package main

import (
	"fmt"
	"net/http"
	"slices"
	"time"
)

const (
	churnRounds = 10
	// One route in so many comes without its status. The API server takes 5 ms to write one, so all
	// of them would make this row last five minutes.
	bareEvery = 10
)

// churn gives every app a route of a new name, waits until each has its status and has served a
// request, and takes them away again.
func (b *bench) churn() {
	b.holdApps(implementation{})
	bare := b.create(model.route(modelPrefix, cuttle.parentRef()))
	b.delete(bare)
	complete := b.withStatus(cuttle, model.route(modelPrefix, cuttle.parentRef()))[0]
	running := b.startColocated()
	defer running.stop()
	awaitReady(running.agent, agentAdmin)

	c := client{port: cuttle.port}
	defer c.close()
	var full, empty []float64
	failures := 0
	for round := range churnRounds {
		prefix := fmt.Sprint("round-", round)
		var routes []object
		for i := range apps {
			route := complete
			if i%bareEvery == 0 {
				route = bare
			}
			routes = append(routes, route.copyFor(nthApp(i), prefix))
		}
		inParallel(8, apps, func(i int) { b.store(routes[i]) })
		running.agent.Await(patience, func() error {
			time.Sleep(500 * time.Millisecond)
			if missing := b.unchanged(routeKind, namespacePrefix) - (apps - apps/bareEvery); missing > 0 {
				return fmt.Errorf("%d routes have no status", missing)
			}
			return nil
		})
		for i := range apps {
			failures += c.await(nthApp(i).host(prefix), http.StatusOK, http.StatusNotFound, 5*time.Millisecond)
		}
		full = append(full, footprintOf(running.agent).private)

		inParallel(8, apps, func(i int) { b.remove(routes[i]) })
		for i := range apps {
			failures += c.await(nthApp(i).host(prefix), http.StatusNotFound, http.StatusOK, 5*time.Millisecond)
		}
		empty = append(empty, footprintOf(running.agent).private)
		progress("round %d: %s with the routes, and %s without", round+1, megabytes(full[round]), megabytes(empty[round]))
	}
	growth := max(slices.Max(full)/full[0], slices.Max(empty)/empty[0])
	b.table.Add(growth <= 1.1 && failures == 0, "Ten rounds of creating and deleting 5,000 routes",
		fmt.Sprintf("private memory with them %s, later at most %s; without %s and %s: %.2fx, %d errors", megabytes(full[0]),
			megabytes(slices.Max(full[1:])), megabytes(empty[0]), megabytes(slices.Max(empty[1:])), growth, failures),
		"", "memory within 10 % of the first round")
}
