package harness

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Ingress describes one for YAML. Its class is "cuttle".
type Ingress struct {
	// "name", or "namespace/name".
	Name string
	// Without the prefix nginx.ingress.kubernetes.io/.
	Annotations map[string]string
	// Empty: a rule without a host.
	Host string
	// Each is "PATH SERVICE" for a Prefix, or "=PATH SERVICE" for an Exact one. The port is 80, unless
	// the Service is written as "NAME:PORT".
	Paths []string
	// The Secret of a tls entry for the host.
	Secret string
	// More members of its spec, in flow style.
	Spec string
	// Its creationTimestamp, in seconds after some moment. An API server ignores it.
	Created int
}

// YAML returns a document that can be joined to others with +.
func (i Ingress) YAML() string {
	annotations := map[string]string{}
	for name, value := range i.Annotations {
		annotations["nginx.ingress.kubernetes.io/"+name] = value
	}
	encoded, _ := json.Marshal(annotations)
	var paths []string
	for _, entry := range i.Paths {
		at := strings.LastIndex(entry, " ")
		path, exact := strings.CutPrefix(entry[:at], "=")
		service, port, found := strings.Cut(entry[at+1:], ":")
		if !found {
			port = "80"
		}
		portKey := "name"
		if strings.Trim(port, "0123456789") == "" {
			portKey = "number"
		}
		// An API server lets only this type have the characters of a regular expression.
		pathType := "ImplementationSpecific"
		if exact {
			pathType = "Exact"
		}
		paths = append(paths, fmt.Sprintf("{path: %q, pathType: %s, backend: {service: {name: %s, port: {%s: %s}}}}",
			path, pathType, service, portKey, port))
	}
	spec := []string{"ingressClassName: cuttle"}
	if len(paths) > 0 {
		spec = append(spec, fmt.Sprintf("rules: [{host: %q, http: {paths: [%s]}}]", i.Host, strings.Join(paths, ", ")))
	}
	if i.Secret != "" {
		spec = append(spec, fmt.Sprintf("tls: [{hosts: [%q], secretName: %s}]", i.Host, i.Secret))
	}
	if i.Spec != "" {
		spec = append(spec, i.Spec)
	}
	return fmt.Sprintf("---\napiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {%s, creationTimestamp: \"2026-01-01T00:%02d:%02dZ\", annotations: %s}\nspec: {%s}\n",
		metadata(i.Name), i.Created/60, i.Created%60, encoded, strings.Join(spec, ", "))
}
