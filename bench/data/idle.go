package main

import (
	"bytes"
	"net/netip"

	"golang.org/x/sys/unix"

	"cuttle.dev/bench/measure"
)

// idleMemory is how much a new process grows for each connection that has had one request and stays open.
// The kernel's memory for the socket is the same for every proxy, and is left out.
func idleMemory(running []*instance) gauge {
	const count = 10_000
	return func() (sizes []float64, closed int) {
		for _, proxy := range running {
			proxy.restart()
			before := proxy.process.Memory("RssAnon")
			var connections []int
			for range count {
				connections = append(connections, dialAndAsk(proxy.address))
			}
			sizes = append(sizes, (proxy.process.Memory("RssAnon")-before)/count)
			for _, fd := range connections {
				if _, _, err := unix.Recvfrom(fd, make([]byte, 1), unix.MSG_DONTWAIT); err != unix.EAGAIN {
					closed++
				}
				// A reset leaves no port waiting, of which the next rounds would run out.
				measure.Check(unix.SetsockoptLinger(fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1}))
				measure.Check(unix.Close(fd))
			}
		}
		return sizes, closed
	}
}

// dialAndAsk returns a blocking socket, which Go's poller does not watch, that has had one answer.
func dialAndAsk(address string) int {
	to := netip.MustParseAddrPort(address)
	fd := measure.Must(unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0))
	measure.Check(unix.Connect(fd, &unix.SockaddrInet4{Addr: to.Addr().As4(), Port: int(to.Port())}))
	measure.Must(unix.Write(fd, []byte(smallRequest)))
	buffer := make([]byte, 512)
	if answer := buffer[:measure.Must(unix.Read(fd, buffer))]; !isWholeAnswer(answer) {
		measure.Fatalf("%s answered %q", address, answer)
	}
	return fd
}

const smallRequest = "GET / HTTP/1.1\r\nHost: bench.test\r\n\r\n"

func isWholeAnswer(answer []byte) bool {
	_, body, _ := bytes.Cut(answer, []byte("\r\n\r\n"))
	return bytes.HasPrefix(answer, []byte("HTTP/1.1 200 ")) && len(body) == 64
}
