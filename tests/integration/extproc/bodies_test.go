package extproc

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	pb "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"google.golang.org/grpc/codes"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/status"

	h "cuttle.dev/tests/harness"
)

// lengthen turns each "a" of a request into "bb", and each "b" of a response into "cc". That gives
// the same however the bodies are split.
func lengthen(m message) *pb.ProcessingResponse {
	switch m.kind {
	case requestBody:
		return m.replace(strings.ReplaceAll(m.body(), "a", "bb"))
	case responseBody:
		return m.replace(strings.ReplaceAll(m.body(), "b", "cc"))
	case requestTrailers, responseTrailers:
		return m.set("x-sum: " + m.field("x-sum") + "+")
	}
	return nil
}

func TestBodiesAndTrailersAreEditedInEveryMode(t *testing.T) {
	t.Parallel()
	p, backend := answering(t, lengthen), h.Serve(t, "app", mirror)
	for _, version := range versions {
		g := site{processor: p.url, backend: backend.Addr, h2c: version == h.HTTP2}.start(t, each(bodyModes, both)...)
		for _, mode := range bodyModes {
			t.Run(version.Name()+"/"+mode, func(t *testing.T) {
				client, url := h.NewClient(t, h.ClientOptions{Version: version}), g.url[both(mode)]
				for _, n := range []int{0, 1, 100_000} {
					sent, want := strings.Repeat("a.", n), strings.Repeat("cccc.", n)
					response := client.Send("POST", url, sent).Want(200)
					h.Equal(t, fmt.Sprint("a body of ", n), response.Body == want, true)
					if strings.HasPrefix(mode, "buffered") {
						h.Equal(t, "the request's length", response.Header.Get("X-Length"), fmt.Sprint(3*n))
						h.Equal(t, "the response's length", response.Header.Get("Content-Length"), fmt.Sprint(5*n))
					}

					chunked, body, err := postWithTrailer(t, client, url, sent)
					h.Must(t, err)
					h.Equal(t, fmt.Sprint("a body of ", n, " with a trailer"), body == want, true)
					h.Equal(t, "trailer", chunked.Trailer.Get("X-Sum"), "1++")
				}
				h.Equal(t, "GET", client.Get(url).Want(200).Body, "")
				client.Send("HEAD", url, "").Want(200)
			})
		}
	}
}

func TestTwoProcessorsWorkInTurnInAnyModes(t *testing.T) {
	t.Parallel()
	first, second := answering(t, lengthen), answering(t, lengthen)
	backend := h.Serve(t, "app", mirror)
	client := h.NewClient(t, h.ClientOptions{})
	for _, mode := range []string{"streamed", "buffered", "fullDuplex"} {
		defaults := fmt.Sprintf("filters: [{name: second, id: ext_proc, timeout: 10m, config: {url: %q, timeout: 10m, %s}}]", second.url, both(mode))
		g := site{processor: first.url, backend: backend.Addr, defaults: defaults}.start(t, each(bodyModes, both)...)
		for config, url := range g.url {
			response, body, err := postWithTrailer(t, client, url, strings.Repeat("a.", 100_000))
			h.Must(t, err)
			h.Equal(t, config+", then "+mode, body == strings.Repeat("cccc.", 100_000), true)
			h.Equal(t, "trailer", response.Trailer.Get("X-Sum"), "1++++")
		}
	}
}

func TestOnlyWhatIsAskedForIsSent(t *testing.T) {
	t.Parallel()
	p := answering(t, func(m message) *pb.ProcessingResponse {
		if m.kind == requestHeaders || m.kind == responseHeaders {
			return immediately(418, "")
		}
		return lengthen(m)
	})
	wants := map[string]string{
		"request: {headers: false}, response: {headers: false}":                                 "ab 1",
		"request: {headers: false, body: streamed}, response: {headers: false}":                 "bbb 1",
		"request: {headers: false}, response: {headers: false, body: buffered}":                 "acc 1",
		"request: {headers: false, trailers: true}, response: {headers: false, trailers: true}": "ab 1++",
		"request: {headers: false, body: fullDuplex}, response: {headers: false}":               "bbb 1+",
	}
	var configs []string
	for config := range wants {
		configs = append(configs, config)
	}
	g := site{processor: p.url, backend: h.Serve(t, "app", mirror).Addr}.start(t, configs...)
	for config, want := range wants {
		response, body, err := postWithTrailer(t, h.NewClient(t, h.ClientOptions{}), g.url[config], "ab")
		h.Must(t, err)
		h.Equal(t, config, body+" "+response.Trailer.Get("X-Sum"), want)
	}
}

func TestTheAnswerForABufferedBodyEditsTheHeadAndCanClearTheBody(t *testing.T) {
	t.Parallel()
	p := answering(t, func(m message) *pb.ProcessingResponse {
		if m.kind != requestBody {
			return nil
		}
		return m.answer(&pb.CommonResponse{
			HeaderMutation: setting("x-was: " + m.body()),
			BodyMutation:   &pb.BodyMutation{Mutation: &pb.BodyMutation_ClearBody{ClearBody: true}},
		})
	})
	echo := h.Send(t, "POST", serve(t, p, h.NewBackend(t, "app"), both("buffered")), "secret").Echo()
	h.Equal(t, "request", []string{echo.Header.Get("X-Was"), echo.Header.Get("Content-Length"), echo.Body}, []string{"secret", "0", ""})
}

func TestABodyOverTheLimit(t *testing.T) {
	t.Parallel()
	const (
		request  = "maxBodyBytes: 10, request: {body: buffered}"
		response = "maxBodyBytes: 10, response: {body: buffered}"
		partial  = "maxBodyBytes: 10, request: {body: bufferedPartial}"
	)
	p := scripted(t)
	backend := h.Serve(t, "app", mirror)
	g := site{processor: answering(t, passAll).url, backend: backend.Addr}.start(t, request, response)
	for config, status := range map[string]int{request: 413, response: 500} {
		h.Send(t, "POST", g.url[config], "0123456789").Want(200)
		h.Send(t, "POST", g.url[config], "0123456789a").Want(status)
		chunked, _, err := postWithTrailer(t, h.NewClient(t, h.ClientOptions{}), g.url[config], "0123456789a")
		h.Must(t, err)
		h.Equal(t, "without a length", chunked.StatusCode, status)
	}

	addr := site{processor: p.url, backend: backend.Addr}.start(t, partial).addr[partial]
	client := h.Dial(t, addr).Send(h.Head("POST / HTTP/1.1", "Content-Length: 15"), "0123456789a")
	s := p.accept(t)
	s.pass(requestHeaders)
	m := s.expect(requestBody)
	h.Equal(t, "the first part", fmt.Sprint(m.body(), " ", m.piece().EndOfStream), "0123456789a false")
	s.send(m.replace("new "))
	client.Send("rest")
	s.pass(responseHeaders)
	h.Equal(t, "body", client.Response().Want(200).Body, "new rest")
}

func TestAProcessorInFullDuplexCanReadTheWholeBodyBeforeItAnswers(t *testing.T) {
	t.Parallel()
	const config = "request: {body: fullDuplex}, response: {headers: false}"
	p := scripted(t)
	addr := site{processor: p.url, backend: h.NewBackend(t, "app").Addr}.start(t, config).addr[config]
	client := h.Dial(t, addr).Send(h.Head("POST / HTTP/1.1", "Content-Length: 5", "Expect: 100-continue"))
	s := p.accept(t)
	head := s.expect(requestHeaders)
	h.Contains(t, "interim response", client.Head(), " 100 ")
	client.Send("llama")
	last, body := s.expectBody(requestBody)
	s.send(head.set("x-model: " + body))
	s.send(last.give("one ", false))
	s.send(last.give("two", true))
	echo := client.Response().Echo()
	h.Equal(t, "request", echo.Header.Get("X-Model")+": "+echo.Body, "llama: one two")
}

func TestEachPieceOfAResponseArrivesBeforeTheNextIsSent(t *testing.T) {
	t.Parallel()
	next := make(chan string)
	backend := h.Serve(t, "app", func(w http.ResponseWriter, r *http.Request) {
		for h.Flush(w); ; h.Flush(w) {
			select {
			case text := <-next:
				if text == "" {
					return
				}
				fmt.Fprint(w, text)
			case <-r.Context().Done():
				return
			}
		}
	})
	g := site{processor: answering(t, lengthen).url, backend: backend.Addr}.start(t, both("streamed"), both("fullDuplex"))
	for _, url := range g.url {
		for _, version := range versions {
			response := h.NewClient(t, h.ClientOptions{Version: version}).Open("GET", url, nil)
			for _, token := range []string{"1", "2", "3"} {
				next <- "b" + token
				h.ExpectText(t, response.Body, "cc"+token)
			}
			next <- ""
			rest, err := io.ReadAll(response.Body)
			h.Must(t, err)
			h.Equal(t, "rest", string(rest), "")
		}
	}
}

func TestGRPCPassesInEveryMode(t *testing.T) {
	t.Parallel()
	g := site{processor: answering(t, passAll).url, backend: h.NewGRPCBackend(t, "app").Addr, h2c: true}.start(t, each(bodyModes, both)...)
	for _, mode := range bodyModes {
		client := h.DialGRPC(t, g.addr[both(mode)], nil)
		response, err := client.UnaryCall(h.Context(t), &testpb.SimpleRequest{Payload: &testpb.Payload{Body: []byte("hi")}})
		h.Must(t, err)
		h.Equal(t, mode, string(response.Payload.Body), "hi")
		_, err = client.UnaryCall(h.Context(t), &testpb.SimpleRequest{ResponseStatus: &testpb.EchoStatus{Code: int32(codes.NotFound)}})
		h.Equal(t, mode, status.Code(err), codes.NotFound)
		if strings.HasPrefix(mode, "buffered") {
			continue
		}
		call, err := client.FullDuplexCall(h.Context(t))
		h.Must(t, err)
		h.PingPong(t, call, "one")
		h.PingPong(t, call, strings.Repeat("two", 100_000))
		h.Must(t, call.CloseSend())
		_, err = call.Recv()
		h.Equal(t, mode, err, io.EOF)
	}
}

func TestOfAWebSocketOnlyTheHandshakeIsProcessed(t *testing.T) {
	t.Parallel()
	p := answering(t, lengthen)
	g := site{processor: p.url, backend: h.Serve(t, "app", h.ServeWebSocket).Addr}.start(t, each(bodyModes, both)...)
	for _, url := range g.url {
		h.DialWebSocket(t, url, nil).PingPong("abab")
	}
}

func TestAnUpgradeHeaderTakesNoBodyPastTheProcessor(t *testing.T) {
	t.Parallel()
	g := site{processor: answering(t, lengthen).url, backend: h.NewBackend(t, "app").Addr}.start(t, "request: {body: buffered}", "request: {body: fullDuplex}")
	for _, addr := range g.addr {
		head := h.Head("GET / HTTP/1.1", "Connection: upgrade", "Upgrade: websocket", "Content-Length: 1")
		if response := h.Dial(t, addr).Send(head, "a").Response(); response.Status != 400 {
			h.Equal(t, "body", response.Echo().Body, "bb")
		}
	}
}
