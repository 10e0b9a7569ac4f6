package cluster

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ebbtide-io/ebbtide/drain"
	"github.com/ebbtide-io/ebbtide/internal/config/adapters"
	"github.com/ebbtide-io/ebbtide/internal/observe/pods"
)

const (
	byNode    = "node"
	byAddress = "address"
	byMarker  = "marker"

	byInstance = "instance"
	byRetirer  = "retirer"
	// anonymous stands in the instance index for a Node that names none.
	anonymous = "no instance"
)

// Store is that of an informer, which client-go leaves untyped. It hands out the cached objects
// themselves. A client's List would copy each, and a pass looks up every node and its pods.
type Store interface {
	ByIndex(index, key string) ([]any, error)
}

// Stores are those of the two kinds that a cluster has thousands of.
type Stores struct{ Nodes, Pods Store }

// IndexAll registers the Nodes, the pods and their indexes, before the cache starts.
func IndexAll(ctx context.Context, c cache.Cache) (Stores, error) {
	stores, err := IndexNodes(ctx, c)
	if err == nil {
		stores.Pods, err = storeOf(ctx, c, &corev1.Pod{}, PodIndexers())
	}
	return stores, err
}

// IndexNodes is IndexAll for a process that may not read pods.
func IndexNodes(ctx context.Context, c cache.Cache) (Stores, error) {
	nodes, err := storeOf(ctx, c, &corev1.Node{}, NodeIndexers())
	return Stores{Nodes: nodes}, err
}

func storeOf(ctx context.Context, c cache.Cache, kind client.Object, indexers toolscache.Indexers) (Store, error) {
	informer, err := c.GetInformer(ctx, kind)
	if err != nil {
		return nil, err
	}
	shared, ok := informer.(toolscache.SharedIndexInformer)
	if !ok {
		return nil, fmt.Errorf("the informer of %T is a %T, which has no single store", kind, informer)
	}
	return shared.GetIndexer(), shared.AddIndexers(indexers)
}

func by[T client.Object](keys func(T) []string) toolscache.IndexFunc {
	return func(object any) ([]string, error) { return keys(object.(T)), nil }
}

func lookUp[T client.Object](store Store, index, key string) ([]T, error) {
	objects, err := store.ByIndex(index, key)
	found := make([]T, len(objects))
	for i, object := range objects {
		found[i] = object.(T)
	}
	return found, err
}

// NodeIndexers are the indexes of the Nodes' store.
func NodeIndexers() toolscache.Indexers {
	return toolscache.Indexers{byInstance: by(claims), byRetirer: by(retirers)}
}

func claims(node *corev1.Node) []string {
	if adapters.Anonymous(node.Spec.ProviderID) {
		return []string{anonymous}
	}
	name, _ := adapters.InstanceName(node.Spec.ProviderID)
	return []string{name}
}

func retirers(node *corev1.Node) []string {
	if mark, _ := drain.MarkOf(node); mark != nil {
		return []string{mark.Owner}
	}
	return nil
}

// AllNodes returns every Node. The index of namespaces has them under the empty one.
func (s Stores) AllNodes() ([]*corev1.Node, error) {
	return lookUp[*corev1.Node](s.Nodes, toolscache.NamespaceIndex, "")
}

// NodesClaiming returns the Nodes whose provider ID names the instance.
func (s Stores) NodesClaiming(instanceName string) ([]*corev1.Node, error) {
	return lookUp[*corev1.Node](s.Nodes, byInstance, instanceName)
}

// AnonymousNodes returns the Nodes that could be any instance.
func (s Stores) AnonymousNodes() ([]*corev1.Node, error) { return s.NodesClaiming(anonymous) }

// NodesRetiredBy returns the Nodes marked by a pool of this name.
func (s Stores) NodesRetiredBy(pool string) ([]*corev1.Node, error) {
	return lookUp[*corev1.Node](s.Nodes, byRetirer, pool)
}

// PodIndexers are the indexes of the pods' store, beside the one by namespace that every informer has.
func PodIndexers() toolscache.Indexers {
	return toolscache.Indexers{
		byNode:    by(func(pod *corev1.Pod) []string { return []string{pod.Spec.NodeName} }),
		byAddress: by(addressBuckets),
		byMarker:  by(markers),
	}
}

func addressBuckets(pod *corev1.Pod) []string {
	keys := pods.Addresses(pod)
	for i := range keys {
		keys[i] = bucket(keys[i])
	}
	return keys
}

// bucket lets addresses share the entries of their index. With one entry each,
// the index would take more memory than the pods.
func bucket(address string) string {
	const buckets = 512
	return strconv.Itoa(int(crc32.ChecksumIEEE([]byte(address)) % buckets))
}

// markers names the pools that have marked or paused the pod, or have a request for it.
func markers(pod *corev1.Pod) (pools []string) {
	for _, key := range []string{pods.MarkedBy, pods.PausedBy} {
		if pool := pod.Annotations[key]; pool != "" {
			pools = append(pools, pool)
		}
	}
	if request := pods.StopRequestOf(pod); request != nil {
		pools = append(pools, request.Pool)
	}
	return pools
}

// PodsOn returns the pods that are bound to a node.
func (s Stores) PodsOn(node string) ([]*corev1.Pod, error) { return s.pods(byNode, node) }

// PodsIn returns the pods of a namespace.
func (s Stores) PodsIn(namespace string) ([]*corev1.Pod, error) {
	return s.pods(toolscache.NamespaceIndex, namespace)
}

// PodsMarkedBy returns the pods that the named pool has marked or paused, or has a request for.
func (s Stores) PodsMarkedBy(pool string) ([]*corev1.Pod, error) { return s.pods(byMarker, pool) }

// PodsKnownAs returns the pods, of any namespace, with this name or IP.
func (s Stores) PodsKnownAs(nameOrIP string) ([]*corev1.Pod, error) {
	near, err := s.pods(byAddress, bucket(nameOrIP))
	return slices.DeleteFunc(near, func(pod *corev1.Pod) bool { return !slices.Contains(pods.Addresses(pod), nameOrIP) }), err
}

func (s Stores) pods(index, key string) ([]*corev1.Pod, error) {
	return lookUp[*corev1.Pod](s.Pods, index, key)
}
