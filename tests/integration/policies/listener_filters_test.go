package policies

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
	core "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	proc "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"google.golang.org/grpc"
	pb "google.golang.org/grpc/interop/grpc_testing"
)

func extension(name string) string {
	return "{type: ExtensionRef, extensionRef: {group: cuttle.dev, kind: TrafficPolicy, name: " + name + "}}"
}

// externalAuth asks the Service "auth".
func externalAuth(fields string) string {
	return "{type: ExternalAuth, externalAuth: {protocol: HTTP, backendRef: {name: auth, port: 80}, " + fields + "}}"
}

func requestScript(name, source string) string {
	return object("TrafficPolicy", name, fmt.Sprintf("defaults: {scripts: [{name: s, mode: request, script: '%s'}]}", source))
}

// filteredGateway returns a Gateway that all namespaces may use, and its address.
func filteredGateway(name string, filters ...string) (yaml, addr string) {
	port := h.NewPort()
	return h.GatewayYAML(name, fmt.Sprintf(
		"{name: http, protocol: HTTP, port: %d, allowedRoutes: {namespaces: {from: All}}, filters: {requests: [%s]}}",
		port, strings.Join(filters, ", "))), h.Local(port)
}

// routeTo returns a route of the Gateway "edge" to a backend of its own. Both have this name.
func routeTo(t *testing.T, name, match string) string {
	return h.ServiceYAML(name, h.NewBackend(t, name).Addr) + h.ObjectYAML("HTTPRoute", name,
		fmt.Sprintf("parentRefs: [{name: edge}], rules: [{matches: [{%s}], backendRefs: [{name: %s, port: 80}]}]", match, name))
}

// planService lets in every client but "nobody", and gives its Authorization back as X-Plan.
func planService(t *testing.T) *h.Backend {
	return h.Serve(t, "auth", func(w http.ResponseWriter, r *http.Request) {
		if plan := r.Header.Get("Authorization"); plan == "nobody" {
			w.WriteHeader(http.StatusUnauthorized)
		} else if plan != "" {
			w.Header().Set("X-Plan", plan)
		}
	})
}

const copiesPlan = "http: {allowedResponseHeaders: [X-Plan]}"

func TestListenerFiltersRunOnceAndInOrderBeforeRouting(t *testing.T) {
	t.Parallel()
	auth := planService(t)
	gateway, addr := filteredGateway("edge", extension("first"), externalAuth(copiesPlan), extension("last"))
	serveTenants(t, gateway+h.ServiceYAML("auth", auth.Addr)+
		requestScript("first", `headers["x-seen"] = "first:" + (headers["x-plan"] ?? "none");`)+
		requestScript("last", `headers["x-seen"] += " last:" + (headers["x-plan"] ?? "none"); if uri == "/old" { uri = "/new"; }`)+
		routeTo(t, "gold", "path: {value: /app}, headers: [{name: X-Plan, value: gold}]")+
		routeTo(t, "rest", "path: {value: /app}")+routeTo(t, "moved", "path: {value: /new}"))
	url := "http://" + addr

	gold := h.Get(t, url+"/app", "Authorization: gold")
	h.Equal(t, "the backend", gold.Backend(), "gold")
	h.Equal(t, "what the scripts saw", gold.Echo().Header.Get("X-Seen"), "first:none last:gold")
	h.Equal(t, "the backend for a forged plan", h.Get(t, url+"/app", "X-Plan: gold").Backend(), "rest")
	moved := h.Get(t, url+"/old")
	h.Equal(t, "the backend and its path", moved.Backend()+" "+moved.Echo().URI, "moved /new")
	h.Get(t, url+"/nowhere").Want(404)
	h.Get(t, url+"/nowhere", "Authorization: nobody").Want(401)
	h.Equal(t, "questions", auth.Requests.Load(), 5)
}

func TestAListenerFilterCannotChangeTheHost(t *testing.T) {
	t.Parallel()
	gateway, addr := filteredGateway("edge", extension("host"))
	serveTenants(t, gateway+requestScript("host", `headers["host"] = "other.test";`)+routeTo(t, "any", ""))
	h.Equal(t, "the backend's Host", h.Get(t, "http://"+addr, "Host: shop.test").Echo().Host, "shop.test")
}

func TestARulesGuardsJudgeWhatAListenerFilterHasMade(t *testing.T) {
	t.Parallel()
	gateway, addr := filteredGateway("edge", extension("move"))
	serveTenants(t, gateway+requestScript("move", `if uri == "/open/door" { uri = "/admin"; } headers["x-seen"] = "listener";`)+
		routeTo(t, "open", "path: {value: /open}")+routeTo(t, "admin", "path: {value: /admin}")+data("Secret", "api", "k", "hunter2")+
		policy("admin", "HTTPRoute/admin", "defaults: {apiKey: {"+infraKeys+`}, scripts: [{name: s, mode: request, script: 'headers["x-seen"] += " rule";'}]}`))
	url := "http://" + addr
	h.Get(t, url+"/open").Want(200)
	h.Get(t, url+"/open/door").Want(401)
	h.Equal(t, "the scripts that ran", h.Get(t, url+"/open/door", "X-API-Key: hunter2").Echo().Header.Get("X-Seen"), "listener rule")
}

func TestAListenersGuardAndTheBackendReadOnePath(t *testing.T) {
	t.Parallel()
	gateway, addr := filteredGateway("edge", externalAuth(copiesPlan))
	h.ServeManifests(t, gateway+h.ServiceYAML("auth", planService(t).Addr)+routeTo(t, "app", ""))
	get := func(target string) *h.Response {
		return h.Dial(t, addr).Send(h.Head("GET " + target + " HTTP/1.1")).Response()
	}
	h.Equal(t, "the backend's path", get("/%70ublic").Echo().URI, "/public")
	get("/open/..;/admin").Want(400)
}

func TestARulesScriptCannotReachAnotherRouteBehindAListenersFilters(t *testing.T) {
	t.Parallel()
	gateway, addr := filteredGateway("edge", externalAuth(copiesPlan))
	serveTenants(t, gateway+h.ServiceYAML("auth", planService(t).Addr)+
		routeTo(t, "gold", "path: {value: /app}, headers: [{name: X-Plan, value: gold}]")+routeTo(t, "forger", "path: {value: /forge}")+
		policy("forger", "HTTPRoute/forger", `defaults: {scripts: [{name: s, mode: request,
			script: 'headers["x-plan"] = "gold"; uri = headers["x-to"];'}]}`))
	h.Get(t, "http://"+addr+"/forge", "X-To: /app").Want(500)
	h.Equal(t, "the path within its own rule", h.Get(t, "http://"+addr+"/forge", "X-To: /forge/more").Echo().URI, "/forge/more")
}

func TestARouteCannotMatchOnAKeyThatItsListenerHides(t *testing.T) {
	t.Parallel()
	gateway, addr := filteredGateway("infra/edge", extension("keys"))
	serveTenants(t, gateway+object("TrafficPolicy", "infra/keys", "defaults: {apiKey: {"+infraKeys+"}}")+routeOn("edge", "shop/web", "/")+
		h.ObjectYAML("HTTPRoute", "shop/guess", `parentRefs: [{name: edge, namespace: infra}],
			rules: [{matches: [{headers: [{name: X-API-Key, value: hunter2}]}]}]`)+
		policy("shop/moves", "HTTPRoute/web", `defaults: {scripts: [{name: s, mode: request, script: 'uri = "/moved";'}]}`))
	h.Equal(t, "the path", h.Get(t, "http://"+addr, "X-API-Key: hunter2").Want(200).Echo().URI, "/moved")
}

func TestAListenerWithABrokenFilterAnswers500UntilItIsMended(t *testing.T) {
	t.Parallel()
	gateway, addr := filteredGateway("edge", extension("late"))
	_, dir := h.ServeManifests(t, gateway+routeTo(t, "app", "path: {value: /app}"))
	url := "http://" + addr
	h.Get(t, url+"/app").Want(500)
	h.Get(t, url+"/nowhere").Want(500)
	h.WriteFile(t, dir, "late.yaml", object("TrafficPolicy", "late", "defaults: {ipRules: {allow: [127.0.0.0/8]}}"))
	h.Await(t, h.ServedBy("app"), url+"/app")
	h.WriteFile(t, dir, "late.yaml", object("TrafficPolicy", "late", "defaults: {ipRules: {allow: [192.0.2.0/24]}}"))
	h.Await(t, h.HasStatus(403), url+"/app")
}

func TestASharedListenerHidesTheKeyThatItsFilterChecks(t *testing.T) {
	t.Parallel()
	gateway, addr := filteredGateway("infra/edge", extension("keys"))
	serveTenants(t, gateway+object("TrafficPolicy", "infra/keys", "defaults: {apiKey: {"+infraKeys+"}}")+routeOn("edge", "shop/web", "/")+
		policy("shop/copies", "HTTPRoute/web", `defaults: {scripts: [{name: s, mode: request,
			script: 'headers["x-copy"] = headers["x-api-key"] ?? "hidden"; if uri == "/again" { uri = "/moved"; }'}]}`))
	h.Get(t, "http://"+addr).Want(401)
	for _, path := range []string{"/", "/again"} {
		header := h.Get(t, "http://"+addr+path, "X-API-Key: hunter2").Echo().Header
		h.Equal(t, "the key, its copy and the principal for "+path,
			[]string{header.Get("X-API-Key"), header.Get("X-Copy"), header.Get("X-Auth-Principal")}, []string{"", "hidden", "apikey:ci"})
	}
}

func TestStreamsPassAListenersFilters(t *testing.T) {
	t.Parallel()
	auth := planService(t)
	gateway, addr := filteredGateway("edge", externalAuth(copiesPlan))
	h.ServeManifests(t, gateway+h.ServiceYAML("auth", auth.Addr)+
		h.ServiceYAML("chat", h.Serve(t, "chat", h.ServeWebSocket).Addr)+h.HTTPRouteYAML("chat", "edge", "/chat", "chat")+
		h.ServiceYAML("rpc", h.NewGRPCBackend(t, "rpc").Addr)+
		h.ObjectYAML("GRPCRoute", "rpc", "parentRefs: [{name: edge}], rules: [{backendRefs: [{name: rpc, port: 80}]}]"))
	h.DialWebSocket(t, "http://"+addr+"/chat", nil).PingPong("hello")
	client := h.DialGRPC(t, addr, nil)
	stream, err := client.FullDuplexCall(h.Context(t))
	h.Must(t, err)
	h.PingPong(t, stream, "one")
	h.PingPong(t, stream, "two")
	reply, err := client.UnaryCall(h.Context(t), &pb.SimpleRequest{Payload: &pb.Payload{Body: []byte("three")}})
	h.Must(t, err)
	h.Equal(t, "the payload", string(reply.Payload.Body), "three")
	h.Equal(t, "questions", auth.Requests.Load(), 3)
}

func TestALargeBodyReachesAListenersExternalAuthAndTheBackend(t *testing.T) {
	t.Parallel()
	auth := h.Serve(t, "auth", func(w http.ResponseWriter, r *http.Request) {
		size, _ := io.Copy(io.Discard, r.Body)
		w.Header().Set("X-Plan", fmt.Sprint(size))
	})
	gateway, addr := filteredGateway("edge", externalAuth(copiesPlan+", forwardBody: {maxSize: 2000000}"))
	h.ServeManifests(t, gateway+h.ServiceYAML("auth", auth.Addr)+routeTo(t, "app", ""))
	body := strings.Repeat("0123456789", 200000)
	for _, version := range []h.Version{h.HTTP1, h.HTTP2} {
		echo := h.NewClient(t, h.ClientOptions{Version: version}).Send("POST", "http://"+addr, body).Echo()
		h.Equal(t, "what the service got", echo.Header.Get("X-Plan"), "2000000")
		h.Equal(t, "the backend got the body", echo.Body == body, true)
	}
	h.Dial(t, addr).Send(h.Head("POST / HTTP/1.1", "Content-Length: 2000001")).Response().Want(413)
	waiting := h.Dial(t, addr).Send(h.Head("POST / HTTP/1.1", "Content-Length: 2", "Expect: 100-continue"))
	h.Contains(t, "the interim response", waiting.Head(), " 100 ")
	h.Equal(t, "the body that was asked for", waiting.Send("ok").Response().Echo().Body, "ok")
}

// modelRouter is an external processor that names a request's body in the header X-Model.
type modelRouter struct{}

func (modelRouter) Process(stream proc.ExternalProcessor_ProcessServer) error {
	for {
		request, err := stream.Recv()
		if err != nil {
			return nil
		}
		response := &proc.ProcessingResponse{Response: &proc.ProcessingResponse_RequestHeaders{RequestHeaders: &proc.HeadersResponse{}}}
		if body := request.GetRequestBody(); body != nil {
			response.Response = &proc.ProcessingResponse_RequestBody{RequestBody: &proc.BodyResponse{Response: &proc.CommonResponse{
				HeaderMutation: &proc.HeaderMutation{SetHeaders: []*core.HeaderValueOption{
					{Header: &core.HeaderValue{Key: "x-model", RawValue: body.Body}},
					{Header: &core.HeaderValue{Key: ":authority", RawValue: []byte("other.test")}},
				}}}}}
		}
		if err := stream.Send(response); err != nil {
			return err
		}
	}
}

func TestRoutesMatchOnWhatAProcessorFindsInTheBody(t *testing.T) {
	t.Parallel()
	socket, err := net.Listen("tcp", h.NewAddr())
	h.Must(t, err)
	server := grpc.NewServer()
	proc.RegisterExternalProcessorServer(server, modelRouter{})
	go server.Serve(socket)
	t.Cleanup(server.Stop)
	gateway, addr := filteredGateway("edge", extension("model"))
	h.ServeManifests(t, gateway+object("TrafficPolicy", "model", fmt.Sprintf(
		"defaults: {extProc: {url: 'http://%s', timeout: 10m, request: {body: buffered}, response: {headers: false}}}", socket.Addr()))+
		routeTo(t, "small", "headers: [{name: X-Model, value: small}]")+routeTo(t, "large", "headers: [{name: X-Model, value: large}]"))
	for _, model := range []string{"small", "large"} {
		response := h.Send(t, "POST", "http://"+addr, model, "Host: shop.test")
		echo := response.Echo()
		h.Equal(t, "the backend, its body and its Host", []string{response.Backend(), echo.Body, echo.Host}, []string{model, model, "shop.test"})
	}
	h.Send(t, "POST", "http://"+addr, "other").Want(404)
}

func TestAListenersFiltersSeeEveryResponse(t *testing.T) {
	t.Parallel()
	gateway, addr := filteredGateway("edge", extension("tag"))
	serveTenants(t, gateway+object("TrafficPolicy", "tag", `defaults: {scripts: [{name: s, mode: response,
			script: 'headers["x-tag"] = (headers["x-tag"] ?? "") + status;'}]}`)+
		routeTo(t, "app", "path: {value: /app}")+routeTo(t, "moves", "path: {value: /moves}")+
		policy("moves", "HTTPRoute/moves", `defaults: {scripts: [{name: s, mode: request, script: 'uri = "/app";'}]}`)+
		h.HTTPRouteYAML("broken", "edge", "/broken", "gone")+
		h.ObjectYAML("HTTPRoute", "redirect", `parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /redirect}}],
			filters: [{type: RequestRedirect, requestRedirect: {hostname: other.test}}]}]`))
	for path, want := range map[string]string{"/app": "200", "/moves": "500", "/nowhere": "404", "/broken": "500", "/redirect": "302"} {
		h.Equal(t, "the tag of "+path, h.Get(t, "http://"+addr+path).Header.Get("X-Tag"), want)
	}
}

func TestAnUploadWaitsForAListenersFilterAndMeetsItsRulesLimit(t *testing.T) {
	t.Parallel()
	gateway, addr := filteredGateway("edge", externalAuth(copiesPlan))
	h.ServeManifests(t, gateway+h.ServiceYAML("auth", planService(t).Addr)+routeTo(t, "app", "path: {value: /app}")+
		routeTo(t, "small", "path: {value: /small}")+policy("small", "HTTPRoute/small", "defaults: {bodyLimit: {maxBytes: 4}}"))
	body := strings.Repeat("0123456789", 300000)
	for _, version := range []h.Version{h.HTTP1, h.HTTP2} {
		client := h.NewClient(t, h.ClientOptions{Version: version})
		h.Equal(t, "the backend got the body", client.Send("POST", "http://"+addr+"/app", body).Echo().Body == body, true)
	}
	h.Dial(t, addr).Send(h.Head("POST /small HTTP/1.1", "Transfer-Encoding: chunked"), "5\r\n12345\r\n0\r\n\r\n").Response().Want(413)
}
