// Tests the agent as a Kubernetes controller, against a real API server.
package controller

import (
	"encoding/base64"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

// startScenarios starts an API server. That costs much more than a scenario, so many share one.
func startScenarios(t *testing.T) (*h.Kubernetes, func(t *testing.T, parallel bool, scenarios ...func(*scene))) {
	cluster := h.StartKubernetes(t)
	cluster.Kubectl("create", "namespace", "cuttle-system")
	cluster.Kubectl("create", "serviceaccount", "admin")
	cluster.Kubectl("create", "clusterrolebinding", "admin", "--clusterrole", "cluster-admin", "--serviceaccount", "default:admin")
	adminToken := cluster.Kubectl("create", "token", "admin")

	return cluster, func(t *testing.T, parallel bool, scenarios ...func(*scene)) {
		h.RunScenarios(t, parallel, func(t *testing.T) *scene { return newScene(t, cluster, adminToken) }, scenarios...)
	}
}

// Run a single scenario with, for example, -run Controller/together/tokenRotates.
func TestController(t *testing.T) {
	t.Parallel()
	cluster, run := startScenarios(t)
	run(t, false, kindsAreReadAsTheirCRDsComeAndGo)
	cluster.InstallGatewayAPI("standard")
	cluster.Apply(h.GatewayClassYAML)
	run(t, false,
		clusterWideRBACIsEnoughAndNoMore,
		rolesInTwoNamespacesAreEnough,
		restartOfTheAPIServerFailsNoRequestAndLosesNoChange,
	)
	t.Run("together", func(t *testing.T) {
		run(t, true,
			// Those that wait longest start first.
			silentWatchIsReplaced,
			oneOfTwoReplicasWritesAndTheOtherTakesOver,
			loserOfTheLeaseKeepsRoutingAndStandsAgain,
			tokenRotatesInAPod,
			unreadableSecretDoesNotHoldUpTheRest,
			memoryLevelsOffUnderChurn,

			goneBringsAListThatFindsWhatWasDeleted,
			watchResumesFromItsBookmark,
			serverThatComesBackBehindUsIsListedAgain,
			gatewayTimeoutIsRetriedWithoutAList,
			retryAfterIsHonoured,
			errorsAreNeverTakenForAbsence,
			nothingIsPublishedUntilEveryListIsComplete,
			caRotates,
			proxyURLAndImpersonationAreHonoured,
			contextAndExecPluginComeFromTheKubeconfigVariable,

			kubernetesIsOffUntilEnabled,
			settingsReloadAndTheRestAsksForARestart,
			idleClusterSeesNoWrites,
			othersEntriesAreKeptAndOursAreRemoved,
			conflictIsRereadAndMerged,
			twoInstallsShareARouteWithoutAFight,
			programmedFollowsTheProxy,
			aTenantsUnavailablePortKeepsNoReplicaFromBecomingReady,
			stalledStatusDoesNotDelayRouting,

			secretsAreNotReadWithoutTerminateTLS,
			terminateTLSIsOffByDefault,
			onlyReferencedSecretsAreFetchedAndTheyRotate,
			onlyReferencedConfigMapsAreFetched,
			refusedSecretShowsInStatusUntilItIsGranted,
			badSecretFailsOnlyItsListener,
			grantIsNeededAndRevokedAtOnce,
			grantIsWatchedAtV1beta1WhereV1LacksIt,

			prefixRewriteAndRedirectPort,
			badRuleFailsAloneAndClosed,
			endpointsAreTheUnionOfTheSlices,
			terminatingEndpointsAreALastResort,
			rolloutFailsNoRequestThoughTheSliceLags,
			dualStackPodCountsOnce,
			externalNameIsOptIn,
		)
	})
}

// scene is one scenario's namespace, and a front through which its agent reaches the API server.
type scene struct {
	*testing.T
	*h.Kubernetes
	adminToken string

	ns    string
	front *front
	// Of the Gateway that serveApp makes.
	port int
	url  string
}

var namespaces atomic.Int32

func newScene(t *testing.T, cluster *h.Kubernetes, adminToken string) *scene {
	s := &scene{T: t, Kubernetes: cluster.For(t), adminToken: adminToken, port: h.NewPort()}
	s.url = "http://" + h.Local(s.port)
	s.ns = s.newNamespace()
	s.front = s.newFront()
	return s
}

func (s *scene) newNamespace() string {
	name := fmt.Sprint("scene-", namespaces.Add(1))
	s.Kubectl("create", "namespace", name)
	return name
}

// in returns "namespace/name".
func (s *scene) in(name string) string { return s.ns + "/" + name }

// config writes a config file that watches the scene's namespace, without an election. Each of
// keys is a further "key: value" of the kubernetes section, and overrides that.
func (s *scene) config(keys ...string) string {
	dir := s.TempDir()
	h.WriteFile(s, dir, "1.yaml", fmt.Sprintf(
		"kubernetes: {enabled: true, watch_namespaces: [%s], leader_election: false, lease_namespace: %[1]s}", s.ns))
	h.WriteFile(s, dir, "2.yaml", "kubernetes: {"+strings.Join(keys, ", ")+"}")
	return dir
}

// args are those of an agent that reaches the API server through the scene's front.
func (s *scene) args(keys ...string) []string {
	return []string{"-c", s.config(keys...), "--kubeconfig", s.front.kubeconfig(s.adminToken)}
}

func (s *scene) startAgent(keys ...string) *h.Server {
	s.Helper()
	return h.StartAgent(s, s.args(keys...)...)
}

// serveApp applies the Gateway "edge", and the route "app" from /app to the backend "blue".
func (s *scene) serveApp() {
	s.Helper()
	s.Apply(h.GatewayYAML(s.in("edge"), h.HTTPListener(s.port)) + s.service("blue") + s.route("app"))
}

// service starts a backend, and returns its Service.
func (s *scene) service(name string) string {
	return h.ServiceYAML(s.in(name), h.NewBackend(s, name).Addr)
}

// route returns an HTTPRoute from /NAME of "edge" to "blue".
func (s *scene) route(name string) string {
	return h.HTTPRouteYAML(s.in(name), "edge", "/"+name, "blue")
}

func (s *scene) awaitServed(names ...string) {
	s.Helper()
	for _, name := range names {
		h.Await(s, h.ServedBy("blue"), s.url+"/"+name)
	}
}

func (s *scene) field(object, template string) string {
	s.Helper()
	return s.Kubectl("get", "--namespace", s.ns, object, "--output", "jsonpath="+template)
}

func (s *scene) awaitField(object, template, want string) {
	s.Helper()
	s.AwaitField(template, want, "--namespace", s.ns, object)
}

// awaitCondition waits for "STATUS REASON" of a condition in a part of an object's status.
func (s *scene) awaitCondition(object, part, condition, want string) {
	s.Helper()
	path := fmt.Sprintf(`.status%s.conditions[?(@.type==%q)]`, part, condition)
	s.awaitField(object, "{"+path+".status} {"+path+".reason}", want)
}

func (s *scene) awaitAccepted(route string) {
	s.Helper()
	s.awaitCondition("httproute/"+route, ".parents[0]", "Accepted", "True Accepted")
}

func (s *scene) awaitProgrammed() {
	s.Helper()
	s.awaitCondition("gateway/edge", "", "Programmed", "True Programmed")
}

// writeKubeconfig returns the path of a kubeconfig with these fields of a cluster and of a user.
func writeKubeconfig(t testing.TB, cluster, user string) string {
	return h.WriteFile(t, t.TempDir(), "kubeconfig", fmt.Sprintf(`
current-context: test
contexts: [{name: test, context: {cluster: test, user: test, namespace: cuttle-system}}]
clusters: [{name: test, cluster: {%s}}]
users: [{name: test, user: {%s}}]
`, cluster, user))
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
