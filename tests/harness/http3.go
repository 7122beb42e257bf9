package harness

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
)

// AllVersions is for tests in a package that calls ServeHTTP3Too.
var AllVersions = []Version{HTTP1, HTTP2, HTTP3}

// A twin listens this far above its Site.
const twinOffset = 12000

var twins bool

// ServeHTTP3Too gives each plain Site a twin: an HTTPS listener with HTTP/3 and the same routes. An
// HTTP3 client takes an http URL for that of the twin. Call it in TestMain.
func ServeHTTP3Too() { twins = true }

func (s Site) twin(ca *Cert) []Resource {
	clients := "clients {http3: true "
	fields := clients + "} " + s.Listener
	if strings.Contains(s.Listener, "clients {") {
		fields = strings.Replace(s.Listener, "clients {", clients, 1)
	}
	return []Resource{ca.Issue("twin.test").Secret("twin"),
		Listener("twin", s.Port+twinOffset, "HTTPS", fields+` tls {certificates: "twin"}`)}
}

var siteAttachment = regexp.MustCompile(`attachments \{listener: "site"([^}]*)\}`)

func attachToTwin(route string) string {
	if !twins {
		return route
	}
	return siteAttachment.ReplaceAllString(route, `$0 attachments {listener: "twin"$1}`)
}

// http3Transport gives each connection a socket of its own, so that they spread over the workers.
type http3Transport struct {
	*http3.Transport
	mutex   sync.Mutex
	sockets []net.PacketConn
}

func newHTTP3Transport(options ClientOptions) *http3Transport {
	config := cmp.Or(options.TLS.Clone(), &tls.Config{InsecureSkipVerify: true})
	t := &http3Transport{Transport: &http3.Transport{TLSClientConfig: config, DisableCompression: true}}
	t.QUICConfig = &quic.Config{HandshakeIdleTimeout: Patience, MaxIdleTimeout: Patience}
	t.Dial = func(ctx context.Context, addr string, config *tls.Config, quicConfig *quic.Config) (*quic.Conn, error) {
		remote, err := net.ResolveUDPAddr("udp", cmp.Or(options.Addr, addr))
		if err != nil {
			return nil, err
		}
		socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.ParseIP(options.From)})
		if err != nil {
			return nil, err
		}
		t.mutex.Lock()
		t.sockets = append(t.sockets, socket)
		t.mutex.Unlock()
		return (&quic.Transport{Conn: socket}).Dial(ctx, remote, config, quicConfig)
	}
	return t
}

func (t *http3Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme == "http" {
		request = request.Clone(request.Context())
		host := request.URL.Host
		request.URL.Scheme = "https"
		request.URL.Host = net.JoinHostPort(HostOf(host), fmt.Sprint(PortOf(host)+twinOffset))
	}
	return t.Transport.RoundTrip(request)
}

// CloseIdleConnections is called when the test ends.
func (t *http3Transport) CloseIdleConnections() {
	t.Close()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, socket := range t.sockets {
		socket.Close()
	}
}
