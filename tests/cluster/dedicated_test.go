package cluster

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	h "cuttle.dev/tests/harness"
)

const dedicated = "isolation: dedicated, pod: {workers: 1}"

// subscribe returns the arguments with which grpcurl calls an agent as a dedicated proxy would.
func (in *install) subscribe(token, trusted string) []string {
	return []string{"-cacert", trusted, "-authority", "cuttle-agent", "-H", "authorization: Bearer " + token,
		"-import-path", filepath.Join(h.Chart(), "../../../api/proto"), "-proto", "cuttle/v1/discovery.proto",
		"-d", "@", in.forward(in.agents()[0], 9905), "cuttle.v1.Discovery/Subscribe"}
}

// The name in it must count for nothing.
const helloFromBeta = `{"hello": {"name": "beta-cuttle"}}`

// snapshotFor returns the first update that a token gets.
func (in *install) snapshotFor(token, trusted string) string {
	command := exec.Command("grpcurl", in.subscribe(token, trusted)...)
	// The stream lasts as long as this stays open.
	input, err := command.StdinPipe()
	h.Must(in, err)
	client := h.StartCommand(in, command)
	defer client.Kill()
	fmt.Fprintln(input, helloFromBeta)
	client.AwaitOutput("\n}\n")
	return client.Output()
}

func credentialsOpenOneGatewayAlone(in *install) {
	alpha, beta := in.serve("alpha", dedicated), in.serve("beta", dedicated)
	defer in.Kubectl("delete", "--namespace", in.tenant, "gateway/alpha", "gateway/beta")
	h.Get(in, gateway{beta.name, alpha.address}.url(80)).Want(404)

	trusted := h.WriteFile(in, in.TempDir(), "ca.crt", in.field(in.tenant, "configmap/alpha-cuttle", `{.data.ca\.crt}`))
	token := func(account string, args ...string) string {
		return strings.TrimSpace(in.Kubectl(append([]string{"create", "token", "--namespace", in.tenant, account}, args...)...))
	}
	const audience = "--audience=cuttle.dev/discovery"
	pod := in.pods(in.tenant, labelOf(alpha))[0]

	own := in.snapshotFor(token("alpha-cuttle", audience, "--bound-object-kind=Pod", "--bound-object-name="+pod), trusted)
	h.Contains(in, "alpha's snapshot", own, `"/alpha"`)
	if strings.Contains(own, in.tenant+"/beta") || strings.Contains(own, in.tenant+"/shared") {
		in.Errorf("alpha's snapshot tells of another Gateway: %s", own)
	}
	if stranger := in.snapshotFor(token("default", audience), trusted); strings.Contains(stranger, in.tenant) {
		in.Errorf("an account without a Gateway got %s", stranger)
	}
	h.Contains(in, "the answer to a token for the API server",
		h.Try(in, helloFromBeta, "grpcurl", in.subscribe(token("alpha-cuttle"), trusted)...).Stderr, "Unauthenticated")

	// The pod has no token but that one, and its account no rights.
	h.Equal(in, "the audiences of the pod's tokens",
		in.field(in.tenant, "pod/"+pod, "{range ..serviceAccountToken}{.audience};{end}"), "cuttle.dev/discovery;")
	h.Contains(in, "may it read Secrets", in.TryKubectl("", "auth", "can-i", "get", "secrets", "--namespace", in.tenant,
		"--as", "system:serviceaccount:"+in.tenant+":alpha-cuttle").Stdout, "no")
}

func proxyOfAFollowerIsProgrammed(in *install) {
	leader, follower := in.leader()
	in.Kubectl("label", "--namespace", in.system, "pod/"+follower, "follower=true")
	in.Kubectl("patch", "--namespace", in.system, "service/cuttle-agent", "--patch", `{"spec": {"selector": {"follower": "true"}}}`)
	in.AwaitField("{.items[*].endpoints[*].targetRef.name}", follower,
		"--namespace", in.system, "endpointslices", "--selector", "kubernetes.io/service-name=cuttle-agent")

	proxy := in.pods(in.tenant, labelOf(in.serve("far", dedicated)))[0]
	h.Contains(in, "the follower's proxies", in.inspect(follower, "ListProxies"), proxy)
	stillLeader, _ := in.leader()
	h.Equal(in, "the leader", stillLeader, leader)
}

// inventory lists the tenant's objects of every kind that the operator makes.
func (in *install) inventory() []string {
	names := strings.Fields(in.Kubectl("get", "--namespace", in.tenant, "--output", "name",
		"deployments,services,serviceaccounts,configmaps,secrets,poddisruptionbudgets,horizontalpodautoscalers,networkpolicies"))
	slices.Sort(names)
	return names
}

func usersObjectsAndFieldsStay(in *install, shared gateway) {
	kubectl := func(args ...string) { in.Kubectl(append(args, "--namespace", in.tenant)...) }
	kept := in.serve("kept", dedicated)
	defer kubectl("delete", "gateway/kept")
	// These are the user's, though one has the label of the Gateway to come.
	kubectl("create", "secret", "docker-registry", "mine", "--docker-server=registry.test", "--docker-username=a", "--docker-password=b")
	kubectl("create", "configmap", "doomed-notes")
	kubectl("label", "configmap/doomed-notes", labelOf(gateway{name: "doomed"}))
	kubectl("wait", "--for", "delete", "--timeout", h.Patience.String(), "deployments,services,serviceaccounts,configmaps",
		"--selector", "gateway.networking.k8s.io/gateway-name in (own, alpha, beta)")
	before := in.inventory()

	doomed := in.serve("doomed", dedicated)
	kubectl("scale", "deployment/doomed-cuttle", "--replicas", "2")
	kubectl("patch", "deployment/doomed-cuttle", "--patch", `{"spec": {"template": {"spec": {"imagePullSecrets": [{"name": "mine"}]}}}}`)
	kubectl("patch", "service/doomed-cuttle", "--patch", `{"spec": {"ports": [{"name": "mine", "port": 7000}]}}`)

	// These two changes make the operator apply the Deployment and the Service again.
	kubectl("patch", "gateway/doomed", "--type", "json", "--patch", `[
		{"op": "add", "path": "/spec/infrastructure/labels", "value": {"team": "shop"}},
		{"op": "add", "path": "/spec/listeners/-", "value": {"name": "more", "protocol": "HTTP", "port": 8081}}]`)
	in.AwaitField("{.metadata.labels.team} {.spec.replicas} {.spec.template.spec.imagePullSecrets[*].name}", "shop 2 mine",
		"--namespace", in.tenant, "deployment/doomed-cuttle")
	in.AwaitField("{.spec.ports[?(@.port==8081)].port} {.spec.ports[?(@.port==7000)].name}", "8081 mine",
		"--namespace", in.tenant, "service/doomed-cuttle")
	in.awaitOK(doomed.url(8081))

	kubectl("delete", "gateway/doomed")
	h.Eventually(in, func() error {
		now, pods := in.inventory(), in.pods(in.tenant, labelOf(doomed))
		return check(slices.Equal(now, before) && len(pods) == 0, "there are %v and the pods %v, want %v", now, pods, before)
	})
	h.Get(in, kept.url(80)).Want(200)
	h.Get(in, shared.url(80)).Want(200)
}
