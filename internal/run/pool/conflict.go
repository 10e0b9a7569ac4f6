package pool

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/decide/plan"
	"github.com/ebbtide-io/ebbtide/internal/observe/cloud"
	"github.com/ebbtide-io/ebbtide/internal/observe/cluster"
	"github.com/ebbtide-io/ebbtide/internal/observe/facts"
)

// findConflict finds whatever else scales a pool's groups or workers.
func findConflict(pool *v1alpha1.WorkerPool, seen *facts.Pool, registry *cloud.Registry) plan.Problem {
	if seen.Fleet.Twins != "" {
		return plan.Problem{Reason: v1alpha1.ReasonSharedNodeGroup, Message: seen.Fleet.Twins}
	}
	for i, w := range seen.Sets {
		if seen.Sets[:i].Any(func(other *facts.Workers) bool { return other.Overlaps(w.Kind) }) {
			return plan.Problem{Reason: v1alpha1.ReasonSharedWorkload, Message: fmt.Sprintf("two of the pool's sets name %s", w)}
		}
	}
	aliases := map[string]string{}
	for _, g := range seen.Groups {
		maps.Copy(aliases, registry.Aliases(g.Cloud))
	}
	for _, other := range olderThan(pool, seen.Others) {
		if group := seen.SharedGroup(other, aliases[other.Name]); group != "" {
			return plan.Problem{Reason: v1alpha1.ReasonSharedNodeGroup, Message: fmt.Sprintf("the older pool %s also has %s", other.Name, group)}
		}
		if shared := seen.SharedWorkers(other); shared != nil {
			return plan.Problem{Reason: v1alpha1.ReasonSharedWorkload, Message: fmt.Sprintf("the older pool %s also has %s", other.Name, shared)}
		}
	}
	return cmp.Or(seen.Groups.Conflict(seen.Now), seen.Sets.Problem(func(w *facts.Workers) plan.Problem { return w.Autoscaler }))
}

// olderThan returns the oldest first.
func olderThan(pool *v1alpha1.WorkerPool, others []v1alpha1.WorkerPool) (older []*v1alpha1.WorkerPool) {
	for i := range others {
		if cluster.ByAge(&others[i], pool) <= 0 {
			older = append(older, &others[i])
		}
	}
	slices.SortFunc(older, cluster.ByAge)
	return older
}
