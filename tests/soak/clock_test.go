package soak

import (
	"context"
	"slices"
	"sync"
	"time"
)

// clock notices when the machine stands still, as a laptop or a virtual machine may. That time is
// not part of the run, and deadlines that pass in it are nobody's fault.
type clock struct {
	mutex  sync.Mutex
	last   time.Time
	ran    time.Duration
	pauses []span
}

func startClock(ctx context.Context) *clock {
	c := &clock{last: time.Now()}
	go func() {
		for ctx.Err() == nil {
			time.Sleep(100 * time.Millisecond)
			c.elapsed()
		}
	}()
	return c
}

// elapsed returns the time since the start, less the pauses.
func (c *clock) elapsed() time.Duration {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	now := time.Now()
	if step := now.Sub(c.last); step > 2*time.Second {
		// What expired meanwhile is closed just after it.
		c.pauses = append(c.pauses, span{c.last, now.Add(time.Second)})
	} else {
		c.ran += step
	}
	c.last = now
	return c.ran
}

func (c *clock) pausedIn(s span) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.ContainsFunc(c.pauses, func(p span) bool { return p.start.Before(s.end) && s.start.Before(p.end) })
}
