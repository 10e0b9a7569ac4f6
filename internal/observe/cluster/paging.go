package cluster

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
)

// newInformer has Nodes and pods listed a page at a time, and trims each page as it comes. Where the API
// server cannot stream a list, an informer would otherwise hold them all in full before it trimmed any.
func newInformer(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	switch kind.(type) {
	case *corev1.Node, *corev1.Pod:
		source = paged(toolscache.ToListerWatcherWithContext(source))
	}
	return toolscache.NewSharedIndexInformer(source, kind, resync, indexers)
}

func paged(source toolscache.ListerWatcherWithContext) toolscache.ListerWatcher {
	return &toolscache.ListWatch{
		WatchFuncWithContext: source.WatchWithContext,
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			if options.Limit > 0 {
				// The API server ignores the limit of a list at version 0. This asks for the newest state.
				options.ResourceVersion = ""
			}
			page, err := source.ListWithContext(ctx, options)
			if err == nil {
				trimPage(page)
			}
			return page, err
		},
	}
}

// trimPage leaves objects that the informer's own transform trims again, to no further effect.
func trimPage(page runtime.Object) {
	switch page := page.(type) {
	case *corev1.NodeList:
		for i := range page.Items {
			page.Items[i].ManagedFields = nil
			trimNode(&page.Items[i])
		}
	case *corev1.PodList:
		for i := range page.Items {
			page.Items[i].ManagedFields = nil
			trimPod(&page.Items[i])
		}
	}
}
