package limits

import (
	"fmt"
	"testing"

	h "cuttle.dev/tests/harness"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"
)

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
