package http2

import (
	"context"
	"io"
	"net/http"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

func grpcSite(t *testing.T, site h.Site) (pb.TestServiceClient, *h.GRPCBackend, *h.Gateway) {
	t.Parallel()
	backend := h.NewGRPCBackend(t, "a")
	site.Cluster += h.HTTP2.Cluster()
	gateway := site.Start(t, backend.Addr)
	return h.DialGRPC(t, gateway.Addr, nil), backend, gateway
}

func wantStatus(t *testing.T, err error, code codes.Code, message string) {
	t.Helper()
	if got := status.Convert(err); got.Code() != code || got.Message() != message {
		t.Errorf("got %v, want %v %q", err, code, message)
	}
}

func TestGRPCUnaryCallCarriesMetadataTrailersAndStatus(t *testing.T) {
	client, _, _ := grpcSite(t, h.Site{})
	var header, trailer metadata.MD
	response, err := client.UnaryCall(metadata.AppendToOutgoingContext(h.Context(t), "x-echo-bin", "\x00\xff"),
		&pb.SimpleRequest{Payload: &pb.Payload{Body: make([]byte, 1<<20)}}, grpc.Header(&header), grpc.Trailer(&trailer))
	h.Must(t, err)
	h.Equal(t, "payload size", len(response.Payload.Body), 1<<20)
	h.Equal(t, "header and trailer", append(header["x-echo-bin"], trailer["x-echo-bin"]...), []string{"\x00\xff", "\x00\xff"})

	_, err = client.UnaryCall(h.Context(t), &pb.SimpleRequest{ResponseStatus: &pb.EchoStatus{Code: 5, Message: "no café\n"}})
	wantStatus(t, err, codes.NotFound, "no café\n")
}

func TestGRPCStreamsOfEveryKind(t *testing.T) {
	client, _, _ := grpcSite(t, h.Site{})
	upload, err := client.StreamingInputCall(h.Context(t))
	h.Must(t, err)
	for range 20 {
		h.Must(t, upload.Send(&pb.StreamingInputCallRequest{Payload: &pb.Payload{Body: make([]byte, 100000)}}))
	}
	total, err := upload.CloseAndRecv()
	h.Must(t, err)
	h.Equal(t, "bytes uploaded", total.AggregatedPayloadSize, 2000000)

	sizes := []*pb.ResponseParameters{{Size: 1}, {Size: 1 << 20}, {Size: 0}}
	download, err := client.StreamingOutputCall(h.Context(t), &pb.StreamingOutputCallRequest{
		ResponseParameters: sizes, ResponseStatus: &pb.EchoStatus{Code: 10, Message: "late"}})
	h.Must(t, err)
	for _, want := range sizes {
		response, err := download.Recv()
		h.Must(t, err)
		h.Equal(t, "bytes downloaded", len(response.GetPayload().GetBody()), int(want.Size))
	}
	_, err = download.Recv()
	wantStatus(t, err, codes.Aborted, "late")

	duplex, err := client.FullDuplexCall(h.Context(t))
	h.Must(t, err)
	h.PingPong(t, duplex, "one")
	h.PingPong(t, duplex, "two")
	h.Must(t, duplex.CloseSend())
	_, err = duplex.Recv()
	h.Equal(t, "the stream's end", err, io.EOF)
}

func TestGRPCDeadlineAndCancellationReachTheBackend(t *testing.T) {
	client, backend, _ := grpcSite(t, h.Site{})
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	go client.EmptyCall(ctx, &pb.Empty{})
	call := h.Receive(t, "the call", backend.Waiting)
	if deadline, _ := call.Deadline(); time.Until(deadline) < 50*time.Minute || time.Until(deadline) > 61*time.Minute {
		t.Errorf("the backend's deadline is %v, want an hour from now", deadline)
	}
	cancel()
	h.Receive(t, "the cancellation", call.Done())
}

func TestGRPCDeadlineIsEnforcedForAClientThatDoesNot(t *testing.T) {
	gateway, _ := scripted(t, h.HTTP2)
	client := dial(t, gateway).Headers(1, true, h.RequestFields("POST", "/s/m", "content-type: application/grpc", "grpc-timeout: 200m")...)
	h.Equal(t, "grpc-status", client.Next().Fields["grpc-status"], "4")
}

func TestOwnErrorsAreGRPCStatuses(t *testing.T) {
	client, _, gateway := grpcSite(t, h.Site{})
	gateway.Apply(h.Cluster("empty", h.HTTP2.Cluster()), h.Endpoints("empty"), h.Cluster("dead", h.HTTP2.Cluster()), h.Endpoints("dead", h.NewAddr()))
	for rule, want := range map[string]codes.Code{
		`matches {grpc {service: "other.Service"}}` + h.To("site"): codes.Unimplemented,
		h.To("empty"):          codes.Unavailable,
		h.To("dead"):           codes.Unavailable,
		"backends {weight: 1}": codes.Unavailable,
		"timeouts {request {nanos: 200000000}}" + h.To("site"): codes.DeadlineExceeded,
	} {
		gateway.Apply(h.Route("site", `attachments {listener: "site"} rules {`+rule+"}"))
		_, err := client.EmptyCall(h.Context(t), &pb.Empty{})
		h.Equal(t, rule, status.Code(err), want)

		// grpc-go would also derive a code from an HTTP status.
		frame := dial(t, gateway).Headers(1, true, h.RequestFields("POST", "/grpc.testing.TestService/FullDuplexCall",
			"content-type: application/grpc+proto")...).Next()
		if want != codes.DeadlineExceeded && (!frame.End || frame.Fields[":status"] != "200" || frame.Fields["grpc-message"] == "") {
			t.Errorf("%s: the reply is %+v, want trailers only", rule, frame)
		}
	}
}

// Each direction ends by itself, and only silence times a stream out.
func TestHalfClosedStreamLivesAsLongAsBytesMove(t *testing.T) {
	t.Parallel()
	backend := h.Serve(t, "slow", func(w http.ResponseWriter, r *http.Request) {
		io.Copy(io.Discard, r.Body)
		for range 45 {
			io.WriteString(w, ".")
			h.Flush(w)
			time.Sleep(100 * time.Millisecond)
		}
		w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
	})
	gateway := h.Site{Cluster: h.HTTP2.Cluster(), Rule: "timeouts {idle {seconds: 3}}",
		Listener: "clients {idle_timeout {seconds: 3} head_timeout {seconds: 3}}"}.Start(t, backend.Addr)
	response := h.NewClient(t, h.ClientOptions{Version: h.HTTP2}).Send("POST", gateway.URL, "request", "Content-Type: application/grpc")
	h.Equal(t, "bytes", len(response.Body), 45)
	h.Equal(t, "grpc-status", response.Trailer.Get("Grpc-Status"), "0")
}
