package main

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"golang.org/x/sys/unix"

	"cuttle.dev/bench/measure"
)

// client is one keep-alive connection to a gateway, which it makes anew after a failure.
type client struct {
	port int
	// For HTTPS.
	serverName string

	conn   net.Conn
	reader *bufio.Reader
}

// get returns the status and the body. If there is no answer, the status is 0 and the body says why.
func (c *client) get(host string) (int, string) {
	status, body, err := c.exchange(host)
	if err != nil {
		c.close()
		return 0, err.Error()
	}
	return status, body
}

func (c *client) exchange(host string) (int, string, error) {
	if c.conn == nil {
		conn, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", c.port))
		if err != nil {
			return 0, "", err
		}
		if c.serverName != "" {
			conn = tls.Client(conn, &tls.Config{ServerName: c.serverName, InsecureSkipVerify: true, VerifyConnection: c.checkName,
				CurvePreferences: []tls.CurveID{tls.X25519}})
		}
		c.conn, c.reader = conn, bufio.NewReader(conn)
	}
	measure.Check(c.conn.SetDeadline(time.Now().Add(patience)))
	if _, err := fmt.Fprintf(c.conn, "GET %s HTTP/1.1\r\nHost: %s\r\n\r\n", routePath, host); err != nil {
		return 0, "", err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return 0, "", err
	}
	body, err := io.ReadAll(response.Body)
	return response.StatusCode, string(body), err
}

// Each tenant's certificate signs itself, so all that can be checked is that it is the right one.
func (c *client) checkName(state tls.ConnectionState) error {
	return state.PeerCertificates[0].VerifyHostname(c.serverName)
}

func (c *client) close() {
	if c.conn != nil {
		c.conn.Close()
		c.conn = nil
	}
}

// await asks until the answer has a status, and counts those that have neither it nor `meanwhile`.
func (c *client) await(host string, status, meanwhile int, pause time.Duration) (others int) {
	for deadline := time.Now().Add(patience); ; sleep(pause) {
		got, body := c.get(host)
		if got == status {
			return others
		}
		if got != meanwhile {
			others++
		}
		if time.Now().After(deadline) {
			measure.Fatalf("%s answers %d %s, and never %d", host, got, body, status)
		}
	}
}

// reaches tells whether one of an app's routes leads to its pod.
func (c *client) reaches(a app, prefix string) bool {
	status, body := c.get(a.host(prefix))
	return status == http.StatusOK && body == a.address
}

// failingApps sends a request to every app.
func failingApps(of implementation) (failed int) {
	c := client{port: of.port}
	defer c.close()
	for i := range apps {
		if !c.reaches(nthApp(i), appPrefix) {
			failed++
		}
	}
	return failed
}

func tenantClient(a app) *client {
	return &client{port: httpsPort, serverName: a.host(tenantPrefix(0))}
}

// sleep is for pauses below a millisecond, which time.Sleep would round up.
func sleep(d time.Duration) {
	span := unix.NsecToTimespec(int64(d))
	for unix.Nanosleep(&span, &span) == unix.EINTR {
	}
}
