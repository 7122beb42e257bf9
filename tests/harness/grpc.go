package harness

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	pb "google.golang.org/grpc/interop/grpc_testing"
	grpcmetadata "google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"
)

// GRPCBackend is a grpc-go server of grpc.testing.TestService, with health and reflection.
type GRPCBackend struct {
	pb.UnimplementedTestServiceServer
	Name, Addr string
	Health     *health.Server
	// Gets the context of each call of EmptyCall, which waits until that ends.
	Waiting chan context.Context
}

// NewGRPCBackend starts a GRPCBackend.
func NewGRPCBackend(t testing.TB, name string) *GRPCBackend {
	t.Helper()
	b := &GRPCBackend{Name: name, Addr: NewAddr(), Health: health.NewServer(), Waiting: make(chan context.Context, 16)}
	server := grpc.NewServer()
	pb.RegisterTestServiceServer(server, b)
	healthpb.RegisterHealthServer(server, b.Health)
	reflection.Register(server)
	listener, err := net.Listen("tcp", b.Addr)
	Must(t, err)
	go server.Serve(listener)
	t.Cleanup(server.Stop)
	return b
}

// EmptyCall never answers.
func (b *GRPCBackend) EmptyCall(ctx context.Context, _ *pb.Empty) (*pb.Empty, error) {
	b.Waiting <- ctx
	<-ctx.Done()
	return nil, status.FromContextError(ctx.Err()).Err()
}

// UnaryCall fails at once with the status that is asked for. Otherwise it returns the payload, the
// server's name, and the metadata x-echo-bin as a header and as a trailer.
func (b *GRPCBackend) UnaryCall(ctx context.Context, request *pb.SimpleRequest) (*pb.SimpleResponse, error) {
	if asked := request.GetResponseStatus(); asked != nil {
		return nil, status.Error(codes.Code(asked.Code), asked.Message)
	}
	echo := grpcmetadata.MD{"x-echo-bin": grpcmetadata.ValueFromIncomingContext(ctx, "x-echo-bin")}
	if err := grpc.SendHeader(ctx, echo); err != nil {
		return nil, err
	}
	return &pb.SimpleResponse{Payload: request.Payload, ServerId: b.Name}, grpc.SetTrailer(ctx, echo)
}

// StreamingInputCall returns the size of all payloads.
func (b *GRPCBackend) StreamingInputCall(stream pb.TestService_StreamingInputCallServer) error {
	size := 0
	for {
		request, err := stream.Recv()
		if err == io.EOF {
			return stream.SendAndClose(&pb.StreamingInputCallResponse{AggregatedPayloadSize: int32(size)})
		}
		if err != nil {
			return err
		}
		size += len(request.GetPayload().GetBody())
	}
}

// StreamingOutputCall sends payloads of the sizes that are asked for, and then the status.
func (b *GRPCBackend) StreamingOutputCall(request *pb.StreamingOutputCallRequest, stream pb.TestService_StreamingOutputCallServer) error {
	for _, asked := range request.ResponseParameters {
		if err := stream.Send(&pb.StreamingOutputCallResponse{Payload: &pb.Payload{Body: make([]byte, asked.Size)}}); err != nil {
			return err
		}
	}
	return status.Error(codes.Code(request.GetResponseStatus().GetCode()), request.GetResponseStatus().GetMessage())
}

// FullDuplexCall returns each payload.
func (b *GRPCBackend) FullDuplexCall(stream pb.TestService_FullDuplexCallServer) error {
	for {
		request, err := stream.Recv()
		if err == io.EOF {
			return nil
		}
		if err == nil {
			err = stream.Send(&pb.StreamingOutputCallResponse{Payload: request.Payload})
		}
		if err != nil {
			return err
		}
	}
}

// DialGRPC returns a client of grpc.testing.TestService. config may be nil.
func DialGRPC(t testing.TB, addr string, config *tls.Config) pb.TestServiceClient {
	t.Helper()
	transport := insecure.NewCredentials()
	if config != nil {
		transport = credentials.NewTLS(config)
	}
	conn, err := grpc.NewClient("passthrough:///"+addr, grpc.WithTransportCredentials(transport))
	Must(t, err)
	t.Cleanup(func() { conn.Close() })
	return pb.NewTestServiceClient(conn)
}

// PingPong sends a message on a FullDuplexCall, and requires it back.
func PingPong(t testing.TB, stream pb.TestService_FullDuplexCallClient, text string) {
	t.Helper()
	Must(t, stream.Send(&pb.StreamingOutputCallRequest{Payload: &pb.Payload{Body: []byte(text)}}))
	response, err := stream.Recv()
	Must(t, err)
	Equal(t, "the gRPC echo", string(response.GetPayload().GetBody()), text)
}
