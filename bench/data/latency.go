package main

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"cuttle.dev/bench/measure"
)

// latencyAtHalfLoad offers every proxy the same steady rate: half of what the faster peer can serve.
func latencyAtHalfLoad(running []*instance) gauge {
	most := 0
	for _, done := range small.inTurns(running, 1)[1:] {
		most = max(most, done.requests)
	}
	interval := 2 * time.Second / time.Duration(most)
	return func() (p99s []float64, errors int) {
		var pacers []*pacer
		for _, proxy := range running {
			pacers = append(pacers, newPacer(proxy.address))
		}
		for turn := range len(pacers) * *seconds * int(time.Second/turnLength) {
			errors += pacers[turn%len(pacers)].send(int(turnLength/interval), interval)
		}
		for _, pacer := range pacers {
			p99s = append(p99s, float64(measure.Quantile(pacer.waits, 0.99))/float64(time.Microsecond))
			pacer.close()
		}
		return p99s, errors
	}
}

// A pacer sends requests on a schedule. A wait counts from when its request was due, so a proxy that
// stalls does not escape the requests that it held up.
type pacer struct {
	poller int
	idle   []int
	waits  []time.Duration
}

func newPacer(address string) *pacer {
	p := &pacer{poller: measure.Must(unix.EpollCreate1(unix.EPOLL_CLOEXEC))}
	for range 64 {
		fd := dialAndAsk(address)
		measure.Check(unix.EpollCtl(p.poller, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(fd)}))
		p.idle = append(p.idle, fd)
	}
	return p
}

func (p *pacer) close() {
	for _, fd := range append(p.idle, p.poller) {
		measure.Check(unix.Close(fd))
	}
}

// Timers are too coarse for this, so it spins, and gives way to the backend.
func (p *pacer) send(count int, interval time.Duration) (errors int) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	due := map[int]time.Duration{}
	events, buffer := make([]unix.EpollEvent, 64), make([]byte, 4096)
	for start, sent := time.Now(), 0; sent < count || len(due) > 0; {
		if time.Since(start) > 10*time.Second {
			measure.Fatalf("%d requests got no answer", len(due))
		}
		for ; sent < count && len(p.idle) > 0 && time.Duration(sent)*interval <= time.Since(start); sent++ {
			measure.Must(unix.Write(p.idle[0], []byte(smallRequest)))
			due[p.idle[0]], p.idle = time.Duration(sent)*interval, p.idle[1:]
		}
		unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0)
		ready, _ := unix.EpollWait(p.poller, events, 0)
		for _, event := range events[:max(ready, 0)] {
			fd := int(event.Fd)
			if size, _ := unix.Read(fd, buffer); !isWholeAnswer(buffer[:max(size, 0)]) {
				errors++
			}
			p.waits = append(p.waits, time.Since(start)-due[fd])
			p.idle = append(p.idle, fd)
			delete(due, fd)
		}
	}
	return errors
}
