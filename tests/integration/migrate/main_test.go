// `cuttle migrate`: its verdicts, the values and grants that it prints, --replay and --emit.
package migrate

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

type annotations = map[string]string

type judgement struct {
	Verdict  string
	Findings []struct{ Verdict, Message string }
}

func (j judgement) messages() (all string) {
	for _, finding := range j.Findings {
		all += finding.Message + "\n"
	}
	return all
}

type group struct {
	Count, Line                                 int
	Host, Before, After, Source, Doubt, Example string
}

type report struct {
	Ingresses []struct {
		judgement
		Namespace, Name string
		Without         judgement `json:"without_values"`
	}
	Controller               judgement
	OtherClasses             map[string]int `json:"other_classes"`
	Unseen, Warnings, Faults []string
	Values                   json.RawMessage
	Grants                   []json.RawMessage
	Replay                   struct {
		Same, Different, Unsure, Ungrouped int
		PassedOver                         int `json:"passed_over"`
		Groups                             []group
	}
	code int
}

// verdicts has "WITHOUT > WITH" the values, by name.
func (r report) verdicts() map[string]string {
	all := map[string]string{}
	for _, one := range r.Ingresses {
		all[one.Namespace+"/"+one.Name] = one.Without.Verdict + " > " + one.Verdict
	}
	return all
}

// ofNginx gives the Ingresses of h.Ingress the class nginx.
func ofNginx(yaml string) string {
	return strings.ReplaceAll(yaml, "ingressClassName: cuttle", "ingressClassName: nginx")
}

func ingress(name, host string, with annotations, paths ...string) string {
	return ofNginx(h.Ingress{Name: name, Host: host, Annotations: with, Paths: paths}.YAML())
}

func dataObject(kind, name string, data map[string]string) string {
	namespace, name, _ := strings.Cut(name, "/")
	encoded, _ := json.Marshal(data)
	key := map[string]string{"Secret": "stringData", "ConfigMap": "data"}[kind]
	return fmt.Sprintf("---\n{apiVersion: v1, kind: %s, metadata: {namespace: %s, name: %s}, %s: %s}\n", kind, namespace, name, key, encoded)
}

// controller is ingress-nginx's workload as its chart writes it, with further arguments.
func controller(kind string, args ...string) string {
	encoded, _ := json.Marshal(append([]string{"/nginx-ingress-controller", "--configmap=$(POD_NAMESPACE)/controller"}, args...))
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: %s
metadata: {namespace: ingress-nginx, name: controller}
spec:
  selector: {matchLabels: {app: controller}}
  template:
    metadata: {labels: {app: controller}}
    spec:
      containers:
      - name: controller
        image: controller
        args: %s
        env: [{name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]
`, kind, encoded)
}

func cuttle(t *testing.T, stdin string, args ...string) h.Result {
	t.Helper()
	return h.Try(t, stdin, h.AgentBinary(), args...)
}

func migrate(t *testing.T, yaml string, args ...string) h.Result {
	t.Helper()
	return cuttle(t, yaml, append([]string{"migrate", "--manifests", "-"}, args...)...)
}

func decode(t *testing.T, result h.Result) report {
	t.Helper()
	r := report{code: result.Code}
	if err := json.Unmarshal([]byte(result.Stdout), &r); err != nil {
		t.Fatalf("%v in %+v", err, result)
	}
	return r
}

func check(t *testing.T, yaml string, args ...string) report {
	t.Helper()
	return decode(t, migrate(t, yaml, append(args, "-o", "json")...))
}

// The password of ada is "open sesame".
const htpasswd = "ada:{SHA}W8r/fyL/UzygmbNAjq2HbA67qac=\n"
