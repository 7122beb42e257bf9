package traffic

import (
	"compress/gzip"
	"fmt"
	"io"
	"math/rand"
	"net/http"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

var codings = []string{"br", "zstd", "gzip"}

const html = "Say: Content-Type: text/html; charset=utf-8"

func decoder(t *testing.T, coding string, from io.Reader) io.Reader {
	t.Helper()
	switch coding {
	case "br":
		return brotli.NewReader(from)
	case "zstd":
		reader, err := zstd.NewReader(from, zstd.WithDecoderConcurrency(1))
		h.Must(t, err)
		t.Cleanup(reader.Close)
		return reader
	case "gzip":
		reader, err := gzip.NewReader(from)
		h.Must(t, err)
		return reader
	}
	return from
}

// wantBody requires a coding, which may be "", and what the body decodes to.
func wantBody(t *testing.T, what string, response *h.Response, coding, want string) {
	t.Helper()
	if got := response.Header.Get("Content-Encoding"); got != coding {
		t.Errorf("%s: the coding is %q, want %q", what, got, coding)
	} else if body, err := io.ReadAll(decoder(t, coding, strings.NewReader(response.Body))); err != nil || string(body) != want {
		t.Errorf("%s: decoded %d bytes, %v; want the backend's %d", what, len(body), err, len(want))
	}
}

func TestCodingFollowsTheClientsWeights(t *testing.T) {
	inEachVersion(t, func(t *testing.T, client *h.Client) {
		gateway := h.Filtered(filter("compression", "")).Start(t, puppet(t).Addr)
		for accepted, coding := range map[string]string{
			"gzip, deflate, br, zstd": "br", "gzip, zstd": "zstd", "GZIP": "gzip", "x-gzip": "gzip", "*": "br",
			"br;q=0.5, gzip ; Q=0.8": "gzip", "*, br;q=0": "zstd", "*;q=0, gzip;q=0.001": "gzip",
			"": "", "deflate": "", "gzip;q=0": "", "identity, gzip;q=0.5": "", "gzip;q=nan, br;q=2": "", "gzipped": "",
		} {
			response := client.Get(gateway.URL, html, "Accept-Encoding: "+accepted)
			wantBody(t, accepted, response, coding, text)
			wantHeaders(t, response.Header, "Vary: Accept-Encoding")
			h.Equal(t, "shorter for "+accepted, len(response.Body) < len(text)/10, coding != "")
		}
		gateway.Apply(filter("compression", `{"algorithms": ["gzip", "br"], "minBytes": 10, "types": ["image/*"]}`))
		all := "Accept-Encoding: zstd, br, gzip"
		wantBody(t, "configured", client.Get(gateway.URL, all, "Say: Content-Type: image/bmp", "Say-Bytes: 10"), "gzip", text[:10])
		wantBody(t, "another type", client.Get(gateway.URL, all, html), "", text)
	})
}

func TestWhatIsCompressed(t *testing.T) {
	inEachVersion(t, func(t *testing.T, client *h.Client) {
		gateway := h.Filtered(filter("compression", "")).Start(t, puppet(t).Addr)
		get := func(headers ...string) *h.Response {
			return client.Get(gateway.URL, append(headers, "Accept-Encoding: gzip")...)
		}
		for kind, coding := range map[string]string{
			"application/json": "gzip", "application/problem+json": "gzip", "image/svg+xml": "gzip", "TEXT/CSS ;a=b": "gzip",
			"image/png": "", "application/octet-stream": "", "text/event-stream; charset=utf-8": "", "application/grpc-web+json": "",
		} {
			wantBody(t, kind, get("Say: Content-Type: "+kind), coding, text)
		}
		for _, header := range []string{
			"Say: Cache-Control: public, No-Transform", "Cache-Control: no-transform", "Say-Status: 206",
			"Say: Content-Range: bytes 0-3699/9999", "Say-Status: 404", "Say-Status: 302",
		} {
			wantBody(t, header, get(html, header), "", text)
		}
		wantBody(t, "encoded", get(html, "Say: Content-Encoding: compress"), "compress", text)
		wantBody(t, "204", get(html, "Say-Status: 204").Want(204), "", "")
		wantBody(t, "304", get(html, "Say-Status: 304").Want(304), "", "")
		wantBody(t, "at minBytes", get(html, "Say-Bytes: 1024"), "gzip", text[:1024])
		wantHeaders(t, get(html, "Say-Bytes: 1023").Header, "Content-Encoding: ", "Content-Length: 1023", "Vary: ")
		wantHeaders(t, client.Send("HEAD", gateway.URL, "", html, "Accept-Encoding: gzip").Header,
			"Content-Encoding: ", fmt.Sprint("Content-Length: ", len(text)), "Vary: Accept-Encoding")
	})
}

func TestHeadersDescribeTheCompressedBody(t *testing.T) {
	inEachVersion(t, func(t *testing.T, client *h.Client) {
		gateway := h.Filtered(filter("compression", "")).Start(t, puppet(t).Addr)
		get := func(headers ...string) http.Header {
			return client.Get(gateway.URL, append(headers, html, "Accept-Encoding: br")...).Header
		}
		wantHeaders(t, get(`Say: ETag: "1"`, "Say: Vary: Origin", "Say: Accept-Ranges: bytes", "Say: Repr-Digest: sha-256=:AA==:"),
			`ETag: W/"1-cuttle"`, "Vary: Origin | Accept-Encoding", "Accept-Ranges: ", "Repr-Digest: ", "Content-Length: ")
		wantHeaders(t, get(`Say: ETag: W/"1"`, "Say: Vary: accept-encoding, Origin"), `ETag: W/"1"`, "Vary: accept-encoding, Origin")
		wantHeaders(t, get(`Say: ETag: "1"`, "Say-Status: 304", `If-None-Match: W/"1-cuttle"`), `ETag: W/"1-cuttle"`)
		wantHeaders(t, get(`Say: ETag: "1"`, "Say-Status: 304", `If-None-Match: "1"`), `ETag: "1"`)
	})
}

func TestConditionsWorkWithTheETagOfACompressedResponse(t *testing.T) {
	t.Parallel()
	// It compares tags as text, as many applications do.
	backend := h.Serve(t, "store", func(w http.ResponseWriter, r *http.Request) {
		etag := r.Header.Get("X-Version")
		w.Header().Set("ETag", etag)
		w.Header().Set("Content-Type", "text/html")
		w.Header().Set("X-Condition", r.Header.Get("If-Match"))
		switch {
		case r.Method == "PUT" && r.Header.Get("If-Match") != etag:
			w.WriteHeader(412)
		case r.Header.Get("If-None-Match") == etag:
			w.WriteHeader(304)
		default:
			w.Write([]byte(text))
		}
	})
	url := h.Filtered(filter("compression", "")).Start(t, backend.Addr).URL
	for _, own := range []string{`"v1"`, `W/"v1"`, `v1`} {
		version := "X-Version: " + own
		r := h.Get(t, url, version, "Accept-Encoding: br")
		wantHeaders(t, r.Header, "Content-Encoding: br")
		etag := r.Header.Get("ETag")
		h.Send(t, "PUT", url, "new", version, "If-Match: "+etag).Want(200)
		h.Send(t, "PUT", url, "new", `X-Version: "v2"`, "If-Match: "+etag).Want(412)
		wantHeaders(t, h.Get(t, url, version, "If-None-Match: "+etag).Want(304).Header, "ETag: "+etag)
	}
	r := h.Send(t, "PUT", url, "", `If-Match: W/"a,b-cuttle", W/"c", "d-cuttle"`)
	wantHeaders(t, r.Header, `X-Condition: "a,b", W/"c", "d"`)
}

func TestCodingIsTheClientsThoughTheRouteEditsTheHeader(t *testing.T) {
	t.Parallel()
	site := h.Filtered(filter("compression", ""))
	site.Rule += `actions {request_headers {set {name: "Accept-Encoding" value: "br"}}}`
	wantBody(t, "body", h.Get(t, site.Start(t, puppet(t).Addr).URL, html, "Accept-Encoding: gzip"), "gzip", text)
}

func TestLargeBodyAndItsTrailersSurviveEveryLevel(t *testing.T) {
	noise := make([]byte, 300_000)
	rand.New(rand.NewSource(1)).Read(noise)
	body := strings.Repeat(text, 100) + string(noise) + text
	inEachVersion(t, func(t *testing.T, client *h.Client) {
		gateway := h.Filtered(filter("compression", "")).Start(t, h.Serve(t, "a", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/plain")
			io.WriteString(w, body)
			w.Header().Set(http.TrailerPrefix+"X-Rows", "7")
		}).Addr)
		for level := 1; level <= 9; level++ {
			gateway.Apply(filter("compression", fmt.Sprintf(`{"level": %d}`, level)))
			for _, coding := range codings {
				response := client.Get(gateway.URL, "Accept-Encoding: "+coding)
				wantBody(t, fmt.Sprint("level ", level), response, coding, body)
				wantHeaders(t, response.Trailer, "X-Rows: 7")
			}
		}
	})
}

// The backend sends nothing more until the client has decoded what it sent before.
func TestHeadAndEachPieceArriveAsTheyCome(t *testing.T) {
	inEachVersion(t, func(t *testing.T, client *h.Client) {
		pieces := make(chan string)
		gateway := h.Filtered(filter("compression", "")).Start(t, h.Serve(t, "a", func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", r.Header.Get("Accept"))
			w.Header().Set("Cache-Control", r.Header.Get("Say-Cache"))
			for h.Flush(w); ; h.Flush(w) {
				select {
				case piece := <-pieces:
					if piece == "" {
						return
					}
					io.WriteString(w, piece)
				case <-r.Context().Done():
					return
				}
			}
		}).Addr)
		stream := func(coding string, headers ...string) {
			response := client.Open("GET", gateway.URL, nil, headers...)
			wantHeaders(t, response.Header, "Content-Encoding: "+coding)
			pieces <- "data: 1\n\n"
			body := decoder(t, coding, response.Body)
			h.ExpectText(t, body, "data: 1\n\n")
			pieces <- "data: 2\n\n"
			h.ExpectText(t, body, "data: 2\n\n")
			pieces <- ""
			if rest, err := io.ReadAll(body); err != nil || len(rest) > 0 {
				t.Errorf("%q ended with %q, %v", headers, rest, err)
			}
		}
		stream("", "Accept: text/event-stream", "Accept-Encoding: gzip")
		stream("", "Accept: text/plain", "Accept-Encoding: gzip", "Say-Cache: no-transform")
		for _, coding := range codings {
			stream(coding, "Accept: application/x-ndjson", "Accept-Encoding: "+coding)
		}
	})
}

func TestCompressedBodyThatBreaksOffIsNotCompleted(t *testing.T) {
	inEachVersion(t, func(t *testing.T, client *h.Client) {
		gateway := h.Filtered(filter("compression", "")).Start(t, h.Serve(t, "a", func(w http.ResponseWriter, _ *http.Request) {
			io.WriteString(w, text)
			h.Flush(w)
			panic(http.ErrAbortHandler)
		}).Addr)
		if response, err := client.Try("GET", gateway.URL, "", "Accept-Encoding: gzip"); err == nil && response.Status == 200 {
			t.Errorf("got %v, want an error", response)
		}
	})
}
