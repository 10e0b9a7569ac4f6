package controller

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// The heap is mostly a cache that stays, and little garbage is made beside it. So it may grow by
// garbageRoom between two collections, or by leastGCPercent if that is more, where Go would let it double.
const (
	garbageRoom    = 16 << 20
	leastGCPercent = 25
	mostGCPercent  = 100
)

// mostCores is plenty for any pool. The runtime would keep threads and caches for each core of a large node.
const mostCores = 4

// TuneProcess suits the Go runtime to a process that mostly waits. It leaves a GOGC or GOMAXPROCS that is set as it is.
func TuneProcess(options Options) {
	if options.PprofAddress == Off {
		// Nobody could read the samples.
		runtime.MemProfileRate = 0
	}
	if os.Getenv("GOGC") == "" {
		paceCollector()
	}
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) > mostCores {
		runtime.GOMAXPROCS(mostCores)
	}
	relaxTimers()
}

// paceCollector sets the room for garbage, and does so again after each collection.
func paceCollector() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := 100 * garbageRoom / max(live[0].Value.Uint64(), 1)
	debug.SetGCPercent(int(min(max(percent, leastGCPercent), mostGCPercent)))
	// Nothing refers to this object, so the next collection frees it.
	runtime.AddCleanup(new(*int), func(again func()) { again() }, paceCollector)
}
