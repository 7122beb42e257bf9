package main

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go/http3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
)

// Before a proxy is measured, these see at the backend that it does the same work as the others.

type transport interface {
	http.RoundTripper
	CloseIdleConnections()
}

func fetch(transport transport, method, url, host string, body []byte) (string, *http.Response, error) {
	defer transport.CloseIdleConnections()
	var text []byte
	var response *http.Response
	// The second request shows whether the first one's connection to the backend was kept.
	for range 2 {
		request, err := http.NewRequest(method, url, bytes.NewReader(body))
		if err != nil {
			return "", nil, err
		}
		request.Host = host
		if response, err = (&http.Client{Transport: transport, Timeout: time.Minute}).Do(request); err != nil {
			return "", nil, err
		}
		text, err = io.ReadAll(response.Body)
		if err = errors.Join(err, response.Body.Close()); err != nil {
			return "", nil, err
		}
		if response.StatusCode != http.StatusOK {
			return "", nil, fmt.Errorf("%s answered %s", url, response.Status)
		}
	}
	return string(text), response, nil
}

func checkForwarding(transport transport, scheme, address, host, path string) (*http.Response, error) {
	got, response, err := fetch(transport, "GET", scheme+"://"+address+path+"/check", host, nil)
	if want := fmt.Sprintf("%s 127.0.0.1 %s %[1]s reused", host, scheme); err == nil && got != want {
		err = fmt.Errorf("the backend saw %q, not %q", got, want)
	}
	return response, err
}

func checkHTTP1(address string) error {
	_, err := checkForwarding(&http.Transport{}, "http", address, "bench.test", "")
	return err
}

// checkRoutes sees that the first and the last of so many routes are found, and that no other is.
func checkRoutes(address string, routes layout, size int) error {
	try := func(route int) error {
		host, path := routes.of(route)
		_, err := checkForwarding(&http.Transport{}, "http", address, host, path)
		return err
	}
	if err := try(size); err == nil || !strings.HasSuffix(err.Error(), "404 Not Found") {
		return fmt.Errorf("a request without a route got no 404, but: %v", err)
	}
	return errors.Join(try(0), try(size-1))
}

func checkHTTP2(address string) error {
	transport := &http.Transport{Protocols: &http.Protocols{}}
	transport.Protocols.SetUnencryptedHTTP2(true)
	_, err := checkForwarding(transport, "http", address, "bench.test", "")
	return err
}

func checkTLS(address string) error {
	return checkEncrypted(&http.Transport{TLSClientConfig: clientTLS()}, address)
}

func checkHTTP3(address string) error {
	transport := &http3.Transport{TLSClientConfig: clientTLS()}
	defer transport.Close()
	return checkEncrypted(transport, address)
}

// checkEncrypted also sees that the cipher, the key exchange and the key are those of the others.
func checkEncrypted(transport transport, address string) error {
	response, err := checkForwarding(transport, "https", address, "bench.test", "")
	if err != nil {
		return err
	}
	state := response.TLS
	key, _ := state.PeerCertificates[0].PublicKey.(*ecdsa.PublicKey)
	if state.CipherSuite != tls.TLS_AES_128_GCM_SHA256 || state.CurveID != tls.X25519 || key == nil || key.Curve != elliptic.P256() {
		return fmt.Errorf("it chose %s, %s and a key of %s", tls.CipherSuiteName(state.CipherSuite), state.CurveID,
			state.PeerCertificates[0].PublicKeyAlgorithm)
	}
	return nil
}

func checkGRPC(address string) error {
	connection, err := grpc.NewClient(address,
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithAuthority("bench.test"))
	if err != nil {
		return err
	}
	_, err = health.NewHealthClient(connection).Check(context.Background(), &health.HealthCheckRequest{Service: "check"})
	return errors.Join(err, connection.Close())
}

func checkRelay(address string) error {
	_, _, err := fetch(&http.Transport{}, "GET", "http://"+address+"/", "bench.test", nil)
	return err
}

func checkDownload(address string) error {
	got, _, err := fetch(&http.Transport{}, "GET", "http://"+address+"/large", "bench.test", nil)
	if err == nil && got != string(large) {
		err = errors.New("the body differs from the file")
	}
	return err
}

func checkUpload(address string) error {
	_, _, err := fetch(&http.Transport{}, "POST", "http://"+address+"/upload/check", "bench.test", large)
	return err
}

// stalls counts large bodies that do not come whole, of many at once. The load generators do not
// count a request that is still open when their time is up.
func stalls(check func(string) error, address string) int {
	var failed atomic.Int64
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() {
			for range 10 {
				if check(address) != nil {
					failed.Add(1)
				}
			}
		})
	}
	clients.Wait()
	return int(failed.Load())
}
