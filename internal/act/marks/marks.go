// Package marks annotates busy workers, so that whatever picks a pod or a node to remove picks
// an idle one. A mark lags behind its job, so no job's safety rests on it.
package marks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"

	"github.com/ebbtide-io/ebbtide/internal/observe/cluster"
	"github.com/ebbtide-io/ebbtide/internal/observe/facts"
	"github.com/ebbtide-io/ebbtide/internal/observe/pods"
)

// However short the jobs are, a pool writes no more marks than this.
const perSecond, burst = 20, 50

// values has every mark. The first has a ReplicaSet delete other pods first. The others
// keep Karpenter and Cluster Autoscaler off the node.
var values = map[string]string{corev1.PodDeletionCost: pods.CostOfBusy, pods.DoNotDisrupt: "true", pods.SafeToEvict: "false"}

var everyKey = slices.Sorted(maps.Keys(values))

// Wanted is the marks that one pod should have.
type Wanted struct {
	Pod  *corev1.Pod
	Keys []string
}

// Of returns the marks that a pool's pods should have. With on false, they should have none.
func Of(ctx context.Context, seen *facts.Pool, on bool) (all []Wanted) {
	for _, pod := range seen.Disowned {
		all = append(all, Wanted{Pod: pod})
	}
	m := marker{Pool: seen, stopping: sets.New[string](), drifted: driftedHosts(ctx, seen)}
	for _, i := range seen.Fleet.All {
		if !i.StoppingSince().IsZero() {
			m.stopping.Insert(i.Facts.Name)
		}
	}
	for _, w := range seen.Sets {
		all = slices.Grow(all, len(w.Pods))
		for _, pod := range w.Pods {
			if !on {
				all = append(all, Wanted{Pod: pod})
			} else if keys, settled := m.keysFor(w, pod); settled {
				all = append(all, Wanted{pod, keys})
			}
		}
	}
	return all
}

// driftedHosts is empty if Karpenter's records cannot be read. Its nodes then drift only once they are idle.
func driftedHosts(ctx context.Context, seen *facts.Pool) (drifted sets.Set[string]) {
	for _, node := range seen.Hosts {
		if node.Labels[cluster.KarpenterLabel] != "" {
			drifted, _ = seen.View.DriftedNodes(ctx)
			break
		}
	}
	return drifted
}

type marker struct {
	*facts.Pool
	stopping, drifted sets.Set[string]
}

// keysFor returns a worker's marks, or false if they are to stay as they are.
func (m marker) keysFor(w *facts.Workers, pod *corev1.Pod) (keys []string, settled bool) {
	activity, ownNodes := w.Census.Activity(pod), m.Spec.HasNodes()
	switch {
	case !pods.Live(pod) || m.stopping.Has(pod.Spec.NodeName) || pods.StopRequestOf(pod) != nil:
		// A write to a pod that is being stopped could fail its eviction.
		return nil, false
	case ownNodes && (!w.Shield.None() || activity.Jobs == 0 && !activity.Idle()):
		// The right to mark pods comes with the shield.
		return nil, false
	case activity.Idle() || pod.Spec.NodeName == "":
		return nil, true
	}
	if w.Traits().Replicated && !w.Traits().Ordered && activity.Jobs > 0 {
		keys = append(keys, corev1.PodDeletionCost)
	}
	// Karpenter would not begin to replace a drifted node while jobs keep coming. Unmarked, it does
	// so within its own budgets, and the shield holds each eviction back until the job is done.
	if letGo := m.drifted.Has(pod.Spec.NodeName) && w.Exposure.None(); !ownNodes && !letGo {
		keys = append(keys, pods.DoNotDisrupt, pods.SafeToEvict)
	}
	return keys, true
}

// Writer keeps one pool's marks.
type Writer struct {
	// Behind says that some marks were left for later.
	Behind bool

	api   kubernetes.Interface
	pool  string
	limit *rate.Limiter
}

// NewWriter returns a Writer for the named pool.
func NewWriter(api kubernetes.Interface, pool string) *Writer {
	return &Writer{api: api, pool: pool, limit: rate.NewLimiter(perSecond, burst)}
}

// Write changes the marks that are not as wanted.
func (w *Writer) Write(ctx context.Context, all []Wanted) error {
	w.Behind = false
	for _, wanted := range all {
		changes := wanted.changes(w.pool)
		if len(changes) == 0 {
			continue
		}
		if w.Behind = !w.limit.Allow(); w.Behind {
			return nil
		}
		if err := write(ctx, w.api, wanted.Pod, changes); err != nil {
			return err
		}
	}
	return nil
}

// EraseAllOf takes a pool's marks and requests off its pods, once the pool is gone.
func EraseAllOf(ctx context.Context, pool string, view cluster.View, api kubernetes.Interface) error {
	marked, err := view.PodsMarkedBy(pool)
	errs := []error{err}
	for _, pod := range marked {
		changes := Wanted{Pod: pod}.changes(pool)
		if r := pods.StopRequestOf(pod); r != nil && r.Pool == pool {
			maps.Copy(changes, pods.Withdrawal())
		}
		if len(changes) > 0 {
			errs = append(errs, write(ctx, api, pod, changes))
		}
	}
	return errors.Join(errs...)
}

// write spares a pod that has changed, whose cost may be that of a request by now.
func write(ctx context.Context, api kubernetes.Interface, pod *corev1.Pod, changes pods.Annotations) error {
	if _, err := pods.AnnotateUnchanged(ctx, api, pod, changes); cluster.UnlessStale(err) != nil {
		return fmt.Errorf("marking worker %s, for which the chart needs shield.enabled or rbac.pause: %w", pod.Name, err)
	}
	return nil
}

// changes leaves alone a value that somebody else has set.
func (w Wanted) changes(pool string) pods.Annotations {
	if len(w.Keys) == 0 && w.Pod.Annotations[pods.MarkedBy] == "" {
		return pods.Annotations{}
	}
	changes, has := pods.Annotations{}, w.Pod.Annotations
	if owner := has[pods.MarkedBy]; owner != "" && owner != pool {
		return changes
	}
	owned, kept := pods.MarksOf(w.Pod), []string{}
	for _, key := range everyKey {
		ours := slices.Contains(owned, key) && has[key] == values[key]
		switch _, set := has[key]; {
		case !slices.Contains(w.Keys, key):
			if ours {
				changes[key] = nil
			}
		case ours:
			kept = append(kept, key)
		case !set:
			changes[key], kept = new(values[key]), append(kept, key)
		}
	}
	switch {
	case slices.Equal(kept, owned):
	case len(kept) == 0:
		changes[pods.Marks], changes[pods.MarkedBy] = nil, nil
	default:
		changes[pods.Marks], changes[pods.MarkedBy] = new(strings.Join(kept, ",")), &pool
	}
	return changes
}
