package scripts

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

func TestRequestScriptSeesTheRequest(t *testing.T) {
	gateway := serve(t, script("request", "headers.seen = `${method} ${uri} ${version} ${query.q} ${path_params.len()} ${headers.host} ${headers[\"x-one\"]}`;"))
	for _, version := range h.AllVersions {
		echo := h.NewClient(t, h.ClientOptions{Version: version}).Send("PUT", gateway.URL+"/a/b?q=x%26y+z", "", "Host: shop.test", "X-One: 1").Want(200).Echo()
		h.Equal(t, "variables", echo.Header.Get("Seen"), fmt.Sprintf("PUT /a/b?q=x%%26y+z %s x&y z 0 shop.test 1", version))
	}
}

func TestRequestScriptEditsTheRequest(t *testing.T) {
	gateway := serve(t, script("request", `
		method = "POST";
		uri = if query.drop == () { "/v2" + uri + "&b=2" } else { "/bare" };
		headers.remove("x-gone");
		headers["x-unit"] = ();
		headers["X-Number"] = 7;
		headers["x-list"] = ["a", "b"];
		headers.host = "inner.test";`))
	echo := h.Get(t, gateway.URL+"/x?a=1", "X-Gone: 1", "X-Unit: 1", "X-Number: 1").Want(200).Echo()
	h.Equal(t, "request", echo.Method+" "+echo.Host+echo.URI, "POST inner.test/v2/x?a=1&b=2")
	for name, want := range map[string][]string{"X-Gone": nil, "X-Unit": nil, "X-Number": {"7"}, "X-List": {"a", "b"}} {
		h.Equal(t, name, echo.Header[name], want)
	}
	h.Equal(t, "target", h.Get(t, gateway.URL+"/x?drop=1").Want(200).Echo().URI, "/bare")
}

func TestLookalikesGoEvenIfTheScriptChangesNothing(t *testing.T) {
	gateway := serve(t, script("request", `headers.remove("x-debug"); headers["x-tenant"] = "ours";`))
	got := h.Get(t, gateway.URL, "X_Debug: forged", "X-Tenant: ours", "X_Tenant: forged", "X_Other: kept").Echo().Header
	h.Equal(t, "the headers", fmt.Sprint(got["X_debug"], got["X-Tenant"], got["X_tenant"], got["X_other"]), "[] [ours] [] [kept]")
}

func TestOnlyFalseEndsTheRequest(t *testing.T) {
	gateway := serve(t, script("request", `switch uri { "/false" => false, "/zero" => 0, "/true" => true, "/text" => "false" }`))
	response := h.Get(t, gateway.URL+"/false").Want(200)
	h.Equal(t, "backend and body", response.Backend()+response.Body, "")
	for _, path := range []string{"/zero", "/true", "/text", "/unit"} {
		h.Equal(t, path, h.Get(t, gateway.URL+path).Want(200).Backend(), "app")
	}
}

func TestRepeatedHeadersAreKept(t *testing.T) {
	t.Parallel()
	cookies := []string{"a=1; Expires=Wed, 21 Oct 2099 07:28:00 GMT", "b=2"}
	backend := h.Serve(t, "app", func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Set-Cookie"] = cookies
		h.ServeEcho(w, r)
	})
	gateway := h.Filtered(script("request", `headers.joined = headers["x-many"];`), script("response", `headers.edited = "yes";`)).Start(t, backend.Addr)
	response := h.Get(t, gateway.URL, "X-Many: a", "X-Many: b").Want(200)
	h.Equal(t, "request fields", response.Echo().Header["X-Many"], []string{"a", "b"})
	h.Equal(t, "the script's view", response.Echo().Header.Get("Joined"), "a, b")
	h.Equal(t, "cookies", response.Header["Set-Cookie"], cookies)

	gateway.Apply(script("response", `headers["set-cookie"] = header_values("Set-Cookie").map(|c| c + "; Secure");`))
	h.Equal(t, "edited cookies", h.Get(t, gateway.URL).Header["Set-Cookie"], []string{cookies[0] + "; Secure", "b=2; Secure"})
}

func TestResponseScriptEditsTheResponse(t *testing.T) {
	t.Parallel()
	backend := h.Serve(t, "app", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Server", "old")
		w.WriteHeader(404)
		io.WriteString(w, "not ")
		h.Flush(w)
		io.WriteString(w, "here")
	})
	gateway := h.Filtered(script("response", `headers.was = status; status = 410; headers.remove("server"); body = body.to_upper() + "!"; false`)).Start(t, backend.Addr)
	response := h.Get(t, gateway.URL).Want(410)
	h.Equal(t, "body", response.Body, "NOT HERE!")
	h.Equal(t, "old status", response.Header.Get("Was"), "404")
	h.Equal(t, "server", response.Header.Get("Server"), "")

	gateway.Apply(script("response", `body += "!"`, keys{"maxBodyBytes": 7}))
	h.Get(t, gateway.URL).Want(500)
	gateway.Apply(script("response", `body += "!"`, keys{"maxBodyBytes": 7, "continueOnError": true}))
	h.Equal(t, "body", h.Get(t, gateway.URL).Want(404).Body, "not here")
	gateway.Apply(script("response", `status = 99`))
	h.Get(t, gateway.URL).Want(500)
}

func TestRequestBodyIsSuppliedAndBounded(t *testing.T) {
	gateway := serve(t, script("request", "if body == () { headers.binary = true } else { body = `<${body}>` }", keys{"maxBodyBytes": 8}))
	h.Equal(t, "body", h.Send(t, "POST", gateway.URL, "12345678").Want(200).Echo().Body, "<12345678>")
	h.Equal(t, "body", h.Send(t, "POST", gateway.URL, "").Want(200).Echo().Body, "<>")
	h.Equal(t, "binary", h.Send(t, "POST", gateway.URL, "\xff\xfe").Want(200).Echo().Header.Get("Binary"), "true")
	h.Send(t, "POST", gateway.URL, "123456789").Want(413)

	chunked := h.Head("POST / HTTP/1.1", "Host: a", "Transfer-Encoding: chunked")
	h.Equal(t, "body", h.Dial(t, gateway.Addr).Send(chunked, "2\r\nab\r\n", "1\r\nc\r\n0\r\n\r\n").Response().Want(200).Echo().Body, "<abc>")
	h.Dial(t, gateway.Addr).Send(chunked, "9\r\n123456789\r\n0\r\n\r\n").Response().Want(413)
}

func TestLargestBodyFitsTheSandbox(t *testing.T) {
	gateway := serve(t, script("request", `body.replace("a", "b"); body = base64_decode(base64_encode(body.sub_string(0, 700000))) + body.sub_string(700000);`, keys{"timeout": "1s"}))
	body := h.Send(t, "POST", gateway.URL, strings.Repeat("a", 1<<20)).Want(200).Echo().Body
	h.Equal(t, "the body is as expected", body == strings.Repeat("b", 1<<20), true)
}

func TestBodyStreamsUnlessTheScriptUsesIt(t *testing.T) {
	t.Parallel()
	backend := h.Listen(t)
	gateway := h.Filtered(script("request", `headers.body = "body"; // body`)).Start(t, backend.Addr)
	h.Dial(t, gateway.Addr).Send(h.Head("POST / HTTP/1.1", "Host: a", "Content-Length: 9999999"), "first")
	upstream := backend.Accept()
	h.Contains(t, "head", upstream.Head(), "body: body")
	upstream.Expect("first")
}

func TestEventStreamIsNeverCollected(t *testing.T) {
	t.Parallel()
	backend := h.Serve(t, "app", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		io.WriteString(w, "data: 1\n\n")
		h.Flush(w)
		<-r.Context().Done()
	})
	gateway := h.Filtered(script("response", `headers.kind = type_of(body)`)).Start(t, backend.Addr)
	response := h.NewClient(t, h.ClientOptions{}).Open("GET", gateway.URL, nil)
	defer response.Body.Close()
	h.Equal(t, "type of body", response.Header.Get("Kind"), "()")
	h.ExpectText(t, response.Body, "data: 1\n\n")
}

func TestChangedTargetMeetsThePolicyOfItsNewRoute(t *testing.T) {
	gateway := serve(t, script("request", `if "to" in query { uri = query.to } if "as" in headers { method = headers["as"] }`))
	guarded := ` filters: "request" filters: "authorize" ` + h.To("site")
	gateway.Apply(script("authorize", "true"), h.Route("guarded", `attachments {listener: "site"}
		rules {matches {path_prefix: "/admin"}`+guarded+`} rules {matches {path_prefix: "/items" method: "DELETE"}`+guarded+`}`))
	h.Equal(t, "target", h.Get(t, gateway.URL+"/?to=/items").Want(200).Echo().URI, "/items")
	h.Get(t, gateway.URL+"/?to=/admin").Want(401)
	h.Get(t, gateway.URL+"/?to=/items/../admin").Want(401)
	h.Get(t, gateway.URL+"/items", "As: DELETE").Want(401)
}

func TestErrorGives500OrLeavesTheRequestUnchanged(t *testing.T) {
	gateway := serve(t, script("request", ""))
	faults := []string{
		`throw "no"`, `missing()`, `uri = "elsewhere"`, `uri = "/a b"`, `uri = 1`, `method = "A B"`, `headers = 1`, `body = 1`,
		`headers.a = query.text`, `headers["a b"] = "c"`, `headers.a = #{}`, `headers["transfer-encoding"] = "chunked"`,
	}
	for _, fault := range faults {
		t.Log(fault)
		source := `headers.edited = "yes"; ` + fault
		gateway.Apply(script("request", source))
		h.Get(t, gateway.URL+"/?text=a%0d%0aInjected:+1").Want(500)
		gateway.Apply(script("request", source, keys{"continueOnError": true}))
		h.Equal(t, "edited", h.Get(t, gateway.URL+"/?text=a%0d%0aInjected:+1").Want(200).Echo().Header.Get("Edited"), "")
	}
	gateway.AwaitMetric(float64(2*len(faults)), "cuttle_filter_rhai_errors_total")
	gateway.AwaitOutput("script request: Runtime error: no (line 1, position 25)")
}

func TestAddedFunctions(t *testing.T) {
	gateway := serve(t, script("request", `
		headers.encoded = base64_encode("hé");
		headers.decoded = base64_decode("aGk=") + base64_decode("!") + base64_decode("/w==");
		headers.json = parse_json("[1") + to_json("]") + #{a: 1}.to_json();
		headers.time = unix_time();
		headers.id = uuid();`))
	before := time.Now().Unix()
	got := h.Get(t, gateway.URL).Want(200).Echo().Header
	h.Equal(t, "encoded", got.Get("Encoded"), "aMOp")
	h.Equal(t, "decoded", got.Get("Decoded"), "hi")
	h.Equal(t, "json", got.Get("Json"), `[1]{"a":1}`)
	if now, _ := strconv.ParseInt(got.Get("Time"), 10, 64); now < before || now > time.Now().Unix() {
		t.Errorf("unix_time() = %q", got.Get("Time"))
	}
	v4 := regexp.MustCompile(`^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`)
	if id := got.Get("Id"); !v4.MatchString(id) || id == h.Get(t, gateway.URL).Echo().Header.Get("Id") {
		t.Errorf("uuid() = %q", id)
	}
}

func TestScriptsAreSwappedUnderLoad(t *testing.T) {
	gateway := serve(t, script("request", ""))
	load := h.StartHTTPLoad(t, "POST", gateway.URL, h.ClientOptions{})
	for i := range 10 {
		gateway.Apply(script("request", fmt.Sprintf(`fn version() { "v%d" } headers.version = version(); headers.size = body.len;`, i)))
		h.Equal(t, "version", h.Get(t, gateway.URL).Want(200).Echo().Header.Get("Version"), fmt.Sprint("v", i))
		load.Await(10)
	}
	load.Stop()
}

func TestRequestScriptMustPassEveryReading(t *testing.T) {
	gateway := serve(t, script("request", "true"))
	// Each way to keep a request from its backend, and what a reading then gets.
	for refusal, status := range map[string]int{`return false`: 200, `throw "no"`: 500, `uri = "/denied"`: 400} {
		gateway.Apply(script("request", `if uri.starts_with("/admin/") || method == "DELETE" { `+refusal+`; } headers["x-uri"] = uri;`))
		for _, target := range []string{"/admin%2Fx", "/admin;v=1/x", "/orders?_method=DELETE"} {
			r := h.Dial(t, gateway.Addr).Get(target)
			h.Equal(t, refusal+" for "+target, []any{r.Status, strings.Contains(r.Body, "X-Uri")}, []any{status, false})
		}
		echo := h.Dial(t, gateway.Addr).Get("/projects/a%2Fb").Echo()
		h.Equal(t, "only the first run's edits", []string{echo.URI, echo.Header.Get("X-Uri")}, []string{"/projects/a%2Fb", "/projects/a%2Fb"})
	}

	gateway.Apply(script("request", `uri.replace("/v1", ""); !uri.starts_with("/admin/")`))
	h.Equal(t, "a rewritten path", h.Dial(t, gateway.Addr).Get("/v1/projects/a%2Fb").Echo().URI, "/projects/a%2Fb")
	h.Equal(t, "the body of a refusal", h.Dial(t, gateway.Addr).Get("/v1/admin%2Fx").Body, "")
}

func TestRequestScriptMustPassHeadAsGet(t *testing.T) {
	gateway := serve(t, script("request", `if method == "GET" && uri == "/reports" { throw "no"; }`))
	h.Send(t, "HEAD", gateway.URL+"/orders", "").Want(200)
	h.Send(t, "HEAD", gateway.URL+"/reports", "").Want(500)
}
