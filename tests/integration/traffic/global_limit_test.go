package traffic

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"strings"
	"syscall"
	"testing"

	h "cuttle.dev/tests/harness"
)

const storeFailures = "cuttle_filter_rate_limit_store_failures_total"

func startValkey(t *testing.T, port int, flags ...string) *h.Process {
	t.Helper()
	server := h.Start(t, "valkey-server", append([]string{
		"--port", fmt.Sprint(port), "--bind", "127.0.0.1", "--save", "", "--dir", t.TempDir(),
	}, flags...)...)
	server.AwaitOutput("Ready to accept connections")
	return server
}

// global returns the keys for a store. It has the longest timeout, unless more gives one.
func global(address, prefix, more string) string {
	if !strings.Contains(more, "timeout") {
		more += `, "timeout": "5s"`
	}
	return fmt.Sprintf(`, "scope": "global", "store": {"address": %q, "keyPrefix": %q %s}`, address, prefix, more)
}

// awaitTrouble reads ACKs until one has this trouble or, for "", none. It returns the message.
func awaitTrouble(t *testing.T, gateway *h.Gateway, text string) string {
	t.Helper()
	for ack := gateway.Offer(); ; ack = gateway.Stream.AwaitAck(gateway.Version) {
		if text == "" && len(ack.Failures) == 0 {
			return ""
		}
		if text != "" && len(ack.Failures) == 1 && strings.Contains(ack.Failures[0].Message, text) {
			h.Equal(t, "reason", ack.Failures[0].Reason, "REASON_DEGRADED")
			return ack.Failures[0].Message
		}
	}
}

// startTroubled is Start for a filter whose trouble may already be in the first ACK.
func startTroubled(t *testing.T, config string, fields ...string) *h.Gateway {
	gateway := h.Filtered(filter("rate_limit", limit(0, ""))).Start(t, h.NewBackend(t, "a").Addr)
	gateway.Offer(filter("rate_limit", config, fields...))
	return gateway
}

func TestTwoProxiesHoldOneLimit(t *testing.T) {
	t.Parallel()
	port := h.NewPort()
	startValkey(t, port)
	backend := h.NewBackend(t, "a")
	start := func(host, prefix string) *h.Gateway {
		config := limit(250, global(fmt.Sprint(host, ":", port), prefix, ""))
		return h.Filtered(filter("rate_limit", config)).Start(t, backend.Addr)
	}
	one, two := start("127.0.0.1", "shop"), start("localhost", "shop")
	h.Equal(t, "statuses", crowd(t, one, two), map[int]int{200: 250, 429: 150})
	h.Equal(t, "requests at the backend", backend.Requests.Load(), 250)
	h.Get(t, start("127.0.0.1", "blog").URL).Want(200)

	one.Apply(filter("rate_limit", limit(252, global(h.Local(port), "shop", ""))))
	h.Equal(t, "with two more allowed", passing(t, h.NewClient(t, h.ClientOptions{}), 5, one.URL), 2)
}

func TestGlobalTokensReturnAndWindowsFollowTheEpoch(t *testing.T) {
	t.Parallel()
	port := h.NewPort()
	startValkey(t, port)
	checkAlgorithms(t, func(algorithm string) string { return global(h.Local(port), algorithm, "") })
}

func TestStoreHoldsOnlyExpiringDigestsUnderThePrefix(t *testing.T) {
	t.Parallel()
	port := h.NewPort()
	// The rights that the manual lists.
	startValkey(t, port, strings.Fields("--user limiter on >hunter2 ~shop:* +eval +time +get +set +select")...)
	config := limit(1, `, "by": ["header"], "header": "X-Key"`+
		global(h.Local(port), "shop", `, "username": "limiter", "passwordCredential": "p", "database": 3`))
	gateway := h.Filtered(filter("rate_limit", config, h.Credential("p", "hunter2"))).Start(t, h.NewBackend(t, "a").Addr)
	client := h.NewClient(t, h.ClientOptions{})
	h.Equal(t, "one key", passing(t, client, 2, gateway.URL, "X-Key: private-1"), 1)
	h.Equal(t, "another", passing(t, client, 2, gateway.URL, "X-Key: private-2"), 1)

	// Proxies of two versions must agree on it. The parts are route, rule, client, header and principal.
	var parts []byte
	for _, part := range []string{"", "", "", "private-1", ""} {
		parts = append(binary.LittleEndian.AppendUint64(parts, uint64(len(part))), part...)
	}
	digest := sha256.Sum256(parts)
	key := "shop:" + base64.RawURLEncoding.EncodeToString(digest[:])
	h.Eventually(t, func() error {
		dump := h.Dial(t, h.Local(port)).Send("SELECT 3\r\nKEYS *\r\nINFO keyspace\r\nQUIT\r\n").Rest()
		if strings.Count(dump, "\nshop:") != 2 || !strings.Contains(dump, key) || strings.Contains(dump, "private") || !strings.Contains(dump, "db3:keys=2,expires=2") {
			return fmt.Errorf("the store holds %s", dump)
		}
		return nil
	})
}

func TestStoreOutage(t *testing.T) {
	t.Parallel()
	for failOpen, status := range map[bool]int{true: 200, false: 503} {
		t.Run(fmt.Sprint("failOpen=", failOpen), func(t *testing.T) {
			t.Parallel()
			port := h.NewPort()
			gateway := startTroubled(t, limit(1, global(h.Local(port), "p", fmt.Sprintf(`, "failOpen": %v`, failOpen))))
			client := h.NewClient(t, h.ClientOptions{Version: h.HTTP2})
			// Down from the start, and then lost while in use.
			for round := range 2 {
				h.Contains(t, "the status", awaitTrouble(t, gateway, "Connection refused"), h.Local(port))
				client.Get(gateway.URL).Want(status)
				client.Get(gateway.URL).Want(status)
				h.Equal(t, "failures", gateway.Metric(storeFailures), float64(2*round+2))

				server := startValkey(t, port)
				awaitTrouble(t, gateway, "")
				h.Equal(t, "with the store up", passing(t, client, 3, gateway.URL), 1)
				server.Kill()
			}
		})
	}
}

func TestFrozenStoreBlocksNoWorker(t *testing.T) {
	t.Parallel()
	port := h.NewPort()
	server := startValkey(t, port)
	backend := h.NewBackend(t, "a")
	site := h.Filtered(filter("rate_limit", limit(100, global(h.Local(port), "p", ""))))
	site.Workers = 1
	site.Others = append(site.Others, route("free", h.To("site")))
	gateway := site.Start(t, backend.Addr)
	h.Get(t, gateway.URL).Want(200)

	server.Signal(syscall.SIGSTOP)
	defer server.Signal(syscall.SIGCONT)
	// The first waits, the second is given up by its client, and the third overtakes both.
	client := h.Dial(t, gateway.Addr).AsHTTP2Client()
	client.Headers(1, true, h.RequestFields("GET", "/")...)
	client.Headers(3, true, h.RequestFields("GET", "/")...)
	h.Must(t, client.WriteRSTStream(3, 0))
	client.Headers(5, true, h.RequestFields("GET", "/free")...)
	h.Equal(t, "the first stream to be answered", client.Next().Stream, 5)
	// The config that it waits in is replaced.
	gateway.Offer(filter("rate_limit", limit(100, global(h.Local(port), "p", `, "timeout": "50ms"`))))
	h.Get(t, gateway.URL).Want(503)
	awaitTrouble(t, gateway, "it does not answer")
	h.Equal(t, "the request that waited", client.Outcome(1), "503")

	server.Signal(syscall.SIGCONT)
	h.Await(t, h.ServedBy("a"), gateway.URL)
}

func TestWrongStorePasswordIsReportedAndNotShown(t *testing.T) {
	t.Parallel()
	port := h.NewPort()
	startValkey(t, port, "--requirepass", "right")
	config := limit(1, global(h.Local(port), "p", `, "passwordCredential": "p"`))
	gateway := startTroubled(t, config, h.Credential("p", "hunter2"))
	message := awaitTrouble(t, gateway, "WRONGPASS")
	if strings.Contains(message+gateway.Output(), "hunter2") {
		t.Errorf("the password is in the log or in %q", message)
	}
	h.Get(t, gateway.URL).Want(503)
	gateway.Offer(filter("rate_limit", config, h.Credential("p", "right")))
	h.Equal(t, "with the right one", passing(t, h.NewClient(t, h.ClientOptions{}), 3, gateway.URL), 1)
}

func TestTenantsStoreMayNotBeLocal(t *testing.T) {
	t.Parallel()
	port := h.NewPort()
	startValkey(t, port)
	gateway := startTroubled(t, limit(1, global(fmt.Sprint("localhost:", port), "p", "")), "refuse_local: true")
	awaitTrouble(t, gateway, "loopback or link-local")
	h.Get(t, gateway.URL).Want(503)

	ack := gateway.Offer(filter("rate_limit", limit(1, global(h.Local(port), "p", "")), "refuse_local: true"))
	h.Contains(t, "the ACK", fmt.Sprint(ack.Failures), "store.address: must not be loopback")
	h.Get(t, gateway.URL).Want(500)
	// The one connection is this one.
	h.Contains(t, "the store's counters", h.Dial(t, h.Local(port)).Send("INFO stats\r\nQUIT\r\n").Rest(), "total_connections_received:1\r")
}

func TestServerThatIsNoStoreIsDropped(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]string{
		"HTTP":           h.OK("private"),
		"long string":    "$1000000000\r\n" + strings.Repeat("private", 3000),
		"long array":     "*1000000000\r\n",
		"deep array":     strings.Repeat("*1\r\n", 5000),
		"unasked reply":  ":0\r\n:0\r\n",
		"quoted command": "-ERR unknown command, with args 'private'\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := h.Listen(t)
			gateway := startTroubled(t, limit(1, global(server.Addr, "p", "")))
			conn := server.Accept()
			server.Close()
			_, _ = conn.Write([]byte(answer)) // the proxy may hang up before the end
			conn.Rest()
			if message := awaitTrouble(t, gateway, "is failing"); strings.Contains(message, "private") || strings.HasSuffix(message, "does not answer") {
				t.Errorf("the status says %q", message)
			}
			h.Get(t, gateway.URL).Want(503)
		})
	}
}

func TestWaitingRequestsAreBounded(t *testing.T) {
	t.Parallel()
	server := h.Listen(t)
	gateway := startTroubled(t, limit(1, global(server.Addr, "p", "")))
	store := server.Accept().Send(":0\r\n") // to the probe, and then nothing
	server.Close()
	for range 42 {
		client := h.Dial(t, gateway.Addr).AsHTTP2Client()
		for i := range uint32(100) {
			client.Headers(2*i+1, true, h.RequestFields("GET", "/")...)
		}
	}
	h.Eventually(t, func() error {
		if n := gateway.Metric(storeFailures); n < 4200-4096 {
			return fmt.Errorf("%v requests were turned away", n)
		}
		return nil
	})
	sent := store.Rest()
	if calls := strings.Count(sent, "\np:") - strings.Count(sent, "\np:probe"); calls == 0 || calls > 4096 {
		t.Errorf("%d calls were sent without an answer", calls)
	}
	gateway.AwaitMetric(4200, storeFailures)
}

func TestLateStoreIsReported(t *testing.T) {
	t.Parallel()
	port := h.NewPort()
	startValkey(t, port)
	gateway := startTroubled(t, limit(1000, global(h.Local(port), "p", `, "timeout": "100ms", "failOpen": true`)))
	admin := h.Dial(t, h.Local(port))
	h.Eventually(t, func() error {
		admin.Send("CLIENT PAUSE 300\r\n").Expect("+OK\r\n")
		h.Get(t, gateway.URL).Want(200)
		if failures := fmt.Sprint(gateway.Offer().Failures); !strings.Contains(failures, "later than store.timeout") {
			return fmt.Errorf("the status says %s", failures)
		}
		return nil
	})
}
