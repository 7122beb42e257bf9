package inference

import (
	"fmt"

	h "cuttle.dev/tests/harness"
)

// A ClusterTrustBundle has no namespace, so each scene's is named as its namespace is.
func (s *scene) bundle(ca *h.Cert) string {
	return fmt.Sprintf("---\napiVersion: certificates.k8s.io/v1beta1\nkind: ClusterTrustBundle\nmetadata: {name: %s}\nspec: {trustBundle: %q}\n", s.ns, ca.PEM)
}

// vault returns a route to a Service that is verified by the scene's bundle.
func (s *scene) vault(ca *h.Cert) string {
	backend := h.NewBackendWith(s, "vault", h.BackendOptions{TLS: ca.Issue("vault.test").ServerConfig()})
	return h.ServiceYAML(s.in("vault"), backend.Addr) + s.route("vault", "backendRefs: [{name: vault, port: 80}]") +
		h.ObjectYAML("BackendTLSPolicy", s.in("vault"), `targetRefs: [{group: "", kind: Service, name: vault}], validation: {
			hostname: vault.test, caCertificateRefs: [{group: certificates.k8s.io, kind: ClusterTrustBundle, name: `+s.ns+`}]}`)
}

const noCA = "Accepted=False/NoValidCACertificate"

func trustBundleVouchesForABackendAndRotates(s *scene) {
	ca := h.NewCA(s)
	s.start(s.vault(ca))
	s.awaitConditions("backendtlspolicy/vault", "ancestors", noCA, "ResolvedRefs=False/InvalidCACertificateRef")
	h.Get(s, s.url+"/vault").Want(500)

	s.Apply(s.bundle(ca))
	h.Await(s, h.ServedBy("vault"), s.url+"/vault")
	s.awaitConditions("backendtlspolicy/vault", "ancestors", accepted, resolved)
	s.Apply(s.bundle(h.NewCA(s)))
	h.Await(s, h.HasStatus(502), s.url+"/vault")
	s.Delete(s.bundle(ca))
	h.Await(s, h.HasStatus(500), s.url+"/vault")
}

func clusterWithoutTrustBundlesSaysSo(s *scene) {
	s.front.hidesBundles.Store(true)
	s.start(s.vault(h.NewCA(s)))
	s.awaitConditions("backendtlspolicy/vault", "ancestors", noCA, "ResolvedRefs=False/InvalidKind")
	h.Get(s, s.url+"/vault").Want(500)
}
