package filterhost

import (
	"fmt"
	"net/http"
	"path/filepath"
	"testing"

	h "cuttle.dev/tests/harness"
)

// streamers returns a site with testdata/streamer.c between two modules of version 1.
func streamers(t *testing.T) h.Site {
	site := h.Filtered(puppet("a"), h.Filter("streamer", "streamer", "{}"), puppet("c"))
	site.FilterDir = modules(t)
	h.Run(t, "cc", "-shared", "-fPIC", "-I", filepath.Dir(h.InCheckout("filters/abi/cuttle_filter.h")),
		h.InCheckout("tests/integration/filterhost/testdata/streamer.c"), "-o", site.FilterDir+"/streamer.so")
	return site
}

func TestMisuseOfStreamsTakenBodiesAndEndpointsIsRefused(t *testing.T) {
	t.Parallel()
	gateway := streamers(t).Start(t, h.NewBackend(t, "app").Addr)
	url := "x-url: http://" + h.Listen(t).Addr + "/a.B/C"
	eachVersion(t, func(t *testing.T, client *h.Client) {
		h.Equal(t, "broken promises", client.Get(gateway.URL, url).Want(299).Body, "")
		echo := client.Send("POST", gateway.URL, "hello", url).Echo()
		h.Equal(t, "request", []string{echo.Body, echo.Trailer.Get("X-Sum")}, []string{"hello!", "1"})
	})
}

func TestAStreamEndsWithAGRPCStatusWhateverItsServerDoes(t *testing.T) {
	t.Parallel()
	gateway := streamers(t).Start(t)
	server := h.Serve(t, "server", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/grpc")
		if status := r.FormValue("status"); status != "" {
			w.Header().Set(http.TrailerPrefix+"Grpc-Status", status)
		}
		fmt.Fprint(w, r.FormValue("body"))
		h.Flush(w)
	})
	const message = "%00%00%00%00%01a"
	for query, want := range map[string]string{
		"status=0&body=" + message + message: "message, message, status 0",
		"status=5&body=" + message:           "message, status 5",
		"body=" + message:                    "message, status 13",
		"status=0&body=%00%00%00%00%02a":     "status 13",
		"status=0&body=%01%00%00%00%01a":     "status 13",
		"status=0&body=%00%00%00%00%65":      "status 8",
	} {
		h.Equal(t, query, h.Get(t, gateway.URL, "x-do: call", "x-url: http://"+server.Addr+"/a.B/C?"+query).Want(299).Body, want)
	}
	h.Equal(t, "refused", h.Get(t, gateway.URL, "x-do: call", "x-url: http://"+h.NewAddr()).Want(299).Body, "status 14")
	h.Equal(t, "silent", h.Get(t, gateway.URL, "x-do: call", "x-hurry: 1", "x-url: http://"+h.Listen(t).Addr).Want(299).Body, "status 4")
}

func TestAFilterChoosesOnlyAmongTheBackendsEndpoints(t *testing.T) {
	t.Parallel()
	one, two, stranger, dead := h.NewBackend(t, "one"), h.NewBackend(t, "two"), h.NewBackend(t, "stranger"), h.NewAddr()
	gateway := streamers(t).Start(t, one.Addr, two.Addr, dead)
	client := h.NewClient(t, h.ClientOptions{})
	for list, want := range map[string]string{
		two.Addr + "," + one.Addr:       "two",
		stranger.Addr + ", " + one.Addr: "one",
		dead + "," + two.Addr:           "two",
		stranger.Addr:                   "503",
	} {
		h.Equal(t, list, client.Tally(6, gateway.URL, "x-do: choose", "x-list: "+list), map[string]int{want: 6})
	}
	client.Get(gateway.URL, "x-do: choose", "x-fall-back: 1", "x-list: "+stranger.Addr).Want(200)
	h.Equal(t, "the stranger's requests", stranger.Requests.Load(), 0)
}
