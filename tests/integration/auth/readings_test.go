package auth

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
	envoy "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// adminGuard is a service that refuses /admin/ and DELETE, in each of the three protocols.
type adminGuard struct{ asked chan string }

func (g adminGuard) allows(method, target, body string) bool {
	g.asked <- strings.TrimSpace(fmt.Sprint(method, " ", target, " ", body))
	return method != "DELETE" && !strings.HasPrefix(target, "/admin/")
}

func (g adminGuard) serveHTTP(w http.ResponseWriter, r *http.Request) {
	method, target := r.Method, r.RequestURI
	if original := r.Header.Get("X-Original-URI"); original != "" {
		method, target = r.Header.Get("X-Original-Method"), original
	}
	w.Header().Set("X-Auth-Subject", target)
	if !g.allows(method, target, string(must(io.ReadAll(r.Body)))) {
		w.WriteHeader(http.StatusForbidden)
	}
}

func (g adminGuard) Check(_ context.Context, request *envoy.CheckRequest) (*envoy.CheckResponse, error) {
	q := request.Attributes.Request.Http
	if !g.allows(q.Method, q.Path, q.Body) {
		return &envoy.CheckResponse{Status: status.New(codes.PermissionDenied, "").Proto()}, nil
	}
	ok := &envoy.OkHttpResponse{}
	ok.Headers = append(ok.Headers, option("X-Auth-Subject", q.Path))
	return &envoy.CheckResponse{HttpResponse: &envoy.CheckResponse_OkResponse{OkResponse: ok}}, nil
}

// questions returns those since the last call.
func (g adminGuard) questions() (all list) {
	for len(g.asked) > 0 {
		all = append(all, <-g.asked)
	}
	return all
}

func TestServiceMustAllowEveryReadingOfARequest(t *testing.T) {
	t.Parallel()
	for _, protocol := range (list{"subrequest", "http", "grpc"}) {
		t.Run(protocol, func(t *testing.T) {
			guard := adminGuard{make(chan string, 100)}
			config, version, addr := object{"protocol": protocol, "maxBodyBytes": 16}, h.HTTP1, h.Serve(t, "service", guard.serveHTTP).Addr
			body := " text"
			switch protocol {
			case "subrequest":
				config, body = object{"url": "http://" + addr}, ""
			case "grpc":
				server := grpc.NewServer()
				version, addr = h.HTTP2, h.NewAddr()
				envoy.RegisterAuthorizationServer(server, guard)
				go server.Serve(must(net.Listen("tcp", addr)))
				t.Cleanup(server.Stop)
			}
			gateway := startExternalAuth(t, config, version, addr)
			get := func(target string, headers ...string) *h.Response {
				return h.Dial(t, gateway.Addr).Get(target, headers...)
			}

			get("/projects/a%20b?c=%2F").Want(200)
			h.Equal(t, "questions about an ordinary path", guard.questions(), list{"GET /projects/a%20b?c=%2F"})
			echo := h.Send(t, "PUT", gateway.URL+"/projects/a%2Fb?c", "text").Echo()
			h.Equal(t, "questions", guard.questions(), list{"PUT /projects/a%2Fb?c" + body, "PUT /projects/a/b?c" + body})
			h.Equal(t, "the request, with the first answer's headers", list{echo.URI, echo.Body, echo.Header.Get("X-Auth-Principal")},
				list{"/projects/a%2Fb?c", "text", "/projects/a%2Fb?c"})

			// The second round is answered from the cache, as far as that has allowed.
			gateway.Apply(externalAuth(with(config, object{"cache": object{"ttl": "1h"}})))
			for range 2 {
				for _, target := range (list{"/admin%2Fx", "/admin;v=1/x", `/admin\x`, "/admin./x", "/orders?_method=delete"}) {
					h.Equal(t, target, get(target).Status, 403)
				}
				get("/orders", "X-HTTP-Method-Override: DELETE").Want(403)
				get("/orders", "X-HTTP-Method-Override: PATCH").Want(200)
				get("/projects/a%2Fb").Want(200)
			}
		})
	}
}

func TestAuthorizationJudgesAMethodOverrideToo(t *testing.T) {
	t.Parallel()
	opa := h.Serve(t, "opa", func(w http.ResponseWriter, r *http.Request) {
		answerJSON(w, object{"result": !strings.Contains(string(must(io.ReadAll(r.Body))), `"method":"DELETE"`)})
	})
	for name, config := range map[string]object{
		"a rule that denies": {"defaultAction": "allow", "rules": []object{{"action": "deny", "methods": list{"DELETE"}}}},
		"rules that allow":   {"rules": []object{{"methods": list{"POST"}}, {"methods": list{"PATCH"}}}},
		"OPA":                {"opa": object{"url": "http://" + opa.Addr, "timeout": "30s"}},
	} {
		t.Run(name, func(t *testing.T) {
			url, token := start(t, sharedJWT(nil), filter("authorization", config)).URL, shared.header(nil)
			h.Send(t, "POST", url, "", token).Want(200)
			h.Send(t, "POST", url, "", token, "X-HTTP-Method-Override: PATCH").Want(200)
			for _, header := range (list{"X-HTTP-Method-Override: DELETE", "X_HTTP_Method: delete", "X-Method-Override: POST, DELETE"}) {
				h.Equal(t, header, h.Send(t, "POST", url, "", token, header).Status, 403)
			}
			h.Send(t, "POST", url+"/?_method=POST&%5Fmethod=DELETE", "", token).Want(403)
			h.Send(t, "delete", url, "", token).Want(403)
		})
	}
}

// stripV1 is the fields of a rule that rewrites /v1 to /.
const stripV1 = `matches {path_prefix: "/v1"} actions {rewrite {path {affixes {strip: "/v1"}}}}`

func TestRulesThatDenySeeTheRewrittenPath(t *testing.T) {
	t.Parallel()
	site := h.Filtered(filter("authorization", object{"allowAnonymous": true, "rules": []object{
		{"paths": list{"/admin/login"}},
		{"action": "deny", "paths": list{"/admin/*"}},
		{"paths": list{"/v1/*"}},
		{"action": "deny", "paths": list{"/*"}},
	}}))
	site.Rule += stripV1
	gateway := site.Start(t, h.NewBackend(t, "backend").Addr)
	for target, status := range map[string]int{
		"/v1/admin/x": 401, "/v1/ADMIN/x": 401, "/v1/admin%2Fx": 401, "/v1/orders": 200, "/v1/a%2Fb": 200, "/v1/admin/login": 200,
	} {
		h.Equal(t, target, h.Dial(t, gateway.Addr).Get(target).Status, status)
	}
}

func TestServiceIsAskedAboutARewriteIntoAGuardedRule(t *testing.T) {
	t.Parallel()
	guard := adminGuard{make(chan string, 100)}
	service := h.Serve(t, "service", func(w http.ResponseWriter, r *http.Request) {
		guard.asked <- "rewritten: " + r.Header.Get("X-Forwarded-Rewritten-Path")
		guard.serveHTTP(w, r)
	})
	site := h.Filtered(filter("forward_auth", object{"url": "http://" + service.Addr}))
	site.Rule += `guards: "forward_auth" `
	site.Others = append(site.Others, h.Route("admin",
		`attachments {listener: "site"} rules {matches {path_prefix: "/admin"}`+h.To("site")+site.Rule+`}`))
	site.Rule += stripV1
	url := site.Start(t, h.NewBackend(t, "backend").Addr).URL

	h.Get(t, url+"/v1/orders").Want(200)
	h.Equal(t, "questions", guard.questions(), list{"rewritten: /orders", "GET /v1/orders"})
	h.Equal(t, "status", h.Get(t, url+"/v1/admin/x").Status, 403)
	h.Equal(t, "questions", guard.questions(), list{"rewritten: /admin/x", "GET /v1/admin/x", "rewritten: /admin/x", "GET /admin/x"})
}

func TestOPAIsToldTheRewrittenPath(t *testing.T) {
	t.Parallel()
	asked := make(chan list, 100)
	opa := h.Serve(t, "opa", func(w http.ResponseWriter, r *http.Request) {
		var question struct{ Input struct{ Request object } }
		if err := json.NewDecoder(r.Body).Decode(&question); err != nil {
			t.Error(err)
		}
		request := question.Input.Request
		asked <- list{fmt.Sprint(request["path"]), fmt.Sprint(request["rewrittenPath"])}
		answerJSON(w, object{"result": request["rewrittenPath"] != "/admin/x"})
	})
	site := h.Filtered(filter("authorization", object{"allowAnonymous": true, "opa": object{"url": "http://" + opa.Addr, "timeout": "30s"}}))
	site.Rule += `matches {path_prefix: "/orders"} ` + stripV1
	url := site.Start(t, h.NewBackend(t, "backend").Addr).URL

	h.Get(t, url+"/v1/orders").Want(200)
	h.Equal(t, "paths", <-asked, list{"/v1/orders", "/orders"})
	h.Get(t, url+"/v1/admin/x").Want(401)
	h.Equal(t, "paths", <-asked, list{"/v1/admin/x", "/admin/x"})
	h.Get(t, url+"/orders").Want(200)
	h.Equal(t, "paths that the rewrite leaves alone", <-asked, list{"/orders", "<nil>"})
}

func TestRuleMayAllowHeadWithoutGet(t *testing.T) {
	t.Parallel()
	url := start(t, filter("authorization", object{"allowAnonymous": true, "rules": []object{{"methods": list{"HEAD"}}}})).URL
	h.Send(t, "HEAD", url, "").Want(200)
	h.Get(t, url).Want(401)
	h.Get(t, url, "X-HTTP-Method-Override: HEAD").Want(401)
}

func TestServiceMustAllowHeadAsGet(t *testing.T) {
	t.Parallel()
	service := h.Serve(t, "service", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Original-Method") == "GET" && r.Header.Get("X-Original-URI") == "/reports" {
			w.WriteHeader(http.StatusForbidden)
		}
	})
	url := start(t, filter("forward_auth", object{"url": "http://" + service.Addr})).URL
	h.Send(t, "HEAD", url+"/orders", "").Want(200)
	h.Send(t, "HEAD", url+"/reports", "").Want(403)
}

func TestClientCannotNameAnotherPathInAHeader(t *testing.T) {
	t.Parallel()
	echo := h.Get(t, start(t).URL, "X-Original-URL: /admin", "X_Original_URL: /admin", "X-Rewrite-URL: /admin", "X-Original-Id: 7").Echo()
	wantHeaders(t, echo.Header, "X-Original-URL:", "X_Original_URL:", "X-Rewrite-URL:", "X-Original-Id: 7")
}
