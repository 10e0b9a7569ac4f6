package facts

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ebbtide-io/ebbtide/internal/decide/plan"
	"github.com/ebbtide-io/ebbtide/internal/observe/instances"
	"github.com/ebbtide-io/ebbtide/internal/observe/pods"
	"github.com/ebbtide-io/ebbtide/internal/times"
)

// These stand in until a node has been seen to join, and a worker to start on it.
const usualBoot, usualPodStart = 90 * time.Second, 10 * time.Second

// startUp learns how long a new node takes to have a worker ready.
type startUp struct {
	// boot is how long the newest node took to come into service, and podStart how long its first
	// worker then took. Only a first worker has to pull its image.
	boot, podStart time.Duration
	// awaited are the instances that were seen joining, and have had no ready worker yet.
	awaited sets.Set[string]
}

func (s *startUp) observe(fleet *instances.Fleet, isWorker func(*corev1.Pod) bool, now time.Time) time.Duration {
	for _, took := range fleet.Joined {
		s.boot = took
	}
	awaited := sets.New[string]()
	for _, i := range fleet.All {
		switch phase := i.Facts.Phase; {
		case phase == plan.Joining:
			awaited.Insert(i.ID)
		case phase == plan.InService && s.awaited.Has(i.ID):
			first := slices.IndexFunc(i.Pods, func(pod *corev1.Pod) bool { return isWorker(pod) && pods.Ready(pod) })
			if first < 0 {
				awaited.Insert(i.ID)
				continue
			}
			// The time in which no worker was wanted on the node is no part of a start.
			s.podStart = max(now.Sub(times.Latest(i.InServiceSince(), i.Pods[first].CreationTimestamp.Time)), time.Nanosecond)
		}
	}
	s.awaited = awaited
	return cmp.Or(s.boot, usualBoot) + cmp.Or(s.podStart, usualPodStart)
}
