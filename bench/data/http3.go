package main

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go/http3"

	"cuttle.dev/bench/measure"
)

// As the first argument, this makes the program a client: Debian's h2load has no HTTP/3.
const http3Client = "http3-client"

// The other rows' Cuttle goes without it, since it adds Alt-Svc to every response.
func http3Policy() []byte {
	return []byte(`{"apiVersion": "cuttle.dev/v1alpha1", "kind": "TrafficPolicy", "metadata": {"name": "http3"}, "spec": {
"targetRefs": [{"group": "gateway.networking.k8s.io", "kind": "Gateway", "name": "bench", "sectionName": "https"}],
"defaults": {"clients": {"http3": true}}}}`)
}

// requestOverHTTP3 keeps as many requests in flight as h2load does, on as many connections.
func requestOverHTTP3(address, seconds string) {
	var requests, errors atomic.Int64
	var clients sync.WaitGroup
	end := time.Now().Add(time.Duration(measure.Must(strconv.Atoi(seconds))) * time.Second)
	for range 8 {
		transport := &http3.Transport{TLSClientConfig: clientTLS(), DisableCompression: true}
		// Or the proxy would go on probing a connection whose client has gone, in the next round.
		defer transport.Close()
		for range 8 {
			clients.Go(func() {
				for time.Now().Before(end) {
					if getSmallAnswer(transport, address) {
						requests.Add(1)
					} else {
						errors.Add(1)
					}
				}
			})
		}
	}
	clients.Wait()
	fmt.Printf("summary: %d requests, %d errors\n", requests.Load(), errors.Load())
}

func getSmallAnswer(transport http.RoundTripper, address string) bool {
	request := measure.Must(http.NewRequest("GET", "https://"+address+"/", nil))
	request.Host = "bench.test"
	response, err := transport.RoundTrip(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	size, err := io.Copy(io.Discard, response.Body)
	return err == nil && response.StatusCode == http.StatusOK && size == 64
}
