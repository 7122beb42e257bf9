package main

import (
	"bufio"
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"cuttle.dev/bench/measure"
	h "cuttle.dev/tests/harness"
	"golang.org/x/net/http2"
)

const jwtKey = "a secret of at least thirty-two bytes"

func always(text string) func(int) map[string]string {
	return func(int) map[string]string { return manifest(text) }
}

var (
	plain = always("")
	// Only these matches lead to the backend, so a request that was not matched is noticed.
	byQuery = always(route("query", "{queryParams: [{name: last, value: v}]}"))
	byRegex = always(route("regex", `{headers: [{name: x, type: RegularExpression, value: '(a+)+(b|ab)*c'}]}`))
	// With no cache, each token is verified.
	withJWT = always(policy("jwt: {secretRef: {name: jwt, key: k}, cache: {ttl: 0s}}") +
		"---\napiVersion: v1\nkind: Secret\nmetadata: {name: jwt}\nstringData: {k: " + jwtKey + "}\n")
	withScript = always(policy(`scripts: [{name: s, mode: request, script: 'let sum = 0; for i in 0..parse_int(query.n) { sum += i }'}]`))
)

func head(target, fields string) string {
	return "POST " + target + " HTTP/1.1\r\nHost: test\r\n" + fields + "\r\n"
}

func chunked(body string) string {
	return head("/last", "Transfer-Encoding: chunked\r\n") + body + "0\r\n\r\n"
}

var requestRows = []row{
	{"Request: one header", "bytes", 500, 65_000, plain, http1(func(n int) string {
		return head("/last", "X: "+strings.Repeat("a", n)+"\r\n")
	})},
	{"Request: headers", "fields", 12, 250, plain, http1(func(n int) string {
		return head("/last", each(n, "X-%d: value\r\n"))
	})},
	{"Request: path segments", "segments", 5, 32_000, plain, http1(func(n int) string {
		return head("/last"+strings.Repeat("/a", n), "")
	})},
	{"Request: dot segments", "pairs", 1, 6_500, plain, http1(func(n int) string {
		return head("/last"+strings.Repeat("/%61", n)+strings.Repeat("/%2e.", n), "")
	})},
	{"Request: query parameters", "names", 5, 6_000, byQuery, http1(func(n int) string {
		return head("/?"+each(n, "%%61%d=v&")+"last=v", "")
	})},
	{"Request: chunks of one byte", "chunks", 10, 100_000, plain, http1(func(n int) string {
		return chunked(strings.Repeat("1\r\na\r\n", n))
	})},
	{"Request: extensions of 100 chunks", "bytes", 10, 1_020, plain, http1(func(n int) string {
		return chunked(strings.Repeat("1;"+strings.Repeat("e", n)+"\r\na\r\n", 100))
	})},
	{"Request: a value against a regex", "bytes", 50, 65_000, byRegex, http1(func(n int) string {
		return head("/", "X: "+strings.Repeat("a", n)+"c\r\n")
	})},
	// The worst case. At each of these sizes RE2 runs out of room for its automaton, and does without.
	{"Request: the worst regex against 2 KB", "instructions", 100, 1_900, func(n int) map[string]string {
		return manifest(route("regex", "{headers: [{name: x, type: RegularExpression, value: '[01]*1"+strings.Repeat("[01]{10}", n/10)+"'}]}"))
	}, http1(func(n int) string {
		bits := each(3000, "%b")
		return head("/", "X: "+bits[n:1_999]+"1"+bits[:n]+"\r\n")
	})},
	{"Request: matches on its path", "matches", 10, 10_000, func(n int) map[string]string {
		return manifest(each(n, route("r%05d", "{headers: [{name: tenant, value: t%[1]d}]}")))
	}, http1(func(n int) string {
		return head("/", fmt.Sprint("Tenant: t", n-1, "\r\n"))
	})},
	{"Request: claims of a JWT", "claims", 10, 1_000, withJWT, http1(func(n int) string {
		return head("/last", "Authorization: Bearer "+token(each(n, `"c%d":1,`))+"\r\n")
	})},
	{"Request: a script's loop", "turns", 10, 2_400, withScript, http1(func(n int) string {
		return head(fmt.Sprint("/last?n=", n), "")
	})},
	{"HTTP/2: streams at once", "streams", 2, 128, plain, http2Client(func(n int, s *session) {
		for range n {
			s.open(true)
		}
	})},
	{"HTTP/2: cookies", "fields", 10, 250, plain, http2Client(func(n int, s *session) {
		s.open(true, strings.Split(each(n, "cookie: c%d=value\n"), "\n")[:n]...)
	})},
	{"HTTP/2: DATA frames of one byte", "frames", 10, 60_000, plain, http2Client(func(n int, s *session) {
		id := s.open(false)
		for i := range n {
			measure.Check(s.WriteData(id, i == n-1, []byte("a")))
		}
	})},
}

func token(claims string) string {
	encode := base64.RawURLEncoding.EncodeToString
	signed := encode([]byte(`{"alg":"HS256"}`)) + "." + encode([]byte(`{`+claims+`"sub":"ada","exp":4000000000}`))
	mac := hmac.New(sha256.New, []byte(jwtKey))
	mac.Write([]byte(signed))
	return signed + "." + encode(mac.Sum(nil))
}

// http1 returns a client that repeats a request, which must get a 200.
func http1(request func(n int) string) func(int) func() {
	return func(n int) func() {
		conn := measure.Must(net.Dial("tcp", gatewayAddr))
		reader, text := bufio.NewReader(conn), request(n)
		return func() {
			measure.Must(io.WriteString(conn, text))
			response := measure.Must(http.ReadResponse(reader, nil))
			if body := measure.Must(io.ReadAll(response.Body)); response.StatusCode != http.StatusOK {
				measure.Fatalf("%.60q got %s: %s", text, response.Status, body)
			}
		}
	}
}

// session is an HTTP/2 connection whose frames leave in one write.
type session struct {
	*http2.Framer
	opened, answered uint32
}

func (s *session) open(end bool, fields ...string) (id uint32) {
	id = 2*s.opened + 1
	s.opened++
	measure.Check(s.WriteHeaders(http2.HeadersFrameParam{StreamID: id, EndStream: end, EndHeaders: true,
		BlockFragment: h.Encode(h.RequestFields("POST", "/last", fields...)...)}))
	return id
}

// http2Client returns a client that repeats some streams, each of which must get a 200.
func http2Client(send func(n int, s *session)) func(int) func() {
	// ":status: 200" from HPACK's static table, which is how an answer begins.
	const ok = 0x88
	return func(n int) func() {
		conn := measure.Must(net.Dial("tcp", gatewayAddr))
		output := bytes.NewBufferString(http2.ClientPreface)
		s := &session{Framer: http2.NewFramer(output, bufio.NewReader(conn))}
		measure.Check(s.WriteSettings())
		return func() {
			send(n, s)
			measure.Must(output.WriteTo(conn))
			for s.answered < s.opened {
				switch frame := measure.Must(s.ReadFrame()).(type) {
				case *http2.HeadersFrame:
					if s.answered++; frame.HeaderBlockFragment()[0] != ok {
						measure.Fatalf("stream %d did not get a 200", frame.StreamID)
					}
				case *http2.SettingsFrame:
					if !frame.IsAck() {
						measure.Check(s.WriteSettingsAck())
					}
				case *http2.RSTStreamFrame, *http2.GoAwayFrame:
					measure.Fatalf("got %v", frame)
				}
			}
		}
	}
}
