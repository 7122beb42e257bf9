package soak

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"time"
)

// visit is one request, stream or session. It judges what the client sees.
type visit struct {
	*soak
	lane, route string
	random      *rand.Rand
	start       time.Time
	// How long a stream stays open, and what ends it sooner.
	length time.Duration
	stop   <-chan struct{}
	// The last that answered.
	pod string
}

func (s *soak) newVisit(lane, route string, random *rand.Rand) *visit {
	return &visit{soak: s, lane: lane, route: route, random: random, start: time.Now()}
}

func (v *visit) deadline() time.Time { return v.start.Add(v.length + 20*time.Second) }

// reached notes which pod has answered.
func (v *visit) reached(pod string) {
	v.pod = pod
	if allowed := v.ledger.pods(v.route, since(v.start)); !slices.Contains(allowed, pod) {
		v.violation("wrong backend", "%s: route %s led to %q, and not to one of %v", v.lane, v.route, pod, allowed)
	}
}

// payload returns bytes that no other message has. One in fifty is large enough for backpressure.
func (v *visit) payload() []byte {
	size := 16 + v.random.IntN(2000)
	if v.random.IntN(50) == 0 {
		size = v.random.IntN(600<<10) + 16
	}
	data := make([]byte, 0, size+8)
	for len(data) < size {
		data = binary.LittleEndian.AppendUint64(data, v.random.Uint64())
	}
	return data[:size]
}

// echoed judges an answer, and returns its error. One that broke off must be right as far as it goes.
func (v *visit) echoed(sent, got []byte, err error) error {
	if !bytes.HasPrefix(sent, got) || (err == nil && len(got) != len(sent)) {
		v.violation("corrupted body", "%s: sent %d bytes to %s, and got %d others (error: %v)", v.lane, len(sent), v.pod, len(got), err)
	}
	return err
}

// converse exchanges messages for the length of the visit, and at least one.
func (v *visit) converse(exchange func(sent []byte) ([]byte, error)) error {
	for {
		sent := v.payload()
		got, err := exchange(sent)
		if err := v.echoed(sent, got, err); err != nil || time.Since(v.start) >= v.length {
			return err
		}
		select {
		case <-v.stop:
			return nil
		case <-time.After(200 * time.Millisecond):
		}
	}
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }
