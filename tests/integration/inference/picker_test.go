package inference

import (
	"fmt"
	"io"
	"net/http"
	"strings"

	h "cuttle.dev/tests/harness"
)

// It is larger than a window of HTTP/2, and than what is held for a retry.
var longPrompt = strings.Repeat("a prompt ", 300_000)

func pickerChoosesInOrderAndLearnsWhoServed(s *scene) {
	a, b := s.newPod("a", "llama"), s.newPod("b", "llama")
	busy := s.newPodWith("busy", "llama", h.BackendOptions{Handler: func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(503) }})
	secondPort, deadPort := h.NewPort(), h.NewPort()
	at := func(p pod, port int) string { return fmt.Sprint(h.HostOf(p.Addr), ":", port) }
	second := h.NewBackendWith(s, "a-second", h.BackendOptions{Addr: at(a, secondPort)})
	s.start(s.pickerService()+s.routedPool("llama", pickedBy("picker", "FailClose"), secondPort, deadPort)+
		s.route("retried", "retry: {attempts: 1, codes: [503]}, backendRefs: [{"+poolRef("llama")+"}]"), busy, a, b)
	url := s.url + "/llama"

	client := h.NewClient(s, h.ClientOptions{})
	for _, by := range []string{"header", "metadata"} {
		h.Equal(s, "by "+by, client.Tally(8, url, pick(b.Addr, a.Addr), "Pick-By: "+by), map[string]int{"b": 8})
	}
	for _, c := range []struct {
		what, path, body, pick string
		want                   *h.Backend
	}{
		{"another port", "/llama", "", pick(second.Addr, a.Addr), second},
		{"a list with spaces", "/llama", "prompt", pick(at(a, deadPort), " "+b.Addr), b.Backend},
		{"after malformed entries", "/llama", "", pick("a", "", " "+b.Addr, a.Addr), b.Backend},
		{"a long list", "/llama", "", pick(b.Addr) + strings.Repeat(","+a.Addr, 100), b.Backend},
		{"after two that refuse", "/llama", longPrompt, pick(at(a, deadPort), at(b, deadPort), b.Addr, a.Addr), b.Backend},
		{"after a listed status", "/retried", "prompt", pick(busy.Addr, b.Addr, a.Addr), b.Backend},
	} {
		response := client.Send("POST", s.url+c.path, c.body, c.pick)
		h.Equal(s, c.what, []any{response.Backend(), response.Header.Get("Served"), response.Echo().Body == c.body},
			[]any{c.want.Name, c.want.Addr, true})
	}
	h.Equal(s, "without a retry", client.Get(url, pick(busy.Addr, a.Addr)).Want(503).Header.Get("Served"), busy.Addr)
	h.Equal(s, "a shed request", client.Send("POST", url, "prompt", "Picker: shed").Want(429).Body, "saturated")
}

func pickerCannotLeaveItsPool(s *scene) {
	own, open, other := s.newPod("own", "closed"), s.newPod("open", "open"), s.newPod("other", "other")
	web := h.NewBackend(s, "web")
	otherPort := h.NewBackendWith(s, "other-port", h.BackendOptions{Addr: fmt.Sprint(h.HostOf(own.Addr), ":", h.NewPort())})
	s.start(s.pickerService()+s.routedPool("closed", pickedBy("picker", "FailClose"))+s.routedPool("open", pickedBy("picker", "FailOpen"))+
		s.routedPool("other", "")+h.ServiceYAML(s.in("web"), web.Addr)+s.route("web", "backendRefs: [{name: web, port: 80}]"), own, open, other)
	h.Equal(s, "the backend", h.Get(s, s.url+"/closed", pick(own.Addr)).Backend(), "own")
	h.Equal(s, "the backend", h.Get(s, s.url+"/open", pick(open.Addr)).Backend(), "open")
	h.Equal(s, "the backend", h.Get(s, s.url+"/other").Backend(), "other")
	h.Equal(s, "the backend", h.Get(s, s.url+"/web").Backend(), "web")

	for _, outside := range []*h.Backend{other.Backend, web, otherPort} {
		before := outside.Requests.Load()
		h.Get(s, s.url+"/closed", pick(outside.Addr)).Want(503)
		h.Equal(s, "the next of the list", h.Get(s, s.url+"/closed", pick(outside.Addr, own.Addr)).Backend(), "own")
		h.Equal(s, "failing open", h.Get(s, s.url+"/open", pick(outside.Addr)).Backend(), "open")
		h.Equal(s, "requests at "+outside.Name, outside.Requests.Load(), before)
	}
	for _, garbage := range []string{"own", h.HostOf(own.Addr), ",", "own:80"} {
		h.Get(s, s.url+"/closed", pick(garbage)).Want(503)
		h.Equal(s, "failing open on "+garbage, h.Get(s, s.url+"/open", pick(garbage)).Backend(), "open")
	}

	forged := destination + ": " + own.Addr
	h.Get(s, s.url+"/closed", forged).Want(503)
	echo := h.Get(s, s.url+"/closed", destination+": "+web.Addr, pick(own.Addr), "Pick-By: metadata").Echo()
	h.Equal(s, "a client's choice at the backend", echo.Header.Get(destination), "")
	h.Equal(s, "a client's choice without a picker", h.Get(s, s.url+"/other", forged).Backend(), "other")
}

func failureModesDecideWhenThePickerFails(s *scene) {
	closed, open := s.newPod("closed", "closed"), s.newPod("open", "open")
	picker := s.newPicker(h.NewCA(s).Issue("made-up"))
	s.start(h.ServiceYAML(s.in("picker"), picker.addr)+h.ServiceYAML(s.in("empty"))+s.routedPool("alone", pickedBy("empty", "FailOpen"))+
		s.routedPool("closed", pickedBy("picker", "FailClose"))+s.routedPool("open", pickedBy("picker", "FailOpen")), closed, open, s.newPod("alone", "alone"))
	h.Equal(s, "the backend", h.Get(s, s.url+"/closed", pick(closed.Addr)).Backend(), "closed")
	h.Equal(s, "the backend", h.Get(s, s.url+"/open", pick(open.Addr)).Backend(), "open")
	h.Send(s, "POST", s.url+"/open", "prompt", "Picker: shed").Want(429)

	served := closed.Requests.Load()
	check := func(fault string) {
		s.Helper()
		for _, body := range []string{"", "prompt", longPrompt} {
			what := fmt.Sprintf("%s, with %d bytes", fault, len(body))
			h.Equal(s, what, h.Send(s, "POST", s.url+"/open", body, "Picker: "+fault).Echo().Body == body, true)
			// A client that is still sending may see the connection close before the answer.
			if body != longPrompt {
				h.Equal(s, what, h.Send(s, "POST", s.url+"/closed", body, "Picker: "+fault).Status, 503)
			}
		}
	}
	for _, fault := range []string{"fail", "quit", "name-nothing"} {
		check(fault)
	}
	picker.stop()
	check("stopped")
	h.Equal(s, "with a picker that has no pods", h.Send(s, "POST", s.url+"/alone", "prompt").Echo().Body, "prompt")
	h.Equal(s, "requests at the pool that fails closed", closed.Requests.Load(), served)
}

func tokensAreNotBuffered(s *scene) {
	tokens := make(chan string)
	model := s.newPodWith("model", "llama", h.BackendOptions{Handler: func(w http.ResponseWriter, r *http.Request) {
		if r.Method == "GET" {
			return
		}
		io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		for {
			h.Flush(w)
			select {
			case token := <-tokens:
				if token == "" {
					return
				}
				io.WriteString(w, token)
			case <-r.Context().Done():
				return
			}
		}
	}})
	s.start(s.pickerService()+s.routedPool("llama", pickedBy("picker", "FailClose")), model)
	h.Equal(s, "the backend", h.Get(s, s.url+"/llama", pick(model.Addr)).Backend(), "model")

	for _, version := range []h.Version{h.HTTP1, h.HTTP2} {
		response := h.NewClient(s, h.ClientOptions{Version: version}).Open("POST", s.url+"/llama", strings.NewReader("prompt"), pick(model.Addr))
		h.Equal(s, "the served endpoint", response.Header.Get("Served"), model.Addr)
		if s.Failed() {
			return
		}
		for i := range 20 {
			token := fmt.Sprintf("data: %d\n\n", i)
			tokens <- token
			h.ExpectText(s, response.Body, token)
		}
		tokens <- ""
		rest, err := io.ReadAll(response.Body)
		h.Must(s, err)
		h.Equal(s, "the rest", string(rest), "")
	}
}

func pickerIsReachedWithOrWithoutTLS(s *scene) {
	ca := h.NewCA(s)
	verified := func(name string, cert *h.Cert) string {
		return h.ServiceYAML(s.in(name), s.newPicker(cert).addr) + s.routedPool(name, pickedBy(name, "FailClose")) +
			h.ObjectYAML("BackendTLSPolicy", s.in(name), `targetRefs: [{group: "", kind: Service, name: `+name+`}],
				validation: {hostname: picker.test, caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}`)
	}
	plain, known, unknown := s.newPod("plain", "plain"), s.newPod("known", "known"), s.newPod("unknown", "unknown")
	s.start(ca.ConfigMapYAML(s.in("ca"))+verified("known", ca.Issue("picker.test"))+verified("unknown", h.NewCA(s).Issue("picker.test"))+
		h.ServiceYAMLWith(s.in("plain"), "TCP", "kubernetes.io/h2c", s.newPicker(nil).addr)+s.routedPool("plain", pickedBy("plain", "FailClose")), unknown, plain, known)
	h.Equal(s, "the backend", h.Get(s, s.url+"/plain", pick(plain.Addr)).Backend(), "plain")
	h.Equal(s, "the backend", h.Get(s, s.url+"/known", pick(known.Addr)).Backend(), "known")
	h.Contains(s, "with another CA's picker", h.Get(s, s.url+"/unknown", pick(unknown.Addr)).Want(503).Body, "No endpoint could be chosen")
	s.awaitConditions("backendtlspolicy/known", "ancestors", accepted, resolved)
}
