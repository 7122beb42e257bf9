package extproc

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	core "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	pb "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"google.golang.org/protobuf/types/known/wrapperspb"

	h "cuttle.dev/tests/harness"
)

func TestTheProcessorIsSentHeadsAsEnvoySendsThem(t *testing.T) {
	t.Parallel()
	p, backend := scripted(t), h.Listen(t)
	addr := site{processor: p.url, backend: backend.Addr}.start(t, "").addr[""]
	client := h.Dial(t, addr).Send(h.Head("GET /a/../b?c=d HTTP/1.1", "Host: shop.test", "X-Twice: 1", "X-Twice: 2", "X-Bytes: \xff"))

	s := p.accept(t)
	m := s.expect(requestHeaders)
	h.Equal(t, "request", each([]string{":method", ":scheme", ":authority", ":path", "x-twice", "x-bytes"}, m.field),
		[]string{"GET", "http", "shop.test", "/b?c=d", "1|2", "\xff"})
	h.Equal(t, "end", m.GetRequestHeaders().EndOfStream, true)
	s.send(m.pass())

	conn := backend.Accept()
	conn.Head()
	conn.Send(h.Head("HTTP/1.1 201 Created", "Content-Length: 2", "X-From: app"))
	m = s.expect(responseHeaders)
	h.Equal(t, "response", each([]string{":status", "content-length", "x-from"}, m.field), []string{"201", "2", "app"})
	h.Equal(t, "end", m.GetResponseHeaders().EndOfStream, false)
	s.send(m.pass())
	s.expectHalfClose()
	conn.Send("ok")
	h.Equal(t, "body", client.Response().Want(201).Body, "ok")
}

func TestHeadersAreEditedInBothDirections(t *testing.T) {
	t.Parallel()
	mutation := setting("x-set: new", "X-Fresh: new", "host: evil.test", ":authority: evil.test", ":method: DELETE",
		":scheme: https", "content-length: 7", "transfer-encoding: chunked", "connection: close")
	mutation.RemoveHeaders = []string{"X-Removed", "host", ":path", ":status", "absent"}
	add := func(line string, action core.HeaderValueOption_HeaderAppendAction) {
		edit := option(line)
		edit.AppendAction = action
		mutation.SetHeaders = append(mutation.SetHeaders, edit)
	}
	add("x-kept: new", core.HeaderValueOption_ADD_IF_ABSENT)
	add("x-absent: new", core.HeaderValueOption_ADD_IF_ABSENT)
	add("x-present: new", core.HeaderValueOption_OVERWRITE_IF_EXISTS)
	add("x-never: new", core.HeaderValueOption_OVERWRITE_IF_EXISTS)
	add("x-either: new", core.HeaderValueOption_OVERWRITE_IF_EXISTS_OR_ADD)
	mutation.SetHeaders = append(mutation.SetHeaders,
		&core.HeaderValueOption{Header: option("x-appended: new").Header, Append: wrapperspb.Bool(true)},
		&core.HeaderValueOption{Header: &core.HeaderValue{Key: "x-text", Value: "new"}})
	want := map[string]string{
		"x-set": "new", "x-fresh": "new", "x-removed": "", "x-kept": "old", "x-absent": "new", "x-present": "new",
		"x-never": "", "x-either": "new", "x-appended": "old,new", "x-text": "new",
	}
	old := []string{"x-set", "x-removed", "x-kept", "x-present", "x-either", "x-appended"}

	p := answering(t, func(m message) *pb.ProcessingResponse { return m.answer(&pb.CommonResponse{HeaderMutation: mutation}) })
	url := serve(t, p, h.Serve(t, "app", func(w http.ResponseWriter, r *http.Request) {
		for _, name := range old {
			w.Header().Set(name, "old")
		}
		h.ServeEcho(w, r)
	}), "")
	for _, version := range versions {
		headers := append(each(old, func(name string) string { return name + ": old" }), "Host: shop.test")
		response := h.NewClient(t, h.ClientOptions{Version: version}).Send("POST", url+"/a", "hi", headers...)
		echo := response.Echo()
		h.Equal(t, "request", []string{echo.Method, echo.Host, echo.URI, echo.Body}, []string{"POST", "shop.test", "/a", "hi"})
		for name, value := range want {
			h.Equal(t, "the request's "+name, strings.Join(echo.Header.Values(name), ","), value)
			h.Equal(t, "the response's "+name, strings.Join(response.Header.Values(name), ","), value)
		}
	}
}

func TestThePathAndTheStatusCanBeSet(t *testing.T) {
	t.Parallel()
	p := answering(t, func(m message) *pb.ProcessingResponse {
		if m.kind == requestHeaders {
			return m.set(":path: " + m.order)
		}
		return m.set(":status: 202", "set-cookie: a=1", "set-cookie: b=2")
	})
	url := serve(t, p, h.Serve(t, "app", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RequestURI) }), "")
	for _, target := range []string{"/new?x=1", "/new", "/old", "/old?y"} {
		response := h.Get(t, url+"/old?q", "X-Order: "+target).Want(202)
		h.Equal(t, "target", response.Body, target)
		h.Equal(t, "cookies", response.Header.Values("Set-Cookie"), []string{"a=1", "b=2"})
	}
	h.Get(t, url, "X-Order: no slash").Want(500)
}

func TestHeadersThatAreSentBackStayAsTheyWere(t *testing.T) {
	t.Parallel()
	p := answering(t, func(m message) *pb.ProcessingResponse {
		return m.set(each(m.fields(), func(field *core.HeaderValue) string { return field.Key + ": " + string(field.RawValue) })...)
	})
	echo := h.Get(t, serve(t, p, h.NewBackend(t, "app"), "")+"/a?b", "X-Twice: 1", "X-Twice: 2", "X-Like: 3", "X_Like: 4").Echo()
	h.Equal(t, "request", fmt.Sprint(echo.URI, echo.Header["X-Twice"], echo.Header["X-Like"], echo.Header["X_like"]), "/a?b[1 2] [3] [4]")
}

func TestAClientCannotKeepALookAlikeByGuessingTheValue(t *testing.T) {
	t.Parallel()
	p := answering(t, func(m message) *pb.ProcessingResponse { return m.set("x-user: alice") })
	echo := h.Get(t, serve(t, p, h.NewBackend(t, "app"), ""), "X-User: alice", "X_User: admin").Echo()
	h.Equal(t, "headers", fmt.Sprint(echo.Header["X-User"], echo.Header["X_user"]), "[alice] []")
}

func TestABadHeaderGets500EvenWithFailOpen(t *testing.T) {
	t.Parallel()
	bad := []string{"x-a: b\r\nx-c: d", "x-a: \x00", "x a: b", ": b"}
	p := answering(t, func(m message) *pb.ProcessingResponse {
		var kind string
		var i int
		if fmt.Sscan(m.order, &kind, &i); kind == "immediate" {
			return immediately(200, "", bad[i])
		} else if kind == m.kind {
			return m.set(bad[i])
		}
		return nil
	})
	g := site{processor: p.url, backend: h.NewBackend(t, "app").Addr}.start(t, "", "failOpen: true")
	for _, url := range g.url {
		for i := range bad {
			for _, kind := range []string{requestHeaders, responseHeaders, "immediate"} {
				h.Get(t, url, fmt.Sprint("X-Order: ", kind, " ", i)).Want(500)
			}
		}
		h.Get(t, url).Want(200)
	}
}

func TestAnAmbiguousPathIsRefusedUnlessAllowed(t *testing.T) {
	t.Parallel()
	const allowed = "allowAmbiguousPaths: true"
	g := site{processor: answering(t, passAll).url, backend: h.NewBackend(t, "app").Addr}.start(t, "", allowed)
	h.Get(t, g.url[""]+"/a%2Fb").Want(400)
	h.Equal(t, "path", h.Get(t, g.url[allowed]+"/a%2Fb").Echo().URI, "/a%2Fb")
}
