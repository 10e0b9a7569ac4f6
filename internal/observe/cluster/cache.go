// Package cluster is the controller's view of Kubernetes: what it caches, how
// that is indexed, and whether the API server can be reached.
package cluster

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/observe/kinds"
)

// PoolLabel names the pool for which an object was created.
const PoolLabel = "ebbtide.io/pool"

// Scheme returns the kinds that ebbtide reads and writes.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(v1alpha1.AddToScheme(scheme))
	return scheme
}

// CacheOptions limits the cache to what the controller reads.
func CacheOptions(namespace string) cache.Options {
	own := map[string]cache.Config{namespace: {}}
	ofPool, err := labels.Parse(PoolLabel)
	utilruntime.Must(err)
	return cache.Options{
		// A kind that Prepare forgot would otherwise block a reconcile while it syncs.
		ReaderFailOnMissingInformer: true,
		NewInformer:                 newInformer,
		DefaultTransform:            cache.TransformStripManagedFields(),
		ByObject: map[client.Object]cache.ByObject{
			&corev1.Secret{}:     {Namespaces: own},
			&corev1.ConfigMap{}:  {Namespaces: own, Label: ofPool},
			&corev1.Pod{}:        {Transform: trimming(podTrimmer())},
			&corev1.Node{}:       {Transform: trimming(nodeTrimmer())},
			&appsv1.Deployment{}: {Transform: trimming(trimDeployment)},
			&appsv1.DaemonSet{}:  {Transform: trimming(trimDaemonSet)},
		},
	}
}

// Prepare and IndexAll register every kind and index before the cache starts. No controller
// runs until all of them have synced, so a list that fails can never be
// mistaken for an empty one.
func Prepare(ctx context.Context, c cache.Cache) error {
	if err := inform(ctx, c, &v1alpha1.NodeRole{}, &v1alpha1.WorkerPool{}, &corev1.Secret{}, &corev1.ConfigMap{}); err != nil {
		return err
	}
	return PrepareForDraining(ctx, c)
}

// PrepareForDraining is the part of Prepare that retiring nodes needs. It has none
// of ebbtide's own kinds, and no Secrets.
func PrepareForDraining(ctx context.Context, c cache.Cache) error {
	if err := inform(ctx, c, append(kinds.ControllerTypes(), &policyv1.PodDisruptionBudget{}, &autoscalingv2.HorizontalPodAutoscaler{})...); err != nil {
		return err
	}
	return addIndexes(ctx, c)
}

// PrepareForRoles is the part of Prepare that NodeRoles need.
func PrepareForRoles(ctx context.Context, c cache.Cache) error {
	return inform(ctx, c, &v1alpha1.NodeRole{})
}

func inform(ctx context.Context, c cache.Cache, types ...client.Object) error {
	for _, kind := range types {
		if _, err := c.GetInformer(ctx, kind); meta.IsNoMatchError(err) {
			return fmt.Errorf("%w: apply the CRDs in deploy/chart/crds first", err)
		} else if err != nil {
			return err
		}
	}
	return nil
}
