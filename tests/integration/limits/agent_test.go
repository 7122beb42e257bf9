package limits

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	h "cuttle.dev/tests/harness"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"
)

// An agent holds a message of 64 MiB several times over, and gRPC starts threads as it goes.
const agentHeadroom = 512 << 20

// launchOnFakeCluster runs an agent whose API server is this handler.
func launchOnFakeCluster(t *testing.T, handler http.HandlerFunc, args ...string) *h.Server {
	kubeconfig := h.WriteFile(t, t.TempDir(), "kubeconfig", fmt.Sprintf(`
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: "http://%s"}}]
users: [{name: test, user: {}}]
`, h.Serve(t, "api", handler).Addr))
	agent := h.LaunchAgent(t, append(args, "--kubeconfig", kubeconfig)...)
	agent.AwaitProbe("/livez", 200)
	allow(agent.Process, agentHeadroom)
	return agent
}

func TestInspectServes16WatchesAtOnce(t *testing.T) {
	t.Parallel()
	agent, _ := h.ServeManifests(t, h.GatewayYAML("edge", h.HTTPListener(h.NewPort())))
	conn, err := grpc.NewClient("passthrough:///"+agent.Inspect, grpc.WithTransportCredentials(insecure.NewCredentials()))
	h.Must(t, err)
	defer conn.Close()
	watch := func() error {
		stream, err := conn.NewStream(h.Context(t), &grpc.StreamDesc{ServerStreams: true}, "/cuttle.v1.Inspect/WatchSnapshots")
		h.Must(t, err)
		h.Must(t, stream.SendMsg(&emptypb.Empty{}))
		return stream.RecvMsg(&emptypb.Empty{})
	}
	for range 16 {
		h.Must(t, watch())
	}
	h.Equal(t, "the next one", status.Code(watch()), codes.ResourceExhausted)
}

func TestCredentialPluginThatPrintsWithoutEndIsStopped(t *testing.T) {
	t.Parallel()
	kubeconfig := h.WriteFile(t, t.TempDir(), "kubeconfig", fmt.Sprintf(`
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: "https://%s"}}]
users: [{name: test, user: {exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never,
  command: head, args: ["-c", "1G", /dev/zero]}}}]
`, h.NewAddr()))
	agent := h.LaunchAgent(t, "--kubeconfig", kubeconfig)
	agent.AwaitOutput("did not finish within 30 s and 1 MiB")
}

func TestObjectWithoutEndFromTheAPIServerIsRefused(t *testing.T) {
	t.Parallel()
	const list = `{"kind": "ServiceList", "metadata": {"resourceVersion": "1"}, "items": [`
	for name, c := range map[string]struct {
		status int
		watch  bool
		start  string
	}{
		"item":  {200, false, list + `{"a": "`},
		"event": {200, true, `{"type": "ADDED", "object": {"a": "`},
		"error": {500, false, `{"message": "`},
	} {
		t.Run(name, func(t *testing.T) {
			var flooded atomic.Bool
			capped, taken := make(chan bool), make(chan int, 1)
			agent := launchOnFakeCluster(t, func(w http.ResponseWriter, r *http.Request) {
				watch := r.FormValue("watch") != ""
				switch {
				case r.URL.Path != "/api/v1/services" || flooded.Load():
					<-r.Context().Done()
				case watch != c.watch:
					fmt.Fprint(w, list+"]}")
				default:
					flooded.Store(true)
					<-capped
					w.WriteHeader(c.status)
					n, _ := io.CopyN(w, io.MultiReader(strings.NewReader(c.start), letters{}), 2*agentHeadroom)
					taken <- int(n)
				}
			})
			close(capped)
			agent.AwaitOutput("limit of 64 MiB")
			// The sockets hold some more.
			if n := h.Receive(t, "the end of the answer", taken); n < 64<<20 || n > 128<<20 {
				t.Errorf("the agent hung up after %d bytes", n)
			}
		})
	}
}
