package soak

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	h "cuttle.dev/tests/harness"
	"github.com/gorilla/websocket"
	"google.golang.org/grpc"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
)

// The ports of every pod and every Service.
const (
	httpPort = 8000 + iota
	h2cPort
	grpcPort
	tcpPort
	tlsPort
	udpPort
)

const podHeader = "x-pod"

var download = make([]byte, 1<<20)

// pod is a backend that echoes in every protocol, and says its name, which is its IP address.
type pod struct {
	t    testing.TB
	ip   string
	cert *h.Cert

	// Held while the pod is cut off. Every read and write passes it.
	gate sync.RWMutex
	// How many have had to wait there.
	held atomic.Int64
	// The connections that are open, as keys.
	conns sync.Map
	stops []func()
}

func newPod(t testing.TB, number int, cert *h.Cert) *pod {
	p := &pod{t: t, ip: fmt.Sprint("10.9.0.", 10+number), cert: cert}
	p.start()
	t.Cleanup(func() { p.kill() })
	return p
}

func (p *pod) start() {
	web := &http.Server{Handler: p, Protocols: &http.Protocols{}, ErrorLog: log.New(io.Discard, "", 0)}
	web.Protocols.SetHTTP1(true)
	web.Protocols.SetUnencryptedHTTP2(true)
	go web.Serve(p.listen(httpPort))
	go web.Serve(p.listen(h2cPort))

	rpc := grpc.NewServer(grpc.StreamInterceptor(
		func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
			if err := stream.SendHeader(metadata.Pairs(podHeader, p.ip)); err != nil {
				return err
			}
			return handle(server, stream)
		}))
	pb.RegisterTestServiceServer(rpc, &h.GRPCBackend{Name: p.ip})
	go rpc.Serve(p.listen(grpcPort))

	go p.serveStreams(p.listen(tcpPort))
	go p.serveStreams(tls.NewListener(p.listen(tlsPort), p.cert.ServerConfig()))

	socket, err := net.ListenPacket("udp", p.addr(udpPort))
	h.Must(p.t, err)
	p.stops = append(p.stops, func() { socket.Close() })
	go p.serveDatagrams(socket)
}

// kill closes every socket, as the end of a process does. It returns how many connections it broke.
func (p *pod) kill() (broken int) {
	for _, stop := range p.stops {
		stop()
	}
	p.stops = nil
	for conn := range p.conns.Range {
		conn.(net.Conn).Close()
		broken++
	}
	return broken
}

func (p *pod) addr(port int) string { return net.JoinHostPort(p.ip, strconv.Itoa(port)) }

func (p *pod) pass() {
	if !p.gate.TryRLock() {
		p.held.Add(1)
		p.gate.RLock()
	}
	p.gate.RUnlock()
}

func (p *pod) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if websocket.IsWebSocketUpgrade(r) {
		p.serveWebSocket(w, r)
		return
	}
	if r.URL.Query().Has("download") {
		_, _ = w.Write(download) // its client has stalled
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set(podHeader, p.ip)
	w.Header()["X-Seen-Principal"] = r.Header["X-Auth-Principal"]
	if r.ContentLength >= 0 {
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	} else {
		h.Flush(w)
	}
	_, _ = w.Write(body) // the client judges
}

func (p *pod) serveWebSocket(w http.ResponseWriter, r *http.Request) {
	conn, err := (&websocket.Upgrader{}).Upgrade(w, r, http.Header{podHeader: {p.ip}})
	if err != nil {
		return
	}
	defer conn.Close()
	for {
		kind, message, err := conn.ReadMessage()
		if err != nil || conn.WriteMessage(kind, message) != nil {
			return
		}
	}
}

func (p *pod) serveStreams(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			if _, err := fmt.Fprintln(conn, p.ip); err == nil {
				_, _ = io.Copy(conn, conn) // the client judges
			}
		}()
	}
}

func (p *pod) serveDatagrams(socket net.PacketConn) {
	buffer := make([]byte, 1<<16)
	for {
		n, from, err := socket.ReadFrom(buffer)
		if err != nil {
			return
		}
		p.pass()
		_, _ = socket.WriteTo(append([]byte(p.ip+"\n"), buffer[:n]...), from) // the client judges
	}
}

func (p *pod) listen(port int) net.Listener {
	listener, err := net.Listen("tcp", p.addr(port))
	h.Must(p.t, err)
	p.stops = append(p.stops, func() { listener.Close() })
	return podListener{listener, p}
}

type podListener struct {
	net.Listener
	pod *pod
}

func (l podListener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	conn := &podConn{accepted, l.pod}
	l.pod.conns.Store(conn, nil)
	return conn, nil
}

type podConn struct {
	net.Conn
	pod *pod
}

func (c *podConn) Read(data []byte) (int, error) {
	defer c.pod.pass()
	return c.Conn.Read(data)
}

func (c *podConn) Write(data []byte) (int, error) {
	c.pod.pass()
	return c.Conn.Write(data)
}

func (c *podConn) Close() error {
	c.pod.conns.Delete(c)
	return c.Conn.Close()
}
