package inference

import (
	"errors"
	"net"
	"slices"
	"strings"

	h "cuttle.dev/tests/harness"
	core "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	extproc "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	envoytype "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/protobuf/types/known/structpb"
)

const destination = "x-gateway-destination-endpoint"

// picker is an endpoint picker that does what a request's headers ask:
//
//	Pick      the endpoints to name
//	Pick-By   "header" or "metadata", instead of both
//	Picker    "shed" answers 429, "fail" ends the call with an error, and "quit" without one
//
// As real pickers do, it answers for the headers only once it has the whole body. It puts the endpoint
// that it is told has served into the response's header Served.
type picker struct {
	extproc.UnimplementedExternalProcessorServer
	addr string
	stop func()
}

// newPicker serves plain text if cert is nil.
func (s *scene) newPicker(cert *h.Cert) *picker {
	var options []grpc.ServerOption
	if cert != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(cert.ServerConfig())))
	}
	server := grpc.NewServer(options...)
	p := &picker{addr: h.NewAddr(), stop: server.Stop}
	extproc.RegisterExternalProcessorServer(server, p)
	listener, err := net.Listen("tcp", p.addr)
	h.Must(s, err)
	go server.Serve(listener)
	s.Cleanup(server.Stop)
	return p
}

// pickerService starts a picker with a certificate that nobody knows, and returns its Service "picker".
func (s *scene) pickerService() string {
	return h.ServiceYAML(s.in("picker"), s.newPicker(h.NewCA(s).Issue("made-up")).addr)
}

// pick returns the header that has the picker name these endpoints.
func pick(addrs ...string) string { return "Pick: " + strings.Join(addrs, ",") }

func (*picker) Process(stream extproc.ExternalProcessor_ProcessServer) error {
	headers := map[string]string{}
	var body []byte
	for {
		message, err := stream.Recv()
		if err != nil {
			return nil
		}
		for _, header := range message.GetRequestHeaders().GetHeaders().GetHeaders() {
			headers[header.Key] = string(header.RawValue)
		}
		body = append(body, message.GetRequestBody().GetBody()...)

		var answers []*extproc.ProcessingResponse
		switch piece := message.GetResponseBody(); {
		case message.GetRequestHeaders().GetEndOfStream() || message.GetRequestBody().GetEndOfStream():
			switch headers["picker"] {
			case "fail":
				return errors.New("as asked")
			case "quit":
				return nil
			case "shed":
				return stream.Send(&extproc.ProcessingResponse{Response: &extproc.ProcessingResponse_ImmediateResponse{
					ImmediateResponse: &extproc.ImmediateResponse{Status: &envoytype.HttpStatus{Code: 429}, Body: []byte("saturated")}}})
			}
			answers = append(answers, choice(headers))
			for piece := range slices.Chunk(body, 62000) {
				answers = append(answers, requestPiece(piece, false))
			}
			if message.GetRequestBody() != nil {
				answers = append(answers, requestPiece(nil, true))
			}
		case message.GetResponseHeaders() != nil:
			served := message.GetMetadataContext().GetFilterMetadata()["envoy.lb"].GetFields()[destination+"-served"]
			answers = append(answers, &extproc.ProcessingResponse{Response: &extproc.ProcessingResponse_ResponseHeaders{
				ResponseHeaders: setting("served", served.GetStringValue())}})
		case piece != nil:
			answers = append(answers, &extproc.ProcessingResponse{Response: &extproc.ProcessingResponse_ResponseBody{
				ResponseBody: streamed(piece.Body, piece.EndOfStream)}})
		}
		for _, answer := range answers {
			if err := stream.Send(answer); err != nil {
				return err
			}
		}
	}
}

func choice(headers map[string]string) *extproc.ProcessingResponse {
	list, by := headers["pick"], headers["pick-by"]
	edit := &extproc.HeadersResponse{}
	if list != "" && by != "metadata" {
		edit = setting(destination, list)
	}
	answer := &extproc.ProcessingResponse{Response: &extproc.ProcessingResponse_RequestHeaders{RequestHeaders: edit}}
	if list != "" && by != "header" {
		answer.DynamicMetadata, _ = structpb.NewStruct(map[string]any{"envoy.lb": map[string]any{destination: list}})
	}
	return answer
}

func setting(name, value string) *extproc.HeadersResponse {
	return &extproc.HeadersResponse{Response: &extproc.CommonResponse{ClearRouteCache: true, HeaderMutation: &extproc.HeaderMutation{
		SetHeaders: []*core.HeaderValueOption{{Header: &core.HeaderValue{Key: name, RawValue: []byte(value)}}}}}}
}

func requestPiece(data []byte, end bool) *extproc.ProcessingResponse {
	return &extproc.ProcessingResponse{Response: &extproc.ProcessingResponse_RequestBody{RequestBody: streamed(data, end)}}
}

func streamed(data []byte, end bool) *extproc.BodyResponse {
	return &extproc.BodyResponse{Response: &extproc.CommonResponse{BodyMutation: &extproc.BodyMutation{
		Mutation: &extproc.BodyMutation_StreamedResponse{StreamedResponse: &extproc.StreamedBodyResponse{Body: data, EndOfStream: end}}}}}
}
