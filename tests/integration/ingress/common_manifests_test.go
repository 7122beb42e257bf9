package ingress

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

func TestAWebSocketPassesUntilItIsSilentForTheReadTimeout(t *testing.T) {
	t.Parallel()
	s := serve(t, h.ServiceYAML("chat", h.Serve(t, "chat", h.ServeWebSocket).Addr)+
		h.Ingress{Name: "plain", Paths: []string{"/plain chat"}}.YAML()+
		h.Ingress{Name: "brief", Paths: []string{"/brief chat"}, Annotations: annotations{"proxy-read-timeout": "1"}}.YAML()+
		h.Ingress{Name: "spelt", Paths: []string{"/spelt chat"}, Annotations: annotations{"configuration-snippet": `
			proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection "upgrade"; proxy_http_version 1.1;`}}.YAML())
	h.DialWebSocket(t, "http://"+s.HTTP+"/spelt", nil).PingPong("hello")
	plain := h.DialWebSocket(t, "http://"+s.HTTP+"/plain", nil)
	plain.PingPong("hello")
	brief := h.DialWebSocket(t, "http://"+s.HTTP+"/brief", nil)
	h.Must(t, brief.SetReadDeadline(time.Now().Add(h.Patience)))
	_, _, err := brief.ReadMessage()
	h.Contains(t, "the end of a silent socket", err.Error(), "close")
	plain.PingPong("still there")
}

func TestAnUploadMayBeLongerThanWhatIsBuffered(t *testing.T) {
	t.Parallel()
	sink := h.Serve(t, "sink", func(w http.ResponseWriter, r *http.Request) {
		n, _ := io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, n)
	})
	s := serve(t, h.ServiceYAML("sink", sink.Addr)+
		h.Ingress{Name: "files", Paths: []string{"/ sink"}, Annotations: annotations{"proxy-body-size": "50M"}}.YAML())
	const size = 20 << 20
	for framing, body := range map[string]io.Reader{
		"with a length": strings.NewReader(strings.Repeat("a", size)),
		"in chunks":     io.MultiReader(strings.NewReader(strings.Repeat("a", size))),
	} {
		response, err := http.Post("http://"+s.HTTP+"/", "text/plain", body)
		h.Must(t, err)
		count, err := io.ReadAll(response.Body)
		h.Must(t, err)
		h.Must(t, response.Body.Close())
		h.Equal(t, "the bytes that arrive "+framing, string(count), fmt.Sprint(size))
	}
}

func TestCertManagersSolverIsReachedBesideARewriteAndGuards(t *testing.T) {
	t.Parallel()
	const challenge = "/.well-known/acme-challenge/Zk-3_x"
	solver := h.Ingress{Name: "solver", Host: "shop.test", Paths: []string{"=" + challenge + " echo"}, Created: 1,
		Annotations: annotations{"whitelist-source-range": "0.0.0.0/0,::/0"}}
	s := serveHosts(t, annotatedHosts{"shop": {tls: true, paths: []string{"/(.*)"}, annotations: annotations{"rewrite-target": "/app/$1"}}},
		solver.YAML()+controllerConfigMap(map[string]string{"force-ssl-redirect": "true", "whitelist-source-range": "192.0.2.1"}), withConfigMap)
	s.wantForwardedAs("http://shop.test"+challenge, challenge)
	s.get("http://shop.test/a").Want(308)
	s.get("https://shop.test/a").Want(403)
}

func TestOptionsThatDoNothingInNginxCloseNothing(t *testing.T) {
	t.Parallel()
	s := serveHosts(t, annotatedHosts{
		"plain": {},
		"exempt": {annotations: annotations{"enable-modsecurity": "false", "enable-owasp-core-rules": "true",
			"modsecurity-snippet": "SecRuleEngine On", "modsecurity-transaction-id": "$request_id"}},
		"engine": {annotations: annotations{"enable-modsecurity": "true"}},
		"vouch": {annotations: annotations{"auth-url": "http://" + h.Serve(t, "auth", h.ServeEcho).Addr + "/",
			"auth-snippet": "auth_request_set $auth_resp_jwt $upstream_http_x_vouch_jwt;"}},
	}, controllerConfigMap(map[string]string{"enable-owasp-modsecurity-crs": "true", "modsecurity-snippet": "SecRuleEngine On"}), withConfigMap)
	for host, status := range map[string]int{"plain": 200, "exempt": 200, "engine": 500, "vouch": 200} {
		h.Equal(t, "the status for "+host, s.get("http://"+host+".test/").Status, status)
	}
}

func TestAnUnsupportedKeyIsReportedUnlessItIsASwitchThatIsOff(t *testing.T) {
	t.Parallel()
	s := serveHosts(t, annotatedHosts{"plain": {}}, controllerConfigMap(map[string]string{
		"proxy-stream-next-upstream": "false", "otel-sampler-ratio": "0", "enable-ocsp": "false", "ssl-early-data": "false",
		"ssl-session-tickets": "false", "worker-shutdown-timeout": "600s",
	}), withConfigMap)
	statuses := s.CallInspect("GetStatus")
	for key, reported := range map[string]bool{
		"proxy-stream-next-upstream": true, "otel-sampler-ratio": true, "enable-ocsp": false, "ssl-early-data": false,
		"ssl-session-tickets": true, "worker-shutdown-timeout": true,
	} {
		h.Equal(t, key+" is reported", strings.Contains(statuses, "data."+key), reported)
	}
}
