module cuttle.dev/bench

go 1.27.0

require (
	github.com/gorilla/websocket v1.5.3 // indirect
	github.com/quic-go/qpack v0.6.0 // indirect
	golang.org/x/crypto v0.61.0 // indirect
	golang.org/x/text v0.45.0 // indirect
	google.golang.org/genproto/googleapis/rpc v0.0.0-20261208174415-ec42e8b014cb // indirect
	sigs.k8s.io/gateway-api v1.7.1 // indirect
)

require (
	cuttle.dev/tests v0.0.0
	github.com/quic-go/quic-go v0.67.0
	golang.org/x/net v0.65.0
	golang.org/x/sys v0.51.0
	google.golang.org/grpc v1.86.0
	google.golang.org/protobuf v1.36.12
)

replace cuttle.dev/tests => ../tests
