package http2

import (
	"testing"

	h "cuttle.dev/tests/harness"
	"golang.org/x/net/http2"
)

func TestDataAfterTheClientsResetCostsNoOtherStream(t *testing.T) {
	t.Parallel()
	backend := h.Listen(t)
	client := h.Dial(t, h.Site{}.Start(t, backend.Addr).Addr).AsHTTP2Client()
	client.Headers(1, true, h.RequestFields("GET", "/")...)
	server := backend.Accept()
	server.Request()
	client.Headers(3, false, h.RequestFields("POST", "/")...)
	h.Must(t, client.WriteRSTStream(3, http2.ErrCodeCancel))
	client.Data(3, false, "late")
	h.Equal(t, "the error", client.Await(http2.FrameGoAway).Code, http2.ErrCodeStreamClosed)
	server.Send(h.OK("whole"))
	h.Equal(t, "the other stream's status", client.Await(http2.FrameHeaders).Fields[":status"], "200")
}
