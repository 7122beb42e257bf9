package ingresscluster

import (
	"fmt"
	"strings"

	h "cuttle.dev/tests/harness"
)

func firstSnapshotHasTheConfigMapAndTheCertificates(s *scene) {
	ca, web := h.NewCA(s), ingress(s.shop, "shop.example")
	web.Secret = "own"
	config := fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: controller}, data: {no-such-key: a}}\n", s.blog)
	agent := s.start(web.YAML()+ingress(s.blog, "blog.example").YAML()+config+
		ca.Issue("shop.example").SecretYAML(s.shop+"/own")+ca.Issue("blog.example").SecretYAML(s.shop+"/default"),
		fmt.Sprintf("ingress: {config_map: %s/controller, default_certificate: %s/default}", s.blog, s.shop))

	for _, name := range []string{"shop", "blog"} {
		client := h.NewClient(s, h.ClientOptions{Addr: s.https, TLS: ca.ClientConfig(name + ".example")})
		h.Equal(s, "the backend", client.Get("https://"+name+".example/").Want(200).Backend(), name)
	}
	awaitText(s, statusOf(s, agent), "version 1 of 1", "1 problem", "ConfigMap "+s.blog+"/controller: data", "no-such-key")
}

// The solver is as cert-manager writes it, less its labels and owner.
func solverIsServedBesideAGuardedHost(s *scene) {
	const token = "/.well-known/acme-challenge/Xy-9_z"
	solver := func(name, class, annotation, pathType, token string) string {
		return fmt.Sprintf(`---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: %s
  name: cm-acme-http-solver-%s
  annotations: {nginx.ingress.kubernetes.io/whitelist-source-range: "0.0.0.0/0,::/0", %s}
spec: {%s rules: [{host: shop.example, http: {paths: [
  {path: %s, pathType: %s, backend: {service: {name: solver, port: {number: 80}}}}]}}]}
`, s.shop, name, annotation, class, token, pathType)
	}
	web := ingress(s.shop, "shop.example")
	web.Secret = "not-issued-yet"
	web.Annotations = map[string]string{"auth-type": "basic", "auth-secret": "users"}
	users := fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: users}, stringData: {auth: 'ann:{SHA}5en6G6MezRroT3XKqkdPOmY/BfQ='}}\n", s.shop)
	s.start(web.YAML() + users + h.ServiceYAML(s.shop+"/solver", h.NewBackend(s, "solver").Addr))

	// Newer releases use the field and Exact, and older ones the annotation.
	s.Apply(solver("a", "ingressClassName: cuttle,", "", "Exact", token) +
		solver("b", "", "kubernetes.io/ingress.class: cuttle", "ImplementationSpecific", token+"2"))
	for _, path := range []string{token, token + "2"} {
		h.Await(s, h.ServedBy("solver"), "http://"+s.http+path, "Host: shop.example")
	}
	s.awaitAddresses(s.shop, "cm-acme-http-solver-a", ours)
	s.get("http://shop.example/").Want(308)
	s.get("https://shop.example/").Want(401)
	s.get("https://shop.example/.well-known/acme-challenge/other").Want(401)

	ca := h.NewCA(s)
	s.Apply(ca.Issue("shop.example").SecretYAML(s.shop + "/not-issued-yet"))
	awaitText(s, func() string {
		client := h.NewClient(s, h.ClientOptions{Addr: s.https, TLS: ca.ClientConfig("shop.example")})
		response, err := client.Try("GET", "https://shop.example/", "", "Authorization: Basic YW5uOnNlY3JldA==")
		if err != nil {
			return err.Error()
		}
		return "served by " + response.Backend()
	}, "served by shop")
}

// No pod runs here, so the test starts the agent and the operator.
func chartInstallsWithoutGatewayAPI(s *scene) {
	notes := h.Run(s, h.Helm(s), "install", "cuttle", h.Chart(), "--kubeconfig", s.Kubeconfig, "--namespace", home,
		"--set", "ingress.ingressClass.default=true")
	h.Contains(s, "the notes", notes, "Ingresses of the class cuttle", "lacks Gateway API's CRDs")

	// The API server gives an Ingress without a class the default one.
	s.Apply(strings.Replace(ingress(s.shop, "classless.example").YAML(), "ingressClassName: cuttle, ", "", 1))
	tcp, udp := h.NewPort(), h.NewPort()
	for name, port := range map[string]int{"tcp": tcp, "udp": udp} {
		s.Kubectl("create", "configmap", name, "--namespace", s.blog, "--from-literal", fmt.Sprintf("%d=%s/%s:80", port, s.blog, name))
		s.Apply(h.ServiceYAMLWith(s.blog+"/"+name, strings.ToUpper(name), "", h.NewAddr()))
	}
	s.name = "cuttle"
	args := s.args("gateway_class: octopus", "watch_namespaces: []",
		fmt.Sprintf("ingress: {tcp_services: %s/tcp, udp_services: %[1]s/udp}", s.blog))
	agent := h.StartAgent(s, append(args, "--edge-service", "cuttle")...)
	s.awaitServed("classless.example", "shop")
	awaitText(s, statusOf(s, agent), "kubernetes.ingress.http_port: Service cuttle-system/cuttle does not lead to a proxy")

	s.name = "cuttle-operator"
	h.Start(s, h.AgentBinary(), "operator", "--kubeconfig", s.args()[3], "--namespace", home, "--edge-service", "cuttle", "--admin", h.NewAddr())
	ports := func(service string) func() string {
		return func() string {
			return s.TryKubectl("", "get", "--namespace", home, "service", service, "--output", "jsonpath={.spec.ports[*].name} ").Stdout
		}
	}
	awaitText(s, ports("cuttle"), "http https ", fmt.Sprint("cuttle-tcp-", tcp),
		fmt.Sprint("cuttle-tcp-", h.PortOf(s.http)), fmt.Sprint("cuttle-tcp-", h.PortOf(s.https)))
	awaitText(s, ports("cuttle-udp"), fmt.Sprint("cuttle-udp-", udp))
}
