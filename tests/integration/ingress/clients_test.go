package ingress

import (
	"fmt"
	"testing"

	h "cuttle.dev/tests/harness"
)

// Two loopback addresses to connect from.
const balancerIP, strangerIP = "127.0.0.2", "127.0.0.3"

func serveWithKeys(t *testing.T, keys map[string]string) *site {
	return serve(t, echoServices(t, "app")+rootIngress("a", nil).YAML()+controllerConfigMap(keys), withConfigMap)
}

// seenFrom returns some of the headers that the backend gets, joined by "|".
func (s *site) seenFrom(peer string, sent []string, names ...string) (seen string) {
	s.t.Helper()
	header := h.DialFrom(s.t, peer, s.HTTP).Get("/", append(sent, "Host: a.test")...).Echo().Header
	for _, name := range names {
		seen += "|" + header.Get(name)
	}
	return seen[1:]
}

func TestWhoMayNameTheClient(t *testing.T) {
	t.Parallel()
	sent := []string{"X-Forwarded-For: 6.6.6.6, 203.0.113.7", "X-Forwarded-Proto: https", "X-Forwarded-Host: www.test",
		"CF-Connecting-IP: 198.51.100.9", "X-Original-Forwarded-For: forged"}
	unbelieved := strangerIP + "|" + strangerIP + "|http|a.test"
	for name, c := range map[string]struct {
		keys               map[string]string
		balancer, stranger string
	}{
		"by default": {map[string]string{"proxy-real-ip-cidr": balancerIP}, balancerIP + "|" + balancerIP + "|http|a.test", unbelieved},
		"forwarded headers": {map[string]string{"use-forwarded-headers": "true", "proxy-real-ip-cidr": "192.0.2.0/24, " + balancerIP},
			"203.0.113.7|203.0.113.7|https|www.test", unbelieved},
		"the whole list": {map[string]string{"use-forwarded-headers": "true", "compute-full-forwarded-for": "true", "proxy-real-ip-cidr": balancerIP},
			"203.0.113.7|6.6.6.6, 203.0.113.7, " + balancerIP + "|https|www.test", unbelieved},
		"only the address": {map[string]string{"enable-real-ip": "true", "forwarded-for-header": "CF-Connecting-IP", "proxy-real-ip-cidr": balancerIP},
			"198.51.100.9|198.51.100.9|http|a.test", unbelieved},
		// A public hop ends the search, where ingress-nginx would go on to 6.6.6.6.
		"no ranges": {map[string]string{"use-forwarded-headers": "true"},
			"203.0.113.7|203.0.113.7|https|www.test", "203.0.113.7|203.0.113.7|https|www.test"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serveWithKeys(t, c.keys)
			names := []string{"X-Real-IP", "X-Forwarded-For", "X-Forwarded-Proto", "X-Forwarded-Host"}
			h.Equal(t, "from the balancer", s.seenFrom(balancerIP, sent, names...), c.balancer)
			h.Equal(t, "from a stranger", s.seenFrom(strangerIP, sent, names...), c.stranger)
			original := "6.6.6.6, 203.0.113.7||www.test"
			if c.keys["forwarded-for-header"] != "" {
				original = "198.51.100.9||www.test"
			}
			h.Equal(t, "what came", s.seenFrom(strangerIP, sent, "X-Original-Forwarded-For", "Forwarded", "X-Original-Forwarded-Host"), original)
			h.Equal(t, "a forged copy", s.seenFrom(strangerIP, sent[4:], "X-Original-Forwarded-For"), "")
		})
	}
}

func TestAMistakeInTheTrustedRangesClosesIngresses(t *testing.T) {
	t.Parallel()
	serveWithKeys(t, map[string]string{"use-forwarded-headers": "true", "proxy-real-ip-cidr": "10.0.0.0/33"}).get("http://a.test/").Want(500)
}

const proxyLine = "PROXY TCP4 203.0.113.7 192.0.2.1 4000 80\r\n"

func TestOnlyALoadBalancerSendsAPROXYHeader(t *testing.T) {
	t.Parallel()
	s := serveWithKeys(t, map[string]string{"use-proxy-protocol": "true", "proxy-real-ip-cidr": balancerIP})
	echo := h.DialFrom(t, balancerIP, s.HTTP).Send(proxyLine).Get("/", "Host: a.test", "X-Forwarded-For: 6.6.6.6").Echo()
	h.Equal(t, "the client", echo.Header.Get("X-Real-IP"), "203.0.113.7")
	h.DialFrom(t, strangerIP, s.HTTP).Send(proxyLine).Get("/", "Host: a.test").Want(400)
	h.Equal(t, "a stranger", s.seenFrom(strangerIP, nil, "X-Real-IP"), strangerIP)
}

func TestAnIngressLeavesAGatewaysPortItsPROXYProtocol(t *testing.T) {
	t.Parallel()
	yaml := echoServices(t, "app") + rootIngress("a", nil).YAML()
	s := serve(t, yaml)
	h.WriteFile(t, s.Dir, "all.yaml", yaml+h.HTTPRouteYAML("web", "edge", "/", "app")+
		h.GatewayYAML("edge", fmt.Sprintf("{name: http, protocol: HTTP, port: %d, hostname: gateway.test}", h.PortOf(s.HTTP)))+`---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {namespace: default, name: clients}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge}]
  defaults: {clients: {proxyProtocolFrom: [`+balancerIP+`], trustedProxies: [`+strangerIP+`], clientAddressHeader: X-Client, dropUnusualHeaders: true}}
`)
	h.Eventually(t, func() error { return h.ServedBy("app")(s.get("http://gateway.test/"), nil) })
	for _, host := range []string{"gateway.test", "a.test"} {
		echo := h.DialFrom(t, balancerIP, s.HTTP).Send(proxyLine).Get("/", "Host: "+host).Echo()
		h.Equal(t, "the client of "+host, echo.Header.Get("X-Real-IP"), "203.0.113.7")
	}
	// The rest of the policy is the Gateway's own.
	for host, client := range map[string]string{"gateway.test": "198.51.100.9", "a.test": strangerIP} {
		echo := h.DialFrom(t, strangerIP, s.HTTP).Get("/", "Host: "+host, "X-Client: 198.51.100.9", "A_B: 1").Echo()
		h.Equal(t, "the client of "+host, echo.Header.Get("X-Real-IP")+echo.Header.Get("A_B"), client)
	}
}

func TestUnusualHeaderNamesAreDropped(t *testing.T) {
	t.Parallel()
	for want, keys := range map[string]map[string]string{
		"1||":   {},
		"1|2|":  {"enable-underscores-in-headers": "true"},
		"1|2|3": {"ignore-invalid-headers": "false"},
	} {
		h.Equal(t, fmt.Sprint(keys), serveWithKeys(t, keys).seenFrom(strangerIP, []string{"A-B: 1", "A_B: 2", "A.B: 3"}, "A-B", "A_B", "A.B"), want)
	}
}

// Without its key, each would outlast the test's patience.
func TestSlowAndIdleClientsAreClosed(t *testing.T) {
	t.Parallel()
	slow := h.Dial(t, serveWithKeys(t, map[string]string{"client-header-timeout": "1"}).HTTP).Send("GET / HTTP/1.1\r\n")
	idle := h.Dial(t, serveWithKeys(t, map[string]string{"keep-alive": "1"}).HTTP)
	idle.Get("/", "Host: a.test").Want(200)
	slow.Response().Want(408)
	idle.ExpectClosed()
}
