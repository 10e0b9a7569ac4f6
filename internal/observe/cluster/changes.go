package cluster

import (
	"context"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// OnChange calls changed for each object of a kind that is added, updated or deleted. Of before
// and after, the one that does not exist is nil.
func OnChange[T client.Object](ctx context.Context, c cache.Informers, kind T, changed func(before, after T)) error {
	informer, err := c.GetInformer(ctx, kind)
	if err != nil {
		return err
	}
	// client-go's handlers are untyped.
	notify := func(before, after any) {
		if missed, ok := before.(toolscache.DeletedFinalStateUnknown); ok {
			before = missed.Obj
		}
		was, existed := before.(T)
		if is, exists := after.(T); existed || exists {
			changed(was, is)
		}
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: func(object any) { notify(nil, object) }, UpdateFunc: notify, DeleteFunc: func(object any) { notify(object, nil) },
	})
	return err
}

// Edited reports whether an object has another spec, or was deleted and made again while the watch was down.
func Edited(before, after metav1.Object) bool {
	return before.GetGeneration() != after.GetGeneration() || before.GetUID() != after.GetUID()
}

// MoreThanHeartbeat passes over the reports in which a kubelet says that nothing has changed, of which
// 1,000 Nodes make 200 a minute. The cache has dropped their time, so only the version is left to differ.
func MoreThanHeartbeat() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return !sameNode(e.ObjectOld.(*corev1.Node), e.ObjectNew.(*corev1.Node))
	}}
}

// sameNode compares what trimNode keeps.
func sameNode(a, b *corev1.Node) bool {
	return a.UID == b.UID && a.DeletionTimestamp.Equal(b.DeletionTimestamp) && maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Annotations, b.Annotations) &&
		reflect.DeepEqual(&a.Spec, &b.Spec) && a.Status.NodeInfo == b.Status.NodeInfo && slices.Equal(a.Status.Conditions, b.Status.Conditions) &&
		slices.Equal(a.Status.VolumesAttached, b.Status.VolumesAttached) && sameResources(a.Status.Allocatable, b.Status.Allocatable)
}

func sameResources(a, b corev1.ResourceList) bool {
	return maps.EqualFunc(a, b, resource.Quantity.Equal)
}
