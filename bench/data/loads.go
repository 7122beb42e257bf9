package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"cuttle.dev/bench/measure"
)

// A load is a program that keeps a fixed number of requests in flight for some seconds.
type load struct {
	command func(address string, seconds int) []string
	// Finds the counts of requests and of errors in its output.
	summary string
	// How many requests the backend has served, if the program cannot tell a good answer from a bad one.
	served func() int64
}

type tally struct{ requests, errors int }

// The machine's speed changes by tens of percent from one second to the next, and little within a turn.
const turnLength = 50 * time.Millisecond

// inTurns loads each proxy for so many seconds in all. A load is stopped while it is not its turn.
func (l *load) inTurns(proxies []*instance, seconds int) []tally {
	var servedBefore int64
	if l.served != nil {
		servedBefore = l.served()
	}
	clients := make([]*exec.Cmd, len(proxies))
	signal := func(i int, signal syscall.Signal) { measure.Check(clients[i].Process.Signal(signal)) }
	for i, proxy := range proxies {
		argv := l.command(proxy.address, seconds*len(proxies))
		clients[i] = exec.Command(argv[0], argv[1:]...)
		clients[i].Stdout = &bytes.Buffer{}
		clients[i].Stderr = clients[i].Stdout
		measure.Check(clients[i].Start())
		signal(i, syscall.SIGSTOP)
	}
	for turn := range len(proxies) * seconds * int(time.Second/turnLength) {
		signal(turn%len(proxies), syscall.SIGCONT)
		time.Sleep(turnLength)
		signal(turn%len(proxies), syscall.SIGSTOP)
	}
	// A client's clock began at its first turn. It has this long left, and spends it alone.
	tallies, total := make([]tally, len(proxies)), 0
	for i, client := range clients {
		signal(i, syscall.SIGCONT)
		if err := client.Wait(); err != nil {
			measure.Fatalf("%s: %v\n%s", client.Path, err, client.Stdout)
		}
		counts := numbers(fmt.Sprint(client.Stdout), l.summary)
		tallies[i], total = tally{requests: counts[0], errors: counts[1]}, total+counts[0]
		if counts[0] == 0 {
			measure.Fatalf("%s answered nothing\n%s", proxies[i].name, proxies[i].process.Log())
		}
	}
	if l.served != nil {
		tallies[0].errors += max(0, total-int(l.served()-servedBefore))
	}
	return tallies
}

func (l *load) alone(proxy *instance, seconds int) tally {
	return l.inTurns([]*instance{proxy}, seconds)[0]
}

const summary = `summary: (\d+) requests, (\d+) errors`

// wrk is HTTP/1.1. The script is a file of config/, and ADDRESS in the URL stands for the proxy's.
func wrk(connections int, script, url string, more ...string) *load {
	return &load{summary: summary, command: func(address string, seconds int) []string {
		return append([]string{"env", "LUA_PATH=" + filepath.Join(folder, "?.lua"),
			"wrk", "--threads", "1", "--connections", strconv.Itoa(connections), "--timeout", "30s",
			"--duration", strconv.Itoa(seconds), "--script", filepath.Join(folder, script),
			"--header", "Host: bench.test", strings.Replace(url, "ADDRESS", address, 1)}, more...)
	}}
}

func h2load(path string, more ...string) *load {
	return &load{summary: `(\d+) succeeded, (\d+) failed`, command: func(address string, seconds int) []string {
		return append([]string{"h2load", "--clients", "8", "--max-concurrent-streams", "8",
			"--duration", strconv.Itoa(seconds), "--header", ":authority: bench.test", "http://" + address + path}, more...)
	}}
}

func unaryCalls() *load {
	calls := h2load("/grpc.health.v1.Health/Check", "--data", filepath.Join(folder, "message"),
		"--header", "content-type: application/grpc", "--header", "te: trailers")
	// h2load reads no trailers, and a gRPC error has status 200.
	calls.served = callsServed.Load
	return calls
}

// handshakes runs this program again, as the client in handshakes.go.
func handshakes(kind string) *load {
	return &load{summary: summary, command: func(address string, seconds int) []string {
		return []string{os.Args[0], handshakeClient, kind, address, strconv.Itoa(seconds)}
	}}
}

// http3Requests runs this program again, as the client in http3.go.
func http3Requests() *load {
	return &load{summary: summary, command: func(address string, seconds int) []string {
		return []string{os.Args[0], http3Client, address, strconv.Itoa(seconds)}
	}}
}

func numbers(text, pattern string) []int {
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		measure.Fatalf("no %q in:\n%s", pattern, text)
	}
	var all []int
	for _, digits := range match[1:] {
		all = append(all, measure.Must(strconv.Atoi(digits)))
	}
	return all
}
