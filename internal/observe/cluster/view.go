package cluster

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
)

func addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	return errors.Join(
		indexPrograms(ctx, indexer),
		index(ctx, indexer, &storagev1.VolumeAttachment{}, byNode, func(attachment *storagev1.VolumeAttachment) []string {
			return []string{attachment.Spec.NodeName}
		}),
	)
}

func index[T client.Object](ctx context.Context, indexer client.FieldIndexer, kind T, name string, keys func(T) []string) error {
	return indexer.IndexField(ctx, kind, name, func(object client.Object) []string { return keys(object.(T)) })
}

// View answers questions from the cache. What it returns shares memory with
// the cache, and must be copied before it is changed.
type View struct {
	Cache client.Reader
	// Stores are needed only for their own methods.
	Stores
}

// Pools returns every WorkerPool.
func (v View) Pools(ctx context.Context) ([]v1alpha1.WorkerPool, error) {
	var list v1alpha1.WorkerPoolList
	err := v.Cache.List(ctx, &list, client.UnsafeDisableDeepCopy)
	return list.Items, err
}

// NodeRoles returns every NodeRole.
func (v View) NodeRoles(ctx context.Context) ([]v1alpha1.NodeRole, error) {
	var list v1alpha1.NodeRoleList
	err := v.Cache.List(ctx, &list, client.UnsafeDisableDeepCopy)
	return list.Items, err
}

// Node returns nil if there is none of the name.
func (v View) Node(ctx context.Context, name string) *corev1.Node {
	node := &corev1.Node{}
	if v.Cache.Get(ctx, client.ObjectKey{Name: name}, node, client.UnsafeDisableDeepCopy) != nil {
		return nil
	}
	return node
}

// VolumesOn counts the volumes attached to a node. Its status and the
// VolumeAttachments describe the same volumes, and either may lag.
func (v View) VolumesOn(ctx context.Context, node *corev1.Node) (int, error) {
	var list storagev1.VolumeAttachmentList
	err := v.Cache.List(ctx, &list, client.MatchingFields{byNode: node.Name}, client.UnsafeDisableDeepCopy)
	return max(len(list.Items), len(node.Status.VolumesAttached)), err
}
