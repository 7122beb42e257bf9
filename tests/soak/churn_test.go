package soak

import (
	"errors"
	"fmt"
	"slices"
	"time"

	h "cuttle.dev/tests/harness"
)

var services = []string{"red", "green", "blue", "gold"}

const podsPerService = 2

// route is one that lasts for the whole run, and moves between the services.
type route struct {
	name string
	kind kind
	// Of its spec, and of its one rule.
	spec, rule string
	port       int
	// Visits it once.
	probe func(*visit) error
}

const onWeb = "parentRefs: [{name: edge, sectionName: http}, {name: edge, sectionName: https}]"

func prefix(name string) string { return "matches: [{path: {value: /" + name + "}}], " }

func guardedBy(policy string) string {
	return "filters: [{type: ExtensionRef, extensionRef: {group: cuttle.dev, kind: TrafficPolicy, name: " + policy + "}}], "
}

func (s *soak) lastingRoutes() []route {
	on := func(listener string) string { return "parentRefs: [{name: edge, sectionName: " + listener + "}]" }
	return []route{
		{"plain", httpRouteKind, onWeb, prefix("plain"), httpPort, s.echo(s.prober)},
		{"h2c", httpRouteKind, onWeb, prefix("h2c"), h2cPort, s.echo(s.prober)},
		{"guarded", httpRouteKind, onWeb, prefix("guarded") + guardedBy("guard"), httpPort, s.withLatestToken},
		{"grpc", grpcRouteKind, on("grpc"), "", grpcPort, s.unaryCall},
		{"tcp", tcpRouteKind, on("tcp"), "", tcpPort, s.tcpStream},
		{"tls", tlsRouteKind, on("tls") + ", hostnames: [" + podName + "]", "", tlsPort, s.tlsStream},
		{"udp", udpRouteKind, on("udp"), "", udpPort, s.datagrams},
	}
}

// populate writes the first state of everything.
func (s *soak) populate() {
	terminate := "tls: {certificateRefs: [{name: certificate}]}"
	s.cluster.Apply(h.GatewayYAML("edge", h.HTTPListener(s.ports.http),
		fmt.Sprintf("{name: https, protocol: HTTPS, port: %d, %s}", s.ports.https, terminate),
		fmt.Sprintf("{name: grpc, protocol: HTTPS, port: %d, %s}", s.ports.grpc, terminate),
		fmt.Sprintf("{name: tls, protocol: TLS, port: %d, tls: {mode: Passthrough}}", s.ports.tls),
		fmt.Sprintf("{name: tcp, protocol: TCP, port: %d}", s.ports.tcp),
		fmt.Sprintf("{name: udp, protocol: UDP, port: %d}", s.ports.udp)))
	s.cluster.write(policyKind, "sessions",
		"spec: {targetRefs: [{kind: Gateway, name: edge, sectionName: udp}], defaults: {clients: {idleTimeout: 2s}}}")
	s.cluster.write(policyKind, "guard", "spec: {defaults: {jwt: {secretRef: {name: key, key: key}}}}")
	s.rotateKey()
	s.rotateCertificate()

	for i, service := range services {
		s.writeService(service)
		var pods []string
		for _, pod := range s.pods[i*podsPerService:][:podsPerService] {
			pods = append(pods, pod.ip)
		}
		s.writeEndpoints(service, pods...)
	}
	for i, r := range s.routes {
		s.writeRoute(r, services[i%len(services)])
	}
	s.writeService("marker")
	s.moveMarker()
	s.writeRoute(route{"marker", httpRouteKind, onWeb, prefix("marker"), httpPort, s.echo(s.prober)}, "marker")
	s.replaceTemporaryRoute()
	s.writeSickRoutes()
}

// churn makes one round of changes. None is made twice, so that seeing a new value shows that the
// change has arrived.
func (s *soak) churn() {
	s.rounds++
	if s.random.IntN(2) == 0 {
		s.swapPods()
	}
	s.moveMarker()
	r := pick(s.random, s.routes)
	s.writeRoute(r, pick(s.random, without(services, s.ledger.latest("route " + r.name)[0])))
	pick(s.random, []func(){s.rotateKey, s.rotateCertificate, s.replaceTemporaryRoute})()
}

// settle waits until the changes show in traffic. From then on an old value is a fault.
func (s *soak) settle() {
	// The pods of a route tell its Service only once the endpoints are in.
	h.Eventually(s.t, s.markerHasArrived)
	for _, arrived := range s.awaited {
		h.Eventually(s.t, arrived)
	}
	s.awaited = nil
	// One worker has shown them, and the others get half a second. It is counted in steps, so that
	// a pause of the machine does not use it up.
	for range 10 {
		time.Sleep(50 * time.Millisecond)
	}
	s.ledger.settle()
}

// reaches returns an error unless a probe of a route is answered by a pod that the service has now.
func (s *soak) reaches(route, service string, probe func(*visit) error) error {
	v := s.newVisit("probe", route, s.probeRandom)
	if err := probe(v); err != nil {
		return fmt.Errorf("route %s: %w", route, err)
	}
	if !slices.Contains(s.ledger.latest("service "+service), v.pod) {
		return fmt.Errorf("route %s leads to %q, which is not of %s", route, v.pod, service)
	}
	return nil
}

func (s *soak) writeRoute(r route, service string) {
	s.ledger.set("route "+r.name, service)
	s.cluster.write(r.kind, r.name, fmt.Sprintf("spec: {%s, rules: [{%sbackendRefs: [{name: %s, port: %d}]}]}", r.spec, r.rule, service, r.port))
	s.awaited = append(s.awaited, func() error { return s.reaches(r.name, service, r.probe) })
}

var ports = fmt.Sprintf(`ports: [{name: http, port: %d}, {name: h2c, port: %d, appProtocol: kubernetes.io/h2c},
  {name: grpc, port: %d}, {name: tcp, port: %d}, {name: tls, port: %d}, {name: udp, port: %d, protocol: UDP}]`,
	httpPort, h2cPort, grpcPort, tcpPort, tlsPort, udpPort)

func (s *soak) writeService(name string) {
	s.cluster.write(serviceKind, name, "spec: {selector: {app: "+name+"}, "+ports+"}")
}

func (s *soak) writeEndpoints(service string, pods ...string) {
	s.ledger.set("service "+service, pods...)
	endpoints := ""
	for _, ip := range pods {
		endpoints += "{addresses: [" + ip + "]}, "
	}
	s.cluster.write(sliceKind, service, "addressType: IPv4, endpoints: ["+endpoints+"], "+ports)
}

// swapPods has two services trade an address, while the proxy has connections to both.
func (s *soak) swapPods() {
	first := pick(s.random, services)
	second := pick(s.random, without(services, first))
	a, b := s.ledger.latest("service "+first), s.ledger.latest("service "+second)
	i, j := s.random.IntN(len(a)), s.random.IntN(len(b))
	a[i], b[j] = b[j], a[i]
	s.writeEndpoints(first, a...)
	s.writeEndpoints(second, b...)
}

// Traffic cannot show that a pod has left. But a watch keeps its order, so the marker's
// EndpointSlice, which is written last, vouches for the others.
func (s *soak) moveMarker() { s.writeEndpoints("marker", s.markers[s.rounds%2].ip) }

func (s *soak) markerHasArrived() error { return s.reaches("marker", "marker", s.echo(s.prober)) }

func (s *soak) rotateKey() {
	key := keyNumber(s.keys.Load() + 1)
	s.ledger.set("key", key)
	s.keys.Add(1)
	s.cluster.write(secretKind, "key", fmt.Sprintf("stringData: {key: %q}", key))
	s.awaited = append(s.awaited, func() error {
		return h.HasStatus(200)(s.prober.Try("GET", s.prober.url+"/guarded", "", bearer(key)))
	})
}

func keyNumber(n int64) string { return fmt.Sprintf("a-key-of-at-least-thirty-two-bytes-%d", n) }

func (s *soak) rotateCertificate() {
	cert := s.ca.Issue(gatewayName)
	s.ledger.set("certificate", cert.X509.SerialNumber.String())
	s.cluster.write(secretKind, "certificate",
		fmt.Sprintf("type: kubernetes.io/tls, stringData: {tls.crt: %q, tls.key: %q}", cert.PEM, cert.KeyPEM))
	s.awaited = append(s.awaited, func() error {
		response, err := s.newcomer.Try("GET", s.newcomer.url, "")
		if err == nil && !response.TLS.PeerCertificates[0].Equal(cert.X509) {
			err = errors.New("an old certificate is served")
		}
		return err
	})
}

func temporaryName(n int64) string { return fmt.Sprint("temporary-", n) }

// replaceTemporaryRoute adds a guarded route with a Service and a policy of its own, and removes the
// last. Names never repeat, so whatever is kept by name piles up.
func (s *soak) replaceTemporaryRoute() {
	n := s.temporaries.Load() + 1
	name := temporaryName(n)
	s.ledger.set("route "+name, absent)
	s.temporaries.Store(n)
	// The route comes before its policy and goes after it, and must be closed meanwhile.
	s.writeService(name)
	s.writeEndpoints(name, pick(s.random, s.pods).ip)
	s.writeRoute(route{name, httpRouteKind, onWeb, prefix(name) + guardedBy(name), httpPort, s.withLatestAPIKey}, name)
	s.cluster.write(policyKind, name, "spec: {defaults: {apiKey: {keys: [{name: ada, keyRef: {name: key, key: key}}]}}}")
	if n == 1 {
		return
	}

	last := temporaryName(n - 1)
	s.ledger.set("route "+last, absent)
	for _, k := range []kind{policyKind, httpRouteKind, sliceKind, serviceKind} {
		s.cluster.remove(k, last)
	}
	s.awaited = append(s.awaited, func() error { return h.HasStatus(404)(s.prober.Try("GET", s.prober.url+"/"+last, "")) })
}

// The Service of a route that does not exist.
const absent = "absent"

func without(all []string, one string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(each string) bool { return each == one })
}
