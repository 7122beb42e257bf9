package harness

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
)

// Version is a version of HTTP, as net/http prints it.
type Version string

// Without TLS, HTTP2 means prior knowledge.
const (
	HTTP1 Version = "HTTP/1.1"
	HTTP2 Version = "HTTP/2.0"
	HTTP3 Version = "HTTP/3.0"
)

// Name returns a name for a subtest.
func (v Version) Name() string { return "http" + string(v[5]) }

func (v Version) protocols() *http.Protocols {
	var p http.Protocols
	p.SetHTTP1(v != HTTP2)
	p.SetHTTP2(v == HTTP2)
	p.SetUnencryptedHTTP2(v == HTTP2)
	return &p
}

// ClientOptions shape a Client. The zero value is HTTP/1.1 with keep-alive.
type ClientOptions struct {
	Version Version
	TLS     *tls.Config
	// Connect to this address, whatever the URL's host.
	Addr string
	// The IP address to connect from.
	From string
	// Open a connection for each request.
	NoKeepAlive bool
}

// Client is net/http's client, without redirects or compression.
type Client struct {
	*http.Client
	t testing.TB
}

var oneShot = newClient(nil, ClientOptions{NoKeepAlive: true})

// NewClient returns a client with connections of its own.
func NewClient(t testing.TB, options ClientOptions) *Client {
	c := newClient(t, options)
	t.Cleanup(c.CloseIdleConnections)
	return c
}

// Client returns net/http's own client, for a benchmark, which has no test to fail.
func (options ClientOptions) Client() *http.Client { return newClient(nil, options).Client }

func newClient(t testing.TB, options ClientOptions) *Client {
	return &Client{t: t, Client: &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport:     options.transport(),
	}}
}

func (options ClientOptions) transport() http.RoundTripper {
	if options.Version == HTTP3 {
		return newHTTP3Transport(options)
	}
	return &http.Transport{
		Protocols:           options.Version.protocols(),
		TLSClientConfig:     options.TLS.Clone(),
		DisableCompression:  true,
		DisableKeepAlives:   options.NoKeepAlive,
		MaxIdleConnsPerHost: 256,
		DialContext: func(ctx context.Context, network, addr string) (net.Conn, error) {
			if options.Addr != "" {
				addr = options.Addr
			}
			return dialer(options.From).DialContext(ctx, network, addr)
		},
	}
}

func dialer(from string) *net.Dialer {
	d := &net.Dialer{Timeout: Patience}
	if from != "" {
		d.LocalAddr = &net.TCPAddr{IP: net.ParseIP(from)}
	}
	return d
}

// NewRequest makes a request. Each header is "Name: value", and may be Host.
func NewRequest(ctx context.Context, method, url string, body io.Reader, headers ...string) *http.Request {
	request, err := http.NewRequestWithContext(ctx, method, url, body)
	if err != nil {
		panic(err)
	}
	for _, header := range headers {
		if name, value, _ := strings.Cut(header, ": "); name == "Host" {
			request.Host = value
		} else {
			request.Header.Add(name, value)
		}
	}
	return request
}

// Try sends a request and reads the whole response. Any goroutine may call it.
func (c *Client) Try(method, url, body string, headers ...string) (*Response, error) {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	response, err := c.Client.Do(NewRequest(ctx, method, url, strings.NewReader(body), headers...))
	if err != nil {
		return nil, err
	}
	return readResponse(c.t, response)
}

// Send is Try for a request that must get a response.
func (c *Client) Send(method, url, body string, headers ...string) *Response {
	c.t.Helper()
	response, err := c.Try(method, url, body, headers...)
	Must(c.t, err)
	return response
}

// Get is Send for GET.
func (c *Client) Get(url string, headers ...string) *Response {
	c.t.Helper()
	return c.Send("GET", url, "", headers...)
}

// Open sends a request, and returns as soon as the response has a head.
func (c *Client) Open(method, url string, body io.Reader, headers ...string) *http.Response {
	c.t.Helper()
	response, err := c.Do(NewRequest(Context(c.t), method, url, body, headers...))
	Must(c.t, err)
	c.t.Cleanup(func() { response.Body.Close() })
	return response
}

// Context ends with the test, or when Patience runs out.
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	t.Cleanup(cancel)
	return ctx
}

// Send sends one HTTP/1.1 request on a new connection.
func Send(t testing.TB, method, url, body string, headers ...string) *Response {
	t.Helper()
	return (&Client{oneShot.Client, t}).Send(method, url, body, headers...)
}

// Get is Send for GET.
func Get(t testing.TB, url string, headers ...string) *Response {
	t.Helper()
	return Send(t, "GET", url, "", headers...)
}

// Response is a whole response.
type Response struct {
	Status          int
	Proto           Version
	Header, Trailer http.Header
	Body            string
	// The server said that it closes the connection.
	Close bool
	TLS   *tls.ConnectionState

	t testing.TB
}

func readResponse(t testing.TB, r *http.Response) (*Response, error) {
	defer r.Body.Close()
	body, err := io.ReadAll(r.Body)
	return &Response{r.StatusCode, Version(r.Proto), r.Header, r.Trailer, string(body), r.Close, r.TLS, t}, err
}

func (r *Response) String() string {
	return fmt.Sprintf("%d %v %.300q", r.Status, r.Header, r.Body)
}

// Want ends the test unless the response has this status.
func (r *Response) Want(status int) *Response {
	r.t.Helper()
	Must(r.t, HasStatus(status)(r, nil))
	return r
}

// Backend returns the name of the Backend that answered, or "" if none did.
func (r *Response) Backend() string { return r.Header.Get(backendHeader) }

// Echo requires a 200 from a Backend, and returns the request as that saw it.
func (r *Response) Echo() (echo Echo) {
	r.t.Helper()
	Must(r.t, json.Unmarshal([]byte(r.Want(http.StatusOK).Body), &echo))
	return echo
}

// Expectation judges the result of Client.Try.
type Expectation func(*Response, error) error

// HasStatus expects a status.
func HasStatus(status int) Expectation {
	return func(r *Response, err error) error {
		if err == nil && r.Status != status {
			err = fmt.Errorf("got %v, want status %d", r, status)
		}
		return err
	}
}

// ServedBy expects a 200 from the Backend of this name.
func ServedBy(backend string) Expectation {
	return func(r *Response, err error) error {
		if err == nil && (r.Status != http.StatusOK || r.Backend() != backend) {
			err = fmt.Errorf("got %v, want 200 from %s", r, backend)
		}
		return err
	}
}

// Await repeats a GET, on new connections, until its result is as expected.
func Await(t testing.TB, expect Expectation, url string, headers ...string) {
	t.Helper()
	Eventually(t, func() error {
		if err := expect(oneShot.Try("GET", url, "", headers...)); err != nil {
			return fmt.Errorf("GET %s %q: %w", url, headers, err)
		}
		return nil
	})
}

// Tally sends n GETs, and counts them by the Backend that answered, or else by status.
func (c *Client) Tally(n int, url string, headers ...string) map[string]int {
	c.t.Helper()
	counts := map[string]int{}
	for range n {
		if r := c.Get(url, headers...); r.Backend() != "" {
			counts[r.Backend()]++
		} else {
			counts[fmt.Sprint(r.Status)]++
		}
	}
	return counts
}
