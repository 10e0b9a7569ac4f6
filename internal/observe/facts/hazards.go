package facts

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/observe/cluster"
	"github.com/ebbtide-io/ebbtide/internal/observe/groups"
	"github.com/ebbtide-io/ebbtide/internal/observe/instances"
	"github.com/ebbtide-io/ebbtide/providers"
)

// assessHazards sets each group's settings against what the cluster shows, to find
// those that can cost a job.
func assessHazards(ctx context.Context, p *Pool) error {
	var common providers.Circumstances
	if slices.ContainsFunc(p.Groups, func(g *groups.Group) bool { return len(g.Last.Value.Hazards) > 0 }) {
		runs, err := p.View.RunsClusterAutoscaler(ctx)
		if err != nil {
			return err
		}
		marked := p.Fleet.Any(func(i *instances.Instance) bool { return i.Node != nil && cluster.MarkedByClusterAutoscaler(i.Node) })
		common = providers.Circumstances{ClusterAutoscaler: runs || marked, WorkerOutside: workerOutside(p)}
	}
	shielded := !p.Sets.Any(func(w *Workers) bool { return !w.Exposure.None() && !w.Exposure.Pending() })
	for _, g := range p.Groups {
		exposure, circumstances := noticeExposure(g, p.Fleet), common
		circumstances.Unprotected = len(exposure) > 0 || g.ProtectionFailing(p.Now)
		circumstances.UpgradeWaits = shielded && g.Last.Value.Upgrade.Spares(p.Spec.ScaleDown.MaxJobDuration.Duration)
		g.Hazards = slices.Concat(exposure, g.Last.Value.Hazards.Given(circumstances))
	}
	return nil
}

// noticeExposure looks for an instance that has workers and cannot be protected yet. The
// group loses no node meanwhile. It is a hazard once a later reading has confirmed it.
func noticeExposure(g *groups.Group, fleet *instances.Fleet) providers.Hazards {
	for _, i := range fleet.All {
		if i.Group != g || !i.Exposed || len(i.Workers) == 0 {
			continue
		}
		g.Exposed = fmt.Sprintf("%s has workers, and cannot get scale-in protection until the cloud puts it in service", i)
		if slices.ContainsFunc(i.Workers, func(pod *corev1.Pod) bool { return startedBeforeReading(pod, g) }) {
			return providers.Hazards{{
				Reason: v1alpha1.ReasonLaunchUnprotected, Severity: v1alpha1.HazardRisk,
				Message: "a node runs workers while its instance is still pending, when scale-in protection does not hold",
				Fix:     "complete the launch lifecycle hook before the kubelet starts",
			}}
		}
	}
	return nil
}

// workerOutside reports whether a worker runs on a node that no group listed, although each was read since.
func workerOutside(p *Pool) bool {
	inside := sets.New[string]()
	for _, i := range p.Fleet.All {
		inside.Insert(i.Facts.Name)
	}
	for _, node := range p.Fleet.Departing {
		inside.Insert(node.Name)
	}
	return slices.ContainsFunc(p.Sets.Pods(), func(pod *corev1.Pod) bool {
		mayBeNew := slices.ContainsFunc(p.Groups, func(g *groups.Group) bool { return !startedBeforeReading(pod, g) })
		return !inside.Has(pod.Spec.NodeName) && pod.DeletionTimestamp == nil && !mayBeNew
	})
}

func startedBeforeReading(pod *corev1.Pod, g *groups.Group) bool {
	// Timestamps are rounded down to the second.
	return pod.Status.Phase == corev1.PodRunning && pod.Status.StartTime != nil && g.Last.Err == nil &&
		pod.Status.StartTime.Add(time.Second).Before(g.Last.Started)
}
