package cluster

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// MoreThanHeartbeat passes over the reports in which a kubelet says that nothing has changed, of which
// 1,000 Nodes make 200 a minute. The cache has dropped their time, so only the version is left to differ.
func MoreThanHeartbeat() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, after := e.ObjectOld.(*corev1.Node), e.ObjectNew.(*corev1.Node)
		meta := before.ObjectMeta
		meta.ResourceVersion = after.ResourceVersion
		return !reflect.DeepEqual(&meta, &after.ObjectMeta) || !reflect.DeepEqual(&before.Spec, &after.Spec) || !reflect.DeepEqual(&before.Status, &after.Status)
	}}
}
