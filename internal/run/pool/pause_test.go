package pool

import (
	"errors"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/decide/plan"
	"github.com/ebbtide-io/ebbtide/internal/observe/facts"
	"github.com/ebbtide-io/ebbtide/internal/observe/feeds"
	"github.com/ebbtide-io/ebbtide/internal/observe/instances"
	"github.com/ebbtide-io/ebbtide/internal/observe/workers"
	"github.com/ebbtide-io/ebbtide/internal/present/status"
)

// wellPool has one node and one worker, twelve seconds before nine o'clock.
func wellPool() *status.Pass {
	spec := &v1alpha1.WorkerPoolSpec{Workers: v1alpha1.Workers{Deployment: "render"}}
	ready := &corev1.Pod{Status: corev1.PodStatus{
		Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
	}}
	return &status.Pass{Observation: &plan.Observation{}, Seen: &facts.Pool{
		Subject: facts.Subject{Clock: instances.Clock{Spec: spec, Now: time.Date(2026, 1, 5, 8, 59, 48, 0, time.UTC)}, Queues: []feeds.State{{}}},
		Fleet:   &instances.Fleet{All: []*instances.Instance{{Facts: plan.Node{Phase: plan.InService, Settled: true, LiveWorkers: 1}}}},
		Sets:    facts.Sets{{Workload: workers.Of(spec)[0], Pods: []*corev1.Pod{ready}}},
	}}
}

func TestAPoolRestsForAsLongAsItHasStayedTheSame(t *testing.T) {
	for unchanged, want := range map[time.Duration]time.Duration{0: quietPause, 20 * time.Second: 20 * time.Second, time.Hour: longestPause} {
		if got := pauseWhileQuiet(wellPool(), unchanged); got != want {
			t.Errorf("after %s it rests for %s, want %s", unchanged, got, want)
		}
	}
}

func TestALargePoolRestsUntilItsStatusIsDue(t *testing.T) {
	p := wellPool()
	p.Seen.Sets[0].Pods = slices.Repeat(p.Seen.Sets[0].Pods, largePool+1)
	if got := pauseWhileQuiet(p, time.Hour); got != status.Heartbeat {
		t.Errorf("it rests for %s, want %s", got, status.Heartbeat)
	}
}

func TestATimerKeepsAPoolFromResting(t *testing.T) {
	node := func(p *status.Pass) *plan.Node { return &p.Seen.Fleet.All[0].Facts }
	for name, start := range map[string]func(*status.Pass){
		"a post can go stale":        func(p *status.Pass) { p.Seen.Queues[0].Pushed = true },
		"a queue is unknown":         func(p *status.Pass) { p.Seen.Queues[0].Err = errors.New("down") },
		"a hold can end":             func(p *status.Pass) { p.Observation.Hold = new(1) },
		"a roll stands":              func(p *status.Pass) { p.Observation.Roll = &plan.Roll{} },
		"a forecast fades":           func(p *status.Pass) { p.Seen.Spec.ForecastSpares = true },
		"a node may need repair":     func(p *status.Pass) { node(p).Phase = plan.Unavailable },
		"a node is being filled":     func(p *status.Pass) { node(p).Settled = false },
		"a node has no worker":       func(p *status.Pass) { node(p).LiveWorkers = 0 },
		"a doubt can lapse":          func(p *status.Pass) { node(p).Unknown = "forgotten" },
		"a job waits":                func(p *status.Pass) { p.Seen.Sets[0].Facts.Waiting = 1 },
		"pods cannot be created":     func(p *status.Pass) { p.Seen.Sets[0].Controller.CannotCreate = "quota" },
		"a worker is not Ready":      func(p *status.Pass) { p.Seen.Sets[0].Pods[0].Status.Conditions = nil },
		"a worker has had SIGTERM":   func(p *status.Pass) { p.Seen.Sets[0].Pods[0].DeletionTimestamp = &metav1.Time{} },
		"the workers must be probed": func(p *status.Pass) { p.Seen.Sets[0].BusyFrom = &v1alpha1.BusyFrom{HTTP: &v1alpha1.BusyFromHTTP{}} },
	} {
		p := wellPool()
		if start(p); pauseWhileQuiet(p, time.Hour) != quietPause {
			t.Errorf("%s, and the pool rests for %s", name, pauseWhileQuiet(p, time.Hour))
		}
	}
}

func TestARestEndsWhenAScheduleBeginsOrEnds(t *testing.T) {
	for _, start := range []string{"0 9 * * *", "0 8 * * *"} {
		p := wellPool()
		p.Seen.Spec.Schedules = []v1alpha1.Schedule{{Start: start, Duration: metav1.Duration{Duration: time.Hour}, TimeZone: "UTC"}}
		if got := pauseWhileQuiet(p, time.Hour); got != 12*time.Second {
			t.Errorf("with an hour from %q it rests for %s, want 12s", start, got)
		}
	}
}
