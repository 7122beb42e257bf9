package operator

import (
	"fmt"
	"strings"

	h "cuttle.dev/tests/harness"
)

func explainTellsDedicatedGatewaysOnOnePortApart(s *scene) {
	port := h.NewPort()
	url := fmt.Sprintf("http://%s:%d", h.PodIP, port)
	s.Apply(s.dedicated("one", "", h.HTTPListener(port)) + s.app("blue", "one") +
		s.dedicated("two", "", h.HTTPListener(port)) + s.app("green", "two") + h.HTTPRouteYAML(s.in("all"), "two", "/", "green"))
	says := func(args []string, parts ...string) {
		s.Helper()
		h.Eventually(s, func() error {
			result := h.Try(s, "", h.AgentBinary(), append(args, "--inspect", s.agent.Inspect)...)
			for _, part := range parts {
				if !strings.Contains(result.Stdout, part) {
					return fmt.Errorf("cuttle %q lacks %q:\n%s%s", args, part, result.Stdout, result.Stderr)
				}
			}
			return nil
		})
	}
	says([]string{"explain", url + "/blue"}, "Forwarded to Service "+s.in("blue"), "dedicated, as "+s.in("one-cuttle"),
		"--gateway)\n  Gateway "+s.in("two"))
	says([]string{"explain", url + "/blue", "--gateway", s.in("two")}, "Forwarded to Service "+s.in("green"), "HTTPRoute "+s.in("all"))
	says([]string{"explain", url + "/green", "--gateway", s.in("one")}, "404 no_route", "listener http of Gateway "+s.in("two"))

	s.bringUp("one-cuttle", "")
	h.Await(s, h.ServedBy("blue"), url+"/blue")
	h.Get(s, url+"/green").Want(404)
	says([]string{"status", "-o", "json"}, fmt.Sprintf(" as %s\"", s.in("one-cuttle")))
}
