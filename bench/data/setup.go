package main

import (
	"context"
	"crypto/rand"
	"embed"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"cuttle.dev/bench/measure"
)

const backendAddress = "10.9.0.1:8000"

var (
	//go:embed config
	configs embed.FS
	// Holds the configs, and all other files that the programs read.
	folder = filepath.Join(os.TempDir(), "config")
	// Runs a command on the proxies' core.
	pinned []string
	large  = make([]byte, 1<<20)
)

func setUp() {
	pinned = measure.DivideCPUs()
	measure.Check(os.CopyFS(folder, measure.Must(fs.Sub(configs, "config"))))
	write := func(name string, content []byte) {
		measure.Check(os.WriteFile(filepath.Join(folder, name), content, 0o600))
	}
	rand.Read(large)
	write("large", large)
	write("message", make([]byte, 5)) // gRPC's framing of an empty message

	key, chain := filepath.Join(folder, "key.pem"), filepath.Join(folder, "chain.pem")
	measure.Output("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc",
		"-subj", "/CN=bench.test", "-addext", "subjectAltName=DNS:bench.test", "-keyout", key, "-out", chain)
	pair := map[string][]byte{"tls.key": measure.Must(os.ReadFile(key)), "tls.crt": measure.Must(os.ReadFile(chain))}
	write("both.pem", append(pair["tls.crt"], pair["tls.key"]...))
	write("secret.json", measure.Must(json.Marshal(map[string]any{
		"apiVersion": "v1", "kind": "Secret", "metadata": map[string]string{"name": "bench"},
		"type": "kubernetes.io/tls", "data": pair,
	})))

	startBackends()
}

func startBackends() {
	backend := measure.Start("the backend", measure.Nginx(folder, "backend.conf")...)
	backend.Await(time.Minute, func() error { return checkRelay(backendAddress) })

	go func() { measure.Check(http.ListenAndServe("10.9.0.1:8001", http.HandlerFunc(sink))) }()

	server := grpc.NewServer(grpc.NumStreamWorkers(64), grpc.StaticConnWindowSize(1<<20))
	health.RegisterHealthServer(server, healthServer{})
	go func() { measure.Check(server.Serve(measure.Must(net.Listen("tcp", "10.9.0.1:8002")))) }()
}

// sink reads an upload, and refuses one that is not whole.
func sink(w http.ResponseWriter, r *http.Request) {
	buffer := sinkBuffers.Get().(*[1 << 20]byte)
	defer sinkBuffers.Put(buffer)
	size, _ := io.ReadFull(r.Body, buffer[:])
	if r.URL.Path == "/upload/check" && string(buffer[:]) != string(large) || size != len(large) {
		w.WriteHeader(http.StatusBadRequest)
	}
}

var sinkBuffers = sync.Pool{New: func() any { return new([1 << 20]byte) }}

type healthServer struct {
	health.UnimplementedHealthServer
}

// Check fails a call that names a service, unless the proxy has added its headers.
func (healthServer) Check(ctx context.Context, request *health.HealthCheckRequest) (*health.HealthCheckResponse, error) {
	if request.GetService() != "" {
		headers, _ := metadata.FromIncomingContext(ctx)
		got := fmt.Sprint(headers["x-forwarded-for"], headers["x-forwarded-proto"], headers["x-forwarded-host"])
		if got != "[127.0.0.1] [http] [bench.test]" {
			return nil, status.Error(codes.InvalidArgument, "the forwarded headers are "+got)
		}
	}
	callsServed.Add(1)
	return &health.HealthCheckResponse{Status: health.HealthCheckResponse_SERVING}, nil
}

var callsServed atomic.Int64
