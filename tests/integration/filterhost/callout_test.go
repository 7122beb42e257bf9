package filterhost

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestACallOutReachesAURLOrTheFiltersBackend(t *testing.T) {
	t.Parallel()
	service := h.NewBackendWith(t, "service", h.BackendOptions{Addr: h.Local(h.NewPort())})
	site := puppets(t, `cluster: "service"`)
	site.Others = append(site.Others, h.Cluster("service", ""), h.Endpoints("service", service.Addr))
	gateway := site.Start(t)
	byName := fmt.Sprint("localhost:", h.PortOf(service.Addr))

	for order, want := range map[string]string{
		"call=http://" + service.Addr + "/a?b#c": "HTTP/1.1 " + service.Addr + " /a?b",
		"call=http://" + byName + "?b":           "HTTP/1.1 " + byName + " /?b",
		"call2=http://" + service.Addr:           "HTTP/2.0 " + service.Addr + " /",
		"callback=http://any.test/check":         "HTTP/1.1 any.test /check",
	} {
		echo := h.Get(t, gateway.URL, "x-a: qh:"+order).Echo()
		h.Equal(t, order, fmt.Sprint(echo.Proto, " ", echo.Host, " ", echo.URI), want)
		h.Equal(t, order, echo.Method+" "+echo.Header.Get("X-From")+" "+echo.Body, "POST puppet ping")
	}
	for _, url := range []string{"ftp://a.test", "http://", "http://user@a.test", "http://a.test:99999"} {
		h.Get(t, gateway.URL, "x-a: qh:call="+url).Want(500)
	}
}

func TestACallOutThatFailsSaysWhy(t *testing.T) {
	t.Parallel()
	long := h.Serve(t, "long", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat("x", 5000)) })
	gateway := puppets(t).Start(t)
	for addr, why := range map[string]string{h.NewAddr(): "could not be reached", long.Addr: "too long", h.Listen(t).Addr: "timed out"} {
		h.Contains(t, "error", h.Get(t, gateway.URL, "x-a: qh:call=http://"+addr).Want(599).Body, why)
	}
}

func TestAnHTTPSCallOutTrustsOnlyTheFiltersCAs(t *testing.T) {
	t.Parallel()
	ca := h.NewCA(t)
	service := h.NewBackendWith(t, "service", h.BackendOptions{Addr: h.Local(h.NewPort()), TLS: ca.Issue("localhost").ServerConfig()})
	site := h.Filtered(puppet("a", fmt.Sprintf("ca_certificates: %q", ca.PEM)), puppet("b", fmt.Sprintf("ca_certificates: %q", h.NewCA(t).PEM)))
	site.FilterDir = modules(t)
	gateway := site.Start(t)
	call := fmt.Sprint(": qh:call=https://localhost:", h.PortOf(service.Addr))
	h.Equal(t, "SNI", h.Get(t, gateway.URL, "x-a"+call).Echo().ServerName, "localhost")
	h.Get(t, gateway.URL, "x-b"+call).Want(599)
	h.Get(t, gateway.URL, "x-a: qh:call=https://"+service.Addr).Want(599)
}

func TestATenantsFilterCannotReachLoopbackEvenByName(t *testing.T) {
	t.Parallel()
	service := h.NewBackendWith(t, "service", h.BackendOptions{Addr: h.Local(h.NewPort())})
	site := h.Filtered(puppet("admin"), puppet("tenant", "refuse_local: true"))
	site.FilterDir = modules(t)
	site.Workers = 1
	gateway := site.Start(t)
	port := h.PortOf(service.Addr)
	for _, host := range []string{"127.0.0.1", "localhost"} {
		call, backend := fmt.Sprintf(": qh:call=http://%s:%d", host, port), fmt.Sprintf(": qh:backend=%d@%s", port, host)
		h.Get(t, gateway.URL, "x-admin"+call).Want(200)
		h.Equal(t, "Host", h.Get(t, gateway.URL, "x-admin"+backend).Echo().Host, fmt.Sprint(host, ":", port))
		h.Contains(t, "error", h.Get(t, gateway.URL, "x-tenant"+call).Want(599).Body, "no address that may be reached")
		h.Get(t, gateway.URL, "x-tenant"+backend).Want(503)
	}
	h.Equal(t, "requests", service.Requests.Load(), 4)
}

func TestAFilterCanNameAClusterByItsAlias(t *testing.T) {
	t.Parallel()
	site := puppets(t)
	site.Others = append(site.Others, h.Cluster("cart", `alias: "cart.blue.svc:80"`), h.Endpoints("cart", h.NewBackend(t, "cart").Addr))
	gateway := site.Start(t, h.NewBackend(t, "app").Addr)
	h.Equal(t, "backend", h.Get(t, gateway.URL, "x-a: qh:known=cart.blue.svc").Backend(), "cart")
	h.Get(t, gateway.URL, "x-a: qh:known=other.blue.svc").Want(503)
	gateway.Apply(h.Cluster("cart", ""))
	h.Get(t, gateway.URL, "x-a: qh:known=cart.blue.svc").Want(503)
}
