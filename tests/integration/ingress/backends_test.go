package ingress

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
	pb "google.golang.org/grpc/interop/grpc_testing"
)

// toService is an Ingress that sends all of NAME.test to a Service.
func toService(name, service string, options annotations) string {
	return h.Ingress{Name: name, Host: name + ".test", Paths: []string{"/ " + service}, Annotations: options}.YAML()
}

func policyOnIngress(name, defaults string) string {
	return fmt.Sprintf("---\napiVersion: cuttle.dev/v1alpha1\nkind: TrafficPolicy\nmetadata: {name: %s}\n"+
		"spec: {targetRefs: [{group: networking.k8s.io, kind: Ingress, name: %[1]s}], defaults: {%s}}\n", name, defaults)
}

// backendSecret has a client certificate and a CA.
func backendSecret(name string, own, ca *h.Cert) string {
	return own.SecretYAML(name) + fmt.Sprintf("stringData: {ca.crt: %q}\n", ca.PEM)
}

func tlsBackend(t *testing.T, cert *h.Cert, edit func(*tls.Config)) string {
	config := cert.ServerConfig()
	config.ClientAuth = tls.RequestClientCert
	if edit != nil {
		edit(config)
	}
	return h.NewBackendWith(t, "secure", h.BackendOptions{TLS: config}).Addr
}

func TestBackendProtocols(t *testing.T) {
	t.Parallel()
	plain := h.NewBackend(t, "plain").Addr
	s := serve(t, h.ServiceYAML("plain", plain)+
		h.ServiceYAMLWith("labelled", "TCP", "https", plain)+
		h.ServiceYAMLWith("h2c", "TCP", "kubernetes.io/h2c", plain)+
		h.ServiceYAML("secure", tlsBackend(t, h.NewCA(t).Issue("other.test"), nil))+
		h.ServiceYAML("grpc", h.NewGRPCBackend(t, "grpc").Addr)+
		toService("labelled", "labelled", nil)+toService("h2c", "h2c", nil)+
		toService("https", "secure", annotations{"backend-protocol": "HTTPS"})+
		toService("grpcs", "secure", annotations{"backend-protocol": "GRPCS"})+
		toService("auto-tls", "secure", annotations{"backend-protocol": "AUTO_HTTP"})+
		toService("auto-plain", "plain", annotations{"backend-protocol": "AUTO_HTTP"})+
		toService("fcgi", "plain", annotations{"backend-protocol": "FCGI"})+
		toService("old", "plain", annotations{"proxy-http-version": "1.0"})+
		toService("close", "plain", annotations{"connection-proxy-header": "close"})+
		toService("keep", "plain", annotations{"connection-proxy-header": "keep-alive"})+
		h.Ingress{Name: "grpc", Paths: []string{"/ grpc"}, Annotations: annotations{"backend-protocol": "GRPC"}}.YAML())

	for url, want := range map[string]h.Version{
		"http://labelled.test": h.HTTP1, "http://h2c.test": h.HTTP1, "http://https.test": h.HTTP1,
		"http://grpcs.test": h.HTTP2, "http://old.test": "HTTP/1.0",
		"https://auto-tls.test": h.HTTP1, "http://auto-plain.test": h.HTTP1,
	} {
		echo := s.get(url).Echo()
		h.Equal(t, url, echo.Proto, want)
		h.Equal(t, "SNI for "+url, echo.ServerName, "")
	}
	s.get("https://auto-plain.test").Want(502)
	// Go's server answers so to plain text.
	s.get("http://auto-tls.test", "X-Forwarded-Proto: https").Want(400)
	s.get("http://fcgi.test").Want(500)
	h.Equal(t, "a body in HTTP/1.0", s.client("").Send("POST", "http://old.test", "text").Echo().Body, "text")

	client := s.client("")
	first, second := client.Get("http://close.test").Echo(), client.Get("http://close.test").Echo()
	h.Equal(t, "Connection", first.Header.Get("Connection"), "close")
	h.Equal(t, "a connection is used twice", first.Peer == second.Peer, false)
	h.Equal(t, "Connection", client.Get("http://keep.test").Echo().Header.Get("Connection"), "keep-alive")

	reply, err := h.DialGRPC(t, s.HTTP, nil).UnaryCall(context.Background(), &pb.SimpleRequest{})
	h.Must(t, err)
	h.Equal(t, "the gRPC server", reply.GetServerId(), "grpc")
}

func TestTLSToBackends(t *testing.T) {
	t.Parallel()
	ca := h.NewCA(t)
	issueCA := func(parent *h.Cert, name string) *h.Cert {
		return parent.IssueWith(h.CertOptions{Names: []string{name}, CA: true})
	}
	cert := ca.Issue("backend.test")
	const cbc = "ECDHE-ECDSA-AES128-SHA"
	yaml := backendSecret("tls", ca.Issue("gateway"), ca) + backendSecret("stranger", ca.Issue("gateway"), h.NewCA(t)) +
		backendSecret("other/tls", ca.Issue("other"), ca) + ca.Issue("gateway").SecretYAML("no-ca") +
		h.ServiceYAML("secure", tlsBackend(t, cert, nil)) +
		h.ServiceYAML("deep", tlsBackend(t, issueCA(issueCA(ca, "upper"), "lower").Issue("backend.test"), nil)) +
		h.ServiceYAML("modern", tlsBackend(t, cert, func(c *tls.Config) { c.MinVersion = tls.VersionTLS13 })) +
		h.ServiceYAML("legacy", h.NewBackendWith(t, "legacy", h.BackendOptions{TLS: &tls.Config{
			GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
				return &tls.Config{Certificates: []tls.Certificate{cert.KeyPair()}, MaxVersion: tls.VersionTLS12,
					CipherSuites: []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA}}, nil
			}, Certificates: []tls.Certificate{cert.KeyPair()}}}).Addr)
	cases := []struct {
		name, service string
		options       annotations
		status        int
	}{
		{"verified", "secure", annotations{"proxy-ssl-server-name": "on"}, 200},
		{"no-sni", "secure", nil, 200},
		{"wrong-name", "secure", annotations{"proxy-ssl-name": "other.test"}, 502},
		{"wrong-ca", "secure", annotations{"proxy-ssl-secret": "stranger"}, 502},
		{"unverified", "secure", annotations{"proxy-ssl-secret": "stranger", "proxy-ssl-verify": "off"}, 200},
		{"typo", "secure", annotations{"proxy-ssl-verify": "true"}, 500},
		{"no-ca", "secure", annotations{"proxy-ssl-secret": "no-ca"}, 500},
		{"no-secret", "secure", annotations{"proxy-ssl-secret": "absent"}, 500},
		{"no-grant", "secure", annotations{"proxy-ssl-secret": "other/tls"}, 500},
		{"too-deep", "deep", nil, 502},
		{"deep", "deep", annotations{"proxy-ssl-verify-depth": "2"}, 200},
		{"old-version", "modern", annotations{"proxy-ssl-protocols": "TLSv1.2"}, 502},
		{"new-version", "modern", annotations{"proxy-ssl-protocols": "TLSv1.2 TLSv1.3"}, 200},
		{"usual-ciphers", "legacy", nil, 502},
		{"ciphers", "legacy", annotations{"proxy-ssl-ciphers": cbc}, 200},
	}
	for _, c := range cases {
		options := annotations{"backend-protocol": "HTTPS", "proxy-ssl-secret": "default/tls",
			"proxy-ssl-verify": "on", "proxy-ssl-name": "backend.test"}
		for name, value := range c.options {
			options[name] = value
		}
		yaml += toService(c.name, c.service, options)
	}
	yaml += h.Ingress{Name: "neighbour", Host: "verified.test", Paths: []string{"/neighbour secure"},
		Annotations: annotations{"backend-protocol": "HTTPS"}, Created: 1}.YAML()

	s := serve(t, yaml)
	for _, c := range cases {
		h.Equal(t, c.name, s.get("http://"+c.name+".test").Status, c.status)
	}
	for url, want := range map[string]string{"verified.test": "backend.test", "verified.test/neighbour": "backend.test", "no-sni.test": ""} {
		echo := s.get("http://" + url).Echo()
		h.Equal(t, url, []string{echo.ServerName, echo.ClientName}, []string{want, "gateway"})
	}

	s = serve(t, yaml+controllerConfigMap(annotations{"proxy-ssl-location-only": "true"}), withConfigMap)
	h.Equal(t, "the neighbour's certificate", s.get("http://verified.test/neighbour").Echo().ClientName, "")
}

func TestNothingWeakensABackendTLSPolicy(t *testing.T) {
	t.Parallel()
	addr := tlsBackend(t, h.NewCA(t).Issue("backend.test"), nil)
	const unverified = "backendTls: {verification: none, hostname: sni.test}"
	s := serve(t, h.ServiceYAML("open", addr)+h.ServiceYAML("strict", addr)+h.NewCA(t).ConfigMapYAML("ca")+`---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: strict}
spec:
  targetRefs: [{group: "", kind: Service, name: strict}]
  validation: {hostname: backend.test, caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}
`+toService("open", "open", nil)+policyOnIngress("open", unverified)+
		toService("by-policy", "strict", nil)+policyOnIngress("by-policy", unverified)+
		toService("by-annotation", "strict", annotations{"backend-protocol": "HTTPS"})+
		toService("stronger", "open", annotations{"backend-protocol": "HTTPS"})+
		policyOnIngress("stronger", "backendTls: {verification: system, hostname: backend.test}"))
	h.Equal(t, "SNI", s.get("http://open.test").Echo().ServerName, "sni.test")
	for _, name := range []string{"by-policy", "by-annotation", "stronger"} {
		h.Equal(t, name, s.get("http://"+name+".test").Status >= 500, true)
	}
}

func TestServiceUpstreamTakesTheClusterIP(t *testing.T) {
	t.Parallel()
	virtual := h.NewBackend(t, "virtual").Addr
	service := func(name string) string {
		return strings.Replace(h.ServiceYAML(name, h.NewBackend(t, "pod").Addr), "port: 80}]",
			fmt.Sprintf("port: %d}], clusterIPs: [%s]", h.PortOf(virtual), h.HostOf(virtual)), 1)
	}
	s := serve(t, service("a")+service("b")+
		toService("virtual", "a:main", annotations{"service-upstream": "true"})+toService("pod", "b:main", nil))
	for _, name := range []string{"virtual", "pod"} {
		h.Equal(t, name, s.get("http://"+name+".test").Backend(), name)
	}
}

func TestBackendTimeouts(t *testing.T) {
	t.Parallel()
	var slowAttempts atomic.Int32
	stall := h.Serve(t, "stall", func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/body":
			_, _ = io.WriteString(w, "begun")
			w.(http.Flusher).Flush()
		case r.URL.Path == "/once" && slowAttempts.Add(1) > 1:
			return
		}
		<-r.Context().Done()
	})
	// It accepts nothing, so it reads nothing and begins no handshake.
	deaf := h.Listen(t)
	once := annotations{"proxy-read-timeout": "1", "proxy-next-upstream": "error"}
	s := serve(t, h.ServiceYAML("stall", stall.Addr)+h.ServiceYAML("deaf", deaf.Addr)+
		toService("read", "stall", once)+
		toService("again", "stall", annotations{"proxy-read-timeout": "1"})+
		toService("within", "stall", annotations{"proxy-read-timeout": "1", "proxy-next-upstream-tries": "0", "proxy-next-upstream-timeout": "1"})+
		toService("policy", "stall", nil)+policyOnIngress("policy", "timeouts: {idle: 100ms}")+
		toService("connect", "deaf", annotations{"backend-protocol": "HTTPS", "proxy-connect-timeout": "1", "proxy-next-upstream": "off"})+
		toService("send", "deaf", annotations{"proxy-send-timeout": "1", "proxy-body-size": "0", "proxy-request-buffering": "off"}))

	for url, status := range map[string]int{"read.test": 504, "again.test/once": 200, "within.test": 504, "policy.test": 504} {
		t.Run(url, func(t *testing.T) {
			t.Parallel()
			h.Equal(t, url, s.get("http://"+url).Status, status)
		})
	}
	t.Run("connect", func(t *testing.T) {
		t.Parallel()
		h.Contains(t, "the body", s.get("http://connect.test").Want(504).Body, "Connecting")
	})
	t.Run("body", func(t *testing.T) {
		t.Parallel()
		body, err := io.ReadAll(s.client("").Open("GET", "http://read.test/body", nil).Body)
		h.Equal(t, "the body", []any{string(body), err}, []any{"begun", io.ErrUnexpectedEOF})
	})
	t.Run("send", func(t *testing.T) {
		t.Parallel()
		conn := h.Dial(t, s.HTTP).Send(h.Head("POST / HTTP/1.1", "Host: send.test", "Content-Length: 1000000000"))
		go func() {
			for piece, err := make([]byte, 1<<16), error(nil); err == nil; {
				_, err = conn.Write(piece)
			}
		}()
		// Far less than the other timeouts.
		h.Must(t, conn.SetDeadline(time.Now().Add(30*time.Second)))
		conn.Response().Want(504)
	})
}

func TestNextUpstream(t *testing.T) {
	t.Parallel()
	failing := h.Serve(t, "failing", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(503) })
	yaml := h.ServiceYAML("failing", failing.Addr) + h.ServiceYAML("half", h.NewAddr(), h.NewBackend(t, "well").Addr) +
		h.ServiceYAML("half-too", h.NewAddr(), h.NewBackend(t, "well").Addr) +
		toService("usual", "failing", nil) +
		toService("status", "failing", annotations{"proxy-next-upstream": "error http_503"}) +
		toService("tries", "failing", annotations{"proxy-next-upstream": "http_503", "proxy-next-upstream-tries": "5"}) +
		toService("any", "failing", annotations{"proxy-next-upstream": "http_503 non_idempotent"}) +
		toService("half", "half", nil) + toService("never", "half-too", annotations{"proxy-next-upstream": "off"})
	wantAttempts := func(s *site, method, name string, want int64) {
		t.Helper()
		before := failing.Requests.Load()
		s.client("").Send(method, "http://"+name+".test", "body").Want(503)
		h.Equal(t, method+" "+name, failing.Requests.Load()-before, want)
	}
	s := serve(t, yaml)
	wantAttempts(s, "PUT", "usual", 1)
	wantAttempts(s, "PUT", "status", 3)
	wantAttempts(s, "POST", "status", 1)
	wantAttempts(s, "PUT", "tries", 5)
	wantAttempts(s, "POST", "any", 3)
	h.Equal(t, "with failover", s.client("").Tally(4, "http://half.test"), map[string]int{"well": 4})
	h.Equal(t, "without", s.client("").Tally(4, "http://never.test"), map[string]int{"well": 2, "502": 2})

	s = serve(t, yaml+controllerConfigMap(annotations{"proxy-next-upstream": "http_503",
		"proxy-next-upstream-tries": "2", "retry-non-idempotent": "true"}), withConfigMap)
	wantAttempts(s, "POST", "usual", 2)
	wantAttempts(s, "POST", "tries", 5)
}

func TestMirrors(t *testing.T) {
	t.Parallel()
	copies := make(chan string, 1)
	mirror := "http://" + h.Serve(t, "mirror", func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		copies <- fmt.Sprint(r.Host, " ", r.RequestURI, " ", string(body))
	}).Addr
	host := h.HostOf(strings.TrimPrefix(mirror, "http://"))
	s := serve(t, h.ServiceYAML("web", h.NewBackend(t, "web").Addr)+
		toService("uri", "web", annotations{"mirror-target": mirror + "$request_uri"})+
		toService("fixed", "web", annotations{"mirror-target": mirror + "/copy", "mirror-host": "copy.test"})+
		toService("text", "web", annotations{"mirror-target": mirror + "/$http_x_part"})+
		toService("bare", "web", annotations{"mirror-target": mirror, "mirror-request-body": "off"}))
	for name, want := range map[string]string{
		"uri": host + " /a?b=c body", "fixed": "copy.test /copy?b=c body",
		"text": host + " /x%20HTTP/1.1 body", "bare": host + " /a?b=c ",
	} {
		response := s.client("").Send("POST", "http://"+name+".test/a?b=c", "body", "X-Part: x HTTP/1.1")
		h.Equal(t, "what the backend gets", response.Echo().Body, "body")
		h.Equal(t, name, h.Receive(t, "a copy", copies), want)
	}
}

func TestCompressionFromTheConfigMap(t *testing.T) {
	t.Parallel()
	backend := h.Serve(t, "text", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", r.URL.Query().Get("type"))
		_, _ = io.WriteString(w, strings.Repeat("a", len(r.URL.Path)*100))
	})
	s := serve(t, h.ServiceYAML("text", backend.Addr)+toService("text", "text", nil)+controllerConfigMap(annotations{
		"use-gzip": "true", "gzip-level": "5", "gzip-min-length": "150", "gzip-types": "*",
		"enable-brotli": "true", "brotli-level": "11", "brotli-min-length": "250", "brotli-types": "text/css",
	}), withConfigMap)
	for target, want := range map[string]string{
		"/?type=text/css": "", "/a?type=text/css": "gzip", "/ab?type=text/css": "br",
		"/ab?type=text/html": "br", "/ab?type=image/bmp": "gzip",
	} {
		h.Equal(t, target, s.get("http://text.test"+target, "Accept-Encoding: gzip, br").Header.Get("Content-Encoding"), want)
	}
}
