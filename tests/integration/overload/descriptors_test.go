package overload

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
	"golang.org/x/net/http2"
)

var stalledUpload = h.Head("POST /sick HTTP/1.1", "Content-Length: 1000000") + "x"

func TestOneUserCannotTakeEveryDescriptor(t *testing.T) {
	streams := func(t *testing.T, gateway *h.Gateway, from func(int) string) {
		for i := range 16 {
			openStreams(t, from(i), gateway.Addr)
		}
	}
	send := func(request string) func(*testing.T, *h.Gateway, func(int) string) {
		return func(t *testing.T, gateway *h.Gateway, from func(int) string) {
			for i := range 600 {
				io.WriteString(h.DialFrom(t, from(i), gateway.Addr), request)
			}
		}
	}
	for flood, run := range map[string]func(*testing.T, *h.Gateway, func(int) string){
		"streams": streams, "uploads": send(stalledUpload), "requests": send(h.Head("GET /sick HTTP/1.1")),
	} {
		for source, from := range map[string]func(int) string{
			"its own address":  func(int) string { return ownAddress },
			"a shared address": func(int) string { return sharedAddress },
			"many addresses":   func(i int) string { return fmt.Sprintf("127.1.%d.%d", i/250, i%250+1) },
		} {
			t.Run(flood+" from "+source, func(t *testing.T) {
				gateway := start(t, h.ProxyOptions{Workers: 2, Descriptors: 1024}, "", newSick(t, "").Addr)
				load := h.StartHTTPLoad(t, "PUT", gateway.URL, h.ClientOptions{})
				run(t, gateway, from)
				awaitActions(t, gateway, "descriptors", 100)
				load.Await(100)
				h.Equal(t, "/livez", gateway.Probe("/livez"), 200)
				h.DialFrom(t, from(0), gateway.Addr).Get("/live").Want(200)
				load.Stop()
			})
		}
	}
}

// The streams come in one read, so nothing is shed between them.
func TestABurstFromANewAddressLeavesDescriptorsForOtherRoutes(t *testing.T) {
	t.Parallel()
	backend := newSick(t, "")
	gateway := start(t, h.ProxyOptions{Workers: 1, Descriptors: 256}, "", backend.Addr)
	openStreams(t, ownAddress, gateway.Addr)
	backend.awaitOpen(t, 128)

	var burst bytes.Buffer
	framer := http2.NewFramer(&burst, nil)
	for i, path := range append(slices.Repeat([]string{"/sick"}, 127), "/") {
		h.Must(t, framer.WriteHeaders(http2.HeadersFrameParam{StreamID: uint32(2*i + 1), EndStream: true,
			EndHeaders: true, BlockFragment: h.Encode(h.RequestFields("GET", path)...)}))
	}
	conn := h.Dial(t, gateway.Addr)
	frames := conn.AsHTTP2Client()
	conn.Send(burst.String())
	h.Equal(t, "the healthy route", frames.Outcome(255), "200")
}

func TestOthersAreServedOnTheRouteThatOneAddressFloods(t *testing.T) {
	t.Parallel()
	backend := h.Serve(t, "app", h.ServeEcho)
	gateway := start(t, h.ProxyOptions{Workers: 2, Descriptors: 1024}, "", backend.Addr)
	load := h.StartHTTPLoad(t, "PUT", gateway.URL+"/sick", h.ClientOptions{})
	for range 600 {
		io.WriteString(h.DialFrom(t, ownAddress, gateway.Addr), stalledUpload)
	}
	awaitActions(t, gateway, "descriptors", 100)
	load.Await(100)
	load.Stop()
}

func TestRefusedClientsMakeRoomBeforeIdleOnes(t *testing.T) {
	t.Parallel()
	gateway := start(t, h.ProxyOptions{Workers: 1, Descriptors: 512}, "", newSick(t, "").Addr)
	var idle []*h.Conn
	for range 10 {
		idle = append(idle, h.Dial(t, gateway.Addr))
		idle[len(idle)-1].Get("/").Want(200)
	}
	for range 600 {
		io.WriteString(h.Dial(t, gateway.Addr), stalledUpload)
	}
	awaitActions(t, gateway, "descriptors", 400)
	for _, conn := range idle {
		conn.Get("/").Want(200)
	}
}

func TestARefusalSaysWhenToComeBack(t *testing.T) {
	t.Parallel()
	backend := newSick(t, "")
	gateway := start(t, h.ProxyOptions{Workers: 1, Descriptors: 256}, "", backend.Addr)
	hogs := []*h.Conn{openStreams(t, ownAddress, gateway.Addr), openStreams(t, ownAddress, gateway.Addr)}
	awaitActions(t, gateway, "descriptors", 1)
	// Refusals begin right at the mark, and the scrape's own descriptor may be what reached it.
	// These keep the count above it, and are enough to bring on a new survey.
	for range 8 {
		h.Dial(t, gateway.Addr).Get("/live").Want(200)
	}
	refusal := h.DialFrom(t, ownAddress, gateway.Addr).Get("/sick").Want(503)
	h.Equal(t, "Retry-After", refusal.Header.Get("Retry-After"), "1")
	h.Contains(t, "the log", gateway.Output(), "client "+ownAddress+" on route /sick")

	closeAll(hogs)
	backend.awaitOpen(t, 0)
	h.Eventually(t, func() error {
		h.DialFrom(t, ownAddress, gateway.Addr).Send(h.Head("GET /sick HTTP/1.1"))
		if backend.open.Load() == 0 {
			return fmt.Errorf("the client is still refused")
		}
		return nil
	})
}

// They have the address and the route of those who stall, so only shedding can let them in.
func TestStalledClientsMakeRoomForTheirNeighbours(t *testing.T) {
	t.Parallel()
	gateway := start(t, h.ProxyOptions{Workers: 1, Descriptors: 512}, "", h.NewBackend(t, "app").Addr)
	for range 190 {
		io.WriteString(h.Dial(t, gateway.Addr), stalledUpload)
	}
	awaitActions(t, gateway, "descriptors", 1)
	h.Await(t, h.ServedBy("app"), gateway.URL+"/sick")
}

func TestBusyConnectionsCannotKeepOthersOut(t *testing.T) {
	t.Parallel()
	backend := newSick(t, "")
	gateway := start(t, h.ProxyOptions{Workers: 2}, "max_connections: 40", backend.Addr)
	for range 40 {
		h.DialFrom(t, ownAddress, gateway.Addr).Send(stalledUpload)
	}
	backend.awaitOpen(t, 40)
	h.Get(t, gateway.URL).Want(200)
	awaitActions(t, gateway, "connections", 1)
}

func TestEachWaitingClientCostsOneRequest(t *testing.T) {
	t.Parallel()
	backend := newSick(t, "")
	gateway := start(t, h.ProxyOptions{Workers: 1}, "max_connections: 40", backend.Addr)
	for range 40 {
		h.DialFrom(t, ownAddress, gateway.Addr).Send(h.Head("GET /sick HTTP/1.1"))
	}
	backend.awaitOpen(t, 40)
	// They stay, so the limit is reached again with nobody waiting.
	for range 3 {
		h.Dial(t, gateway.Addr).Send(h.Head("GET /sick HTTP/1.1"))
	}
	h.Eventually(t, func() error {
		if total := backend.total.Load(); total != 43 {
			return fmt.Errorf("the backend has had %d requests", total)
		}
		return nil
	})
	time.Sleep(500 * time.Millisecond) // ten reviews
	h.Equal(t, "requests shed", gateway.Metric("cuttle_overload_actions_total", `"connections"`, `"shed"`), 3)
	backend.awaitOpen(t, 40)
}

// The hog's routes and addresses each hold less than its neighbour's one.
func TestANamespaceCannotHideBehindManyRoutes(t *testing.T) {
	t.Parallel()
	hung, streaming := newSick(t, ""), newSick(t, "")
	gateway := start(t, h.ProxyOptions{Workers: 1}, "max_connections: 40", streaming.Addr)
	routes := []h.Resource{h.Cluster("hung", ""), h.Endpoints("hung", hung.Addr)}
	for i := range 24 {
		routes = append(routes, h.RouteFrom(fmt.Sprint("r", i), fmt.Sprintf(`source {namespace: "hog" name: "r%d"}
			attachments {listener: "site"} rules {matches {path_prefix: "/r%[1]d"} %s}`, i, h.To("hung"))))
	}
	gateway.Apply(routes...)
	for i := range 24 {
		h.DialFrom(t, fmt.Sprint("127.1.0.", i+1), gateway.Addr).Send(h.Head(fmt.Sprintf("GET /r%d HTTP/1.1", i)))
	}
	for range 16 {
		h.Dial(t, gateway.Addr).Send(h.Head("GET /sick HTTP/1.1"))
	}
	hung.awaitOpen(t, 24)
	streaming.awaitOpen(t, 16)
	h.Get(t, gateway.URL).Want(200)
	hung.awaitOpen(t, 23)
	h.Equal(t, "the neighbour's requests", streaming.open.Load(), 16)
}

func TestARelayCannotTakeEveryDescriptor(t *testing.T) {
	t.Parallel()
	gateway, port := start(t, h.ProxyOptions{Workers: 2, Descriptors: 512}, "", newSick(t, "").Addr), h.NewPort()
	gateway.Apply(h.Listener("tcp", port, "TCP", ""), h.Forward("tcp", "sick"), h.Listener("udp", port, "UDP", ""),
		h.Forward("udp", "udp"), h.Cluster("udp", ""), h.Endpoints("udp", h.NewUDPBackend(t)))
	load := h.StartHTTPLoad(t, "PUT", gateway.URL, h.ClientOptions{})
	var relayed []*h.Conn
	for range 300 {
		if conn, err := h.TryDial(t, h.Local(port)); err == nil {
			relayed = append(relayed, conn)
		}
	}
	awaitActions(t, gateway, "descriptors", 50)
	closeAll(relayed)
	before := int(gateway.Metric("cuttle_overload_actions_total", "descriptors"))
	for i := range 600 {
		h.DialUDP(t, h.Local(port)).Write([]byte("x"))
		if i%50 == 0 {
			load.Await(6)
		}
	}
	awaitActions(t, gateway, "descriptors", before+50)
	load.Stop()
}

// limitPorts leaves the whole network 400 local ports, so its test must run alone.
func limitPorts(t *testing.T) {
	const setting = "/proc/sys/net/ipv4/ip_local_port_range"
	usual, err := os.ReadFile(setting)
	h.Must(t, err)
	t.Cleanup(func() { h.Must(t, os.WriteFile(setting, usual, 0)) })
	h.Must(t, os.WriteFile(setting, []byte("61000 61399"), 0))
}

func TestIdleConnectionsAreNoShortageOfPorts(t *testing.T) {
	limitPorts(t)
	release := make(chan bool)
	backend := h.Serve(t, "app", func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/sick" {
			<-release
		}
	})
	gateway := start(t, h.ProxyOptions{Workers: 1}, "", backend.Addr)
	for range 3 {
		openStreams(t, ownAddress, gateway.Addr)
	}
	awaitActions(t, gateway, "ports", 1)
	// Another address is still admitted, and takes the count past the mark.
	for range 10 {
		h.Dial(t, gateway.Addr).Send(h.Head("GET /sick HTTP/1.1"))
	}
	awaitPorts := func(least, most float64) {
		t.Helper()
		h.Eventually(t, func() error {
			if used := gateway.Metric("cuttle_budget_used", "ports"); used < least || used > most {
				return fmt.Errorf("%.0f ports are in use", used)
			}
			return nil
		})
	}
	awaitPorts(330, 360)
	close(release)
	// Their timeout would close all at once.
	awaitPorts(160, 319)
}

func TestOneUserCannotTakeEveryPortToABackend(t *testing.T) {
	limitPorts(t)
	backend := h.NewBackend(t, "app")
	gateway := start(t, h.ProxyOptions{Workers: 1}, "", backend.Addr)
	for range 4 {
		frames := h.DialFrom(t, ownAddress, gateway.Addr).AsHTTP2Client()
		for i := range uint32(128) {
			frames.Headers(2*i+1, false, h.RequestFields("POST", "/sick")...)
		}
	}
	awaitActions(t, gateway, "ports", 100)
	h.Equal(t, "answers", h.NewClient(t, h.ClientOptions{}).Tally(50, gateway.URL+"/sick"), map[string]int{"app": 50})
	h.Equal(t, "ejections", gateway.Metric("cuttle_backend_ejections_total"), 0)
}

func TestLongConnectionsSpreadEvenlyOverTheWorkers(t *testing.T) {
	t.Parallel()
	const workers = 4
	gateway := start(t, h.ProxyOptions{Workers: workers}, "", h.NewAddr())
	// Each worker has an epoll instance, whose entry in /proc lists what it watches.
	watched := func() map[string]int {
		counts, folder := map[string]int{}, fmt.Sprintf("/proc/%d/fdinfo/", gateway.PID())
		entries, err := os.ReadDir(folder)
		h.Must(t, err)
		for _, entry := range entries {
			info, _ := os.ReadFile(folder + entry.Name())
			counts[entry.Name()] = strings.Count(string(info), "tfd:")
		}
		return counts
	}
	before := watched()
	for round := 1; round <= 3; round++ {
		for range workers {
			h.NewClient(t, h.ClientOptions{Version: h.HTTP2}).Get(gateway.URL + "/live").Want(200)
		}
		var gained []int
		for descriptor, count := range watched() {
			if count > before[descriptor] {
				gained = append(gained, count-before[descriptor])
			}
		}
		h.Equal(t, "each worker's connections", gained, []int{round, round, round, round})
	}
}
