package main

import (
	"crypto/tls"
	"fmt"
	"io"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"cuttle.dev/bench/measure"
)

// As the first argument, this makes the program a client: wrk cannot choose whether it resumes.
const handshakeClient = "handshake-client"

// Only X25519, since HAProxy's OpenSSL has no ML-KEM. Checking the certificate would cost the client alone.
func clientTLS() *tls.Config {
	return &tls.Config{ServerName: "bench.test", InsecureSkipVerify: true, MinVersion: tls.VersionTLS13,
		CurvePreferences: []tls.CurveID{tls.X25519}}
}

// shakeHands makes a connection for each request. A handshake of the other kind is an error.
func shakeHands(kind, address, seconds string) {
	var requests, errors atomic.Int64
	var clients sync.WaitGroup
	end := time.Now().Add(time.Duration(measure.Must(strconv.Atoi(seconds))) * time.Second)
	for range 16 {
		clients.Go(func() {
			config := clientTLS()
			// Even the full ones take tickets, as browsers do, and then forget them.
			config.ClientSessionCache = tls.NewLRUClientSessionCache(1)
			for resume := false; time.Now().Before(end); resume = kind == "resumed" {
				if !resume {
					config.ClientSessionCache = tls.NewLRUClientSessionCache(1)
				}
				if requestOverNewTLS(address, config, resume) {
					requests.Add(1)
				} else {
					errors.Add(1)
				}
			}
		})
	}
	clients.Wait()
	fmt.Printf("summary: %d requests, %d errors\n", requests.Load(), errors.Load())
}

func requestOverNewTLS(address string, config *tls.Config, resume bool) bool {
	connection, err := tls.Dial("tcp", address, config)
	if err != nil {
		return false
	}
	defer connection.Close()
	_, err = io.WriteString(connection, "GET / HTTP/1.1\r\nHost: bench.test\r\nConnection: close\r\n\r\n")
	answer, _ := io.ReadAll(connection)
	return err == nil && isWholeAnswer(answer) && connection.ConnectionState().DidResume == resume
}
