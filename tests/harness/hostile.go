package harness

import (
	"io"
	"net"
	"time"

	"golang.org/x/net/http2"
)

// Hostile is a client that opens connections, and holds whatever the gateway gives it. Being refused
// or cut off is no error. Its methods are for one goroutine.
type Hostile struct {
	// The IP address to connect from, and the gateway's "ip:port".
	From, To string

	conns []*net.TCPConn
}

// Send opens connections, and writes the same text to each. It returns how many it could open.
func (c *Hostile) Send(conns int, text string) int {
	opened := c.dial(conns)
	for _, conn := range opened {
		_, _ = io.WriteString(conn, text)
	}
	return len(opened)
}

// StallUploads starts an HTTP/1.1 upload on each of so many connections, and stops after one byte.
func (c *Hostile) StallUploads(conns int, path string) int {
	return c.Send(conns, Head("POST "+path+" HTTP/1.1", "Content-Length: 1000")+"x")
}

// StallStreams opens HTTP/2 connections with so many GETs on each, and never widens a window.
func (c *Hostile) StallStreams(conns, streams int, path string) int {
	opened, head := c.dial(conns), Encode(RequestFields("GET", path)...)
	for _, conn := range opened {
		go func() {
			// A failed write shows in the next read.
			_, _ = io.WriteString(conn, http2.ClientPreface)
			framer := http2.NewFramer(conn, conn)
			_ = framer.WriteSettings()
			for i := range streams {
				_ = framer.WriteHeaders(http2.HeadersFrameParam{StreamID: uint32(2*i + 1), BlockFragment: head, EndStream: true, EndHeaders: true})
			}
			for frame, err := framer.ReadFrame(); err == nil; frame, err = framer.ReadFrame() {
				if settings, ok := frame.(*http2.SettingsFrame); ok && !settings.IsAck() {
					_ = framer.WriteSettingsAck()
				} else if ping, ok := frame.(*http2.PingFrame); ok && !ping.IsAck() {
					_ = framer.WritePing(true, ping.Data)
				}
			}
		}()
	}
	return len(opened)
}

// Leave closes every connection, as a caller does whose time is up.
func (c *Hostile) Leave() {
	for _, conn := range c.conns {
		conn.Close()
	}
	c.conns = nil
}

// dial gives up on the rest once the gateway's queue is full.
func (c *Hostile) dial(count int) []*net.TCPConn {
	before, d := len(c.conns), dialer(c.From)
	d.Timeout = 500 * time.Millisecond
	for range count {
		conn, err := d.Dial("tcp", c.To)
		if err != nil {
			break
		}
		c.conns = append(c.conns, conn.(*net.TCPConn))
	}
	return c.conns[before:]
}
