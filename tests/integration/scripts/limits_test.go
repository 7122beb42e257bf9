package scripts

import (
	"fmt"
	"strings"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

func variables(n int) (source string) {
	for i := range n {
		source += fmt.Sprintf("let v%d = 1;", i)
	}
	return source
}

func TestBadConfigIsRefusedWithItsPlace(t *testing.T) {
	gateway := serve(t, script("request", ""))
	for reason, config := range map[string]keys{
		"script: line 2, column 9: ":                  {"script": "let a = 1;\nlet b = ;"},
		"exceeds maximum complexity":                  {"script": strings.Repeat("(", 50000)},
		"script: is longer than":                      {"script": strings.Repeat(";", 200000)},
		"variables exceeds the maximum limit (256)":   {"script": variables(257)},
		"over the limit of 2000 keys":                 {"script": "#{" + list(2001, `"k%d": 1`) + "}"},
		"over the limit of 256 names":                 {"script": "fn f(" + list(257, "p%d") + ") {}"},
		"'eval'":                                      {"script": `eval("1")`},
		"'import'":                                    {"script": `import "other" as other;`},
		"script: is required":                         {"script": nil},
		"mode: must be request":                       {"mode": "both"},
		"timeout: must be a duration from 1ms to 1s":  {"timeout": "2s"},
		"maxBodyBytes: must be":                       {"maxBodyBytes": 1<<20 + 1},
		"continueOnError: must be true or false":      {"continueOnError": "yes"},
		"colour: unknown key":                         {"colour": 1},
		"continueOnError: unknown key for the mode a": {"mode": "authorize", "continueOnError": true},
	} {
		wantRefused(t, gateway, script("request", "1", config), reason)
	}
	gateway.Apply(script("request", "fn f("+list(256, "p%d")+") {} if false { #{"+list(2000, "k%d: 1")+"} } "+variables(256)))
	h.Get(t, gateway.URL).Want(200)
}

func list(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}

const bigString = `let s = "a"; for i in 0..20 { s += s } `

func TestRunawayScriptFailsAlone(t *testing.T) {
	// A run that fills its heap is abandoned, and never lets go of its compiled script, as
	// docs/guides/scripts.md says. Every other test, and the host in this one, must leak nothing.
	t.Setenv("LSAN_OPTIONS", "print_suppressions=0:suppressions="+h.WriteFile(t, t.TempDir(), "leaks", "leak:rhai.so\n"))
	site := h.Filtered(script("request", ""))
	site.Workers = 1
	gateway := site.Start(t, h.NewBackend(t, "app").Addr)
	const memory = "it needs more than 32 MiB of memory"
	for i, c := range []struct{ source, reason string }{
		{`loop {}`, "Too many operations"},
		{`loop { try { loop {} } catch {} }`, "Too many operations"},
		{`fn f() { f() } f()`, "Stack overflow"},
		{bigString + `s += s`, "Length of string too large"},
		{`let a = []; a.pad(10001, 0)`, "Size of array/BLOB too large"},
		{`let m = #{}; for i in 0..200 { m[` + "`${i}`" + `] = 0 } let a = []; a.pad(51, m)`, "Size of object map too large"},
		{`let s = ""; s.pad(1 << 40, "ab")`, "Length of string too large"},
		{`sleep(1000)`, "Runtime error: a script cannot sleep"},
		{`Fn("sleep").call(1000.0)`, "Runtime error: a script cannot sleep"},
		// Rhai's own limits miss the following.
		{bigString + `s.replace("a", s + "")`, memory},
		{bigString + `let m = #{}; m[s] = 1; let a = []; a.pad(4000, m)`, memory},
		{bigString + "let a = []; a.pad(999, 0); for i in 0..999 { a[i] = s } `${a}`", memory},
		{`let f = Fn("f"); loop { f = f.curry(f, f) }`, memory},
		{`let a = []; a.pad(1 << 62, [1, 2, 3])`, "the interpreter gave up on it"}, // it panics
	} {
		t.Log(c.source)
		gateway.Apply(script("request", `headers.ran = uri.to_upper(); if uri != "/" { return } `+c.source, keys{"name": fmt.Sprint(i), "timeout": "1s"}))
		for range 2 {
			h.Get(t, gateway.URL).Want(500)
			h.Equal(t, "the next run", h.Get(t, gateway.URL+"/next").Want(200).Echo().Header.Get("Ran"), "/NEXT")
		}
		gateway.AwaitOutput(fmt.Sprintf("script %d: %s", i, c.reason))
	}
}

func TestAwkwardScriptsEnd(t *testing.T) {
	gateway := serve(t, script("request", ""))
	for source, want := range map[string]string{
		`let s = "a"; s.pad(9, ""); s.pad(4, "xy"); s`:                                                "axyx",
		`let a = []; for i in 0..900 { a = [[[take(a)]]] } a.to_string().len > 5400`:                  "true",
		`let f = Fn("f"); for i in 0..900 { f = Fn("f").curry(take(f)) } switch f { 1 => 1, _ => 2 }`: "2",
		`let m = #{}; m.f = || m; m.to_json().len < 99`:                                               "true",
	} {
		t.Log(source)
		gateway.Apply(script("request", "let result = { "+source+" }; headers.result = result;", keys{"timeout": "1s"}))
		h.Equal(t, "result", h.Get(t, gateway.URL).Want(200).Echo().Header.Get("Result"), want)
	}
}

func TestClosuresCaptureReadOnlyCopies(t *testing.T) {
	gateway := serve(t, script("request", `
		const STEP = 10;
		let least = 2;
		let all = [1, 2, 3];
		let picked = all.filter(|n| n >= least && n in all).map(|n| n * STEP);
		let nested = all.map(|n| all.filter(|m| m < n + least - 2).len);
		least += 1;
		headers.result = picked + nested + [least, all.reduce(|sum, n| { let k = least; k += n; sum + k }, 0)];
		headers.method = all.map(|n| method)[0];`))
	got := h.Get(t, gateway.URL).Want(200).Echo().Header
	h.Equal(t, "result", got["Result"], []string{"20", "30", "0", "1", "2", "3", "15"})
	h.Equal(t, "method", got.Get("Method"), "GET")

	// A change that would be lost is an error.
	const around = "let n = 0; let m = #{list: []};\n[1].for_each(|| { %s });"
	for _, change := range []string{`n += 1`, `headers.a = "b"`, `m.list[0] = 1`, `switch n { 1 => 1, _ => { m["a"] = 1 } }`, `[1].for_each(|| m.a = 1)`} {
		wantRefused(t, gateway, script("request", fmt.Sprintf(around, change)), "a closure cannot change")
	}
	for change, status := range map[string]int{`m.list.push(1)`: 500, `headers.remove("a")`: 500, `let m = m; m.a = 1`: 200} {
		gateway.Apply(script("request", fmt.Sprintf(around, change)))
		h.Equal(t, change, h.Get(t, gateway.URL).Status, status)
	}
}

func TestSlowScriptMeetsItsTimeout(t *testing.T) {
	gateway := serve(t, script("request", bigString+`loop { s.to_upper() }`, keys{"timeout": "2ms"}))
	h.Get(t, gateway.URL).Want(500)
	gateway.AwaitOutput("script request: it ran for more than 2ms")
}

func TestLogIsLimitedAndEscaped(t *testing.T) {
	started := time.Now()
	gateway := serve(t, script("request", `print("printed"); debug("printed"); log_debug("printed"); log_warn("a\nb"); for i in 0..100 { log_info("chatter") }`, keys{"name": "noisy"}))
	for range 20 {
		h.Get(t, gateway.URL).Want(200)
	}
	h.Eventually(t, func() error {
		if h.Get(t, gateway.URL); !strings.Contains(gateway.Output(), "earlier lines were dropped") {
			return fmt.Errorf("no line counts the dropped ones")
		}
		return nil
	})
	output := gateway.Output()
	if lines, most := strings.Count(output, "script noisy: chatter"), 10*int(time.Since(started).Seconds()+1); lines < 10 || lines > most {
		t.Errorf("%d lines were logged, want 10 to %d", lines, most)
	}
	h.Contains(t, "log", output, `script noisy: a\x0ab`)
	h.Equal(t, "lines printed below the log's level", strings.Count(output, "printed"), 0)
}
