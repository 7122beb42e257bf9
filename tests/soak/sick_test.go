package soak

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

// Routes for hostile clients. The backend of the second is well, and no other client goes there.
const hungRoute, bulkRoute = "hung", "bulk"

// startSickBackends starts backends that never recover. Each has a Service and a route of its name.
func startSickBackends(t testing.TB) (all []*h.Backend) {
	add := func(name string, handler http.HandlerFunc) {
		addr := fmt.Sprintf("10.9.0.%d:%d", 100+len(all), httpPort)
		all = append(all, h.NewBackendWith(t, name, h.BackendOptions{Addr: addr, Handler: handler}))
	}
	add(hungRoute, func(_ http.ResponseWriter, r *http.Request) {
		<-r.Context().Done()
		panic(http.ErrAbortHandler)
	})
	add("slow", func(w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			_, _ = io.WriteString(w, ".") // the context ends with the connection
			h.Flush(w)
			time.Sleep(50 * time.Millisecond)
		}
	})
	add("unavailable", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	add("resetting", func(w http.ResponseWriter, _ *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_ = conn.(*net.TCPConn).SetLinger(0) // a plain close is a failure too
			conn.Close()
		}
	})
	return all
}

func (s *soak) writeSickRoutes() {
	write := func(name, ip string, port int) {
		s.writeService(name)
		s.writeEndpoints(name, ip)
		s.cluster.write(httpRouteKind, name,
			fmt.Sprintf("spec: {%s, rules: [{%sbackendRefs: [{name: %s, port: %d}]}]}", onWeb, prefix(name), name, port))
	}
	for _, b := range s.sick {
		write(b.Name, h.HostOf(b.Addr), httpPort)
	}
	write(bulkRoute, s.markers[0].ip, h2cPort)
}

// sickLanes visit each sick route all the time, on the connections of the well-behaved clients, and
// give up before their next turn. No answer of such a backend is whole and good.
func (s *soak) sickLanes(period time.Duration, clients ...webClient) (lanes []*lane) {
	for _, b := range s.sick {
		lanes = append(lanes, &lane{name: "backend " + b.Name, route: b.Name, period: period, visit: func(v *visit) error {
			ctx, cancel := context.WithTimeout(context.Background(), period/2)
			defer cancel()
			client := pick(v.random, clients)
			response, err := client.Do(h.NewRequest(ctx, "GET", client.url+"/"+v.route, nil))
			if err != nil {
				return nil
			}
			defer response.Body.Close()
			if _, err := io.Copy(io.Discard, response.Body); err == nil && response.StatusCode < http.StatusInternalServerError {
				v.violation("failure hidden", "route %s answered %s", v.route, response.Status)
			}
			return nil
		}})
	}
	return lanes
}

func (s *soak) judgeSickness() {
	for _, b := range s.sick {
		if b.Requests.Load() == 0 {
			s.violation("too little traffic", "no request reached the backend %s", b.Name)
		}
	}
}
