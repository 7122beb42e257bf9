// Tests cuttle-proxy with command-line clients and libraries that others wrote.
package clients

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
	"github.com/gorilla/websocket"
)

func TestMain(m *testing.M) { h.Main(m) }

// front is a gateway as a client sees it. Without TLS, it has no config and no CA file.
type front struct {
	*h.Gateway
	config *tls.Config
	caFile string
}

func withAndWithoutTLS(t *testing.T, site h.Site, backend string, test func(*testing.T, front)) {
	t.Parallel()
	t.Run("plain", func(t *testing.T) { test(t, front{Gateway: site.Start(t, backend)}) })
	t.Run("TLS", func(t *testing.T) {
		ca := h.NewCA(t)
		caFile, _ := ca.Files()
		site.Cert = ca.Issue("127.0.0.1")
		test(t, front{site.Start(t, backend), ca.ClientConfig(""), caFile})
	})
}

func TestCurlUploadsOverEveryVersion(t *testing.T) {
	body := strings.Repeat("0123456789", 200000)
	file := h.WriteFile(t, t.TempDir(), "body", body)
	withAndWithoutTLS(t, h.Site{}, h.NewBackend(t, "echo").Addr, func(t *testing.T, f front) {
		flags := map[string]string{"--http1.0": "1.1", "--http1.1": "1.1", "--http2": "1.1", "--http2-prior-knowledge": "2"}
		common := []string{"--silent", "--show-error", "--fail", "--write-out", "%{stderr}%{http_version}", f.URL + "/up"}
		if f.config != nil {
			flags["--http2"] = "2"
			common = append(common, "--cacert", f.caFile)
		}
		for flag, version := range flags {
			// The second way sends no length, and expects 100 Continue.
			for _, upload := range [][]string{{"--data-binary", "@" + file}, {"--upload-file", "-"}} {
				if flag == "--http1.0" && upload[1] == "-" {
					continue
				}
				result := h.Try(t, body, "curl", append(append(upload, flag), common...)...)
				var echo h.Echo
				if err := json.Unmarshal([]byte(result.Stdout), &echo); err != nil || result.Code != 0 || echo.Body != body {
					t.Errorf("curl %s %s exited with %d, and %d bytes arrived: %s", flag, upload, result.Code, len(echo.Body), result.Stderr)
				} else if flag != "--http1.0" {
					h.Equal(t, "the version for "+flag, result.Stderr, version)
				}
			}
		}
	})
}

func TestCurlSendsAPROXYHeader(t *testing.T) {
	t.Parallel()
	gateway := h.Site{Listener: `clients {proxy_protocol_from: "127.0.0.0/8"}`}.Start(t, h.NewBackend(t, "echo").Addr)
	h.Contains(t, "the echo", h.Run(t, "curl", "--silent", "--haproxy-clientip", "192.0.2.7", gateway.URL), `"X-Forwarded-For":["192.0.2.7"]`)
}

func TestH2loadCompletesEveryRequest(t *testing.T) {
	if _, err := exec.LookPath("h2load"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("h2load is not installed; Debian has it in nghttp2-client")
	}
	body := h.WriteFile(t, t.TempDir(), "body", strings.Repeat("x", 3000))
	backend := h.NewBackend(t, "echo")
	withAndWithoutTLS(t, h.Site{}, backend.Addr, func(t *testing.T, f front) {
		for _, back := range []h.Version{h.HTTP1, h.HTTP2} {
			f.Apply(h.Cluster("site", back.Cluster()))
			for _, mode := range [][]string{{"-m", "32"}, {"-m", "32", "-d", body, "-w", "10"}, {"--h1", "-m", "4"}} {
				report := h.Run(t, "h2load", append(mode, "-n", "500", "-c", "4", f.URL)...)
				h.Contains(t, fmt.Sprint("the report for ", mode, " to ", back), report, "500 succeeded, 0 failed", "500 2xx")
			}
		}
	})
}

func TestGrpcurlCallsByReflection(t *testing.T) {
	withAndWithoutTLS(t, h.Site{Cluster: h.HTTP2.Cluster()}, h.NewGRPCBackend(t, "behind").Addr, func(t *testing.T, f front) {
		security := "-plaintext"
		if f.config != nil {
			security = "-cacert=" + f.caFile
		}
		call := func(method, requests string) string {
			result := h.Try(t, requests, "grpcurl", security, "-d", "@", f.Addr, "grpc.testing.TestService/"+method)
			return result.Stdout + result.Stderr
		}
		const two = `{"payload": {"body": "b25l"}} {"payload": {"body": "dHdv"}}`
		h.Contains(t, "unary", call("UnaryCall", "{}"), `"behind"`)
		h.Contains(t, "client stream", call("StreamingInputCall", two), `": 6`)
		h.Contains(t, "server stream", call("StreamingOutputCall", `{"responseParameters": [{"size": 1}, {"size": 2}]}`), `"AA=="`, `"AAA="`)
		h.Contains(t, "both streams", call("FullDuplexCall", two), "b25l", "dHdv")
		h.Contains(t, "failure", call("UnaryCall", `{"responseStatus": {"code": 7, "message": "not you"}}`), "PermissionDenied", "not you")
	})
}

func TestWebSocketLibraryConversesAndCloses(t *testing.T) {
	withAndWithoutTLS(t, h.Site{}, h.Serve(t, "socket", h.ServeWebSocket).Addr, func(t *testing.T, f front) {
		socket := h.DialWebSocket(t, f.URL, f.config)
		h.Equal(t, "subprotocol", socket.Subprotocol(), "echo")
		socket.PingPong("hello")
		socket.PingPong(strings.Repeat("large ", 1<<20))
		h.Must(t, socket.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(4000, "done")))
		if _, _, err := socket.ReadMessage(); !websocket.IsCloseError(err, 4000) {
			t.Errorf("got %v, want the closing handshake", err)
		}
	})
}
