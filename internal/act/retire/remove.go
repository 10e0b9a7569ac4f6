package retire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ebbtide-io/ebbtide/drain"
	"github.com/ebbtide-io/ebbtide/internal/config/adapters"
	"github.com/ebbtide-io/ebbtide/internal/observe/groups"
	"github.com/ebbtide-io/ebbtide/internal/observe/instances"
	"github.com/ebbtide-io/ebbtide/internal/present/metrics"
	"github.com/ebbtide-io/ebbtide/providers"
)

// remover has the clouds terminate instances by name. It is the only type that does.
type remover struct{ *Round }

// remove is for callers that have just seen, live, that nothing runs on the instances.
func (r remover) remove(ctx context.Context, due []*instances.Instance) error {
	var errs []error
	for _, g := range r.Seen.Groups {
		if own := slices.DeleteFunc(slices.Clone(due), func(i *instances.Instance) bool { return i.Group != g }); len(own) > 0 {
			errs = append(errs, r.removeFrom(ctx, g, own))
		}
	}
	return errors.Join(errs...)
}

func (r remover) removeFrom(ctx context.Context, g *groups.Group, due []*instances.Instance) error {
	ids := make([]string, len(due))
	for n, i := range due {
		ids[n] = i.ID
	}
	outcome := groups.Removal{From: g.Last.Value.Size, To: g.Last.Value.Size - len(ids)}
	var failures map[string]error
	unreached := g.Write(ctx, func(ctx context.Context, provider providers.Provider) error {
		call := metrics.StartCall(g.Name, metrics.Remove)
		failures = provider.Remove(ctx, ids)
		_ = call.End(errors.Join(slices.Collect(maps.Values(failures))...))
		return nil
	})
	// A call can fail and yet take effect, so only the read after it is believed.
	confirmed := unreached == nil && g.Last.Err == nil

	var errs []error
	now := time.Now()
	for _, i := range due {
		err := cmp.Or(unreached, failures[i.ID])
		refused := errors.Is(err, providers.ErrRefused)
		i.Retirement.Asked(!refused && !errors.Is(err, providers.ErrBusy), now)
		removal := instances.Removal{Node: i.Node, Message: fmt.Sprintf("Removed %s from %s: %s", i, g.Name, i.RemovalReason())}
		switch {
		//guard:removal-confirmed always 2
		case confirmed && !g.Last.Value.Holds(i.ID):
			i.Retirement.Pending, i.Retirement.Done = nil, true
			r.announce(ctx, removal)
			errs = append(errs, r.deleteNode(ctx, i))
		//guard:doubt-refusal always 3
		case confirmed && refused && !i.Retirement.MayBeDying(now):
			outcome.Refusal = err
			errs = append(errs, r.undo(ctx, i, err))
			continue
		case err != nil:
			outcome.Unclear, i.Retirement.Waiting = err, "removing the instance: "+err.Error()
			continue
		default:
			i.Retirement.Waiting, i.Retirement.Pending = "waiting for the cloud to show the instance terminating", &removal
			g.Cloud.RefreshSoon()
		}
		if i.Facts.Launched && !r.Request.Chose(i.ID) {
			outcome.NeverJoined = i.String()
		}
	}
	g.Removed(outcome, now)
	return errors.Join(append(errs, groups.WriteError("removing instances of", g.Name, cmp.Or(outcome.Unclear, outcome.Refusal)))...)
}

// announce is for a removal that the cloud shows.
func (r remover) announce(ctx context.Context, removal instances.Removal) {
	r.Events.Announce(ctx, removal.Node, "Removed", removal.Message)
	if removal.Node == nil {
		return
	}
	if mark, _ := drain.MarkOf(removal.Node); mark != nil {
		metrics.NodeRetired(r.Seen.Name, time.Since(mark.Since))
	}
}

// deleteNode leaves the Node to a new instance that has taken the name. The next
// pass finds it an orphan, and releases it.
func (r remover) deleteNode(ctx context.Context, i *instances.Instance) error {
	heir, listed := i.Group.Last.Value.Instance(i.Name)
	//guard:node-left-to-heir never
	inherited := listed && heir.ID != i.ID
	if i.Node == nil || inherited {
		return nil
	}
	return failed("deleting", i, r.drainer().DeleteNode(ctx, i.Node))
}

// undo follows the cloud's refusal, which is the one thing that ends a committed removal.
func (r remover) undo(ctx context.Context, i *instances.Instance, refusal error) error {
	reason := "the cloud did not remove it: " + refusal.Error()
	if i.Retirement.Pending = nil; i.Node == nil {
		r.Request.Keep(i.ID, reason)
		return nil
	}
	return fencer(r).giveUp(ctx, i, reason)
}

// abandon removes the plan's instances that have no Node. The cache cannot vouch
// that a Node does not exist, so the API server is asked.
func (r remover) abandon(ctx context.Context) error {
	var due []*instances.Instance
	for _, action := range r.Plan.Abandon {
		if i := r.Seen.Fleet.ByID[action.Instance]; r.barred(i) && !r.Seen.Now.Before(i.Retirement.NotBefore) {
			i.Retirement.Reason, i.Retirement.NotBefore = "it has no Node, and is "+action.Reason, r.Seen.Now.Add(instances.ConfirmPause)
			due = append(due, i)
		}
	}
	if len(due) == 0 {
		return nil
	}
	live, err := r.API.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing Nodes: %w", err)
	}
	return r.remove(ctx, unregistered(due, live.Items))
}

// barred reports whether the instance can no longer register, or there is no policy to see to that.
func (r remover) barred(i *instances.Instance) bool {
	//guard:bar-before-removal always
	return r.Stored == nil || !r.Gate.Installed() || r.Seen.Bars.Holds(i.Name, r.Stored.Barred, r.Seen.Now)
}

// unregistered returns the instances that none of the Nodes can be.
func unregistered(due []*instances.Instance, nodes []corev1.Node) []*instances.Instance {
	var anonymous []*corev1.Node
	registered := sets.New[string]()
	for _, node := range nodes {
		if adapters.Anonymous(node.Spec.ProviderID) {
			anonymous = append(anonymous, &node)
		}
		name, _ := adapters.InstanceName(node.Spec.ProviderID)
		registered.Insert(name)
	}
	//guard:live-list-of-nodes instead: return due
	return slices.DeleteFunc(due, func(i *instances.Instance) bool { return registered.Has(i.Name) || i.MayBeAmong(anonymous) != "" })
}
