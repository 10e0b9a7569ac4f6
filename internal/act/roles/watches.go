package roles

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/config/adapters"
	"github.com/ebbtide-io/ebbtide/internal/observe/cloud"
	"github.com/ebbtide-io/ebbtide/internal/observe/cluster"
)

// followGroups looks again at the Nodes that a read of a group concerns. It runs
// before the first pass.
func (l *Labeler) followGroups(ctx context.Context, q queue) error {
	follow := func(change cloud.Change) {
		if change.Outcome {
			l.addEveryNode(ctx, q)
			return
		}
		for _, instance := range slices.Concat(change.Arrived, change.Departed) {
			l.addClaims(ctx, instance, q)
		}
	}
	if l.config.Groups != nil {
		l.config.Groups.Subscribe(follow)
	}
	l.config.Roster.Subscribe(follow)
	l.config.Roster.Subscribe(func(cloud.Change) { l.addAnonymous(ctx, q) })
	return nil
}

// nodes looks at each Node that changes, and follows which Nodes claim which instances.
// A claim that ends may leave a Node as the only claimant.
func (l *Labeler) nodes() handler.EventHandler {
	itself := &handler.EnqueueRequestForObject{}
	providerID := func(node client.Object) string { return node.(*corev1.Node).Spec.ProviderID }
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) {
			itself.Create(ctx, e, q)
			if !e.IsInInitialList {
				l.lookFor(providerID(e.Object))
			}
		},
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
			itself.Update(ctx, e, q)
			if providerID(e.ObjectOld) != providerID(e.ObjectNew) {
				l.lookFor(providerID(e.ObjectNew))
			}
		},
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) {
			itself.Delete(ctx, e, q)
			if instance, known := adapters.InstanceName(providerID(e.Object)); known {
				l.addClaims(ctx, instance, q)
				l.addAnonymous(ctx, q)
			} else {
				// It may have claimed any instance, by its name.
				l.addEveryNode(ctx, q)
			}
		},
	}
}

// lookFor has groups read early if none of them lists a new Node's instance.
func (l *Labeler) lookFor(providerID string) {
	instance, known := adapters.InstanceName(providerID)
	if known && l.config.Groups != nil && len(l.config.Groups.UsersOf(instance)) == 0 {
		l.config.Groups.RefreshSoon()
	}
	if providerID == "" || known && len(l.config.Roster.UsersOf(instance)) == 0 {
		l.config.Roster.RefreshSoon()
	}
}

// everyNode answers a change of a rule. Which Nodes it used to cover is not known.
func (l *Labeler) everyNode() handler.EventHandler {
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, _ event.CreateEvent, q queue) { l.addEveryNode(ctx, q) },
		UpdateFunc: func(ctx context.Context, _ event.UpdateEvent, q queue) { l.addEveryNode(ctx, q) },
		DeleteFunc: func(ctx context.Context, _ event.DeleteEvent, q queue) { l.addEveryNode(ctx, q) },
	}
}

func edited() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool { return cluster.Edited(e.ObjectOld, e.ObjectNew) }}
}

func changesForce() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return inForce(e.ObjectOld.(*v1alpha1.WorkerPool)) != inForce(e.ObjectNew.(*v1alpha1.WorkerPool))
	}}
}

func (l *Labeler) addClaims(ctx context.Context, instance string, q queue) {
	nodes, err := l.view.NodesClaiming(instance)
	addNodes(ctx, q, nodes, err)
}

func (l *Labeler) addAnonymous(ctx context.Context, q queue) {
	nodes, err := l.view.AnonymousNodes()
	addNodes(ctx, q, nodes, err)
}

func (l *Labeler) addEveryNode(ctx context.Context, q queue) {
	nodes, err := l.view.AllNodes()
	addNodes(ctx, q, nodes, err)
}

func addNodes(ctx context.Context, q queue, nodes []*corev1.Node, err error) {
	if err != nil {
		log.FromContext(ctx).Error(err, "Could not tell which Nodes a change concerns")
	}
	for _, node := range nodes {
		q.Add(requestFor(node.Name))
	}
}
