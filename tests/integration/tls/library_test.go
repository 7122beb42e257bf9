package tls

import (
	"crypto/tls"
	"debug/elf"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"sync/atomic"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestVersionNamesBoringSSL(t *testing.T) {
	t.Parallel()
	h.Contains(t, "the version", h.Run(t, h.AgentBinary(), "version"), "BoringSSL")
}

// gRPC and libcurl load OpenSSL, which has the same names and other structures.
func TestBinariesNeitherExportNorImportTheLibrarysNames(t *testing.T) {
	t.Parallel()
	names := regexp.MustCompile(`^(SSL|TLS|X509|EVP|BIO|BN|ERR|PEM|RSA|EC|ASN1|CRYPTO|OPENSSL|RAND|SHA\d+|d2i|i2d)_`)
	for _, path := range []string{h.AgentBinary(), h.ProxyBinary()} {
		file, err := elf.Open(path)
		h.Must(t, err)
		defer file.Close()
		symbols, err := file.DynamicSymbols()
		h.Must(t, err)
		for _, symbol := range symbols {
			if names.MatchString(symbol.Name) {
				t.Errorf("%s has the dynamic symbol %s", path, symbol.Name)
			}
		}
	}
}

func TestPostQuantumKeyExchangeIsPreferredOnEitherSide(t *testing.T) {
	e := newEdge(t)
	e.Apply(append(e.listener("a.test", "", e.ca.Issue("a.test")), h.Secret("ca", e.ca.PEM, ""),
		h.Cluster("echo", `tls {server_name: "backend.test" cas: "ca"}`))...)
	groups := []tls.CurveID{tls.X25519MLKEM768, tls.X25519, tls.CurveP256, tls.CurveP384, tls.CurveP521}
	for i, want := range groups {
		server, client := e.ca.Issue("backend.test").ServerConfig(), e.ca.ClientConfig("a.test")
		server.CurvePreferences, client.CurvePreferences = groups[i:], groups[i:]
		server.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			if hello.SupportedCurves[0] != tls.X25519MLKEM768 {
				return nil, fmt.Errorf("the proxy offers %v", hello.SupportedCurves)
			}
			return nil, nil
		}
		backend := h.NewBackendWith(t, "secure", h.BackendOptions{TLS: server,
			Handler: func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.TLS.CurveID) }})
		e.Apply(h.Endpoints("echo", backend.Addr))
		conn := e.dial(client)
		h.Equal(t, "the client's group", conn.State().CurveID, want)
		h.Equal(t, "the backend's group", conn.Get("/", "Host: a.test").Want(200).Body, want.String())
	}
}

// mutable drops what is written to it once it is muted.
type mutable struct {
	to    io.Writer
	muted atomic.Bool
}

func (m *mutable) Write(data []byte) (int, error) {
	if m.muted.Load() {
		return len(data), nil
	}
	return m.to.Write(data)
}

func TestAttemptToRenegotiateEndsTheConnection(t *testing.T) {
	e := newEdge(t)
	e.Apply(e.listener("a.test", "", e.ca.Issue("a.test"))...)
	// The client would hang up on a mere warning, so a relay keeps the proxy's answer from it.
	relay := h.Listen(t)
	command := exec.Command("openssl", "s_client", "-connect", relay.Addr, "-servername", "a.test", "-tls1_2")
	keyboard, err := command.StdinPipe()
	h.Must(t, err)
	client := h.StartCommand(t, command)
	defer client.Kill()
	near, far := relay.Accept(), h.Dial(t, e.addr)
	answers, ended := &mutable{to: near}, make(chan error, 1)
	go io.Copy(far, near)
	go func() {
		_, err := io.Copy(answers, far)
		ended <- err
	}()
	fmt.Fprint(keyboard, h.Head("GET / HTTP/1.1", "Host: a.test"))
	client.AwaitOutput("HTTP/1.1 200")
	h.Equal(t, "connections that have ended", len(ended), 0)

	answers.muted.Store(true)
	fmt.Fprintln(keyboard, "R")
	client.AwaitOutput("RENEGOTIATING")
	if err := h.Receive(t, "the end of the connection", ended); h.IsTimeout(err) {
		t.Fatal(err)
	}
}
