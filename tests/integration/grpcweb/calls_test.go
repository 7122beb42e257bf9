package grpcweb

import (
	"crypto/rand"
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

func startGRPC(t *testing.T, site h.Site) (*h.Gateway, *h.GRPCBackend) {
	t.Parallel()
	backend := h.NewGRPCBackend(t, "a")
	return start(t, site, backend.Addr), backend
}

// startHandler is for a backend that does what grpc-go would not.
func startHandler(t *testing.T, site h.Site, handler http.HandlerFunc) *h.Gateway {
	t.Parallel()
	return start(t, site, h.Serve(t, "a", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/grpc")
		handler(w, r)
	}).Addr)
}

func setStatus(w http.ResponseWriter, status string) {
	w.Header().Set(http.TrailerPrefix+"Grpc-Status", status)
}

func TestUnaryCallCarriesMetadataTrailersAndStatus(t *testing.T) {
	gateway, _ := startGRPC(t, h.Site{})
	inEveryForm(t, gateway, func(t *testing.T, c client) {
		for _, size := range []int{0, 1, 2, 3, 20_000, 1 << 20} {
			data := make([]byte, size)
			rand.Read(data)
			answer := c.call("UnaryCall", echoOf(string(data)), "X-Echo-Bin: AP8")
			h.Equal(t, "the type", answer.Header.Get("Content-Type"), c.contentType)
			h.Equal(t, fmt.Sprint(size, " bytes are the same"), answer.payload() == string(data), true)
			h.Equal(t, "header and trailer", answer.Header.Get("X-Echo-Bin")+answer.end("0").Get("X-Echo-Bin"), "AP8AP8")
		}
		answer := c.call("UnaryCall", framed(&pb.SimpleRequest{ResponseStatus: &pb.EchoStatus{Code: 5, Message: "no café"}}))
		h.Equal(t, "a trailers-only status", answer.Header.Get("Grpc-Status"), "5")
		h.Equal(t, "its message", answer.end("5").Get("Grpc-Message"), "no caf%C3%A9")
	})
}

func TestContentTypes(t *testing.T) {
	gateway := startHandler(t, h.Site{}, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		// The frame has a length, and so does the response.
		answer := frame(fmt.Sprint(r.Header["Content-Type"], r.Header["Te"], string(body)))
		w.Header().Set("Content-Length", fmt.Sprint(len(answer)))
		w.Header().Set("Trailer", "Grpc-Status")
		io.WriteString(w, answer)
		w.Header().Set("Grpc-Status", "0")
	})
	for _, c := range []struct{ sent, body, accept, forwarded, answered string }{
		{binaryType + "+proto", "hi", "*/*", "application/grpc+proto", binaryType + "+proto"},
		{binaryType + "+json; charset=utf-8", "hi", "*/*", "application/grpc+json", binaryType + "+json"},
		{textType + "+proto", "aGk=", "*/*", "application/grpc+proto", textType + "+proto"},
		{"Application/GRPC-Web-Text", "aGk=", "*/*", "application/grpc", textType},
		{binaryType, "hi", "text/html, " + textType + ";q=0.9", "application/grpc", textType},
		{textType, "aGk=", binaryType, "application/grpc", binaryType},
	} {
		answer := newClient(t, gateway, h.HTTP1, c.sent).send("Any", strings.NewReader(c.body), "Accept: "+c.accept)
		h.Equal(t, c.sent+": the answer's type", answer.Header.Get("Content-Type"), c.answered)
		h.Equal(t, c.sent+": the backend saw", answer.next(0), "["+c.forwarded+"] [trailers]hi")
		answer.end("0")
	}
}

func TestTextMayBePaddedAndCutAnywhere(t *testing.T) {
	gateway, _ := startGRPC(t, h.Site{})
	message := echoOf("any cut \xfb\xff\xfe")
	text := toText(message[:1]) + toText(message[1:6]) + toText(message[6:])
	for size := 1; size <= len(text); size++ {
		conn := h.Dial(t, gateway.Addr).Send(h.Head("POST "+service+"UnaryCall HTTP/1.1", "Host: a", "Content-Type: "+textType, "Transfer-Encoding: chunked"))
		for rest := text; rest != ""; {
			piece := rest[:min(size, len(rest))]
			conn.Send(fmt.Sprintf("%x\r\n%s\r\n", len(piece), piece))
			rest = rest[len(piece):]
		}
		answer := newAnswer(t, conn.Send("0\r\n\r\n").ResponseHead())
		h.Equal(t, "the echo", answer.payload(), "any cut \xfb\xff\xfe")
		answer.end("0")
	}
}

func TestBadBase64IsAnErrorThatSaysSo(t *testing.T) {
	gateway, _ := startGRPC(t, h.Site{})
	good := toText(echoOf("a"))
	for _, version := range h.AllVersions {
		c := newClient(t, gateway, version, textType)
		for _, bad := range []string{"A", "AAA", "AA=", "A===", "====", "AA=A", "AA-_", "AAAA\n", "\xff\xff\xff\xff"} {
			answer := c.send("StreamingInputCall", strings.NewReader(good+bad))
			h.Contains(t, bad, answer.end("13").Get("Grpc-Message"), "not valid base64")
		}
		// The same once the response has begun.
		from, to := io.Pipe()
		go io.WriteString(to, toText(frame("")))
		answer := c.send("FullDuplexCall", from)
		answer.payload()
		io.WriteString(to, "!")
		h.Contains(t, "the message", answer.end("13").Get("Grpc-Message"), "not valid base64")
		to.Close()
	}
}

func TestEachMessageOfAStreamPassesAtOnce(t *testing.T) {
	gateway, _ := startGRPC(t, h.Site{})
	inEveryForm(t, gateway, func(t *testing.T, c client) {
		from, to := io.Pipe()
		send := func(text string) {
			io.WriteString(to, c.encode(framed(&pb.StreamingOutputCallRequest{Payload: &pb.Payload{Body: []byte(text)}})))
		}
		go send("a")
		answer := c.send("FullDuplexCall", from)
		h.Equal(t, "the first echo", answer.payload(), "a")
		for _, text := range []string{"ab", "abc", strings.Repeat("x", 30_000), strings.Repeat("y", 100_000)} {
			go send(text)
			h.Equal(t, "the echo is the same", answer.payload() == text, true)
		}
		to.Close()
		answer.end("0")

		answer = c.call("StreamingOutputCall", framed(&pb.StreamingOutputCallRequest{
			ResponseParameters: []*pb.ResponseParameters{{Size: 1}, {Size: 0}}, ResponseStatus: &pb.EchoStatus{Code: 10, Message: "late"}}))
		h.Equal(t, "the payloads", []string{answer.payload(), answer.payload()}, []string{"\x00", ""})
		h.Equal(t, "the message", answer.end("10").Get("Grpc-Message"), "late")
	})
}

func TestSlowReaderHoldsTheBackendBack(t *testing.T) {
	const messages, size = 4096, 16 << 10
	var sent atomic.Int64
	gateway := startHandler(t, h.Site{}, func(w http.ResponseWriter, r *http.Request) {
		message := frame(strings.Repeat("x", size))
		for range messages {
			io.WriteString(w, message)
			sent.Add(1)
		}
		setStatus(w, "0")
	})
	for version, contentType := range map[h.Version]string{h.HTTP1: textType, h.HTTP2: binaryType} {
		sent.Store(0)
		answer := newClient(t, gateway, version, contentType).call("Any", "")
		for before := int64(-1); before != sent.Load(); time.Sleep(300 * time.Millisecond) {
			before = sent.Load()
		}
		if sent.Load() > messages/2 {
			t.Errorf("%s: the backend has sent %d of %d messages that nobody reads", version, sent.Load(), messages)
		}
		// Reading lets it go on.
		for range sent.Load() + 100 {
			h.Equal(t, "a message's size", len(answer.next(0)), size)
		}
		answer.Body.Close()
		h.Eventually(t, func() error {
			if sent.Load() < messages {
				return fmt.Errorf("the backend is still sending")
			}
			return nil
		})
	}
}

func TestOwnErrorsAreStatuses(t *testing.T) {
	gateway, _ := startGRPC(t, h.Site{})
	gateway.Apply(h.Cluster("empty", h.HTTP2.Cluster()), h.Endpoints("empty"), h.Cluster("dead", h.HTTP2.Cluster()), h.Endpoints("dead", h.NewAddr()),
		apiKey, h.Filter("limit", "body_limit", `{"maxBytes": 4}`))
	for rule, want := range map[string]string{
		`matches {grpc {service: "other.Service"}}` + h.To("site"): "12",
		anyCall + h.To("empty"):                                         "14",
		anyCall + h.To("dead"):                                          "14",
		anyCall + "backends {weight: 1}":                                "14",
		anyCall + `failure: "closed"`:                                   "14",
		anyCall + `filters: "key"` + h.To("site"):                       "16",
		anyCall + `filters: "limit"` + h.To("site"):                     "8",
		anyCall + "timeouts {request {nanos: 50000000}}" + h.To("site"): "4",
	} {
		gateway.Apply(route(rule))
		inEveryForm(t, gateway, func(t *testing.T, c client) {
			if c.call("EmptyCall", frame("")).end(want).Get("Grpc-Message") == "" {
				t.Errorf("%s: there is no message", rule)
			}
		})
	}
}

func TestDeadlineIsEnforced(t *testing.T) {
	gateway := startHandler(t, h.Site{}, func(w http.ResponseWriter, r *http.Request) {
		io.WriteString(w, frame("first"))
		h.Flush(w)
		<-r.Context().Done()
	})
	answer := newClient(t, gateway, h.HTTP1, textType).call("Any", "", "Grpc-Timeout: 1S")
	h.Equal(t, "the message", answer.next(0), "first")
	answer.end("4")
}

func TestAnswerThatBreaksOff(t *testing.T) {
	rests := map[string]string{"": "", "prefix": "\x00\x00", "small": frame("second")[:8], "large": frame(strings.Repeat("x", 100_000))[:50_000]}
	proceed := make(chan bool)
	gateway := startHandler(t, h.Site{}, func(w http.ResponseWriter, r *http.Request) {
		io.WriteString(w, frame("first")+rests[r.Header.Get("X-Rest")])
		h.Flush(w)
		<-proceed
		switch r.Header.Get("X-Ending") {
		case "reset":
			panic(http.ErrAbortHandler)
		case "ok":
			setStatus(w, "0")
		}
	})
	inEveryForm(t, gateway, func(t *testing.T, c client) {
		for _, each := range []struct{ rest, ending, want string }{
			{"", "reset", "14"}, {"prefix", "reset", "14"}, {"small", "reset", "14"},
			{"", "silent", "13"}, {"small", "silent", "13"}, {"small", "ok", "13"},
			{"large", "reset", ""}, {"large", "ok", ""},
		} {
			answer := c.call("Any", "", "X-Rest: "+each.rest, "X-Ending: "+each.ending)
			h.Equal(t, "the first message", answer.next(0), "first")
			proceed <- true
			if each.want != "" {
				answer.end(each.want)
			} else if _, err := io.Copy(io.Discard, answer.Body); err == nil {
				t.Errorf("%v: the response ended as if it were whole", each)
			}
		}
	})
}

func TestAnswerThatIsNotGRPCPassesAsItIs(t *testing.T) {
	gateway := startHandler(t, h.Site{}, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "closed today", http.StatusServiceUnavailable)
	})
	response := h.Send(t, "POST", gateway.URL+"/a.B/C", "", "Content-Type: "+textType).Want(503)
	h.Equal(t, "the body", response.Body, "closed today\n")
}
