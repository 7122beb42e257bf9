package harness

import (
	"bufio"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Conn is a connection that a test scripts byte by byte, as a client or as a backend.
type Conn struct {
	net.Conn
	reader *bufio.Reader
	t      testing.TB
}

// NewConn wraps a connection, and closes it when the test ends.
func NewConn(t testing.TB, conn net.Conn) *Conn {
	t.Cleanup(func() { conn.Close() })
	return &Conn{conn, bufio.NewReader(patientReader{conn}), t}
}

type patientReader struct{ net.Conn }

func (r patientReader) Read(data []byte) (int, error) {
	_ = r.SetReadDeadline(time.Now().Add(Patience)) // if it is closed, Read says so
	return r.Conn.Read(data)
}

// Dial opens a TCP connection.
func Dial(t testing.TB, addr string) *Conn {
	t.Helper()
	return DialFrom(t, "", addr)
}

// DialFrom opens a TCP connection from an IP address.
func DialFrom(t testing.TB, from, addr string) *Conn {
	t.Helper()
	conn, err := dialer(from).Dial("tcp", addr)
	Must(t, err)
	return NewConn(t, conn)
}

// TryDial is Dial for a server that may reset the connection before it is reported as open.
func TryDial(t testing.TB, addr string) (*Conn, error) {
	conn, err := dialer("").Dial("tcp", addr)
	if err != nil {
		return nil, err
	}
	return NewConn(t, conn), nil
}

// Refuses returns an error unless connections to addr are refused.
func Refuses(addr string) error {
	conn, err := dialer("").Dial("tcp", addr)
	if err == nil {
		conn.Close()
	}
	if !errors.Is(err, syscall.ECONNREFUSED) {
		return fmt.Errorf("connecting to %s gave error %v, want a refusal", addr, err)
	}
	return nil
}

// TryTLS makes a handshake as a client.
func (c *Conn) TryTLS(config *tls.Config) (*Conn, error) {
	conn := tls.Client(c, config)
	return NewConn(c.t, conn), conn.Handshake()
}

// TLS makes a handshake that must succeed.
func (c *Conn) TLS(config *tls.Config) *Conn {
	c.t.Helper()
	conn, err := c.TryTLS(config)
	Must(c.t, err)
	return conn
}

// State describes the handshake of a connection that TLS returned.
func (c *Conn) State() tls.ConnectionState { return c.Conn.(*tls.Conn).ConnectionState() }

func (c *Conn) Read(data []byte) (int, error) { return c.reader.Read(data) }

// Send writes the parts at once.
func (c *Conn) Send(parts ...string) *Conn {
	c.t.Helper()
	Must(c.t, c.SetWriteDeadline(time.Now().Add(Patience)))
	_, err := io.WriteString(c, strings.Join(parts, ""))
	Must(c.t, err)
	return c
}

// CloseWrite ends the sending direction.
func (c *Conn) CloseWrite() {
	c.t.Helper()
	Must(c.t, c.Conn.(interface{ CloseWrite() error }).CloseWrite())
}

// Reset closes a TCP connection with RST.
func (c *Conn) Reset() {
	c.t.Helper()
	Must(c.t, errors.Join(c.Conn.(*net.TCPConn).SetLinger(0), c.Close()))
}

// Expect reads exactly this text.
func (c *Conn) Expect(text string) {
	c.t.Helper()
	ExpectText(c.t, c, text)
}

// ExpectText reads exactly this text from a reader.
func ExpectText(t testing.TB, from io.Reader, text string) {
	t.Helper()
	got := make([]byte, len(text))
	if n, err := io.ReadFull(from, got); err != nil || string(got) != text {
		t.Fatalf("read %.300q (error %v), want %.300q", got[:n], err, text)
	}
}

// Rest reads until the peer closes or resets the connection.
func (c *Conn) Rest() string {
	c.t.Helper()
	rest, err := io.ReadAll(c)
	if IsTimeout(err) {
		c.t.Fatalf("the connection is still open, after %.300q", rest)
	}
	return string(rest)
}

// ExpectClosed requires that the peer closes the connection, and sends nothing more.
func (c *Conn) ExpectClosed() {
	c.t.Helper()
	if rest := c.Rest(); rest != "" {
		c.t.Fatalf("read %.300q, want the connection closed", rest)
	}
}

// Head reads an HTTP/1 head as it is on the wire, with its empty line.
func (c *Conn) Head() (head string) {
	c.t.Helper()
	for !strings.HasSuffix(head, "\r\n\r\n") {
		line, err := c.reader.ReadString('\n')
		if head += line; err != nil {
			c.t.Fatalf("reading a head: %v, after %.300q", err, head)
		}
	}
	return head
}

// Request reads the head of an HTTP/1 request. The body is left to the caller.
func (c *Conn) Request() *http.Request {
	c.t.Helper()
	request, err := http.ReadRequest(c.reader)
	Must(c.t, err)
	return request
}

// ResponseHead reads the head of an HTTP/1 response. The body is left to the caller.
func (c *Conn) ResponseHead() *http.Response {
	c.t.Helper()
	response, err := http.ReadResponse(c.reader, nil)
	Must(c.t, err)
	return response
}

// Response reads a whole HTTP/1 response.
func (c *Conn) Response() *Response {
	c.t.Helper()
	response, err := readResponse(c.t, c.ResponseHead())
	Must(c.t, err)
	return response
}

// Get sends an HTTP/1.1 GET with the target as it is given, and reads the response.
func (c *Conn) Get(target string, headers ...string) *Response {
	c.t.Helper()
	return c.Send(Head("GET "+target+" HTTP/1.1", headers...)).Response()
}

// Head returns the head of an HTTP/1 message. A request gets a Host if it has none.
func Head(firstLine string, headers ...string) string {
	head := strings.Join(append([]string{firstLine}, headers...), "\r\n")
	if !strings.HasPrefix(head, "HTTP/") && !strings.Contains(head, "\r\nHost:") {
		head += "\r\nHost: test"
	}
	return head + "\r\n\r\n"
}

// OK returns an HTTP/1.1 200 response with a body.
func OK(body string, headers ...string) string {
	return Head("HTTP/1.1 200 OK", append(headers, fmt.Sprint("Content-Length: ", len(body)))...) + body
}

// ScriptedBackend is a TCP socket whose connections the test plays itself.
type ScriptedBackend struct {
	*net.TCPListener
	Addr string
	t    testing.TB
}

// Listen starts a ScriptedBackend.
func Listen(t testing.TB) *ScriptedBackend {
	t.Helper()
	addr := NewAddr()
	listener, err := net.Listen("tcp", addr)
	Must(t, err)
	t.Cleanup(func() { listener.Close() })
	return &ScriptedBackend{listener.(*net.TCPListener), addr, t}
}

// Accept waits for the next connection.
func (b *ScriptedBackend) Accept() *Conn {
	b.t.Helper()
	Must(b.t, b.SetDeadline(time.Now().Add(Patience)))
	conn, err := b.TCPListener.Accept()
	Must(b.t, err)
	return NewConn(b.t, conn)
}

// IsTimeout tells whether a read failed because Patience ran out.
func IsTimeout(err error) bool { return errors.Is(err, os.ErrDeadlineExceeded) }
