package explain

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestEveryVerbHasAnExampleAndIsCompleted(t *testing.T) {
	t.Parallel()
	script := h.Run(t, h.AgentBinary(), "completion", "bash")
	complete := func(words ...string) string {
		return strings.TrimSpace(h.Run(t, "bash", append([]string{"-c",
			script + `COMP_WORDS=("$0" "$@") COMP_CWORD=$#; _cuttle; echo "${COMPREPLY[*]}"`, "cuttle"}, words...)...))
	}
	_, listed, _ := strings.Cut(h.Run(t, h.AgentBinary(), "--help"), "SUBCOMMANDS")
	listed, _, _ = strings.Cut(listed, "Examples")
	verbs := regexp.MustCompile(`(?m)^  (\w+) `).FindAllStringSubmatch(listed, -1)
	if len(verbs) < 10 {
		t.Fatalf("the help lists only %q", verbs)
	}
	fish := h.Run(t, h.AgentBinary(), "completion", "fish")
	for _, match := range verbs {
		verb := match[1]
		_, examples, _ := strings.Cut(h.Run(t, h.AgentBinary(), verb, "--help"), "\nExample")
		h.Contains(t, "the examples", examples, "cuttle "+verb)
		h.Equal(t, "the completion", complete(verb[:len(verb)-1]), verb)
		h.Contains(t, "the script for fish", fish, "-a "+verb+" -d")
	}
	h.Equal(t, "flags", complete("explain", "--f"), "--from --filter-dir")
	h.Equal(t, "a flag's values", complete("status", "-o", ""), "text json")
	h.Equal(t, "a path, which is left to the shell", complete("serve", "--manifests", ""), "")
	h.Equal(t, "an argument's values", complete("completion", "z"), "zsh")
}

func TestColourIsOnlyForATerminalAndUsersTextIsNeverAControl(t *testing.T) {
	s := serve(t, route("app", `rules: [{matches: [{queryParams: [{name: q, value: "\e[2Jwiped"}]}], `+toWeb+"}]"))
	piped := s.explain(s.url)
	h.Contains(t, "the explanation", piped, `\x1b[2Jwiped`)
	lacks(t, "what is piped", piped+cuttle(t, "status", "--inspect", s.Inspect).Stdout, "\x1b")

	onTerminal := func(variable string) string {
		return h.Run(t, "script", "--quiet", "--return", "--command",
			fmt.Sprintf("env -u NO_COLOR TERM=xterm %s %q explain --inspect %s %s", variable, h.AgentBinary(), s.Inspect, s.url), "/dev/null")
	}
	coloured := onTerminal("")
	h.Contains(t, "what a terminal gets", coloured, "\x1b[31m404 no_route\x1b[0m")
	lacks(t, "what a terminal gets", coloured, "\x1b[2J")
	lacks(t, "what it gets under NO_COLOR", onTerminal("NO_COLOR=1"), "\x1b")
}

func TestBadQuestionsSayWhatToDo(t *testing.T) {
	s := serve(t, "")
	live := func(args ...string) []string { return append([]string{"explain", "--inspect", s.Inspect}, args...) }
	for _, c := range []struct {
		args []string
		code int
		want string
	}{
		{[]string{"explain"}, 2, "URL is required"},
		{live("--manifests", s.dir, s.url), 2, "excludes"},
		{live("-o", "yaml", s.url), 2, "text,json"},
		{live("ftp://a.test"), 1, "scheme must be"},
		{live("tcp://a.test"), 1, "needs a port"},
		{live("http://"), 1, "no valid host"},
		{live("http://ada:hush@a.test"), 1, "Authorization header"},
		{live("-H", "hush", s.url), 1, "Name: value"},
		{live("-H", "A: hush\r\nB: 2", s.url), 1, "one line"},
		{live("-X", "GET /", s.url), 1, "one word"},
		{live("--from", "somewhere", s.url), 1, "not an IP address"},
		{live("--gateway", "absent", s.url), 1, "no Gateway named absent"},
		{live(s.url + "/\xff"), 1, "not UTF-8"},
		{[]string{"explain", "--manifests", s.dir + "/absent", s.url}, 1, "absent"},
		{[]string{"status", "--inspect", h.Local(h.NewPort())}, 1, "port-forward"},
	} {
		result := cuttle(t, c.args...)
		h.Equal(t, fmt.Sprintf("the exit code of %q", c.args), result.Code, c.code)
		h.Contains(t, fmt.Sprintf("the error of %q", c.args), result.Stderr, c.want)
		lacks(t, "the error", result.Stderr, "hush")
	}
}
