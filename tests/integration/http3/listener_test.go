package http3

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"syscall"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

func TestAltSvcLeadsFromTCPToHTTP3(t *testing.T) {
	e := start(t, "", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Alt-Svc", `h3=":1"`)
		h.ServeEcho(w, r)
	})
	for _, version := range []h.Version{h.HTTP1, h.HTTP2} {
		client := e.client(version)
		h.Equal(t, "Alt-Svc", client.Get(e.URL).Header["Alt-Svc"], []string{fmt.Sprintf(`h3=":%d"; ma=86400`, e.Port)})
		h.Equal(t, "behind a balancer", client.Get(e.URL, "Host: a.test").Header.Get("Alt-Svc"), `h3=":443"; ma=86400`)
	}
	echo := e.client(h.HTTP3).Get(e.URL).Echo()
	h.Equal(t, "the client", echo.Header.Get("X-Forwarded-For"), "127.0.0.1")
	h.Equal(t, "the scheme", echo.Header.Get("X-Forwarded-Proto"), "https")
	h.Equal(t, "connections", e.Metric("cuttle_quic_connections"), 1)

	e.Apply(e.listener("site", "", "")...)
	h.Equal(t, "Alt-Svc once it is off", e.client(h.HTTP2).Get(e.URL).Header.Get("Alt-Svc"), `h3=":1"`)
}

func TestAHostWithoutHTTP3IsNotServedByItsNeighbour(t *testing.T) {
	e := start(t, "", h.ServeEcho)
	e.Apply(e.listener("b", `hostname: "b.test"`, "")...)
	_, err := e.tryDial(e.Addr, e.ca.ClientConfig("b.test"), nil)
	h.Contains(t, "the handshake", fmt.Sprint(err), "unrecognized name")
	c := e.dial()
	c.Get("https://a.test/").Want(200)
	c.Get("https://b.test/").Want(421)

	e.Apply(e.listener("b", `hostname: "b.test" clients {http3: true}`, "")...)
	b := e.dialWith(e.Addr, e.ca.ClientConfig("b.test"), nil)
	b.Get("https://b.test/").Want(200)
	c.Get("https://b.test/").Want(421)
	e.Apply(e.listener("b", `hostname: "b.test"`, "")...)
	b.Get("https://b.test/").Want(421)
}

func TestClientCertificatesAreRequiredAndCheckedAgain(t *testing.T) {
	e := start(t, "", h.ServeEcho)
	clients := h.NewCA(t)
	e.Apply(append(e.listener("site", "clients {http3: true}", `client_auth: CLIENT_AUTH_REQUIRED client_cas: "ca"`),
		h.Secret("ca", clients.PEM, ""))...)
	showing := func(pairs ...tls.Certificate) (*conn, error) {
		config := e.ca.ClientConfig("a.test")
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			return &append(pairs, tls.Certificate{})[0], nil
		}
		c, err := e.tryDial(e.Addr, config, nil)
		if err == nil {
			_, err = c.Try("GET", "https://a.test/", "")
		}
		return c, err
	}
	if _, err := showing(); err == nil {
		t.Error("served a client without a certificate")
	}
	if _, err := showing(e.ca.Issue("stranger").KeyPair()); err == nil {
		t.Error("served a stranger")
	}
	c, err := showing(clients.Issue("alice").KeyPair())
	h.Must(t, err)
	c.Get("https://a.test/").Want(200)
	e.Apply(h.Secret("ca", h.NewCA(t).PEM, ""))
	c.Get("https://a.test/").Want(421)
}

func TestSessionsResumeWithoutEarlyData(t *testing.T) {
	e := start(t, "", h.ServeEcho)
	config := e.ca.ClientConfig("a.test")
	config.ClientSessionCache = tls.NewLRUClientSessionCache(1)
	first := e.dialWith(e.Addr, config, nil)
	first.Get("https://a.test/").Want(200)
	h.Equal(t, "the key exchange", first.quic.ConnectionState().TLS.CurveID, tls.X25519MLKEM768)

	remote, err := net.ResolveUDPAddr("udp", e.Addr)
	h.Must(t, err)
	second, err := socket(t, "127.0.0.1").DialEarly(h.Context(t), remote, config, nil)
	h.Must(t, err)
	h.Receive(t, "the handshake", second.HandshakeComplete())
	h.Equal(t, "resumed", second.ConnectionState().TLS.DidResume, true)
	h.Equal(t, "0-RTT", second.ConnectionState().Used0RTT, false)
}

func TestASenderThatOwesAPROXYHeaderIsRefused(t *testing.T) {
	e := start(t, `proxy_protocol_from: "127.0.0.1/32"`, h.ServeEcho)
	if _, err := e.tryDial(e.Addr, e.ca.ClientConfig("a.test"), nil); err == nil {
		t.Error("took the balancer for a client")
	}
	h.NewClient(t, h.ClientOptions{Version: h.HTTP3, From: "127.0.0.2"}).Get(e.URL).Want(200)
}

func TestAUDPListenerTakesThePortAndGivesItBack(t *testing.T) {
	e := start(t, "", h.ServeEcho)
	udp := h.Listener("udp", e.Port, "UDP", "")
	ack := e.Offer(udp, h.Forward("udp", "udp"), h.Cluster("udp", ""), h.Endpoints("udp", h.NewUDPBackend(t)))
	h.Contains(t, "the failures", fmt.Sprint(ack.Failures), "site", "DEGRADED", "HTTP/3 is not served: a UDP listener has its port")
	h.DialUDP(t, e.Addr).PingPong("ping")
	h.Equal(t, "Alt-Svc", e.client(h.HTTP2).Get(e.URL).Want(200).Header.Get("Alt-Svc"), "")
	e.Apply(udp.Removed())
	e.dial().Get(e.URL).Want(200)
}

func TestTCPIsServedWhileAnotherProgramHasTheUDPPort(t *testing.T) {
	t.Parallel()
	port, ca := h.NewPort(), h.NewCA(t)
	other, err := net.ListenPacket("udp", h.Local(port))
	h.Must(t, err)
	defer other.Close()
	proxy := h.NewProxy(t, h.ProxyOptions{})
	ack := proxy.Offer(ca.Issue("127.0.0.1").Secret("cert"), h.Forward("site", "app"), h.Cluster("app", ""),
		h.Endpoints("app", h.NewBackend(t, "app").Addr), h.Listener("site", port, "HTTPS", `clients {http3: true} tls {certificates: "cert"}`))
	h.Contains(t, "the failures", fmt.Sprint(ack.Failures), "DEGRADED", "HTTP/3 is not served: cannot listen")
	proxy.AwaitProbe("/readyz", 200)
	client := h.NewClient(t, h.ClientOptions{TLS: ca.ClientConfig("")})
	h.Equal(t, "Alt-Svc", client.Get("https://"+h.Local(port)).Want(200).Header.Get("Alt-Svc"), "")

	other.Close()
	h.Eventually(t, func() error {
		if client.Get("https://"+h.Local(port)).Header.Get("Alt-Svc") == "" {
			return fmt.Errorf("no Alt-Svc")
		}
		return nil
	})
}

func TestSwapsAndNewCertificatesDisturbNoRequest(t *testing.T) {
	e := start(t, "", h.ServeEcho)
	c := e.dial()
	load := h.StartLoad(t, 4, func() error { return h.HasStatus(200)(c.Try("POST", e.URL, "body")) })
	for range 20 {
		e.Apply(append(e.listener("site", "clients {http3: true}", ""), e.ca.Issue("127.0.0.1", "a.test").Secret("site"))...)
		load.Await(10)
	}
	load.Stop()
}

func TestARequestOutlivesItsListenerAndADrain(t *testing.T) {
	for name, end := range map[string]func(*edge){
		"swap":  func(e *edge) { e.Apply(e.listener("site", "", "")...) },
		"drain": func(e *edge) { e.Signal(syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			release := make(chan bool)
			e := start(t, "", func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/slow" {
					h.Flush(w)
					<-release
					io.Copy(w, content(100000))
				}
			}, h.Settings("pre_stop_delay {} shutdown_timeout {seconds: 600}"))
			c := e.dial()
			slow := c.Open("GET", e.URL+"/slow", nil)
			end(e)
			// After a GOAWAY, quic-go opens no stream.
			h.Eventually(t, func() error {
				if response, err := c.Try("GET", e.URL, ""); err == nil {
					response.Want(200)
					return fmt.Errorf("new requests are still taken")
				}
				return nil
			})
			h.Eventually(t, func() error {
				if got := c.outcome(t, request("GET")); got != "0x10b" {
					h.Equal(t, "a request that was on its way", name+" "+got, "drain 200")
					return fmt.Errorf("the grace period goes on")
				}
				return nil
			})
			close(release)
			// All of it is acknowledged meanwhile, and quic-go discards what is unread at a close.
			time.Sleep(300 * time.Millisecond)
			h.Equal(t, "the body", digest(slow.Body), digest(content(100000)))
			h.Receive(t, "the connection's end", c.quic.Context().Done())
			if name == "drain" {
				h.Equal(t, "the exit code", e.Wait(), 0)
			}
		})
	}
}
