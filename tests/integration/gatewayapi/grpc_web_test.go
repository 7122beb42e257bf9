package gatewayapi

import (
	"testing"

	h "cuttle.dev/tests/harness"
)

const corsOnGRPCRoute = `---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: cors, namespace: default}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: GRPCRoute, name: api}]
  defaults:
    cors: {allowOrigins: ["https://app.test"], allowMethods: [POST], allowHeaders: ["*"]}
`

// The package grpcweb has the details of the translation.
func TestBrowserCallsAGRPCRouteBesideAnHTTPRoute(t *testing.T) {
	t.Parallel()
	port := h.NewPort()
	const head = "parentRefs: [{name: edge}], hostnames: [api.test], "
	h.ServeManifests(t, h.GatewayYAML("edge", h.HTTPListener(port))+
		h.ObjectYAML("HTTPRoute", "ui", head+"rules: [{"+to("ui")+"}, {matches: [{path: {value: /own.Service}}], "+to("ui")+"}]")+
		h.ObjectYAML("GRPCRoute", "api", head+"rules: [{"+to("api")+"}]")+
		h.ServiceYAML("ui", h.NewBackend(t, "ui").Addr)+h.ServiceYAML("api", h.NewGRPCBackend(t, "api").Addr)+corsOnGRPCRoute)
	url := "http://" + h.Local(port)
	const method, host, origin, text = "/grpc.testing.TestService/StreamingOutputCall", "Host: api.test", "Origin: https://app.test", "application/grpc-web-text"
	h.Await(t, h.ServedBy("ui"), url, host)

	preflight := h.Send(t, "OPTIONS", url+method, "", host, origin,
		"Access-Control-Request-Method: POST", "Access-Control-Request-Headers: content-type,x-grpc-web").Want(204)
	h.Equal(t, "the allowed origin", preflight.Header.Get("Access-Control-Allow-Origin"), "https://app.test")

	const emptyMessage = "AAAAAAA="
	answer := h.Send(t, "POST", url+method, emptyMessage, host, origin, "Content-Type: "+text).Want(200)
	h.Equal(t, "type, status and body", []string{answer.Header.Get("Content-Type"), answer.Header.Get("Grpc-Status"), answer.Body}, []string{text, "0", ""})

	echo := h.Send(t, "POST", url+"/own.Service/Get", emptyMessage, host, "Content-Type: "+text).Echo()
	h.Equal(t, "through the HTTPRoute", []string{echo.Header.Get("Content-Type"), echo.Body}, []string{text, emptyMessage})
}
