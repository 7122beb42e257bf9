package main

import (
	"fmt"
	"time"

	"cuttle.dev/bench/measure"
)

// footprint is a process's memory in bytes. Targets are for `resident`. What is not `private` of
// that is the code of the program and its libraries, which a node holds once and can drop.
type footprint struct{ resident, private float64 }

// footprintOf first gives the process time to finish what it was doing.
func footprintOf(p *measure.Process) footprint {
	time.Sleep(time.Second)
	return footprint{p.Memory("VmRSS"), p.Memory("RssAnon")}
}

func (f footprint) String() string {
	return fmt.Sprintf("%s (%s private)", megabytes(f.resident), megabytes(f.private))
}

func medianFootprint(all []footprint) footprint {
	var resident, private []float64
	for _, f := range all {
		resident, private = append(resident, f.resident), append(private, f.private)
	}
	return footprint{measure.Median(resident), measure.Median(private)}
}
