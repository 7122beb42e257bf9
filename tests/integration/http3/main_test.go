// Package http3 tests what HTTP/3 and QUIC add to cuttle-proxy, with quic-go and Chromium. The tests
// of filters, and those of each pairing of versions, have an HTTP/3 client too.
package http3

import (
	"bytes"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"sync"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
)

func TestMain(m *testing.M) { h.Main(m) }

// edge is a proxy with two workers, and an HTTPS listener with HTTP/3.
type edge struct {
	*h.Gateway
	t        *testing.T
	ca, cert *h.Cert
}

// start takes further fields of the listener's clients.
func start(t *testing.T, clients string, handler http.HandlerFunc, others ...h.Resource) *edge {
	t.Parallel()
	e := &edge{t: t, ca: h.NewCA(t)}
	e.cert = e.ca.Issue("127.0.0.1", "a.test", "b.test")
	site := h.Site{Cert: e.cert, Listener: "clients {http3: true " + clients + "}", Others: others}
	e.Gateway = site.Start(t, h.Serve(t, "app", handler).Addr)
	return e
}

// listener returns another on the edge's port, with its route.
func (e *edge) listener(name, fields, tlsFields string) []h.Resource {
	return []h.Resource{h.Forward(name, "site"),
		h.Listener(name, e.Port, "HTTPS", fields+` tls {certificates: "site" `+tlsFields+`}`)}
}

func (e *edge) client(version h.Version) *h.Client {
	return h.NewClient(e.t, h.ClientOptions{Version: version, TLS: e.ca.ClientConfig("")})
}

// socket returns one that can dial from this address.
func socket(t *testing.T, ip string) *quic.Transport {
	udp, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.ParseIP(ip)})
	h.Must(t, err)
	t.Cleanup(func() { udp.Close() })
	return &quic.Transport{Conn: udp}
}

// conn is one connection, which is never dialled again.
type conn struct {
	*h.Client
	quic *quic.Conn
	http *http3.ClientConn
}

func (e *edge) tryDial(addr string, config *tls.Config, options *quic.Config) (*conn, error) {
	config.NextProtos = []string{"h3"}
	remote, err := net.ResolveUDPAddr("udp", addr)
	h.Must(e.t, err)
	c := &conn{Client: h.NewClient(e.t, h.ClientOptions{})}
	if options == nil {
		options = &quic.Config{}
	}
	options.HandshakeIdleTimeout, options.MaxIdleTimeout = h.Patience, h.Patience
	if c.quic, err = socket(e.t, "127.0.0.1").Dial(h.Context(e.t), remote, config, options); err != nil {
		return nil, err
	}
	e.t.Cleanup(func() { c.quic.CloseWithError(0x100, "") })
	c.http = (&http3.Transport{DisableCompression: true}).NewClientConn(c.quic)
	c.Transport = c.http
	return c, nil
}

func (e *edge) dialWith(addr string, config *tls.Config, options *quic.Config) *conn {
	e.t.Helper()
	c, err := e.tryDial(addr, config, options)
	h.Must(e.t, err)
	return c
}

func (e *edge) dial() *conn { return e.dialWith(e.Addr, e.ca.ClientConfig("a.test"), nil) }

// dialQUIC returns a connection on which nothing has been sent.
func (e *edge) dialQUIC() *quic.Conn {
	remote, err := net.ResolveUDPAddr("udp", e.Addr)
	h.Must(e.t, err)
	config := e.ca.ClientConfig("a.test")
	config.NextProtos = []string{"h3"}
	bare, err := socket(e.t, "127.0.0.1").Dial(h.Context(e.t), remote, config, &quic.Config{HandshakeIdleTimeout: h.Patience, KeepAlivePeriod: 200 * time.Millisecond})
	h.Must(e.t, err)
	return bare
}

// keyHash is how Chromium is told to trust the certificate.
func (e *edge) keyHash() string {
	hash := sha256.Sum256(e.cert.X509.RawSubjectPublicKeyInfo)
	return base64.StdEncoding.EncodeToString(hash[:])
}

func (e *edge) unmatched(action string) float64 {
	return e.Metric("cuttle_quic_unmatched_datagrams_total", action)
}

func skipIfSanitized(t *testing.T) {
	if h.Sanitized() {
		t.Skip("a sanitizer's own memory would count")
	}
}

func content(size int64) io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{}), size) }

func digest(body io.Reader) string {
	hash := sha256.New()
	size, err := io.Copy(hash, body)
	return fmt.Sprintf("%d %x %v", size, hash.Sum(nil), err)
}

// transfer serves /down?size=N, answers /up with the digest of its body, and otherwise echoes.
func transfer(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/down":
		size, _ := strconv.ParseInt(r.URL.Query().Get("size"), 10, 64)
		io.Copy(w, content(size))
	case "/up":
		io.WriteString(w, digest(r.Body))
	default:
		h.ServeEcho(w, r)
	}
}

// nat relays datagrams. It loses a share of those in each direction, and moves to another address
// after each so many from its clients.
type nat struct {
	Addr string

	t                 *testing.T
	front             *net.UDPConn
	server            *net.UDPAddr
	loss              float64
	mutex             sync.Mutex
	moves, lost, sent int
	// A socket for each of the clients', as Chromium may connect twice, and the last one used.
	backs map[string]*net.UDPConn
	back  *net.UDPConn
	// Longer datagrams are lost, unless it is zero.
	mtu int
	// If set, it gets the client's next datagram in place of the server.
	divert func([]byte)
}

func newNAT(t *testing.T, server string, loss float64, moveEvery int) *nat {
	n := &nat{t: t, loss: loss}
	var err error
	n.server, err = net.ResolveUDPAddr("udp", server)
	h.Must(t, err)
	n.front = socket(t, "127.0.0.1").Conn.(*net.UDPConn)
	n.Addr = n.front.LocalAddr().String()
	n.move()
	t.Cleanup(func() { n.locked(n.move) })
	go n.relay(n.front, 1, func(data []byte, from *net.UDPAddr) {
		if n.sent++; n.sent%moveEvery == 0 {
			n.move()
		}
		if n.divert != nil {
			n.divert(bytes.Clone(data))
			n.divert = nil
			return
		}
		n.back = n.backFor(from)
		n.back.WriteToUDP(data, n.server)
	})
	return n
}

func (n *nat) locked(do func()) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	do()
}

func (n *nat) move() {
	for _, back := range n.backs {
		back.Close()
	}
	n.backs = map[string]*net.UDPConn{}
	n.moves++
}

func (n *nat) backFor(client *net.UDPAddr) *net.UDPConn {
	if back := n.backs[client.String()]; back != nil {
		return back
	}
	back, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 2, 0, byte((n.moves-1)%200+1))})
	if err != nil {
		panic(err)
	}
	n.backs[client.String()] = back
	go n.relay(back, uint64(n.moves)+1, func(data []byte, _ *net.UDPAddr) { n.front.WriteToUDP(data, client) })
	return back
}

func (n *nat) relay(from *net.UDPConn, seed uint64, send func([]byte, *net.UDPAddr)) {
	random, buffer := rand.New(rand.NewPCG(seed, 0)), make([]byte, 2048)
	for {
		size, sender, err := from.ReadFromUDP(buffer)
		if err != nil {
			return
		}
		n.locked(func() {
			if random.Float64() < n.loss || (n.mtu > 0 && size > n.mtu) {
				n.lost++
			} else {
				send(buffer[:size], sender)
			}
		})
	}
}

func (n *nat) awaitLosses(count int) {
	h.Eventually(n.t, func() (err error) {
		n.locked(func() {
			if n.lost < count {
				err = fmt.Errorf("%d datagrams were lost", n.lost)
			}
		})
		return err
	})
}

// wantTrouble requires that it has lost datagrams, and has moved.
func (n *nat) wantTrouble() {
	n.locked(func() {
		if n.lost < 20 || n.moves < 2 {
			n.t.Errorf("the NAT lost %d datagrams, and had %d addresses", n.lost, n.moves)
		}
	})
}
