package grpcweb

import (
	"fmt"
	"math/rand"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
	"golang.org/x/net/http2"
)

var apiKey = h.Filter("key", "api_key", `{"keys": [{"name": "a", "keyCredential": "k"}]}`, h.Credential("k", "secret"))

const guarded = ` filters: "key" guards: "key" `

func onType(contentType string) string {
	return fmt.Sprintf(`headers {name: "content-type" exact: %q}`, contentType)
}

func TestHTTPRulePassesItUntouched(t *testing.T) {
	t.Parallel()
	gateway := h.Site{}.Start(t, h.NewBackend(t, "a").Addr)
	echo := h.Send(t, "POST", gateway.URL+"/a.B/C", "not base64", "Content-Type: "+textType).Echo()
	h.Equal(t, "what the backend saw", []string{echo.Header.Get("Content-Type"), echo.Body}, []string{textType, "not base64"})
}

func TestMatchOnGRPCsTypeTakesGRPCWebToo(t *testing.T) {
	gateway, _ := startGRPC(t, h.Site{Others: []h.Resource{apiKey}})
	gateway.Apply(route("matches {grpc {} "+onType("application/grpc")+"}"+guarded+h.To("site"), anyCall+h.To("site")))
	inEveryForm(t, gateway, func(t *testing.T, c client) {
		c.call("UnaryCall", echoOf("a")).end("16")
		h.Equal(t, "the echo", c.call("UnaryCall", echoOf("a"), "X-API-Key: secret").payload(), "a")
	})
}

func TestTranslationLeadsPastNoGuard(t *testing.T) {
	gateway, _ := startGRPC(t, h.Site{Others: []h.Resource{apiKey}})
	gateway.Apply(route(`matches {exact_path: "`+service+`UnaryCall" `+onType("application/grpc")+"}"+guarded+h.To("site"), anyCall+h.To("site")))
	inEveryForm(t, gateway, func(t *testing.T, c client) {
		h.Contains(t, "the message", c.call("UnaryCall", echoOf("a")).end("13").Get("Grpc-Message"), "not allowed")
		c.call("StreamingOutputCall", frame("")).end("0")
	})

	// A second Content-Type fails the match, and translation would drop it.
	gateway.Apply(route("matches {grpc {} "+onType("application/grpc")+"}"+guarded+h.To("site"), anyCall+h.To("site")))
	newClient(t, gateway, h.HTTP1, "text/plain").call("UnaryCall", echoOf("a"), "Content-Type: "+binaryType).end("13")

	// The owner may give gRPC-Web a rule of its own.
	gateway.Apply(route("matches {grpc {} "+onType(binaryType)+"}"+h.To("site"), anyCall+guarded+h.To("site")))
	h.Equal(t, "the echo", newClient(t, gateway, h.HTTP1, binaryType).call("UnaryCall", echoOf("a")).payload(), "a")
	newClient(t, gateway, h.HTTP1, textType).call("UnaryCall", echoOf("a")).end("16")
}

func TestFiltersSeeTheDecodedBody(t *testing.T) {
	message := echoOf(strings.Repeat("x", 100))
	gateway, _ := startGRPC(t, h.Filtered(h.Filter("limit", "body_limit", fmt.Sprintf(`{"maxBytes": %d}`, len(message)))))
	inEveryForm(t, gateway, func(t *testing.T, c client) {
		h.Equal(t, "the echo's size", len(c.call("UnaryCall", message).payload()), 100)
		c.call("UnaryCall", echoOf(strings.Repeat("x", 101))).end("8")
	})
}

func TestBrowserOfAnotherOrigin(t *testing.T) {
	const origin = "https://app.test"
	const cors = `actions {cors {allow_origins: "` + origin + `" allow_methods: "POST" allow_headers: "*"}}`
	gateway, _ := startGRPC(t, h.Site{Others: []h.Resource{apiKey, h.Cluster("ui", ""), h.Endpoints("ui", h.NewBackend(t, "ui").Addr)}})
	preflight := func(names string) *h.Response {
		return h.Send(t, "OPTIONS", gateway.URL+service+"UnaryCall", "", "Origin: "+origin,
			"Access-Control-Request-Method: POST", "Access-Control-Request-Headers: "+names)
	}
	const names = "content-type,x-api-key,x-grpc-web,x-track"
	const ui = `matches {path_prefix: "/"} backends {cluster: "ui" weight: 1}`
	const byType = anyCall + `matches {grpc {} headers {name: "content-type" regex: "application/grpc.*"}}`
	const byHeader = `matches {grpc {service: "grpc.testing.TestService"} headers {name: "x-track" exact: "canary"}}`
	for _, matches := range []string{`matches {grpc {service: "grpc.testing.TestService"}}`, byType, byHeader} {
		gateway.Apply(route(matches+cors+guarded+h.To("site"), ui))
		granted := preflight(names).Want(204).Header
		h.Equal(t, matches, []string{granted.Get("Access-Control-Allow-Origin"), granted.Get("Access-Control-Allow-Headers")}, []string{origin, names})

		refusal := newClient(t, gateway, h.HTTP1, textType).call("UnaryCall", echoOf("a"), "Origin: "+origin, "X-Track: canary").end("16")
		h.Equal(t, "the origin", refusal.Get("Access-Control-Allow-Origin"), origin)
		h.Contains(t, "what a script may read", refusal.Get("Access-Control-Expose-Headers"), "grpc-status", "grpc-message")
	}

	// The last rule does not take the preflight of a call that will lack its header.
	h.Equal(t, "without the header", preflight("content-type,x-grpc-web").Backend(), "ui")
	gateway.Apply(route(byType+cors+h.To("site"), ui))
	h.Equal(t, "of another request", preflight("content-type").Backend(), "ui")
	// A rule that would forward the preflight needs the header itself.
	gateway.Apply(route(byHeader+h.To("site"), ui))
	h.Equal(t, "without CORS", preflight(names).Backend(), "ui")
}

// A burst of costly matches has to take turns, and the bodies come before their rule is known.
func TestTextThatComesWhileTheLookupWaits(t *testing.T) {
	site := h.Site{}
	site.Workers = 1
	gateway, _ := startGRPC(t, site)
	gateway.Apply(route(`matches {grpc {} headers {name: "x" regex: "[01]*1[01]{900}"}}` + h.To("site")))
	frames := h.Dial(t, gateway.Addr).AsHTTP2Client()
	const calls = 32
	text := toText(echoOf("waited"))
	for i := range uint32(calls) {
		bits := make([]byte, 1000)
		for at := range bits {
			bits[at] = "01"[rand.Intn(2)]
		}
		bits[99] = '1'
		frames.Headers(2*i+1, false, h.RequestFields("POST", service+"UnaryCall",
			"content-type: "+textType, "accept: "+binaryType, "x: "+string(bits))...)
		frames.Data(2*i+1, false, text[:i%8]).Data(2*i+1, true, text[i%8:])
	}
	bodies := map[uint32]string{}
	for ended := 0; ended < calls; {
		frame := frames.Next()
		if frame.Type == http2.FrameData {
			bodies[frame.Stream] += frame.Data
		}
		if frame.End {
			ended++
			h.Contains(t, fmt.Sprint("the answer ", frame.Fields), bodies[frame.Stream], "waited", "grpc-status: 0")
		}
	}
}
