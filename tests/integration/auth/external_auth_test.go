package auth

import (
	"context"
	"crypto/tls"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
	core "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	envoy "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	kinds "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

func externalAuth(config object) h.Resource {
	return filter("forward_auth", config, `cluster: "service"`)
}

func startExternalAuth(t *testing.T, config object, version h.Version, service string) *h.Gateway {
	site := h.Filtered(externalAuth(config))
	site.Others = append(site.Others, h.Cluster("service", version.Cluster()), h.Endpoints("service", service))
	return site.Start(t, h.NewBackend(t, "backend").Addr)
}

func TestExternalAuthOverHTTP(t *testing.T) {
	t.Parallel()
	type question struct {
		line   string
		header http.Header
	}
	asked := make(chan question, 100)
	service := h.Serve(t, "service", func(w http.ResponseWriter, r *http.Request) {
		asked <- question{fmt.Sprint(r.Method, " ", r.Host, r.RequestURI, " ", string(must(io.ReadAll(r.Body)))), r.Header.Clone()}
		w.Header().Set("X-User", "alice")
		w.Header().Set("X-Extra", "1")
		w.Header().Set("Content-Type", "text/x-verdict")
		code := 401
		fmt.Sscan(r.Header.Get("Authorization"), &code)
		w.WriteHeader(code)
		fmt.Fprint(w, "verdict")
	})
	config := object{"protocol": "http", "pathPrefix": "/check/", "requestHeaders": list{"X-Tenant"}}
	gateway := startExternalAuth(t, config, h.HTTP1, service.Addr)
	const allow = "Authorization: 200"

	echo := h.Send(t, "PUT", gateway.URL+"/a?b=c", "body", "Host: shop.test", allow,
		"X-Tenant: blue", "Cookie: c", "Content-Type: text/plain").Echo()
	wantHeaders(t, echo.Header, "X-User:", "X-Extra:", "Content-Type: text/plain", "X-Auth-Principal:")
	q := h.Receive(t, "the question", asked)
	h.Equal(t, "question", q.line, "PUT shop.test/check/a?b=c ")
	wantHeaders(t, q.header, allow, "X-Tenant: blue", "Cookie:", "Content-Length: 0")
	h.Get(t, gateway.URL, allow).Want(200)
	wantHeaders(t, h.Receive(t, "the question", asked).header, "Content-Length: 0")

	gateway.Apply(externalAuth(with(config, object{"responseHeaders": list{"X-User"}, "maxBodyBytes": 8})))
	echo = h.Send(t, "POST", gateway.URL, "12345678", "Host: a", allow, "X-User: forged").Echo()
	h.Equal(t, "the backend's body", echo.Body, "12345678")
	wantHeaders(t, echo.Header, "X-User: alice", "X-Extra:")
	h.Equal(t, "question", h.Receive(t, "the question", asked).line, "POST a/check/ 12345678")
	h.Send(t, "POST", gateway.URL, "123456789", allow).Want(413)
	chunked := h.Head("POST / HTTP/1.1", "Host: a", allow, "Transfer-Encoding: chunked")
	h.Dial(t, gateway.Addr).Send(chunked, "5\r\n12345\r\n", "4\r\n6789\r\n0\r\n\r\n").Response().Want(413)
	h.Equal(t, "a chunked body", h.Dial(t, gateway.Addr).Send(chunked, "2\r\n12\r\n", "1\r\n3\r\n0\r\n\r\n").Response().Echo().Body, "123")
	h.Send(t, "HEAD", gateway.URL, "", allow).Want(200)

	h.Equal(t, "body", h.Get(t, gateway.URL).Want(401).Body, "verdict")
	h.Get(t, gateway.URL, "Authorization: 202").Want(403)
	wantError(t, h.Get(t, gateway.URL, "Authorization: 503"), 403, "Authorization service unavailable")
}

func TestHeadersThatTheAnswersConnectionNamesAreNotCopied(t *testing.T) {
	t.Parallel()
	service := h.Serve(t, "service", func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Connection"] = list{"keep-alive, x-HOP", "X-Second"}
		for _, name := range []string{"X-Hop", "X-Second", "X-User"} {
			w.Header().Set(name, "service")
		}
	})
	gateway := startExternalAuth(t, object{"protocol": "http", "responseHeaders": list{"X-Hop", "X-Second", "X-User"}}, h.HTTP1, service.Addr)
	wantHeaders(t, h.Get(t, gateway.URL, "X-Hop: forged").Echo().Header, "X-Hop:", "X-Second:", "X-User: service")
}

// checker is an authorization server built on Envoy's own schema.
type checker struct {
	asked chan *envoy.AttributeContext
}

func option(name, value string) *core.HeaderValueOption {
	return &core.HeaderValueOption{Header: &core.HeaderValue{Key: name, Value: value}}
}

func (c checker) Check(_ context.Context, request *envoy.CheckRequest) (*envoy.CheckResponse, error) {
	c.asked <- request.Attributes
	allow := func(ok *envoy.OkHttpResponse) (*envoy.CheckResponse, error) {
		return &envoy.CheckResponse{Status: status.New(codes.OK, "").Proto(), HttpResponse: &envoy.CheckResponse_OkResponse{OkResponse: ok}}, nil
	}
	denied := &envoy.CheckResponse{Status: status.New(codes.PermissionDenied, "").Proto()}
	switch request.Attributes.Request.Http.Headers["authorization"] {
	case "good":
		appended := option("X-List", "service")
		appended.Append = wrapperspb.Bool(true)
		return allow(&envoy.OkHttpResponse{
			Headers: []*core.HeaderValueOption{option("X-User", "alice"), option("X-Auth-Subject", "alice"), appended,
				{Header: &core.HeaderValue{Key: "x-raw", RawValue: []byte("raw")}}},
			HeadersToRemove:      list{"Authorization", "host"},
			ResponseHeadersToAdd: []*core.HeaderValueOption{option("X-Quota", "9")},
		})
	case "query":
		return allow(&envoy.OkHttpResponse{
			QueryParametersToSet: []*core.QueryParameter{{Key: "user", Value: "a&b"}}, QueryParametersToRemove: list{"token"},
		})
	case "injection":
		return allow(&envoy.OkHttpResponse{Headers: []*core.HeaderValueOption{option("X-User", "a\r\nb: c")}})
	case "login":
		denied.HttpResponse = &envoy.CheckResponse_DeniedResponse{DeniedResponse: &envoy.DeniedHttpResponse{
			Status: &kinds.HttpStatus{Code: kinds.StatusCode_Found}, Body: "sign in",
			Headers: []*core.HeaderValueOption{option("Location", "/login"), option("Set-Cookie", "a=1")},
		}}
	case "empty":
		return &envoy.CheckResponse{}, nil
	case "broken":
		return nil, status.Error(codes.Internal, "broken")
	}
	return denied, nil
}

func startChecker(t *testing.T) (service checker, server *grpc.Server, addr string) {
	service, server, addr = checker{make(chan *envoy.AttributeContext, 100)}, grpc.NewServer(), h.NewAddr()
	envoy.RegisterAuthorizationServer(server, service)
	go server.Serve(must(net.Listen("tcp", addr)))
	t.Cleanup(server.Stop)
	return service, server, addr
}

func TestGRPCServiceLearnsOfTheConnectionAndTheTime(t *testing.T) {
	t.Parallel()
	service, _, addr := startChecker(t)
	ca := h.NewCA(t)
	site := h.Filtered(externalAuth(object{"protocol": "grpc", "cache": object{"ttl": "1h"}}))
	site.Cert = ca.Issue("gateway.test")
	site.Others = append(site.Others, h.Cluster("service", h.HTTP2.Cluster()), h.Endpoints("service", addr), h.Secret("clients", ca.PEM, ""))
	gateway := site.Start(t, h.NewBackend(t, "backend").Addr)
	ask := func(mode string, cert *h.Cert) *envoy.AttributeContext {
		gateway.Apply(h.Listener("site", gateway.Port, "HTTPS", `tls {certificates: "site" client_auth: CLIENT_AUTH_`+mode+` client_cas: "clients"}`))
		config, pair := ca.ClientConfig("gateway.test"), cert.KeyPair()
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
		for range 2 {
			h.NewClient(t, h.ClientOptions{TLS: config}).Get(gateway.URL, "Authorization: query").Want(200)
		}
		h.Equal(t, "questions, as the time is no part of the cache's key", len(service.asked), 1)
		return <-service.asked
	}

	before := time.Now()
	asked := ask("REQUIRED", ca.Issue("cart.test", "spiffe://shop/cart"))
	h.Equal(t, "principal", asked.Source.Principal, "spiffe://shop/cart")
	socket := asked.GetDestination().GetAddress().GetSocketAddress()
	h.Equal(t, "destination", fmt.Sprint(socket.GetAddress(), ":", socket.GetPortValue()), gateway.Addr)
	h.Equal(t, "server name", asked.GetTlsSession().GetSni(), "gateway.test")
	if at := asked.Request.Time.AsTime(); at.Before(before) || at.After(time.Now()) {
		t.Errorf("the request's time is %v", at)
	}
	h.Equal(t, "principal", ask("REQUIRED", ca.Issue("cart.test")).Source.Principal, "cart.test")
	h.Equal(t, "principal", ask("REQUIRED", ca.Issue("192.0.2.1")).Source.Principal, "CN=192.0.2.1")
	h.Equal(t, "an unverified principal", ask("OPTIONAL", h.NewCA(t).Issue("cart.test")).Source.Principal, "")
}

func TestExternalAuthOverGRPC(t *testing.T) {
	t.Parallel()
	service, server, addr := startChecker(t)
	gateway := startExternalAuth(t, object{"protocol": "grpc"}, h.HTTP2, addr)
	const allow = "Authorization: good"

	r := h.Send(t, "PUT", gateway.URL+"/a?b=c", "body", "Host: shop.test", allow, "X-User: forged", "X-List: 1", "X-List: 2", "X-Latin: caf\xe9")
	wantHeaders(t, r.Echo().Header, "X-User: alice", "X-List: 1|2|service", "X-Raw: raw", "Authorization:", "X-Auth-Principal: alice")
	wantHeaders(t, r.Header, "X-Quota: 9")
	asked := h.Receive(t, "the question", service.asked)
	q := asked.Request.Http
	h.Equal(t, "request", fmt.Sprintln(q.Method, q.Scheme, q.Host, q.Path, q.Protocol, q.Size, len(q.Body)), "PUT http shop.test /a?b=c HTTP/1.1 4 0\n")
	h.Equal(t, "headers", list{q.Headers["x-list"], q.Headers["x-latin"], q.Headers[":path"]}, list{"1,2", "caf!", "/a?b=c"})
	h.Equal(t, "client", asked.Source.Address.GetSocketAddress().Address, "127.0.0.1")

	gateway.Apply(externalAuth(object{"protocol": "grpc", "requestHeaders": list{"Authorization"}, "maxBodyBytes": 65535}))
	for _, body := range (list{"text", "\xff" + strings.Repeat("x", 65534)}) {
		h.Send(t, "POST", gateway.URL, body, allow, "Cookie: c").Want(200)
		q = h.Receive(t, "the question", service.asked).Request.Http
		h.Equal(t, "raw body", string(q.RawBody), body)
		h.Equal(t, "whether it is there as text", q.Body == body, body == "text")
		h.Equal(t, "cookie", q.Headers["cookie"], "")
	}
	// The edited query must not take the request to a rule that nobody has approved it for.
	gateway.Apply(h.Cluster("other", ""), h.Endpoints("other", h.Serve(t, "other", http.NotFound).Addr),
		h.Route("other", `attachments {listener: "site"} rules {matches {exact_path: "/" query {name: "user" exact: "a&b"}}`+h.To("other")+`}`))
	h.Get(t, gateway.URL+"/?user=a%26b").Want(404)
	h.Equal(t, "URI", h.Get(t, gateway.URL+"/?token=1&user=x&keep=1", "Authorization: query").Echo().URI, "/?keep=1&user=a%26b")

	r = h.Get(t, gateway.URL, "Authorization: login").Want(302)
	h.Equal(t, "body", r.Body, "sign in")
	wantHeaders(t, r.Header, "Location: /login", "Set-Cookie: a=1")
	h.Get(t, gateway.URL).Want(403)
	h.Get(t, gateway.URL, "Authorization: empty").Want(403)
	for _, fault := range (list{"broken", "injection"}) {
		wantError(t, h.Get(t, gateway.URL, "Authorization: "+fault), 403, "Authorization service unavailable")
	}
	server.Stop()
	wantError(t, h.Get(t, gateway.URL, allow), 403, "Authorization service unavailable")
}

func TestOnlyAWellFormedGRPCAnswerAllows(t *testing.T) {
	t.Parallel()
	service := h.Serve(t, "auth", func(w http.ResponseWriter, r *http.Request) {
		question, _ := io.ReadAll(r.Body)
		_, rest, _ := strings.Cut(string(question), "answer=")
		text, _, _ := strings.Cut(rest, "!")
		answer, _ := hex.DecodeString(text)
		w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
		w.Write(append([]byte{0, 0, 0, 0, byte(len(answer))}, answer...))
	})
	gateway := startExternalAuth(t, object{"protocol": "grpc"}, h.HTTP2, service.Addr)
	for answer, status := range map[string]int{
		"0a00":             200, // OK
		"0a002200":         200, // with dynamic_metadata, which we do not know
		"08071a00":         403, // the status is a number
		"0a001001":         403, // the denial is a number
		"0a06088080808010": 403, // the code is 2^32
	} {
		h.Equal(t, answer, h.Get(t, gateway.URL, "Authorization: answer="+answer+"!").Status, status)
	}
}
