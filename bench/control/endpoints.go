package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"cuttle.dev/bench/measure"
)

const (
	changesPerSecond = 1000
	// Many short turns, since one hiccup of the machine sets the p99 of its turn.
	loadTime = time.Second
	// These apps take the load, in turn, and their endpoints change in turn.
	loadedApps = 100
)

// endpointChanges compares latency while the loaded apps' pods move with latency while as many
// pods move that no route leads to. So the API server disturbs both alike, and the difference is
// Cuttle's.
func (b *bench) endpointChanges() {
	b.holdApps(cuttle)
	var routed, unrouted []app
	var hosts []string
	for i := range loadedApps {
		routed = append(routed, nthApp(i))
		unrouted = append(unrouted, app{nthApp(0).namespace, fmt.Sprint("unrouted-", i), nthAddress(i)})
		hosts = append(hosts, strconv.Quote(nthApp(i).host(appPrefix)))
	}
	script := writeFile("load.lua", fmt.Sprintf(loadScript, strings.Join(hosts, ", ")))

	pair := b.startPair("--workers", "1")
	defer pair.stop()
	defer b.isolateWorker(pair)()
	runLoad(script, time.Second)

	var still, moving, rates []float64
	failures, moves := 0, 0
	for range 5 * *rounds {
		for _, moved := range [][]app{unrouted, routed} {
			changes, rate := b.movePods(moved, &moves), make(chan float64)
			go func() { rate <- b.storeSteadily(changes) }()
			p99, failed := runLoad(script, loadTime)
			rates = append(rates, <-rate)
			failures += failed
			progress("p99 %.0f µs with %.0f changes a second to %s", p99, rates[len(rates)-1], moved[0].name)
			if moved[0].name == unrouted[0].name {
				still = append(still, p99)
				continue
			}
			moving = append(moving, p99)
			// Or a proxy that ignored the changes would pass.
			c := client{port: cuttle.port}
			for _, a := range moved {
				pair.proxy.Await(10*time.Second, func() error {
					if !c.reaches(a, appPrefix) {
						return fmt.Errorf("%s does not lead to %s", a.name, a.address)
					}
					return nil
				})
			}
			c.close()
		}
	}
	for i := range loadedApps {
		b.store(b.slice.copyFor(nthApp(i), ""))
	}
	b.erase(sliceKind, unrouted[0].namespace+"/unrouted-")

	ratio, rate := measure.Median(moving)/measure.Median(still), measure.Median(rates)
	b.table.Add(failures == 0 && ratio <= 1.1 && rate >= 0.99*changesPerSecond, "1,000 endpoint changes a second under load",
		fmt.Sprintf("%.0f a second: p99 %.2f ms against %.2f ms, %.2fx, %d errors", rate, measure.Median(moving)/1000,
			measure.Median(still)/1000, ratio, failures), "", "no error; p99 within 10 %")
}

// movePods gives the apps new addresses over and over, and returns one turn's EndpointSlices.
func (b *bench) movePods(moved []app, moves *int) (changes []object) {
	for range int(changesPerSecond*loadTime/time.Second) / len(moved) {
		*moves++
		for i := range moved {
			moved[i].address = nthAddress(i + *moves)
			changes = append(changes, b.slice.copyFor(moved[i], ""))
		}
	}
	return changes
}

// storeSteadily returns how many changes it wrote a second.
func (b *bench) storeSteadily(changes []object) float64 {
	// With fewer, etcd and the API server cannot keep up on the one core that they share.
	const perWrite = 5
	// So that the same one writes all of an app's changes, in order.
	const writers = loadedApps / perWrite / 5
	started := time.Now()
	inParallel(writers, len(changes)/perWrite, func(i int) {
		time.Sleep(time.Until(started.Add(time.Duration(i*perWrite) * time.Second / changesPerSecond)))
		b.store(changes[i*perWrite:][:perWrite]...)
	})
	return float64(len(changes)) / time.Since(started).Seconds()
}

const loadScript = `local hosts, requests, sent = {%s}, {}, 0
function init()
  for i, host in ipairs(hosts) do requests[i] = wrk.format(nil, nil, {Host = host}) end
end
-- With 64 connections, about 9,000 requests a second.
function delay() return 4 end
function request()
  sent = sent + 1
  return requests[sent %% #requests + 1]
end
function done(summary, latency)
  local e = summary.errors
  print("result", latency:percentile(99), e.connect + e.read + e.write + e.status + e.timeout, summary.requests)
end
`

// runLoad returns the p99 in microseconds.
func runLoad(script string, duration time.Duration) (p99 float64, failures int) {
	output := run("taskset", "--cpu-list", strconv.Itoa(workerCPU()), "wrk", "--threads", "1", "--connections", "64",
		"--duration", duration.String(), "--script", script, fmt.Sprintf("http://127.0.0.1:%d%s", cuttle.port, routePath))
	var requests int
	_, err := fmt.Sscanf(regexp.MustCompile(`result.*`).FindString(output), "result %f %d %d", &p99, &failures, &requests)
	if err != nil || requests == 0 {
		measure.Fatalf("wrk: %v\n%s", err, output)
	}
	return p99, failures
}

var allCPUs = func() (set unix.CPUSet) {
	measure.Check(unix.SchedGetaffinity(0, &set))
	return set
}()

func workerCPU() (cpu int) {
	for !allCPUs.IsSet(cpu) {
		cpu++
	}
	return cpu
}

// isolateWorker gives the proxy's worker, the load and the backend one CPU, and all else the others.
// It returns the function that undoes this.
func (b *bench) isolateWorker(pair gateway) func() {
	if runtime.NumCPU() < 2 {
		measure.Fatalf("this row needs two CPUs")
	}
	var traffic unix.CPUSet
	traffic.Set(workerCPU())
	others := allCPUs
	others.Clear(workerCPU())
	pin := func(traffic, others unix.CPUSet) {
		for _, p := range append([]*measure.Process{b.backend, pair.agent, pair.proxy, {PID: os.Getpid()}}, b.servers...) {
			for _, task := range measure.Must(os.ReadDir(fmt.Sprintf("/proc/%d/task", p.PID))) {
				set := &others
				name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/comm", p.PID, task.Name()))
				if p == b.backend || string(name) == "cuttle-worker\n" {
					set = &traffic
				}
				// The thread may have ended.
				if err := unix.SchedSetaffinity(measure.Must(strconv.Atoi(task.Name())), set); err != unix.ESRCH {
					measure.Check(err)
				}
			}
		}
	}
	pin(traffic, others)
	return func() { pin(allCPUs, allCPUs) }
}
