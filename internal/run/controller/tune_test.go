package controller

import (
	"runtime"
	"runtime/metrics"
	"testing"
)

func TestTheCollectorsPaceFollowsTheHeap(t *testing.T) {
	collectUntil := func(want uint64) {
		t.Helper()
		percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		for range 1000 {
			runtime.GC()
			if metrics.Read(percent); percent[0].Value.Uint64() == want {
				return
			}
		}
		t.Fatalf("GOGC is %d, want %d", percent[0].Value.Uint64(), want)
	}
	paceCollector()
	cache := make([]byte, 10*garbageRoom)
	collectUntil(leastGCPercent)
	runtime.KeepAlive(cache)
	collectUntil(mostGCPercent)
}
