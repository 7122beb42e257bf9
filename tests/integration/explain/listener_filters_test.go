package explain

import "testing"

const listenerFilter = "filters: {requests: [{type: ExtensionRef, extensionRef: {group: cuttle.dev, kind: TrafficPolicy, name: office}}]}"

func TestAListenersFiltersAreShownWithAndWithoutARoute(t *testing.T) {
	s := newSite(t, listenerFilter).start(route("app", "rules: [{matches: [{path: {value: /app}}], "+toWeb+"}]") + `---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: office}
spec: {defaults: {ipRules: {allow: [127.0.0.0/8]}}}
`)
	s.diagnoses(s.url+"/app", "HTTPRoute default/app", "TrafficPolicy default/office")
	s.diagnoses(s.url+"/nowhere", "Its filters run first", "TrafficPolicy default/office")
	s.awaitStatus(0)
}

func TestAListenersBrokenFilterIsDiagnosed(t *testing.T) {
	s := newSite(t, listenerFilter).start(route("app", "rules: [{"+toWeb+"}]"))
	s.diagnoses(s.url, "500", "filters are not valid", "TrafficPolicy default/office")
	s.awaitStatus(1, "spec.listeners[0].filters.requests[0].extensionRef", "the listener answers 500")
}
