// Package pause works out which workers to pause, which to resume, and how lately each must
// have said whether it is busy. Package probes makes the calls.
//
// Whether a worker is paused follows from its node's mark and its own request alone, so it comes right after any crash.
package pause

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ebbtide-io/ebbtide/internal/observe/facts"
	"github.com/ebbtide-io/ebbtide/internal/observe/instances"
	"github.com/ebbtide-io/ebbtide/internal/observe/pods"
	"github.com/ebbtide-io/ebbtide/internal/observe/probes"
)

const (
	// eagerProbe is how often workers are asked while a decision hangs on the answer.
	eagerProbe = 2 * time.Second
	// countingProbe is the routine where they alone tell how many jobs run.
	countingProbe = 10 * time.Second
)

// Terms are what the caller knows beyond the facts.
type Terms struct {
	// Eager says that a decision hangs on which workers are busy.
	Eager bool
	// Active says that the pool may go on with its retirements.
	Active bool
	// MayPause says that somebody is sure to be there to resume a worker.
	MayPause bool
	// Confirm is that of the plan.
	Confirm []string
}

// Give orders, for each set, the calls that the next pass needs.
func Give(seen *facts.Pool, terms Terms) {
	for _, w := range seen.Sets {
		w.Probes.Order(orders(seen, w, terms))
	}
}

func orders(seen *facts.Pool, w *facts.Workers, terms Terms) (orders []probes.Order) {
	o := orderer{Pool: seen, Terms: terms, Workers: w, byNode: map[string]*instances.Instance{}, confirm: map[string]bool{}, requested: map[types.UID]time.Time{}}
	all := w.Pods
	if w == seen.Sets[max(slices.IndexFunc(seen.Sets, func(w *facts.Workers) bool { return w.Pausable() }), 0)] {
		// Nothing says any more how they were paused, so the first set that can pause is the best guess.
		all = slices.Concat(all, slices.DeleteFunc(slices.Clone(seen.Disowned), func(pod *corev1.Pod) bool { return !seen.Paused(pod) }))
	}
	for _, i := range seen.Fleet.All {
		o.byNode[i.Facts.Name] = i
	}
	for _, id := range terms.Confirm {
		o.confirm[id] = true
	}
	for _, r := range w.Requests {
		if r.Queued == "" {
			o.requested[r.Pod] = r.At
		}
	}
	switch {
	case terms.Eager:
		o.routine = w.ProbePause(eagerProbe)
	case !w.Census.CountsRunning() || w.Census.OutcountsQueues():
		o.routine = w.ProbePause(countingProbe)
	default:
		o.routine = w.ProbePause(facts.RoutineProbe)
	}
	for _, pod := range all {
		// A worker that is never asked can only need to be resumed.
		if needsCalls := w.Asked() || w.Paused(pod); !needsCalls || pod.Status.Phase != corev1.PodRunning {
			continue
		}
		if order := o.orderFor(pod); order.Act == probes.Resume || w.Asked() {
			orders = append(orders, order)
		}
	}
	return orders
}

type orderer struct {
	*facts.Pool
	Terms
	Workers *facts.Workers
	byNode  map[string]*instances.Instance
	confirm map[string]bool
	// requested has the time of each request whose stop has begun.
	requested map[types.UID]time.Time
	// routine is how old an answer may be on which nothing hangs.
	routine time.Duration
}

func (o *orderer) orderFor(pod *corev1.Pod) probes.Order {
	w, order := o.Workers, probes.Order{Pod: pod, Act: probes.Ask}
	// Only an idle worker's answer has to be fresh, whatever the pool's size.
	if order.Since = o.Now.Add(-w.ProbePause(eagerProbe)); w.Census.Activity(pod).Idle() {
		order.Since = o.Now.Add(-eagerProbe)
	}
	stoppingSince, host := o.requested[pod.UID], o.byNode[pod.Spec.NodeName]
	if host != nil && host.StoppingSince().After(stoppingSince) {
		stoppingSince = host.StoppingSince()
	}
	stopping := !stoppingSince.IsZero()
	pausable := stopping && w.Pausable() && w.Owns(pod)
	switch {
	case pods.Terminating(pod):
		return order
	//guard:pause-needs-finalizer always 2
	case pausable && o.MayPause:
		//guard:pause use: probes.Ask
		order.Act = probes.Pause
	//guard:resume never
	case !pausable && w.Paused(pod) && !o.mayBeRetiring(pod.Spec.NodeName):
		order.Act = probes.Resume
		return order
	case !stopping && (host == nil || !o.confirm[host.ID]):
		order.Since = o.Now.Add(-o.routine)
	}
	if stoppingSince.After(order.Since) {
		order.Since = stoppingSince
	}
	return order
}

// mayBeRetiring reports whether a node has this pool's mark, and has yet to be
// found in its group. Its workers must not slip a job in meanwhile.
func (o *orderer) mayBeRetiring(node string) bool {
	return o.Active && o.Groups.SizeUnknown() != "" && o.Fleet.HasOrphan(node)
}
