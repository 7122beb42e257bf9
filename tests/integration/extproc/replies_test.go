package extproc

import (
	"testing"

	modes "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/ext_proc/v3"
	pb "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"google.golang.org/grpc/codes"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	h "cuttle.dev/tests/harness"
)

func TestAnImmediateReplyAtEachStage(t *testing.T) {
	t.Parallel()
	p := answering(t, func(m message) *pb.ProcessingResponse {
		if m.kind == m.order {
			return immediately(403, "no", "x-at: "+m.kind)
		}
		return nil
	})
	g := site{processor: p.url, backend: h.Serve(t, "app", mirror).Addr}.start(t, each(bodyModes, both)...)
	for _, version := range versions {
		client := h.NewClient(t, h.ClientOptions{Version: version})
		for _, mode := range bodyModes {
			for _, kind := range kinds {
				what := version.Name() + " " + mode + " " + kind
				response, body, err := postWithTrailer(t, client, g.url[both(mode)], "hi", "X-Order: "+kind)
				streams := mode == "streamed" || mode == "fullDuplex"
				begun := kind == responseTrailers || (kind == responseBody && streams)
				if begun && err != nil {
					continue
				}
				// In full duplex the reply may overtake the head.
				if err != nil || (begun && mode != "fullDuplex") {
					t.Fatalf("%s: %v, %v", what, response, err)
				}
				h.Equal(t, what, []string{response.Status, response.Header.Get("X-At"), response.Header.Get("Content-Type"), body},
					[]string{"403 Forbidden", kind, "text/plain", "no"})
			}
		}
	}
}

func TestAnImmediateReplyToAGRPCClient(t *testing.T) {
	t.Parallel()
	p := answering(t, func(m message) *pb.ProcessingResponse {
		reply := immediately(403, "100% used")
		if m.order == "status" {
			reply.GetImmediateResponse().GrpcStatus = &pb.GrpcStatus{Status: uint32(codes.Aborted)}
		}
		return reply
	})
	client := h.DialGRPC(t, site{processor: p.url, backend: h.NewAddr(), h2c: true}.start(t, "").addr[""], nil)
	_, err := client.UnaryCall(h.Context(t), &testpb.SimpleRequest{})
	h.Equal(t, "code", status.Code(err), codes.PermissionDenied)
	_, err = client.UnaryCall(metadata.AppendToOutgoingContext(h.Context(t), "x-order", "status"), &testpb.SimpleRequest{})
	h.Equal(t, "status", status.Convert(err).String(), status.New(codes.Aborted, "100% used").String())
}

func TestContinueAndReplaceEndsTheProcessingOfAMessage(t *testing.T) {
	t.Parallel()
	p := answering(t, func(m message) *pb.ProcessingResponse {
		if m.kind == m.order {
			return m.answer(&pb.CommonResponse{
				Status: pb.CommonResponse_CONTINUE_AND_REPLACE, BodyMutation: newBody("aaa"), HeaderMutation: setting(":method: PUT"),
			})
		}
		if m.kind == responseHeaders {
			return m.set("x-seen: yes")
		}
		if m.kind == requestBody {
			return lengthen(m)
		}
		return nil
	})
	g := site{processor: p.url, backend: h.NewBackend(t, "app").Addr}.start(t, both("streamed"), both("buffered"))
	for _, url := range g.url {
		for method, body := range map[string]string{"GET": "", "POST": "old"} {
			response := h.Send(t, method, url, body, "X-Order: "+requestHeaders)
			echo := response.Echo()
			// The rule's guards have judged the method, so it stays.
			h.Equal(t, method, []string{echo.Method, echo.Body, echo.Header.Get("Content-Length"), response.Header.Get("X-Seen")},
				[]string{method, "aaa", "3", "yes"})
			h.Equal(t, method, h.Send(t, method, url, body, "X-Order: "+responseHeaders).Want(200).Body, "aaa")
		}
	}
}

const mayOverride = "allowModeOverride: true"

func TestModesAreOverriddenOnlyIfAllowed(t *testing.T) {
	t.Parallel()
	p := answering(t, func(m message) *pb.ProcessingResponse {
		mode := modes.ProcessingMode_BodySendMode(modes.ProcessingMode_BodySendMode_value[m.order])
		m.duplex = mode == modes.ProcessingMode_FULL_DUPLEX_STREAMED
		switch m.kind {
		case requestHeaders:
			answer := m.pass()
			answer.ModeOverride = &modes.ProcessingMode{RequestBodyMode: mode, ResponseBodyMode: mode, ResponseHeaderMode: modes.ProcessingMode_SKIP}
			return answer
		case responseHeaders:
			return m.set("x-seen: yes")
		}
		return lengthen(m)
	})
	g := site{processor: p.url, backend: h.Serve(t, "app", mirror).Addr}.start(t, "", mayOverride)
	for _, mode := range []string{"STREAMED", "BUFFERED", "BUFFERED_PARTIAL", "FULL_DUPLEX_STREAMED"} {
		for config, want := range map[string]string{"": "a yes", mayOverride: "cccc "} {
			response := h.Send(t, "POST", g.url[config], "a", "X-Order: "+mode).Want(200)
			h.Equal(t, mode, response.Body+" "+response.Header.Get("X-Seen"), want)
		}
	}
	// The body must not pass unseen because its mode is unknown.
	h.Send(t, "POST", g.url[mayOverride], "a", "X-Order: GRPC").Want(500)
}

func TestAnOverrideOnItsOwnAsksForTheBodyBeforeTheHeadersAreAnswered(t *testing.T) {
	t.Parallel()
	p := scripted(t)
	addr := site{processor: p.url, backend: h.NewBackend(t, "app").Addr}.start(t, mayOverride).addr[mayOverride]
	client := h.Dial(t, addr).Send(h.Head("POST / HTTP/1.1", "Content-Length: 5"), "llama")
	s := p.accept(t)
	head := s.expect(requestHeaders)
	s.send(&pb.ProcessingResponse{ModeOverride: &modes.ProcessingMode{
		RequestBodyMode: modes.ProcessingMode_FULL_DUPLEX_STREAMED, RequestTrailerMode: modes.ProcessingMode_SEND,
	}})
	last, body := s.expectBody(requestBody)
	s.send(head.set("x-model: " + body))
	s.send(last.give("new", true))
	s.pass(responseHeaders)
	echo := client.Response().Echo()
	h.Equal(t, "request", echo.Header.Get("X-Model")+": "+echo.Body, "llama: new")
}

func TestAnOverrideAtTheResponseLeavesTheRequestsModeAlone(t *testing.T) {
	t.Parallel()
	const config = mayOverride + ", request: {body: streamed}"
	p, backend := scripted(t), h.Listen(t)
	addr := site{processor: p.url, backend: backend.Addr}.start(t, config).addr[config]
	client := h.Dial(t, addr).Send(h.Head("POST / HTTP/1.1", "Content-Length: 1"))
	s := p.accept(t)
	s.pass(requestHeaders)
	conn := backend.Accept()
	conn.Head()
	conn.Send(h.Head("HTTP/1.1 200 OK", "Content-Length: 1"))
	answer := s.expect(responseHeaders).pass()
	answer.ModeOverride = &modes.ProcessingMode{}
	s.send(answer)
	client.ResponseHead()
	client.Send("a")
	h.Equal(t, "body", s.expect(requestBody).body(), "a")
}
