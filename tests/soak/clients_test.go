package soak

import (
	"bufio"
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	h "cuttle.dev/tests/harness"
	"github.com/gorilla/websocket"
	pb "google.golang.org/grpc/interop/grpc_testing"
)

// The names in the certificates of the gateway and of the pods.
const gatewayName, podName = "gateway.test", "pod.test"

type webClient struct {
	*h.Client
	url string
}

func (s *soak) newWebClient(secure bool, options h.ClientOptions) webClient {
	url := "http://" + h.Local(s.ports.http)
	if secure {
		url, options.TLS = "https://"+h.Local(s.ports.https), s.ca.ClientConfig(gatewayName)
	}
	client := h.NewClient(s.t, options)
	s.webClients = append(s.webClients, client)
	return webClient{client, url}
}

// post sends a payload, with a length or without, and judges the answer if it is from a pod.
func (v *visit) post(client webClient, path string, headers ...string) (*http.Response, error) {
	ctx, cancel := context.WithDeadline(context.Background(), v.deadline())
	defer cancel()
	sent := v.payload()
	body := io.Reader(bytes.NewReader(sent))
	if v.random.IntN(2) == 0 {
		body = io.MultiReader(body)
	}
	response, err := client.Do(h.NewRequest(ctx, "POST", client.url+path, body, headers...))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	got, err := io.ReadAll(response.Body)
	if pod := response.Header.Get(podHeader); pod != "" || response.StatusCode == http.StatusOK {
		v.reached(pod)
		err = v.echoed(sent, got, err)
	}
	return response, err
}

func wantStatus(response *http.Response, err error, statuses ...int) error {
	if err == nil && !slices.Contains(statuses, response.StatusCode) {
		return fmt.Errorf("got %s, want one of %v", response.Status, statuses)
	}
	return err
}

func (s *soak) echo(client webClient) func(*visit) error {
	return func(v *visit) error {
		response, err := v.post(client, "/"+v.route)
		return wantStatus(response, err, http.StatusOK)
	}
}

func (s *soak) handshake(v *visit) error {
	response, err := v.post(s.newcomer, "/"+v.route)
	if err == nil {
		serial := response.TLS.PeerCertificates[0].SerialNumber.String()
		if !slices.Contains(s.ledger.possible("certificate", since(v.start)), serial) {
			s.violation("stale certificate", "%s was served after its successor", serial)
		}
	}
	return wantStatus(response, err, http.StatusOK)
}

// abandon hangs up in the middle of a request, or without reading the answer.
func (s *soak) abandon(v *visit) error {
	conn, err := v.dial("tcp", s.ports.http)
	if err != nil {
		return err
	}
	defer conn.Close()
	body := v.payload()
	request := h.Head("POST /"+v.route+" HTTP/1.1", fmt.Sprint("Content-Length: ", len(body))) + string(body)
	_, err = io.WriteString(conn, request[:min(len(request), v.random.IntN(2*len(request)))])
	time.Sleep(time.Duration(v.random.IntN(5)) * time.Millisecond)
	return errors.Join(err, conn.(*net.TCPConn).SetLinger(v.random.IntN(2)-1))
}

func bearer(key string) string {
	encode := base64.RawURLEncoding.EncodeToString
	// Tokens repeat, so that the filter's cache is in play.
	signed := encode([]byte(`{"alg":"HS256"}`)) + "." + encode([]byte(`{"sub":"ada","exp":4000000000}`))
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(signed))
	return "Authorization: Bearer " + signed + "." + encode(mac.Sum(nil))
}

func apiKey(key string) string { return "X-API-Key: " + key }

// anyKey returns none, the latest, one of its forerunners, or one that was never valid.
func (v *visit) anyKey() string {
	latest := v.keys.Load()
	return pick(v.random, []string{"", keyNumber(latest), keyNumber(latest), keyNumber(latest - 1), keyNumber(latest - 2), keyNumber(-1)})
}

// knock asks for a guarded route with a key, and claims to be someone else.
func (v *visit) knock(client webClient, key string, credential func(string) string) error {
	headers := []string{"X-Auth-Principal: root"}
	if key != "" {
		headers = append(headers, credential(key))
	}
	response, err := v.post(client, pick(v.random, []string{"/", "//", "/plain/../", "/plain/%2e%2e/"})+v.route, headers...)
	during := since(v.start)
	if v.pod != "" {
		principal := strings.Join(response.Header["X-Seen-Principal"], ",")
		if !slices.Contains(v.ledger.possible("key", during), key) || strings.TrimPrefix(principal, "apikey:") != "ada" {
			v.violation("auth bypass", "%s: the key %q reached %s as %q", v.route, key, v.pod, principal)
		}
	}

	statuses := []int{http.StatusOK}
	if !v.ledger.certain("key", key, during) {
		statuses = append(statuses, http.StatusUnauthorized)
	}
	if slices.Contains(v.ledger.possible("route "+v.route, during), absent) {
		statuses = append(statuses, http.StatusNotFound, http.StatusInternalServerError, http.StatusServiceUnavailable)
	}
	return wantStatus(response, err, statuses...)
}

func (s *soak) withLatestToken(v *visit) error {
	return v.knock(s.prober, keyNumber(s.keys.Load()), bearer)
}

func (s *soak) withLatestAPIKey(v *visit) error {
	return v.knock(s.prober, keyNumber(s.keys.Load()), apiKey)
}

func (s *soak) withAnyToken(client webClient) func(*visit) error {
	return func(v *visit) error { return v.knock(client, v.anyKey(), bearer) }
}

// toTemporaryRoute visits the latest, or the one before.
func (s *soak) toTemporaryRoute(client webClient) func(*visit) error {
	return func(v *visit) error {
		v.route = temporaryName(max(1, s.temporaries.Load()-v.random.Int64N(2)))
		return v.knock(client, v.anyKey(), apiKey)
	}
}

func (s *soak) unaryCall(v *visit) error {
	ctx, cancel := context.WithDeadline(context.Background(), v.deadline())
	defer cancel()
	sent := v.payload()
	response, err := s.rpc.UnaryCall(ctx, &pb.SimpleRequest{Payload: &pb.Payload{Body: sent}})
	if err != nil {
		return err
	}
	v.reached(response.ServerId)
	return v.echoed(sent, response.GetPayload().GetBody(), nil)
}

// streamingCall ends by cancelling.
func (s *soak) streamingCall(v *visit) error {
	ctx, cancel := context.WithDeadline(context.Background(), v.deadline())
	defer cancel()
	stream, err := s.rpc.FullDuplexCall(ctx)
	if err != nil {
		return err
	}
	if header, _ := stream.Header(); len(header[podHeader]) > 0 { // otherwise Recv has the error
		v.reached(header[podHeader][0])
	}
	return v.converse(func(sent []byte) ([]byte, error) {
		_ = stream.Send(&pb.StreamingOutputCallRequest{Payload: &pb.Payload{Body: sent}}) // likewise
		response, err := stream.Recv()
		return response.GetPayload().GetBody(), err
	})
}

func (s *soak) webSocket(v *visit) error {
	url := pick(v.random, []string{"ws://" + h.Local(s.ports.http), "wss://" + h.Local(s.ports.https)})
	dialer := websocket.Dialer{TLSClientConfig: s.ca.ClientConfig(gatewayName), HandshakeTimeout: time.Until(v.deadline())}
	conn, response, err := dialer.Dial(url+"/"+v.route, nil)
	if err != nil {
		return err
	}
	defer conn.Close()
	v.reached(response.Header.Get(podHeader))
	if err := errors.Join(conn.SetReadDeadline(v.deadline()), conn.SetWriteDeadline(v.deadline())); err != nil {
		return err
	}
	return v.converse(func(sent []byte) ([]byte, error) {
		if err := conn.WriteMessage(websocket.BinaryMessage, sent); err != nil {
			return nil, err
		}
		_, got, err := conn.ReadMessage()
		return got, err
	})
}

func (v *visit) dial(network string, port int) (net.Conn, error) {
	conn, err := (&net.Dialer{Deadline: v.deadline()}).Dial(network, h.Local(port))
	if err != nil {
		return nil, err
	}
	return conn, conn.SetDeadline(v.deadline())
}

func (s *soak) tcpStream(v *visit) error {
	conn, err := v.dial("tcp", s.ports.tcp)
	if err != nil {
		return err
	}
	return v.stream(conn)
}

func (s *soak) tlsStream(v *visit) error {
	conn, err := v.dial("tcp", s.ports.tls)
	if err != nil {
		return err
	}
	return v.stream(tls.Client(conn, s.ca.ClientConfig(podName)))
}

func (v *visit) stream(conn net.Conn) error {
	defer conn.Close()
	reader := bufio.NewReader(conn)
	pod, err := reader.ReadString('\n')
	if err != nil {
		return err
	}
	v.reached(strings.TrimSpace(pod))
	return v.converse(func(sent []byte) ([]byte, error) {
		// The echo of a large message begins before all of it is sent.
		written := make(chan error, 1)
		go func() { _, err := conn.Write(sent); written <- err }()
		got := make([]byte, len(sent))
		n, err := io.ReadFull(reader, got)
		if err == nil {
			err = <-written
		}
		return got[:n], err
	})
}

// datagrams is one session. It can move to another pod between any two of them.
func (s *soak) datagrams(v *visit) error {
	conn, err := v.dial("udp", s.ports.udp)
	if err != nil {
		return err
	}
	defer conn.Close()
	buffer := make([]byte, 2048)
	for range 3 {
		sent := v.payload()
		sent = sent[:min(len(sent), 1400)]
		if _, err := conn.Write(sent); err != nil {
			return err
		}
		if err := conn.SetReadDeadline(time.Now().Add(3 * time.Second)); err != nil {
			return err
		}
		n, err := conn.Read(buffer)
		if err != nil {
			return err
		}
		pod, got, _ := bytes.Cut(buffer[:n], []byte("\n"))
		v.reached(string(pod))
		_ = v.echoed(sent, got, nil) // returns what it is given
	}
	return nil
}
