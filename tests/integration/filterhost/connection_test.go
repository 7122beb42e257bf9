package filterhost

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func dialer(address string, fields ...string) h.Resource {
	return h.Filter("dialer", "dialer", fmt.Sprintf("%q", address), fields...)
}

// startDialer starts a gateway whose one filter is testdata/dialer.c, connected to the server.
func startDialer(t *testing.T, server *h.ScriptedBackend) (*h.Gateway, *h.Conn) {
	site := h.Filtered(dialer(server.Addr))
	site.FilterDir = t.TempDir()
	h.Run(t, "cc", "-shared", "-fPIC", "-I", filepath.Dir(h.InCheckout("filters/abi/cuttle_filter.h")),
		h.InCheckout("tests/integration/filterhost/testdata/dialer.c"), "-o", site.FilterDir+"/dialer.so")
	gateway := site.Start(t, h.NewBackend(t, "app").Addr)
	conn := server.Accept()
	conn.Expect("hello\n")
	return gateway, conn
}

// awaitReport reads ACKs until the filter's report has this text.
func awaitReport(gateway *h.Gateway, text string) {
	for ack := gateway.Offer(); !strings.Contains(fmt.Sprint(ack.Failures), text); {
		ack = gateway.Stream.AwaitAck(gateway.Version)
	}
}

func TestAConfigsConnectionServesEveryWorker(t *testing.T) {
	t.Parallel()
	gateway, conn := startDialer(t, h.Listen(t))
	// New connections, which the kernel spreads over the workers.
	for range 20 {
		h.Dial(t, gateway.Addr).Get("/").Want(200)
		conn.Expect("request\n")
	}
	conn.Send("an answer")
	awaitReport(gateway, "an answer")
	conn.Send("bye")
	conn.ExpectClosed()
	awaitReport(gateway, "bye")
}

func TestAConfigsConnectionEndsWithIt(t *testing.T) {
	t.Parallel()
	server := h.Listen(t)
	gateway, first := startDialer(t, server)
	gateway.Apply(dialer(server.Addr, "pause_timeout {seconds: 1}"))
	server.Accept().Expect("hello\n")
	first.ExpectClosed()
}

func TestAConfigHearsWhyItsConnectionEnded(t *testing.T) {
	t.Parallel()
	for reason, end := range map[string]func(*h.Conn){
		"it closed the connection":      (*h.Conn).CloseWrite,
		"Connection reset by peer":      (*h.Conn).Reset,
		"it does not read what is sent": func(conn *h.Conn) { conn.Send("flood") },
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			gateway, conn := startDialer(t, h.Listen(t))
			end(conn)
			awaitReport(gateway, reason)
		})
	}
}

func TestATenantsConfigMayNotConnectToLoopback(t *testing.T) {
	t.Parallel()
	gateway, _ := startDialer(t, h.Listen(t))
	unused := fmt.Sprint("localhost:", h.NewPort())
	gateway.Offer(dialer(unused))
	awaitReport(gateway, "Connection refused")
	gateway.Offer(dialer(unused, "refuse_local: true"))
	awaitReport(gateway, "not allowed")
}
