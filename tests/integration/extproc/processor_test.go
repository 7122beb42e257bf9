package extproc

import (
	"io"
	"net"
	"strings"
	"testing"

	core "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	modes "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/ext_proc/v3"
	pb "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	types "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/grpc"

	h "cuttle.dev/tests/harness"
)

// The kinds of message.
const (
	requestHeaders   = "request_headers"
	requestBody      = "request_body"
	requestTrailers  = "request_trailers"
	responseHeaders  = "response_headers"
	responseBody     = "response_body"
	responseTrailers = "response_trailers"
)

var kinds = []string{requestHeaders, requestBody, requestTrailers, responseHeaders, responseBody, responseTrailers}

// processor is a grpc-go server of Envoy's ExternalProcessor.
type processor struct {
	pb.UnimplementedExternalProcessorServer
	url    string
	handle func(*stream) error
	// Of a scripted one.
	streams chan *stream
}

func (p *processor) Process(s pb.ExternalProcessor_ProcessServer) error {
	return p.handle(&stream{ExternalProcessor_ProcessServer: s})
}

func newProcessor(t *testing.T, handle func(*stream) error, options ...grpc.ServerOption) *processor {
	addr := h.NewAddr()
	p := &processor{url: "http://" + addr, handle: handle}
	server := grpc.NewServer(options...)
	pb.RegisterExternalProcessorServer(server, p)
	listener, err := net.Listen("tcp", addr)
	h.Must(t, err)
	go server.Serve(listener)
	t.Cleanup(server.Stop)
	return p
}

// answering returns a processor that gives one answer to each message. Nil lets the message pass.
func answering(t *testing.T, answer func(message) *pb.ProcessingResponse, options ...grpc.ServerOption) *processor {
	return newProcessor(t, func(s *stream) error {
		for {
			m, err := s.receive()
			if err == io.EOF {
				return nil
			}
			if err != nil {
				return err
			}
			response := answer(m)
			if response == nil {
				response = m.pass()
			}
			if err := s.Send(response); err != nil {
				return err
			}
		}
	}, options...)
}

func passAll(message) *pb.ProcessingResponse { return nil }

// scripted returns a processor whose streams the test plays itself.
func scripted(t *testing.T, options ...grpc.ServerOption) *processor {
	streams := make(chan *stream, 16)
	p := newProcessor(t, func(s *stream) error {
		s.t, s.end = t, make(chan error, 1)
		streams <- s
		select {
		case err := <-s.end:
			return err
		case <-s.Context().Done():
			return nil
		}
	}, options...)
	p.streams = streams
	return p
}

func (p *processor) accept(t *testing.T) *stream {
	t.Helper()
	s := h.Receive(t, "a stream", p.streams)
	s.t = t
	return s
}

type stream struct {
	pb.ExternalProcessor_ProcessServer
	config *pb.ProtocolConfiguration
	// The request's header X-Order.
	order string
	// Of a scripted one. end takes the status.
	t   *testing.T
	end chan error
}

func (s *stream) receive() (message, error) {
	request, err := s.Recv()
	if err != nil {
		return message{}, err
	}
	if request.ProtocolConfig != nil {
		s.config = request.ProtocolConfig
	}
	m := message{ProcessingRequest: request}
	reflected := request.ProtoReflect()
	m.kind = string(reflected.WhichOneof(reflected.Descriptor().Oneofs().ByName("request")).Name())
	if m.kind == requestHeaders {
		s.order = m.field("x-order")
	}
	mode := s.config.GetResponseBodyMode()
	if strings.HasPrefix(m.kind, "request") {
		mode = s.config.GetRequestBodyMode()
	}
	m.order, m.duplex = s.order, mode == modes.ProcessingMode_FULL_DUPLEX_STREAMED
	return m, nil
}

// expect requires that the next message is of this kind.
func (s *stream) expect(kind string) message {
	s.t.Helper()
	next := make(chan message, 1)
	go func() {
		m, err := s.receive()
		if err != nil {
			m.kind = err.Error()
		}
		next <- m
	}()
	m := h.Receive(s.t, kind, next)
	if m.kind != kind {
		s.t.Fatalf("the processor got %s, not %s", m.kind, kind)
	}
	return m
}

// expectHalfClose requires that the gateway says that no more messages follow.
func (s *stream) expectHalfClose() {
	s.t.Helper()
	s.expect(io.EOF.Error())
}

// expectBody reads the pieces of a body in full duplex up to its end.
func (s *stream) expectBody(kind string) (last message, body string) {
	s.t.Helper()
	for !last.piece().GetEndOfStream() {
		last = s.expect(kind)
		body += last.body()
	}
	return last, body
}

func (s *stream) send(response *pb.ProcessingResponse) {
	s.t.Helper()
	h.Must(s.t, s.Send(response))
}

// pass lets the next messages, of these kinds, go on as they are.
func (s *stream) pass(kinds ...string) {
	s.t.Helper()
	for _, kind := range kinds {
		s.send(s.expect(kind).pass())
	}
}

type message struct {
	*pb.ProcessingRequest
	kind, order string
	duplex      bool
}

func (m message) fields() (all []*core.HeaderValue) {
	for _, fields := range []*core.HeaderMap{
		m.GetRequestHeaders().GetHeaders(), m.GetResponseHeaders().GetHeaders(),
		m.GetRequestTrailers().GetTrailers(), m.GetResponseTrailers().GetTrailers(),
	} {
		all = append(all, fields.GetHeaders()...)
	}
	return all
}

// field joins the values of a header or a trailer with "|".
func (m message) field(name string) string {
	var values []string
	for _, field := range m.fields() {
		if field.Key == name {
			values = append(values, string(field.RawValue))
		}
	}
	return strings.Join(values, "|")
}

func (m message) piece() *pb.HttpBody {
	if m.kind == requestBody {
		return m.GetRequestBody()
	}
	return m.GetResponseBody()
}

func (m message) body() string { return string(m.piece().GetBody()) }

func (m message) answer(common *pb.CommonResponse) *pb.ProcessingResponse {
	head, body := &pb.HeadersResponse{Response: common}, &pb.BodyResponse{Response: common}
	trailers := &pb.TrailersResponse{HeaderMutation: common.GetHeaderMutation()}
	return map[string]*pb.ProcessingResponse{
		requestHeaders:   {Response: &pb.ProcessingResponse_RequestHeaders{RequestHeaders: head}},
		requestBody:      {Response: &pb.ProcessingResponse_RequestBody{RequestBody: body}},
		requestTrailers:  {Response: &pb.ProcessingResponse_RequestTrailers{RequestTrailers: trailers}},
		responseHeaders:  {Response: &pb.ProcessingResponse_ResponseHeaders{ResponseHeaders: head}},
		responseBody:     {Response: &pb.ProcessingResponse_ResponseBody{ResponseBody: body}},
		responseTrailers: {Response: &pb.ProcessingResponse_ResponseTrailers{ResponseTrailers: trailers}},
	}[m.kind]
}

func (m message) pass() *pb.ProcessingResponse {
	if m.duplex && m.piece() != nil {
		return m.replace(m.body())
	}
	return m.answer(nil)
}

// replace puts text in place of a piece of a body.
func (m message) replace(text string) *pb.ProcessingResponse {
	if m.duplex {
		return m.give(text, m.piece().EndOfStream)
	}
	return m.answer(&pb.CommonResponse{BodyMutation: newBody(text)})
}

// give returns a piece of a body in full duplex.
func (m message) give(text string, end bool) *pb.ProcessingResponse {
	piece := &pb.StreamedBodyResponse{Body: []byte(text), EndOfStream: end}
	return m.answer(&pb.CommonResponse{BodyMutation: &pb.BodyMutation{Mutation: &pb.BodyMutation_StreamedResponse{StreamedResponse: piece}}})
}

// set sets headers or trailers.
func (m message) set(lines ...string) *pb.ProcessingResponse {
	return m.answer(&pb.CommonResponse{HeaderMutation: setting(lines...)})
}

func newBody(text string) *pb.BodyMutation {
	return &pb.BodyMutation{Mutation: &pb.BodyMutation_Body{Body: []byte(text)}}
}

// option reads "name: value".
func option(line string) *core.HeaderValueOption {
	name, value, _ := strings.Cut(line, ": ")
	return &core.HeaderValueOption{Header: &core.HeaderValue{Key: name, RawValue: []byte(value)}}
}

func setting(lines ...string) *pb.HeaderMutation {
	mutation := &pb.HeaderMutation{}
	for _, line := range lines {
		mutation.SetHeaders = append(mutation.SetHeaders, option(line))
	}
	return mutation
}

func immediately(status int, body string, headers ...string) *pb.ProcessingResponse {
	return &pb.ProcessingResponse{Response: &pb.ProcessingResponse_ImmediateResponse{ImmediateResponse: &pb.ImmediateResponse{
		Status: &types.HttpStatus{Code: types.StatusCode(status)}, Body: []byte(body), Headers: setting(headers...),
	}}}
}
