package traffic

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
	"google.golang.org/grpc/codes"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/status"
)

var tenBytes = filter("body_limit", `{"maxBytes": 10}`)

func TestLongContentLengthNeverReachesTheBackend(t *testing.T) {
	inEachVersion(t, func(t *testing.T, client *h.Client) {
		backend := h.NewBackend(t, "a")
		gateway := h.Filtered(tenBytes).Start(t, backend.Addr)
		response := client.Send("POST", gateway.URL, "0123456789x").Want(413)
		h.Equal(t, "body", response.Body, `{"error":"payload_too_large","message":"Request body too large","max_bytes":10}`)
		h.Equal(t, "at the limit", client.Send("POST", gateway.URL, "0123456789").Echo().Body, "0123456789")
		h.Equal(t, "requests at the backend", backend.Requests.Load(), 1)
		gateway.AwaitMetric(1, "cuttle_filter_body_limit_refused_total")
	})
}

func TestStreamedBodyFlowsUntilTheLimit(t *testing.T) {
	inEachVersion(t, func(t *testing.T, client *h.Client) {
		backend := h.Listen(t)
		gateway := h.Filtered(tenBytes).Start(t, backend.Addr)
		body, upload := io.Pipe()
		defer upload.Close()
		statuses := make(chan int, 1)
		request := h.NewRequest(h.Context(t), "POST", gateway.URL, body)
		go func() {
			response, err := client.Do(request)
			if err != nil {
				response = &http.Response{Body: http.NoBody}
			}
			response.Body.Close()
			statuses <- response.StatusCode
		}()

		io.WriteString(upload, "01234")
		received := backend.Accept().Request().Body
		h.ExpectText(t, received, "01234")
		io.WriteString(upload, "56789")
		h.ExpectText(t, received, "56789")
		io.WriteString(upload, "x")
		if rest, err := io.ReadAll(received); len(rest) > 0 || err == nil || h.IsTimeout(err) {
			t.Errorf("the backend then got %q, %v; want a broken body", rest, err)
		}
		h.Equal(t, "status", h.Receive(t, "the response", statuses), 413)
	})
}

func TestTunnelIsNoBodyButAskingForOneIsNoExcuse(t *testing.T) {
	t.Parallel()
	gateway := h.Filtered(tenBytes).Start(t, h.Serve(t, "a", h.ServeWebSocket).Addr)
	h.DialWebSocket(t, gateway.URL, nil).PingPong(strings.Repeat("x", 1000))

	gateway = h.Filtered(tenBytes).Start(t, h.NewBackend(t, "a").Addr)
	head := h.Head("POST / HTTP/1.1", "Connection: upgrade", "Upgrade: websocket", "Transfer-Encoding: chunked")
	h.Dial(t, gateway.Addr).Send(head, "b\r\n0123456789x\r\n0\r\n\r\n").Response().Want(413)
}

func TestMessagesOfAGRPCStreamCountTogether(t *testing.T) {
	t.Parallel()
	site := h.Filtered(filter("body_limit", `{"maxBytes": 100}`))
	site.Cluster = h.HTTP2.Cluster()
	stream, err := h.DialGRPC(t, site.Start(t, h.NewGRPCBackend(t, "a").Addr).Addr, nil).FullDuplexCall(h.Context(t))
	h.Must(t, err)
	h.PingPong(t, stream, text[:60])
	h.Must(t, stream.Send(&pb.StreamingOutputCallRequest{Payload: &pb.Payload{Body: []byte(text[:60])}}))
	if reply, err := stream.Recv(); err == nil || err == io.EOF || status.Code(err) == codes.DeadlineExceeded {
		t.Errorf("got %v, %v; want the stream broken off", reply, err)
	}
}

func TestBufferedBodyGetsALength(t *testing.T) {
	inEachVersion(t, func(t *testing.T, client *h.Client) {
		backend := h.Serve(t, "a", func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			fmt.Fprint(w, r.ContentLength, " ", string(body))
		})
		gateway := h.Filtered(filter("body_limit", `{"maxBytes": 10, "bufferBytes": 5}`)).Start(t, backend.Addr)
		post := func(body, kind string) string {
			// The client cannot tell the length of this reader.
			response := client.Open("POST", gateway.URL, io.MultiReader(strings.NewReader(body)), "Content-Type: "+kind)
			text, _ := io.ReadAll(response.Body)
			return fmt.Sprint(response.StatusCode, " ", string(text))
		}
		h.Equal(t, "a short body", post("01234", "text/plain"), "200 5 01234")
		h.Equal(t, "a longer one", post("012345", "text/plain")[:3], "200")
		h.Equal(t, "gRPC", post("01234", "application/grpc"), "200 -1 01234")
		h.Equal(t, "one past the limit", post("0123456789x", "text/plain")[:3], "413")
	})
}
