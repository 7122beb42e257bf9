package harness

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// Resource is a cuttle.v1.Resource, with its body in Protobuf's text format.
type Resource struct {
	kind, name, body string
	removed          bool
}

// Listener returns a listener.
func Listener(name string, port int, protocol, fields string) Resource {
	return Resource{kind: "listener", name: name, body: fmt.Sprintf("port: %d protocol: PROTOCOL_%s %s", port, protocol, fields)}
}

// Route returns a route.
func Route(name, fields string) Resource {
	return RouteFrom(name, fmt.Sprintf("source {name: %q} %s", name, fields))
}

// RouteFrom returns a route whose fields name its source.
func RouteFrom(name, fields string) Resource {
	return Resource{kind: "route", name: name, body: attachToTwin(fields)}
}

// Forward returns a route that sends all of a listener's traffic to a cluster.
func Forward(listener, cluster string) Resource {
	return Route(listener, fmt.Sprintf("attachments {listener: %q} rules {%s}", listener, To(cluster)))
}

// To returns the field of a rule that sends it to a cluster.
func To(cluster string) string { return fmt.Sprintf(" backends {cluster: %q weight: 1} ", cluster) }

// Cluster returns a cluster that uses the Endpoints of the same name.
func Cluster(name, fields string) Resource { return ClusterOn(name, name, fields) }

// ClusterOn returns a cluster that uses the Endpoints of another name.
func ClusterOn(name, endpoints, fields string) Resource {
	return Resource{kind: "cluster", name: name, body: fmt.Sprintf("endpoints: %q %s", endpoints, fields)}
}

// Endpoints returns endpoints at "ip:port" addresses.
func Endpoints(name string, addrs ...string) Resource {
	var fields strings.Builder
	for _, addr := range addrs {
		fields.WriteString(Endpoint(addr, ""))
	}
	return EndpointsWith(name, fields.String())
}

// Endpoint returns the field of Endpoints for an "ip:port" address.
func Endpoint(addr, fields string) string {
	return fmt.Sprintf("endpoints {addresses: %q port: %d %s} ", HostOf(addr), PortOf(addr), fields)
}

// EndpointsWith returns endpoints.
func EndpointsWith(name, fields string) Resource {
	return Resource{kind: "endpoints", name: name, body: fields}
}

// Secret returns a secret. A bundle of CAs has no key.
func Secret(name, certificates, key string) Resource {
	return Resource{kind: "secret", name: name, body: fmt.Sprintf("certificates: %q private_key: %q", certificates, key)}
}

// Secret returns the certificate with its key as a resource.
func (c *Cert) Secret(name string) Resource { return Secret(name, c.PEM, c.KeyPEM) }

// Filter returns a filter with this JSON as its config, and any further fields.
func Filter(name, id, config string, fields ...string) Resource {
	return Resource{kind: "filter", name: name, body: fmt.Sprintf("id: %q config: %q %s", id, config, strings.Join(fields, " "))}
}

// Credential returns the field of a filter that gives it a secret value.
func Credential(name, value string) string {
	return fmt.Sprintf(" credentials {name: %q value: %q} ", name, value)
}

// Filtered returns a Site whose rule runs these filters, in this order.
func Filtered(filters ...Resource) Site {
	site := Site{Others: filters}
	for _, filter := range filters {
		site.Rule += fmt.Sprintf(" filters: %q ", filter.name)
	}
	return site
}

// Settings returns the settings of the whole process.
func Settings(fields string) Resource {
	return Resource{kind: "settings", name: "settings", body: fields}
}

// QuickStop is the fields of Settings under which SIGTERM ends a proxy without delay.
const QuickStop = "pre_stop_delay {} shutdown_timeout {seconds: 2} "

// Removed returns the removal of the resource.
func (r Resource) Removed() Resource {
	r.removed = true
	return r
}

func (r Resource) text() string {
	if r.removed {
		return fmt.Sprintf("removed {kind: RESOURCE_KIND_%s name: %q}", strings.ToUpper(r.kind), r.name)
	}
	return fmt.Sprintf("resources {name: %q %s {%s}}", r.name, r.kind, r.body)
}

// Proxy is a real cuttle-proxy that the test programs through a FakeAgent.
type Proxy struct {
	*Server
	Agent  *FakeAgent
	Stream *Stream
	// The last one sent. The epoch is "test".
	Version uint64
}

// ProxyOptions shape the process of a Proxy.
type ProxyOptions struct {
	// Default: 2.
	Workers int
	// The limit on open descriptors, soft and hard.
	Descriptors int
	// Log at level debug.
	Debug bool
	// For --filter-dir.
	FilterDir string
}

// NewProxy starts a Proxy that has connected, and has no snapshot yet.
func NewProxy(t testing.TB, options ProxyOptions) *Proxy {
	t.Helper()
	var wrapper, args []string
	if options.Workers != 0 {
		args = []string{"--workers", fmt.Sprint(options.Workers)}
	}
	if options.Debug {
		args = append(args, "-l", "debug")
	}
	if options.FilterDir != "" {
		args = append(args, "--filter-dir", options.FilterDir)
	}
	if options.Descriptors != 0 {
		wrapper = []string{"prlimit", fmt.Sprint("--nofile=", options.Descriptors)}
	}
	p := &Proxy{Agent: NewFakeAgent(t)}
	p.Server = launchProxy(t, wrapper, p.Agent.Addr, p.Agent.TLSDir, args)
	p.Stream = p.Agent.Accept()
	return p
}

// StartProxy starts a Proxy that serves these resources.
func StartProxy(t testing.TB, resources ...Resource) *Proxy {
	t.Helper()
	p := NewProxy(t, ProxyOptions{})
	p.Apply(resources...)
	return p
}

// Offer sends the next version, and returns its ACK. The first is a whole snapshot, with QuickStop
// unless it has Settings; later ones are deltas.
func (p *Proxy) Offer(resources ...Resource) *Ack {
	p.t.Helper()
	if p.Version == 0 && !slices.ContainsFunc(resources, func(r Resource) bool { return r.kind == "settings" }) {
		resources = append(slices.Clone(resources), Settings(QuickStop))
	}
	p.Version++
	p.Stream.Send(fmt.Sprintf(`epoch: "test" version: %d base_version: %d`, p.Version, p.Version-1), resources...)
	return p.Stream.AwaitAck(p.Version)
}

// Apply is Offer, and requires that no resource fails.
func (p *Proxy) Apply(resources ...Resource) {
	p.t.Helper()
	if ack := p.Offer(resources...); len(ack.Failures) > 0 {
		p.t.Fatalf("the proxy refused resources: %+v", ack.Failures)
	}
}

// Site describes the commonest snapshot: a listener, a route with one rule, a cluster and its
// endpoints, all named "site". The strings are further fields of each.
type Site struct {
	ProxyOptions
	// Default: "HTTP", or "HTTPS" with Cert.
	Protocol string
	Cert     *Cert
	// Default: NewPort().
	Port                    int
	Listener, Rule, Cluster string
	Others                  []Resource
}

// Gateway is a Proxy that serves a Site.
type Gateway struct {
	*Proxy
	Port int
	// "127.0.0.1:port", and the same with the scheme.
	Addr, URL string
}

// Start runs a Proxy that serves the site from backends at these addresses.
func (s Site) Start(t testing.TB, backends ...string) *Gateway {
	t.Helper()
	if s.Port == 0 {
		s.Port = NewPort()
	}
	protocol, scheme := "HTTP", "http://"
	resources := append(slices.Clone(s.Others), Cluster("site", s.Cluster),
		Route("site", `attachments {listener: "site"} rules {`+To("site")+s.Rule+`}`))
	if !slices.ContainsFunc(s.Others, func(r Resource) bool { return r.kind == "endpoints" && r.name == "site" }) {
		resources = append(resources, Endpoints("site", backends...))
	}
	if s.Cert != nil {
		protocol, scheme = "HTTPS", "https://"
		s.Listener += ` tls {certificates: "site"}`
		resources = append(resources, s.Cert.Secret("site"))
	}
	if s.Protocol != "" {
		protocol = s.Protocol
	}
	if twins && protocol == "HTTP" {
		resources = append(resources, s.twin(NewCA(t))...)
	}
	p := NewProxy(t, s.ProxyOptions)
	p.Apply(append(resources, Listener("site", s.Port, protocol, s.Listener))...)
	return &Gateway{p, s.Port, Local(s.Port), scheme + Local(s.Port)}
}

// Cluster returns the field of a cluster that speaks this version.
func (v Version) Cluster() string {
	if v == HTTP2 {
		return " protocol: PROTOCOL_HTTP2 "
	}
	return ""
}
