package roles

import (
	"context"
	"errors"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/observe/cloud"
	"github.com/ebbtide-io/ebbtide/internal/observe/cluster"
)

const (
	concurrentNodes = 8
	passTimeout     = 30 * time.Second

	// gather lets a burst of nodes share one write of a NodeRole's status.
	gather = 250 * time.Millisecond
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Register adds the labeler to a manager.
func Register(mgr manager.Manager, config Config) (*Labeler, error) {
	l := &Labeler{config: config, view: cluster.View{Cache: config.Client, Stores: config.Stores}, findings: findings{byNode: map[string][]ruleFinding{}, summaries: map[string]summary{}}}
	return l, errors.Join(l.registerForNodes(mgr), l.registerForNodeRoles(mgr))
}

func (l *Labeler) registerForNodes(mgr manager.Manager) error {
	b := builder.ControllerManagedBy(mgr).Named("roles").
		WithOptions(options(concurrentNodes)).
		WithLogConstructor(cluster.Logging(mgr.GetLogger(), "node")).
		WatchesRawSource(source.Func(l.followGroups)).
		Watches(&corev1.Node{}, l.nodes(), builder.WithPredicates(cluster.MoreThanHeartbeat())).
		Watches(&v1alpha1.NodeRole{}, l.everyNode(), builder.WithPredicates(edited()))
	if l.config.Groups != nil {
		b = b.Watches(&v1alpha1.WorkerPool{}, l.everyNode(), builder.WithPredicates(predicate.Or(edited(), changesForce())))
	}
	return b.Complete(reconcile.Func(l.reconcileNode))
}

func (l *Labeler) registerForNodeRoles(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).
		For(&v1alpha1.NodeRole{}).
		WithOptions(options(1)).
		WithLogConstructor(cluster.Logging(mgr.GetLogger(), "noderole")).
		WatchesRawSource(source.Func(l.followFindings)).
		Complete(reconcile.Func(l.reconcileNodeRole))
}

func options(concurrency int) controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: concurrency,
		ReconciliationTimeout:   passTimeout,
		NewQueue:                cluster.NewQueue,
		// A node without its role is paid for and useless, so retries stay frequent.
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, 10*time.Second),
	}
}

// followFindings has a NodeRole's status written when there is something new to say.
func (l *Labeler) followFindings(_ context.Context, q queue) error {
	l.findings.subscribe(func(rule string) {
		if name, isNodeRole := strings.CutPrefix(rule, nodeRolePrefix); isNodeRole {
			q.AddAfter(requestFor(name), gather)
		}
	})
	l.config.Roster.Subscribe(func(change cloud.Change) {
		for _, name := range change.Users {
			q.AddAfter(requestFor(name), gather)
		}
	})
	return nil
}

func requestFor(name string) reconcile.Request {
	return reconcile.Request{NamespacedName: client.ObjectKey{Name: name}}
}
