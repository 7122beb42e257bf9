package lifecycle

import (
	"syscall"
	"testing"

	h "cuttle.dev/tests/harness"
	"golang.org/x/net/http2"
)

var get = h.Head("GET / HTTP/1.1")

func withSettings(fields string) h.Site { return h.Site{Others: []h.Resource{h.Settings(fields)}} }

func TestDuringThePreStopDelayOnlyReadinessChanges(t *testing.T) {
	t.Parallel()
	gateway := withSettings("pre_stop_delay {seconds: 3600}").Start(t, h.NewBackend(t, "a").Addr)
	gateway.Signal(syscall.SIGTERM)
	gateway.AwaitProbe("/readyz", 503)
	h.Equal(t, "/livez", gateway.Probe("/livez"), 200)
	h.Get(t, gateway.URL).Want(200)

	gateway.Apply(h.Endpoints("site", h.NewBackend(t, "b").Addr))
	h.Equal(t, "backend", h.Get(t, gateway.URL).Backend(), "b")
	gateway.Signal(syscall.SIGINT)
	h.Equal(t, "exit code after a second signal", gateway.Wait(), 128+int(syscall.SIGINT))
}

func TestDrainSignalsEveryClientAndFinishesOpenWork(t *testing.T) {
	t.Parallel()
	backend := h.Listen(t)
	gateway := withSettings("pre_stop_delay {} shutdown_timeout {seconds: 3600}").Start(t, backend.Addr)
	accept := func() *h.Conn {
		server := backend.Accept()
		server.Head()
		return server
	}
	http1 := h.Dial(t, gateway.Addr).Send(get)
	server1 := accept()
	frames := h.Dial(t, gateway.Addr).AsHTTP2Client().Headers(1, true, h.RequestFields("GET", "/")...)
	server2 := accept()
	idle := h.Dial(t, gateway.Addr).Send(get)
	accept().Send(h.OK(""))
	idle.Response().Want(200)

	gateway.Signal(syscall.SIGTERM)
	if goAway := frames.Await(http2.FrameGoAway); goAway.Code != http2.ErrCodeNo || goAway.Stream < 1 {
		t.Errorf("the GOAWAY is %+v", goAway)
	}
	idle.ExpectClosed()
	idle.Close()
	h.Eventually(t, func() error { return h.Refuses(gateway.Addr) })

	server1.Send(h.OK("finished"))
	h.Equal(t, "Connection: close", http1.Response().Want(200).Close, true)
	http1.ExpectClosed()
	http1.Close()
	server2.Send(h.OK("finished"))
	h.Equal(t, "the HTTP/2 stream", frames.Outcome(1), "200")
	frames.ExpectClosed()
	gateway.Stop()
}

func TestShutdownTimeoutEndsWorkThatDoesNotFinish(t *testing.T) {
	t.Parallel()
	gateway := withSettings("pre_stop_delay {} shutdown_timeout {seconds: 1}").Start(t, h.Serve(t, "socket", h.ServeWebSocket).Addr)
	h.DialWebSocket(t, gateway.URL, nil).PingPong("open")
	gateway.Stop()
}

func TestNoRequestFailsWhileOneProxyDrainsAndASecondTakesItsTraffic(t *testing.T) {
	t.Parallel()
	backend := h.NewBackend(t, "a")
	first := withSettings("pre_stop_delay {seconds: 4} shutdown_timeout {seconds: 3600}").Start(t, backend.Addr)
	second := h.Site{}.Start(t, backend.Addr)
	balancer := h.NewRelay(t, first.Addr)
	load := h.StartHTTPLoad(t, "POST", "http://"+balancer.Addr, h.ClientOptions{})

	first.Signal(syscall.SIGTERM)
	first.AwaitProbe("/readyz", 503)
	balancer.Retarget(second.Addr) // connections that are open stay where they are
	first.Stop()
	load.Stop()
}
