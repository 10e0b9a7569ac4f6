package pool

import (
	"cmp"
	"context"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/drain"
	"github.com/ebbtide-io/ebbtide/internal/config/adapters"
	"github.com/ebbtide-io/ebbtide/internal/observe/cloud"
	"github.com/ebbtide-io/ebbtide/internal/observe/cluster"
	"github.com/ebbtide-io/ebbtide/internal/observe/kinds"
	"github.com/ebbtide-io/ebbtide/internal/observe/workers"
)

const (
	// A pass can wait for a cloud's answer, so there are enough workers for
	// every pool of a large cluster to have its own.
	concurrentPools = 64
	passTimeout     = time.Minute

	// gather lets a burst of changes to pods or nodes share one pass.
	gather = 50 * time.Millisecond
)

type passQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Register adds the pool reconciler to a manager.
func Register(mgr manager.Manager, config Config) error {
	// Nothing is read in the background before the first pass, and the queue is there by then.
	var queue passQueue
	wake := func(pool string, delay time.Duration) { queue.AddAfter(passFor(pool), delay) }
	concerns := concerns{view: config.view(), groups: config.Groups}
	config.Client = cluster.NewScoped(config.Client, config.RESTConfig, func(ctx context.Context, object client.Object) {
		for _, pool := range concerns.poolsOfWorkload(ctx, object) {
			wake(pool, gather)
		}
	})
	r := New(config, wake)
	specOrRequest := builder.WithPredicates(predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}))
	// Each pool's first pass sees the pods that were there at the start.
	sinceStart := builder.WithPredicates(predicate.Funcs{CreateFunc: func(e event.CreateEvent) bool { return !e.IsInInitialList }})
	b := builder.ControllerManagedBy(mgr).
		For(&v1alpha1.WorkerPool{}, specOrRequest).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: concurrentPools,
			ReconciliationTimeout:   passTimeout,
			NewQueue:                cluster.NewQueue,
			// Each failing step has a back-off of its own. One for the whole pass would slow the pool for one node's sake.
			RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](busyPause, busyPause),
		}).
		WithLogConstructor(cluster.Logging(mgr.GetLogger(), "pool")).
		WatchesRawSource(source.Func(func(_ context.Context, q passQueue) error { queue = q; return nil })).
		// A change to one pool can begin or end a conflict with any other.
		Watches(&v1alpha1.WorkerPool{}, waking(gather, concerns.allPools), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&corev1.ConfigMap{}, waking(0, postedTo)).
		Watches(&corev1.Node{}, waking(gather, concerns.poolsOfNode), builder.WithPredicates(cluster.MoreThanHeartbeat())).
		Watches(&corev1.Pod{}, waking(gather, concerns.poolsOfPod), sinceStart).
		Watches(&corev1.Pod{}, handler.Funcs{DeleteFunc: func(_ context.Context, e event.DeleteEvent, _ passQueue) { r.podDeleted(e.Object.(*corev1.Pod)) }}).
		Watches(&autoscalingv2.HorizontalPodAutoscaler{}, waking(gather, concerns.poolsOfAutoscaler))
	for _, kind := range kinds.ControllerTypes() {
		b = b.Watches(kind, waking(gather, concerns.poolsOfWorkload))
	}
	return b.Complete(r)
}

func passFor(pool string) reconcile.Request {
	return reconcile.Request{NamespacedName: client.ObjectKey{Name: pool}}
}

// waking starts a pass, after a delay, for the pools that an object concerns.
func waking[T client.Object](delay time.Duration, concerned func(context.Context, T) []string) handler.EventHandler {
	wake := func(ctx context.Context, object client.Object, queue passQueue) {
		for _, pool := range concerned(ctx, object.(T)) {
			queue.AddAfter(passFor(pool), delay)
		}
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q passQueue) { wake(ctx, e.Object, q) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q passQueue) { wake(ctx, e.ObjectNew, q) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q passQueue) { wake(ctx, e.Object, q) },
	}
}

func postedTo(_ context.Context, reading *corev1.ConfigMap) []string {
	return []string{reading.Labels[cluster.PoolLabel]}
}

// concerns tells which pools a change to an object concerns.
type concerns struct {
	view   cluster.View
	groups *cloud.Registry
}

func (c concerns) allPools(ctx context.Context, _ *v1alpha1.WorkerPool) []string {
	return c.poolsWhose(ctx, func(workers.Workload) bool { return true })
}

func (c concerns) poolsOfNode(_ context.Context, node *corev1.Node) []string {
	instance, _ := adapters.InstanceName(node.Spec.ProviderID)
	pools := c.groups.UsersOf(instance)
	if mark, _ := drain.MarkOf(node); mark != nil {
		pools = append(pools, mark.Owner)
	}
	return pools
}

func (c concerns) poolsOfPod(ctx context.Context, pod *corev1.Pod) []string {
	pools := c.poolsWhose(ctx, func(w workers.Workload) bool { return w.Owns(pod) })
	var node corev1.Node
	if pod.Spec.NodeName != "" && c.view.Cache.Get(ctx, client.ObjectKey{Name: pod.Spec.NodeName}, &node, client.UnsafeDisableDeepCopy) == nil {
		pools = append(pools, c.poolsOfNode(ctx, &node)...)
	}
	return pools
}

// poolsOfWorkload takes a workload, or an object that one controls.
func (c concerns) poolsOfWorkload(ctx context.Context, object client.Object) []string {
	owner := cmp.Or(metav1.GetControllerOfNoCopy(object), &metav1.OwnerReference{Name: object.GetName()})
	names := []string{object.GetName(), owner.Name, cmp.Or(object.GetLabels()[kinds.JobFromLabel], owner.Name)}
	return c.poolsWhose(ctx, func(w workers.Workload) bool {
		return w.Namespace == object.GetNamespace() && slices.Contains(names, w.Ref().Name)
	})
}

func (c concerns) poolsOfAutoscaler(ctx context.Context, autoscaler *autoscalingv2.HorizontalPodAutoscaler) []string {
	return c.poolsWhose(ctx, func(w workers.Workload) bool {
		return w.Namespace == autoscaler.Namespace && w.Ref().Name == autoscaler.Spec.ScaleTargetRef.Name
	})
}

func (c concerns) poolsWhose(ctx context.Context, matches func(workers.Workload) bool) []string {
	pools, err := c.view.Pools(ctx)
	if err != nil {
		// Each pool has its next pass within a minute all the same.
		log.FromContext(ctx).Error(err, "Could not tell which pools a change concerns")
	}
	var names []string
	for i := range pools {
		if slices.ContainsFunc(workers.Of(&pools[i].Spec), matches) {
			names = append(names, pools[i].Name)
		}
	}
	return names
}
