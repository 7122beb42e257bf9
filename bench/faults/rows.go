package main

// A row is one fault, and the figures that it gives.
type row struct {
	name, fault string
	figures     []figure
	// Of the faulty route. It has one endpoint by default.
	route     route
	endpoints int
	// Starts the faulty route's endpoints, causes the fault, and returns a value for each figure.
	run func(*trial) []float64
	// By a proxy's name, why it is left out.
	cannot map[string]string
}

// For every figure, less is better.
type figure struct {
	what, format string
	// The most that Cuttle's may be.
	target float64
}

const percent = "%.1f %%"

var (
	othersFailed = figure{"Others' requests that fail", percent, 0}
	fewFailed    = figure{"Requests that fail", percent, 5}
	neighbour    = figure{"A neighbour's longest wait", "%.0f ms", 100}
)

var rows = []row{
	{name: "stall", fault: "An HTTP/2 connection stalls 100 downloads", run: oneStalledConnection,
		figures: []figure{{"Memory", "%.1f MiB", 4}}},
	{name: "stalls", fault: "32 such connections", run: manyStalledConnections,
		figures: []figure{othersFailed, {"Memory", "%.0f MiB", memoryCap >> 20}}},
	{name: "leave", fault: "A backend hangs, and 1,000 callers leave", run: callersLeave,
		figures: []figure{{"Descriptors still held", "%.0f", 10}}},
	{name: "streams", fault: "One address opens 5,000 streams to a hung route", run: streamsToHungRoute,
		figures: []figure{othersFailed}},
	{name: "uploads", fault: "One address stalls 5,000 uploads", run: stalledUploads,
		figures: []figure{othersFailed}},
	{name: "cancel", fault: "1,000 requests are cancelled", run: cancelledRequests,
		figures: []figure{{"Ports in TIME_WAIT", "%.0f", 0}}},
	{name: "gzip", fault: "100 downloads with gzip", run: compressedDownloads, route: route{Encoding: "gzip"},
		figures: []figure{neighbour}},
	{name: "brotli", fault: "100 downloads with Brotli", run: compressedDownloads, route: route{Encoding: "br"},
		figures: []figure{neighbour}, cannot: map[string]string{haproxy.name: "has no Brotli", nginx.name: "has no Brotli"}},
	{name: "automaton", fault: "Four callers of a regex that is costly for RE2", run: costlyMatches(largeAutomaton),
		route: route{Regex: largeAutomaton.regex}, figures: []figure{neighbour},
		cannot: map[string]string{envoy.name: "refuses the regex"}},
	{name: "backtracking", fault: "Four callers of a regex that is costly for PCRE", run: costlyMatches(backtracking),
		route: route{Regex: backtracking.regex}, figures: []figure{neighbour}},

	{name: "slow", fault: "One of three endpoints is too slow", run: oneBadEndpoint(tooSlow), endpoints: 3,
		figures: []figure{fewFailed}},
	{name: "503", fault: "One of three endpoints answers 503", run: oneBadEndpoint(unavailable), endpoints: 3,
		figures: []figure{fewFailed}},
	{name: "bad-url", fault: "One client asks ten endpoints for URLs that fail", run: badURLs, endpoints: 10,
		figures: []figure{othersFailed, {"Endpoints out of use", "%.0f", 0}}},
	{name: "silent", fault: "HTTP/2 connections to one of three endpoints go silent", run: silentConnections,
		route: route{HTTP2: true}, endpoints: 3, figures: []figure{{"Requests that fail in the next 8 s", percent, 5}}},
	{name: "window", fault: "An upload fills the window of an HTTP/2 backend", run: fullWindow, route: route{HTTP2: true},
		figures: []figure{{"Others' uploads that fail", percent, 0}}},
	{name: "retire", fault: "nginx retires HTTP/2 connections during uploads", run: retiredConnections, route: route{HTTP2: true},
		figures: []figure{{"Uploads that fail", "%.2f %%", 0}}},
}
