package main

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protowire"

	"cuttle.dev/bench/measure"
)

const simulatedProxies = 1000

// manyProxies times a new route from the API server's reply until the agent has counted every
// proxy's Ack. Each proxy has its own TLS connection and has been sent the whole snapshot.
func (b *bench) manyProxies() {
	b.holdApps(cuttle)
	agent := b.startAgent()
	defer gateway{agent: agent}.stop()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()

	f := &fleet{ctx: ctx}
	started := time.Now()
	for range simulatedProxies {
		go f.follow(f.subscribe())
	}
	agent.Await(patience, func() error { return atLeast(int(f.synced.Load()), simulatedProxies, "have the snapshot") })
	synced := time.Since(started)
	progress("the proxies have their snapshots after %s, and the agent's peak is %s", seconds(synced), megabytes(agent.Memory("VmHWM")))

	const counted = "cuttle_agent_propagation_duration_seconds_count"
	changes := 0
	change := func() time.Duration {
		b.settle()
		changes++
		a, prefix := nthApp(0), fmt.Sprint(newPrefix, changes)
		f.expect(a.host(prefix))
		before := metric(agentAdmin, counted)
		b.create(a.route(prefix, cuttle.parentRef()))
		replied := time.Now()
		agent.Await(patience, func() error { return atLeast(int(f.changed.Load()), simulatedProxies, "have the change") })
		agent.Await(patience, func() error { return atLeast(metric(agentAdmin, counted)-before, simulatedProxies, "are counted") })
		return time.Since(replied)
	}
	var healthy, withStuck []time.Duration
	for range 2 * *rounds {
		healthy = append(healthy, change())
		// One reads nothing, so that the agent's write stalls. The other reads and never answers.
		stuck := &fleet{}
		var release context.CancelFunc
		stuck.ctx, release = context.WithCancel(ctx)
		stuck.subscribe()
		go func(stream grpc.ClientStream) {
			for stream.RecvMsg(new([]byte)) == nil {
			}
		}(stuck.subscribe())
		withStuck = append(withStuck, change())
		release()
	}
	b.erase(routeKind, nthApp(0).namespace+"/"+newPrefix)

	const limit = 250 * time.Millisecond
	b.table.Add(slices.Max(healthy) <= limit && slices.Max(withStuck) <= limit && f.failures.Load() == 0,
		"1,000 simulated proxies Ack a change, at 5,000 routes", fmt.Sprintf("median %s, at most %s; beside two stuck ones %s and %s; %d errors",
			milliseconds(measure.Median(healthy)), milliseconds(slices.Max(healthy)),
			milliseconds(measure.Median(withStuck)), milliseconds(slices.Max(withStuck)), f.failures.Load()),
		"", "250 ms, with stuck ones too")
}

func atLeast(got, want int, what string) error {
	if got < want {
		return fmt.Errorf("%d of %d proxies %s", got, want, what)
	}
	return nil
}

// fleet is proxies that speak discovery.proto and apply nothing.
type fleet struct {
	ctx                       context.Context
	expected                  atomic.Pointer[[]byte]
	synced, changed, failures atomic.Int64
}

// expect makes `changed` count the proxies that are sent this text.
func (f *fleet) expect(text string) {
	f.changed.Store(0)
	f.expected.Store(new([]byte(text)))
}

// The numbers of the fields in discovery.proto.
const (
	messageHello, messageAck               = 5, 2
	helloName                              = 1
	ackEpoch, ackVersion                   = 1, 2
	updateEpoch, updateVersion, updateMore = 1, 2, 6
)

func (f *fleet) subscribe() grpc.ClientStream {
	conn := dialRaw(discovery, clientTLS(tlsDir(), "proxy", "cuttle-agent"))
	context.AfterFunc(f.ctx, func() { conn.Close() })
	stream := measure.Must(conn.NewStream(f.ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true},
		"/cuttle.v1.Discovery/Subscribe"))
	measure.Check(stream.SendMsg(field(messageHello, field(helloName, []byte("simulated")))))
	return stream
}

func (f *fleet) follow(stream grpc.ClientStream) {
	for synced := false; ; {
		var update []byte
		err := stream.RecvMsg(&update)
		ack, more := ackOf(update)
		if err == nil && !more {
			err = stream.SendMsg(field(messageAck, ack))
		}
		if err != nil {
			if f.ctx.Err() == nil {
				f.failures.Add(1)
			}
			return
		}
		if expected := f.expected.Load(); expected != nil && bytes.Contains(update, *expected) {
			f.changed.Add(1)
		}
		if !more && !synced {
			synced = true
			f.synced.Add(1)
		}
	}
}

func ackOf(update []byte) (ack []byte, more bool) {
	for number, value := range fields(update) {
		switch number {
		case updateEpoch:
			ack = append(ack, field(ackEpoch, value)...)
		case updateVersion:
			ack = append(protowire.AppendTag(ack, ackVersion, protowire.VarintType), value...)
		case updateMore:
			more = true
		}
	}
	return ack, more
}
