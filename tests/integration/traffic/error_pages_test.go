package traffic

import (
	"testing"

	h "cuttle.dev/tests/harness"
	"google.golang.org/grpc/codes"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/status"
)

func TestFixedReplyNeedsNoBackend(t *testing.T) {
	inEachVersion(t, func(t *testing.T, client *h.Client) {
		gateway := h.Site{Others: []h.Resource{route("closed", `filters: "error_pages"`), filter("error_pages", `{
			"reply": {"status": 503, "body": "Back at noon.", "headers": {"Retry-After": "3600"}},
			"pages": [{"statuses": [503], "body": "not for its own reply"}]}`)}}.Start(t)
		response := client.Send("POST", gateway.URL+"/closed", "order").Want(503)
		h.Equal(t, "body", response.Body, "Back at noon.")
		wantHeaders(t, response.Header, "Retry-After: 3600", "Content-Type: text/plain; charset=utf-8")

		gateway.Apply(filter("error_pages", `{"reply": {"body": "{}", "contentType": "application/json"}}`))
		wantHeaders(t, client.Send("HEAD", gateway.URL+"/closed", "").Want(200).Header, "Content-Type: application/json", "Content-Length: 2")
		h.Equal(t, "body", client.Get(gateway.URL+"/closed").Want(200).Body, "{}")
	})
}

func TestFirstPageThatFitsReplacesTheBody(t *testing.T) {
	inEachVersion(t, func(t *testing.T, client *h.Client) {
		gateway := h.Filtered(tenBytes, filter("error_pages", `{"pages": [
			{"causes": ["no_endpoint"], "status": 200, "body": "starting"},
			{"causes": ["filter_reply"], "body": "refused"},
			{"causes": ["gateway"], "statuses": ["500-599"], "body": "ours"},
			{"causes": ["backend"], "statuses": [304, "404", "500-503"], "contentType": "text/html", "body": "theirs",
			 "headers": {"Cache-Control": "no-store"}}]}`)).Start(t, puppet(t).Addr)
		for code, body := range map[string]string{"200": text, "304": "", "403": text, "404": "theirs", "500": "theirs", "503": "theirs", "504": text} {
			h.Equal(t, "the body of "+code, client.Get(gateway.URL, "Say-Status: "+code).Body, body)
		}
		h.Equal(t, "in place of none", client.Get(gateway.URL, "Say-Status: 404", "Say-Bytes: 0").Body, "theirs")
		wantHeaders(t, client.Send("HEAD", gateway.URL, "", "Say-Status: 404").Want(404).Header, "Content-Length: 6")
		response := client.Get(gateway.URL, "Say-Status: 503", "Say: Retry-After: 5", "Say: Content-Encoding: gzip",
			`Say: ETag: "1"`, "Say: Cache-Control: max-age=9").Want(503)
		wantHeaders(t, response.Header, "Retry-After: 5", "Content-Encoding: ", "ETag: ",
			"Cache-Control: no-store", "Content-Type: text/html", "Content-Length: 6")

		h.Equal(t, "for a filter", client.Send("POST", gateway.URL, "0123456789x").Want(413).Body, "refused")
		gateway.Apply(h.Endpoints("site", h.NewAddr()))
		h.Equal(t, "for a dead backend", client.Get(gateway.URL).Want(502).Body, "ours")
		gateway.Apply(h.Endpoints("site"))
		h.Equal(t, "for no backend", client.Get(gateway.URL).Want(200).Body, "starting")
	})
}

func TestPagesLeaveGRPCAlone(t *testing.T) {
	t.Parallel()
	site := h.Filtered(filter("error_pages", `{"pages": [{"statuses": ["200-599"], "body": "a page"}]}`))
	site.Cluster = h.HTTP2.Cluster()
	gateway := site.Start(t, h.NewGRPCBackend(t, "a").Addr)
	client := h.DialGRPC(t, gateway.Addr, nil)
	_, err := client.UnaryCall(h.Context(t), &pb.SimpleRequest{})
	h.Must(t, err)
	gateway.Apply(h.Endpoints("site"))
	_, err = client.UnaryCall(h.Context(t), &pb.SimpleRequest{})
	h.Equal(t, "code", status.Code(err), codes.Unavailable)
}
