// Sends generated streams of requests through cuttle-proxy, once to net/http and once to nginx. Both
// must read the requests that Cuttle's access log says it forwarded, and those that were meant.
package framing

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/net/http2"

	h "cuttle.dev/tests/harness"
)

const (
	// How many seeds to try. Default: 1.
	seedsVar = "CUTTLE_FRAMING_SEEDS"

	scriptsPerSeed = 600
)

func TestMain(m *testing.M) { h.MainWithNginx(m) }

// Each script comes from an address of its own, by which the log and the backend tell them apart.
func clientOf(index int) string { return fmt.Sprintf("127.1.%d.%d", index/250, 1+index%250) }

// sendHTTP1 writes the pieces, and waits until the proxy is done with them.
func sendHTTP1(from, addr string, pieces []string) error {
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(from)}}
	conn, err := dialer.Dial("tcp", addr)
	if err != nil {
		return err
	}
	defer conn.Close()
	// Writes fail, and reads too, once the proxy has refused something and closed.
	_ = conn.SetDeadline(time.Now().Add(h.Patience))
	for _, piece := range pieces {
		_, _ = io.WriteString(conn, piece)
		time.Sleep(time.Millisecond) // so that most pieces are read by themselves; no result depends on it
	}
	_ = conn.(*net.TCPConn).CloseWrite()
	if _, err := io.Copy(io.Discard, conn); h.IsTimeout(err) {
		return err
	}
	return nil
}

func sendHTTP2(t *testing.T, from, addr string, streams []stream) {
	conn := h.DialFrom(t, from, addr)
	defer conn.Close()
	frames := conn.AsHTTP2Client()
	for i, s := range streams {
		// Writes fail once the proxy has refused something and closed.
		id, open := uint32(2*i+1), s.trailers != nil || s.cancelled
		_ = frames.TryHeaders(id, !open && s.data == nil, s.fields...)
		for j, data := range s.data {
			_ = frames.WriteData(id, !open && j == len(s.data)-1, []byte(data))
		}
		if s.cancelled {
			_ = frames.WriteRSTStream(id, http2.ErrCodeCancel)
			continue
		}
		if s.trailers != nil {
			_ = frames.TryHeaders(id, true, s.trailers...)
		}
		frames.Outcome(id)
	}
}

type logLine struct {
	Client, Method, Path, Cause string
	Status                      int
	Bytes                       int `json:"request_bytes"`
}

// An outcome is what became of one script.
type outcome struct {
	// As the access log has them, and as the backend read them.
	forwarded []logLine
	seen      []request
	// The backend turned a request down. Each has rules of its own for methods, hosts and fields.
	refused bool
}

// play sends the scripts through a new proxy to a witness.
func play(t *testing.T, g *generator, scripts []script, backend *witness) []outcome {
	gateway := h.Site{ProxyOptions: h.ProxyOptions{Workers: 1}, Cluster: "ejection {disabled: true}",
		Others: []h.Resource{h.Settings(h.QuickStop + "access_log {}")}}.Start(t, backend.addr)
	var clients sync.WaitGroup
	defer clients.Wait()
	slots := make(chan struct{}, 8)
	for i, s := range scripts {
		if s.streams != nil {
			sendHTTP2(t, clientOf(i), gateway.Addr, s.streams)
			continue
		}
		pieces := g.cut(s.wire, 1+g.IntN(8))
		slots <- struct{}{}
		clients.Go(func() {
			if err := sendHTTP1(clientOf(i), gateway.Addr, pieces); err != nil {
				t.Errorf("sending %q: %v", pieces, err)
			}
			<-slots
		})
	}
	clients.Wait()
	// One worker logs in order, so this line comes after those of all that were answered.
	h.Get(t, gateway.URL+"/the-end").Want(200)
	gateway.AwaitOutput(`"path":"/the-end"`)
	gateway.Stop()

	logged := map[string][]logLine{}
	for text := range strings.Lines(gateway.Output()) {
		if strings.HasPrefix(text, `{"time"`) {
			var line logLine
			h.Must(t, json.Unmarshal([]byte(text), &line))
			logged[line.Client] = append(logged[line.Client], line)
		}
	}
	seen := backend.take()
	delete(seen, "127.0.0.1")
	outcomes := make([]outcome, len(scripts))
	for i := range outcomes {
		o := &outcomes[i]
		o.seen = seen[clientOf(i)]
		delete(seen, clientOf(i))
		for _, line := range logged[clientOf(i)] {
			if line.Cause == "" && line.Status == 200 {
				o.forwarded = append(o.forwarded, line)
			} else if line.Cause == "" || line.Status == 502 {
				o.refused = true
			}
		}
	}
	for _, requests := range seen {
		t.Errorf("the backend read %d requests of no client, such as %v", len(requests), requests[0])
	}
	return outcomes
}

func pathOf(r request) string {
	path, _, _ := strings.Cut(r.target, "?")
	return path
}

var slashes = regexp.MustCompile("/+")

// samePath compares the log's normalized path with the client's spelling, which a backend gets.
func samePath(normal, spelt string) bool {
	a, errA := url.PathUnescape(normal)
	b, errB := url.PathUnescape(slashes.ReplaceAllString(spelt, "/"))
	return errA == nil && errB == nil && a == b
}

// judge returns what is wrong with an outcome, if anything.
func judge(s script, o *outcome) error {
	if s.overrun != nil {
		o.seen = slices.DeleteFunc(o.seen, func(r request) bool { return r == *s.overrun })
		o.forwarded = slices.DeleteFunc(o.forwarded, func(line logLine) bool { return samePath(line.Path, pathOf(*s.overrun)) })
	}
	if !slices.EqualFunc(o.forwarded, o.seen, func(line logLine, r request) bool {
		return line.Method == r.method && samePath(line.Path, pathOf(r)) && line.Bytes == len(r.body)
	}) {
		return fmt.Errorf("read %v\nbut Cuttle logged %+v", o.seen, o.forwarded)
	}
	if !s.damaged && (o.refused || !slices.Equal(o.seen, s.want)) {
		return fmt.Errorf("read %v (refused any: %v)\nwant %v", o.seen, o.refused, s.want)
	}
	return nil
}

func TestBackendsReadTheRequestsThatCuttleRead(t *testing.T) {
	seeds, err := strconv.ParseUint(cmp.Or(os.Getenv(seedsVar), "1"), 10, 64)
	h.Must(t, err)
	for seed := range seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { trySeed(t, seed) })
	}
}

func trySeed(t *testing.T, seed uint64) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	scripts := make([]script, scriptsPerSeed)
	for i := range scripts {
		if g.oneIn(6) {
			scripts[i] = g.http2()
		} else {
			scripts[i] = g.http1()
		}
	}
	byGo, byNginx := play(t, g, scripts, startGo(t)), play(t, g, scripts, startNginx(t))

	var faults, compared, comparedDamaged, refused int
	for i, s := range scripts {
		report := func(who string, err error) {
			if err == nil {
				return
			}
			t.Errorf("script %d: %s %v\nsent %.2000q %+.200q", i, who, err, s.wire, fmt.Sprint(s.streams))
			if faults++; faults == 5 {
				t.FailNow()
			}
		}
		report("net/http", judge(s, &byGo[i]))
		report("nginx", judge(s, &byNginx[i]))
		if byGo[i].refused || byNginx[i].refused {
			refused++
			continue
		}
		if !slices.Equal(byGo[i].seen, byNginx[i].seen) {
			report("net/http", fmt.Errorf("read %v\nbut nginx read %v", byGo[i].seen, byNginx[i].seen))
		}
		compared += len(byGo[i].seen)
		if s.damaged {
			comparedDamaged += len(byGo[i].seen)
		}
	}
	t.Logf("%d requests compared, %d of them from damaged streams; a backend refused part of %d streams",
		compared, comparedDamaged, refused)
	// Agreement on nothing would prove nothing.
	if compared < scriptsPerSeed || comparedDamaged < scriptsPerSeed/20 || refused > scriptsPerSeed/20 {
		t.Error("too little was compared")
	}
}
