package explain

import (
	"fmt"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestHTTP3IsShownWhereItIsOffered(t *testing.T) {
	s, port := newSite(t, ""), h.NewPort()
	s.start(h.NewCA(t).Issue("app.test").SecretYAML("tls") +
		h.GatewayYAML("secure", fmt.Sprintf("{name: https, protocol: HTTPS, port: %d, tls: {certificateRefs: [{name: tls}]}}", port)) +
		h.HTTPRouteYAML("web", "secure", "/", "web") + policy("quic", "Gateway/secure", "defaults: {clients: {http3: true}}"))
	url := fmt.Sprintf("https://app.test:%d/", port)
	s.diagnoses(url, "Forwarded", "clients.http3", "Alt-Svc", fmt.Sprintf(`h3=":%d"; ma=86400`, port))
	h.Contains(t, "behind another port", s.offline(url, "-H", "Host: app.test"), `h3=":443"`)
	s.diagnoses(fmt.Sprint("udp://app.test:", port), "Not connected", "serves only HTTP/3")
	lacks(t, "plain HTTP", s.offline(s.url), "Alt-Svc")

	s.write("udp.yaml", h.GatewayYAML("dns", fmt.Sprintf("{name: dns, protocol: UDP, port: %d}", port)))
	s.awaitStatus(1, "listener dns of Gateway default/dns has UDP port")
	s.diagnoses(url, "Forwarded", "so HTTP/3 is not served")
	lacks(t, "the explanation beside a UDP listener", s.explain(url), "Alt-Svc")
	s.diagnoses(fmt.Sprint("udp://app.test:", port), "listener dns of Gateway default/dns")
}
