package controller

import (
	"os"
	"runtime/debug"
)

// gcPercent is half of Go's default. The heap is mostly a cache that stays, and
// little garbage is made beside it, so this saves more memory than it costs time.
const gcPercent = 50

// TuneProcess suits the Go runtime to a process that mostly waits.
func TuneProcess() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	relaxTimers()
}
