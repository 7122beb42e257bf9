package agent

import (
	"fmt"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestAdminPortAnswersProbesAndMetrics(t *testing.T) {
	s := newSite(t)
	s.write("app.yaml", route("app", "blue"))
	agent := h.StartAgent(t, "--manifests", s.dir)
	for path, status := range map[string]int{"/livez": 200, "/readyz": 200, "/startupz": 200, "/other": 404} {
		h.Equal(t, path, agent.Probe(path), status)
	}
	h.NewClient(t, h.ClientOptions{NoKeepAlive: true}).Tally(7, s.url+"/app")
	agent.AwaitMetric(7, "cuttle_http_requests_total", `code="200"`)
}

func TestInspectShowsTheSnapshotByReflectionAndNoKey(t *testing.T) {
	s := newSite(t)
	cert := h.NewCA(t).Issue("a.test")
	s.write("app.yaml", route("app", "blue")+cert.SecretYAML("cert")+h.GatewayYAML("secure",
		fmt.Sprintf("{name: https, protocol: HTTPS, port: %d, tls: {certificateRefs: [{name: cert}]}}", h.NewPort())))
	agent := h.StartAgent(t, "--manifests", s.dir, "-l", "debug")

	h.Contains(t, "the services", h.Run(t, "grpcurl", "-plaintext", agent.Inspect, "list"), "cuttle.v1.Inspect")
	snapshot := agent.CallInspect("GetSnapshot")
	h.Contains(t, "the snapshot", snapshot, `"/app"`, h.PodIP, fmt.Sprint(s.port), `"certificates"`)
	h.Contains(t, "the proxies", agent.CallInspect("ListProxies"), `"applied_version"`)

	for name, text := range map[string]string{"snapshot": snapshot, "log": agent.Output(), "metrics": agent.Metrics()} {
		// The key as it is, and the start of any key in base64.
		for _, secret := range []string{strings.Split(cert.KeyPEM, "\n")[2], "LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0t"} {
			if strings.Contains(text, secret) {
				t.Errorf("the %s shows the private key", name)
			}
		}
	}
}

func TestInspectStreamsChanges(t *testing.T) {
	s := newSite(t)
	agent := h.StartAgent(t, "--manifests", s.dir)
	watch := h.Start(t, "grpcurl", "-plaintext", agent.Inspect, "cuttle.v1.Inspect/WatchSnapshots")
	watch.AwaitOutput(fmt.Sprint(s.port))
	s.write("app.yaml", route("later", "blue"))
	watch.AwaitOutput(`"/later"`)
	agent.Stop() // an open watch does not hold it up
	watch.Wait()
}
