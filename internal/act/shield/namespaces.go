package shield

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/observe/cluster"
)

// Edits tells one reader that some pool has been made, edited or deleted.
type Edits chan struct{}

// WatchEdits must be called before the cache starts.
func WatchEdits(ctx context.Context, watches cache.Informers) (Edits, error) {
	edits := make(Edits, 1)
	return edits, cluster.OnChange(ctx, watches, &v1alpha1.WorkerPool{}, func(before, after *v1alpha1.WorkerPool) {
		if before != nil && after != nil && !cluster.Edited(before, after) {
			return
		}
		select {
		case edits <- struct{}{}:
		default:
		}
	})
}

// await waits for an edit, or for so long. It returns false once the context has ended.
func (e Edits) await(ctx context.Context, longest time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-e:
	case <-time.After(longest):
	}
	return ctx.Err() == nil
}

// workerNamespaces are in order.
func workerNamespaces(ctx context.Context, view cluster.View) ([]string, error) {
	pools, err := view.Pools(ctx)
	var namespaces []string
	for i := range pools {
		for _, set := range pools[i].Spec.Sets() {
			namespaces = append(namespaces, set.Namespace)
		}
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces), err
}
