package retire

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ebbtide-io/ebbtide/drain"
	"github.com/ebbtide-io/ebbtide/internal/decide/request"
	"github.com/ebbtide-io/ebbtide/internal/observe/cluster"
	"github.com/ebbtide-io/ebbtide/internal/observe/instances"
)

// StandalonePrefix begins the name under which "ebbtide scale-down --selector" marks nodes.
// No resource can have such a name, so a controller can tell whose marks are whose.
const StandalonePrefix = "scale-down:"

// orphanCleaner ends the retirements of marked Nodes that belong to none of the pool's instances.
type orphanCleaner struct{ *Round }

func (o orphanCleaner) settle(ctx context.Context) error {
	var errs []error
	for _, node := range o.Seen.Fleet.Orphans {
		if err := cluster.UnlessStale(o.settleOne(ctx, node)); err != nil {
			errs = append(errs, fmt.Errorf("ending the retirement of node %s: %w", node.Name, err))
		}
	}
	return errors.Join(errs...)
}

// settleOne finishes a retirement whose instance is gone, and undoes one that
// cannot be finished. A committed removal that cannot be confirmed keeps its
// fence, because the cloud may be taking the machine.
func (o orphanCleaner) settleOne(ctx context.Context, node *corev1.Node) error {
	mark, _ := drain.MarkOf(node)
	fleet, g := o.Seen.Fleet, o.Seen.Groups.Named(mark.Group)
	committed := mark.Phase == drain.Removing
	unread, worthWaiting := g != nil && !g.Last.Known, o.Active && !o.BackingOut
	switch {
	case unread && (committed || worthWaiting):
		return nil
	case !committed && slices.ContainsFunc(fleet.Departing, func(n *corev1.Node) bool { return n.UID == node.UID }):
		return nil
	case !committed && o.BackingOut:
		return o.release(ctx, node, request.Withdrawn)
	case !committed:
		return o.release(ctx, node, "it is no longer one of the pool's nodes")
	//guard:orphan-still-held never 2
	case g == nil || g.Last.Value.Holds(mark.Instance):
		return nil
	//guard:orphan-of-heir never
	case fleet.Any(func(i *instances.Instance) bool { return i.Node != nil && i.Node.UID == node.UID }):
		return o.release(ctx, node, "another instance has taken its name")
	default:
		return o.drainer().DeleteNode(ctx, node)
	}
}

func (o orphanCleaner) release(ctx context.Context, node *corev1.Node, reason string) error {
	if o.KeepFenced {
		return nil
	}
	if _, err := o.drainer().Release(ctx, node); err != nil {
		return err
	}
	o.Events.Announce(ctx, node, "Released", fmt.Sprintf("Returned node %s to service: %s", node.Name, reason))
	return nil
}

// ReleaseAllOf undoes the retirements of a pool that went in spite of its finalizer.
func ReleaseAllOf(ctx context.Context, pool string, view cluster.View, api kubernetes.Interface) error {
	if strings.HasPrefix(pool, StandalonePrefix) {
		return nil
	}
	marked, err := view.NodesRetiredBy(pool)
	errs := []error{err}
	for _, node := range marked {
		if mark, _ := drain.MarkOf(node); mark.Phase == drain.Removing {
			log.FromContext(ctx).Info("Leaving a node cordoned: its pool is gone, and its instance may be terminating", "node", node.Name)
			continue
		}
		_, err := drain.New(api, time.Now).Release(ctx, node)
		errs = append(errs, cluster.UnlessStale(err))
	}
	return errors.Join(errs...)
}
