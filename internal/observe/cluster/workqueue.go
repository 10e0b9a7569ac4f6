package cluster

import (
	"time"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// shortestTick is how often a work queue updates its gauges of unfinished work.
const shortestTick = 10 * time.Second

// NewQueue makes a controller's work queue. The default one wakes the process twice a second to update its gauges.
func NewQueue(name string, retries workqueue.TypedRateLimiter[reconcile.Request]) workqueue.TypedRateLimitingInterface[reconcile.Request] {
	return workqueue.NewTypedRateLimitingQueueWithConfig(retries, workqueue.TypedRateLimitingQueueConfig[reconcile.Request]{Name: name, Clock: slowTicks{}})
}

// slowTicks leaves timers, by which the queue hands out its items, as they are.
type slowTicks struct{ clock.RealClock }

func (c slowTicks) NewTicker(period time.Duration) clock.Ticker {
	return c.RealClock.NewTicker(max(period, shortestTick))
}
