package http3

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"net/http"
	"testing"

	h "cuttle.dev/tests/harness"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/protobuf/proto"
)

func encode(t *testing.T, message proto.Message) []byte {
	body, err := proto.Marshal(message)
	h.Must(t, err)
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(body))), body...)
}

func decode(t *testing.T, from io.Reader, into proto.Message) {
	var prefix [5]byte
	_, err := io.ReadFull(from, prefix[:])
	h.Must(t, err)
	body := make([]byte, binary.BigEndian.Uint32(prefix[1:]))
	_, err = io.ReadFull(from, body)
	h.Must(t, err)
	h.Must(t, proto.Unmarshal(body, into))
}

func grpcStatus(t *testing.T, response *http.Response) string {
	_, err := io.ReadAll(response.Body)
	h.Must(t, err)
	return cmp.Or(response.Trailer.Get("Grpc-Status"), response.Header.Get("Grpc-Status"))
}

// grpc-go's client speaks only HTTP/2, so these calls are framed by hand.
func TestGRPCInEveryVersion(t *testing.T) {
	e := start(t, "", h.ServeEcho)
	backend := h.NewGRPCBackend(t, "a")
	e.Apply(h.Cluster("site", h.HTTP2.Cluster()), h.Endpoints("site", backend.Addr))
	for _, version := range h.AllVersions {
		t.Run(version.Name(), func(t *testing.T) {
			client := h.NewClient(t, h.ClientOptions{Version: version, TLS: e.ca.ClientConfig("")})
			call := func(method string, body io.Reader, headers ...string) *http.Response {
				return client.Open("POST", e.URL+"/grpc.testing.TestService/"+method, body,
					append(headers, "Content-Type: application/grpc", "TE: trailers")...)
			}
			payload := &pb.Payload{Body: make([]byte, 1<<20)}
			unary := call("UnaryCall", bytes.NewReader(encode(t, &pb.SimpleRequest{Payload: payload})), "X-Echo-Bin: AP8")
			var answer pb.SimpleResponse
			decode(t, unary.Body, &answer)
			h.Equal(t, "the payload's size", len(answer.Payload.Body), 1<<20)
			h.Equal(t, "the status", grpcStatus(t, unary), "0")
			h.Equal(t, "the trailer", unary.Trailer.Get("X-Echo-Bin"), "AP8")

			failing := encode(t, &pb.SimpleRequest{ResponseStatus: &pb.EchoStatus{Code: 5}})
			h.Equal(t, "trailers only", grpcStatus(t, call("UnaryCall", bytes.NewReader(failing))), "5")
			late := call("EmptyCall", bytes.NewReader(encode(t, &pb.Empty{})), "Grpc-Timeout: 100m")
			h.Equal(t, "past the deadline", grpcStatus(t, late), "4")

			ping := encode(t, &pb.StreamingOutputCallRequest{Payload: &pb.Payload{Body: []byte("ping")}})
			requests, send := io.Pipe()
			go send.Write(ping)
			duplex := call("FullDuplexCall", requests)
			for range 3 {
				var pong pb.StreamingOutputCallResponse
				decode(t, duplex.Body, &pong)
				h.Equal(t, "the echo", string(pong.Payload.Body), "ping")
				send.Write(ping)
			}
			send.Close()
			h.Equal(t, "the stream's status", grpcStatus(t, duplex), "0")
		})
	}
}
