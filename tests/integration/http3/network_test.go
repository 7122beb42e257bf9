package http3

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/quicvarint"
)

const large = 8 << 20

func TestLargeBodiesSurviveLossAndChangesOfAddress(t *testing.T) {
	e := start(t, "", transfer)
	n := newNAT(t, e.Addr, 0.02, 1500)
	// If the little that a new address may be sent is lost, only the client can go on.
	c := e.dialWith(n.Addr, e.ca.ClientConfig("a.test"), &quic.Config{KeepAlivePeriod: time.Second})
	sent, err := io.ReadAll(c.Open("POST", e.URL+"/up", content(large)).Body)
	h.Must(t, err)
	h.Equal(t, "the upload", string(sent), digest(content(large)))
	h.Equal(t, "the download", digest(c.Open("GET", fmt.Sprint(e.URL, "/down?size=", large), nil).Body), digest(content(large)))
	n.wantTrouble()
	h.Equal(t, "handshakes", e.Metric("cuttle_tls_handshakes_total"), 1)
}

func TestWhatWasOnItsWayToTheOldAddressIsSentAgain(t *testing.T) {
	release := make(chan bool)
	e := start(t, "", func(w http.ResponseWriter, r *http.Request) {
		h.Flush(w)
		<-release
		io.Copy(w, content(100000))
	})
	n := newNAT(t, e.Addr, 0, math.MaxInt)
	c := e.dialWith(n.Addr, e.ca.ClientConfig("a.test"), &quic.Config{KeepAlivePeriod: 200 * time.Millisecond, DisablePathMTUDiscovery: true})
	response := c.Open("GET", e.URL, nil)
	n.locked(func() { n.mtu = 1000 })
	close(release)
	n.awaitLosses(8)
	n.locked(func() { n.mtu = 0; n.move() })
	h.Equal(t, "the download", digest(response.Body), digest(content(100000)))
}

// Loss keeps the congestion window far below such a head.
func TestALongHeadIsSentThroughLoss(t *testing.T) {
	long := strings.Repeat("~", 60000)
	e := start(t, "", func(w http.ResponseWriter, r *http.Request) { w.Header().Set("X-Long", long) })
	c := e.dialWith(newNAT(t, e.Addr, 0.05, math.MaxInt).Addr, e.ca.ClientConfig("a.test"), nil)
	for range 5 {
		h.Equal(t, "the field's length", len(c.Get(e.URL).Header.Get("X-Long")), len(long))
	}
}

// Each move also takes a new connection ID. Half of them lead to the other worker's socket.
func TestAConnectionStaysOnItsWorkerWhereverTheClientMoves(t *testing.T) {
	e := start(t, "", h.ServeEcho)
	for round := 1; e.unmatched("forward") == 0; round++ {
		c := e.dial()
		c.Get(e.URL).Want(200)
		for _, ip := range []string{"127.3.0.1", "127.3.0.2"} {
			path, err := c.quic.AddPath(socket(t, ip))
			h.Must(t, err)
			h.Must(t, path.Probe(h.Context(t)))
			h.Must(t, path.Switch())
			h.Eventually(t, func() error {
				if got := c.Get(e.URL).Echo().Header.Get("X-Forwarded-For"); got != ip {
					return fmt.Errorf("the client is %s, not %s", got, ip)
				}
				return nil
			})
		}
		if round == 30 {
			t.Fatal("no datagram was passed on")
		}
	}
}

func TestAClientThatKeepsMovingIsServedAndThenSentAway(t *testing.T) {
	e := start(t, "", h.ServeEcho)
	n := newNAT(t, e.Addr, 0, math.MaxInt)
	c := e.dialWith(n.Addr, e.ca.ClientConfig("a.test"), nil)
	for i := 1; i <= 15; i++ {
		h.Eventually(t, func() error {
			if got, want := c.Get(e.URL).Echo().Header.Get("X-Forwarded-For"), fmt.Sprint("127.2.0.", i); got != want {
				return fmt.Errorf("the client is %s, not %s", got, want)
			}
			return nil
		})
		n.locked(n.move)
	}
	// At the sixteenth address it is asked to connect anew.
	h.Eventually(t, func() error {
		if _, err := c.Try("GET", e.URL, ""); err == nil {
			return fmt.Errorf("no GOAWAY")
		}
		return nil
	})
}

func TestANewPathMayHaveTheSmallestMTU(t *testing.T) {
	e := start(t, "", transfer)
	n := newNAT(t, e.Addr, 0, math.MaxInt)
	c := e.dialWith(n.Addr, e.ca.ClientConfig("a.test"), &quic.Config{InitialPacketSize: 1200, DisablePathMTUDiscovery: true})
	for range 2 {
		h.Equal(t, "the download", digest(c.Open("GET", e.URL+"/down?size=1000000", nil).Body), digest(content(1000000)))
		n.locked(func() { n.mtu = 1232; n.move() })
	}
}

func TestALatePacketToARetiredIDIsIgnored(t *testing.T) {
	e := start(t, "", transfer)
	n := newNAT(t, e.Addr, 0, math.MaxInt)
	c := e.dialWith(n.Addr, e.ca.ClientConfig("a.test"), nil)
	c.Get(e.URL).Want(200)
	var late []byte
	n.locked(func() { n.divert = func(data []byte) { late = data } })
	// quic-go changes its ID after 15,000 packets at most.
	sent, err := io.ReadAll(c.Open("POST", e.URL+"/up", content(24<<20)).Body)
	h.Must(t, err)
	h.Equal(t, "the upload", string(sent), digest(content(24<<20)))
	dropped := e.unmatched("drop")
	n.locked(func() { n.back.WriteToUDP(late, n.server) })
	e.AwaitMetric(dropped+1, "cuttle_quic_unmatched_datagrams_total", "drop")
	c.Get(e.URL).Want(200)
}

// Each response's end follows its body in a packet of its own, and each upload is answered early.
// There are far more of them than the 128 streams that a client may have open.
func TestStreamsEndThroughHeavyLoss(t *testing.T) {
	e := start(t, "head_timeout {seconds: 600}", func(w http.ResponseWriter, r *http.Request) {
		io.WriteString(w, "body")
		h.Flush(w)
		time.Sleep(time.Millisecond)
	}, h.Route("refuse", `attachments {listener: "site"} rules {matches {path_prefix: "/refuse"} failure: "no"}`))
	n := newNAT(t, e.Addr, 0.1, math.MaxInt)
	c := e.dialWith(n.Addr, e.ca.ClientConfig("a.test"), nil)
	load := h.StartLoad(t, 8, func() error {
		return errors.Join(h.HasStatus(200)(c.Try("GET", e.URL, "")),
			h.HasStatus(500)(c.Try("POST", e.URL+"/refuse", strings.Repeat("a", 20000))))
	})
	load.Await(400)
	load.Stop()
	n.locked(func() { n.loss = 0 })
	for range 128 {
		c.open(t, request("GET")[:1])
	}
}

// Loss keeps the congestion window full, so that the proxy has unsent bytes when it resets a stream.
func TestResponsesThatBreakOffNeverSeemWhole(t *testing.T) {
	e := start(t, "", func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.ParseInt(r.Header.Get("X-Size"), 10, 64)
		io.Copy(w, content(size))
		h.Flush(w)
		panic(http.ErrAbortHandler)
	})
	for size, loss := range map[string]float64{"100": 0.1, "200": 0.1, "40000": 0.03} {
		c := e.dialWith(newNAT(t, e.Addr, loss, math.MaxInt).Addr, e.ca.ClientConfig("a.test"), nil)
		// Together they stay below a connection's limit on resets.
		const rounds, streams = 20, 32
		for range rounds {
			ends := make(chan error, streams)
			for range streams {
				stream := c.open(t, request("GET", "x-size: "+size))
				stream.Close()
				go func() { _, err := io.ReadAll(stream); ends <- err }()
			}
			for range streams {
				if err := <-ends; !errors.As(err, new(*quic.StreamError)) {
					t.Fatalf("a response of %s bytes ended with %v, and no reset", size, err)
				}
			}
		}
	}
}

func TestAQuietRequestOutlastsTheIdleTimeout(t *testing.T) {
	e := start(t, "idle_timeout {seconds: 3}", func(http.ResponseWriter, *http.Request) { time.Sleep(4 * time.Second) })
	c := e.dial()
	c.Get(e.URL).Want(200)
	e.AwaitMetric(0, "cuttle_quic_connections")
}

func TestPingsDoNotKeepAnIdleConnection(t *testing.T) {
	e := start(t, "idle_timeout {seconds: 2}", h.ServeEcho)
	c := e.dialWith(e.Addr, e.ca.ClientConfig("a.test"), &quic.Config{KeepAlivePeriod: 100 * time.Millisecond})
	h.Receive(t, "the connection's end", c.quic.Context().Done())
}

func TestAnIdleConnectionGetsGOAWAYBeforeItIsClosed(t *testing.T) {
	bare := start(t, "idle_timeout {seconds: 2}", h.ServeEcho).dialQUIC()
	control, err := bare.AcceptUniStream(h.Context(t))
	h.Must(t, err)
	received, _ := io.ReadAll(control)
	h.Contains(t, "the control stream", string(received), string(quicvarint.Append(nil, 1<<62-4)))
}

const page = `<script>
async function run() {
  const size = %d
  const down = await (await fetch("/down?size=" + size)).arrayBuffer()
  const up = await (await fetch("/up", {method: "POST", body: down})).text()
  const protocols = new Set(performance.getEntries().map((entry) => entry.nextHopProtocol).filter(Boolean))
  return [...protocols] + " " + up
}
run().catch(String).then((body) => fetch("/result", {method: "POST", body}))
</script>`

func TestChromiumFetchesAndUploadsThroughLossAndAChangeOfAddress(t *testing.T) {
	result := make(chan string, 1)
	e := start(t, "", func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			fmt.Fprintf(w, page, large)
		case "/result":
			body, _ := io.ReadAll(r.Body)
			result <- string(body)
		default:
			transfer(w, r)
		}
	})
	// Nothing takes TCP at the NAT's port.
	n := newNAT(t, e.Addr, 0.02, 3000)
	h.StartChromium(t, "--origin-to-force-quic-on=a.test:443", "--host-resolver-rules=MAP a.test "+n.Addr,
		"--ignore-certificate-errors-spki-list="+e.keyHash(), "https://a.test/")
	h.Equal(t, "what the page found", h.Receive(t, "the page", result), "h3 "+digest(content(large)))
	n.wantTrouble()
}
