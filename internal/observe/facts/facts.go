// Package facts puts together all that is known of one pool at one moment, from the
// cache and the background readers. It makes no request, and decides nothing.
package facts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/drain"
	"github.com/ebbtide-io/ebbtide/internal/config/adapters"
	"github.com/ebbtide-io/ebbtide/internal/decide/plan"
	"github.com/ebbtide-io/ebbtide/internal/observe/cloud"
	"github.com/ebbtide-io/ebbtide/internal/observe/cluster"
	"github.com/ebbtide-io/ebbtide/internal/observe/feeds"
	"github.com/ebbtide-io/ebbtide/internal/observe/groups"
	"github.com/ebbtide-io/ebbtide/internal/observe/instances"
	"github.com/ebbtide-io/ebbtide/internal/observe/pods"
	"github.com/ebbtide-io/ebbtide/internal/observe/probes"
	"github.com/ebbtide-io/ebbtide/internal/observe/workers"
)

// Config is what a pool is observed with.
type Config struct {
	View   cluster.View
	Groups *cloud.Registry
	// NewProbes returns what asks the workers of one set.
	NewProbes func() *probes.Set
	// Self is the controller's own pod, whose node it does not retire.
	Self types.NamespacedName
}

// Owner identifies a pool, or a command that stands for one, in its marks.
type Owner struct {
	Name string
	UID  types.UID
}

// Subject is a pool's spec at one moment, and what only the caller can read.
type Subject struct {
	instances.Clock
	// Queues are the readings of the spec's queues.
	Queues []feeds.State
	// Others are the cluster's other pools.
	Others []v1alpha1.WorkerPool
	// WasInConflict says that the last pass did nothing, since something else scales the pool.
	WasInConflict bool
	// Shield says why the shield does not cover the workers of a namespace, if it does not.
	Shield func(namespace string) plan.Problem
}

// Observer follows one pool from pass to pass.
type Observer struct {
	config Config
	owner  Owner
	groups groups.Set
	// stored is the groups' status from before this process.
	stored    []v1alpha1.NodeGroupStatus
	instances *instances.Tracker
	sets      *setTracker
	loads     loadTracker
}

// NewObserver carries on from a pool's status.
func NewObserver(config Config, owner Owner, stored *v1alpha1.WorkerPoolStatus) *Observer {
	return &Observer{
		config: config, owner: owner, stored: slices.Clone(stored.NodeGroups),
		instances: instances.NewTracker(config.View, owner.Name, stored),
		sets:      newSetTracker(config, owner.Name, stored),
		loads:     loadTracker{self: config.Self},
	}
}

// Close ends the calls to workers.
func (o *Observer) Close() { o.sets.close() }

// Store puts in status what NewObserver needs. Status must have an entry for each of spec.workerSets.
func (o *Observer) Store(status *v1alpha1.WorkerPoolStatus) {
	o.instances.Store(status)
	o.sets.store(status)
}

// Observe returns the pool as it is now.
func (o *Observer) Observe(ctx context.Context, subject Subject) (_ *Pool, err error) {
	o.groups = o.groups.Observe(o.config.Groups, o.owner.Name, subject.Spec, o.stored, subject.Now)
	p := &Pool{Owner: o.owner, Subject: subject, View: o.config.View, Groups: o.groups, Spared: o.instances.Spared, Bars: o.instances.Bars}
	if p.Fleet, err = o.instances.Observe(ctx, p.Groups, subject.Clock); err != nil {
		return nil, err
	}
	for _, g := range p.Groups {
		g.WatchSize(p.Fleet.Any(func(i *instances.Instance) bool { return i.Group == g && i.Retirement.Pending != nil }), subject.Now)
	}
	if p.budgets, err = readBudgets(ctx, p.View); err != nil {
		return nil, err
	}
	if err = o.sets.observe(ctx, p); err != nil {
		return nil, err
	}
	o.loads.observe(p)
	return p, assessHazards(ctx, p)
}

func readBudgets(ctx context.Context, view cluster.View) (pods.Budgets, error) {
	var list policyv1.PodDisruptionBudgetList
	err := view.Cache.List(ctx, &list, client.UnsafeDisableDeepCopy)
	return pods.NewBudgets(list.Items), err
}

// Pool is one pool at one moment.
type Pool struct {
	Owner
	Subject
	View cluster.View

	Groups groups.Set
	Fleet  *instances.Fleet
	Spared instances.Spared
	Bars   instances.Bars
	Sets   Sets
	// Hosts are the Nodes that the workers are expected on, by name.
	Hosts map[string]*corev1.Node
	// Disowned are the pods that the pool has marked or paused, and that an edit has since left out of its sets.
	Disowned []*corev1.Pod

	budgets pods.Budgets
}

// Observation describes the pool to the plan.
func (p *Pool) Observation() plan.Observation {
	seen := plan.Observation{
		Groups: p.Groups.Facts(p.Now),
		Nodes:  make([]plan.Node, len(p.Fleet.All)),
		//guard:unknown-queue-stops-shrinking zero 1
		InputUnknown: cmp.Or(p.QueueProblem().Message, p.Groups.Unreadable().Message),
		SizeUnknown:  p.Groups.SizeUnknown(),
	}
	for _, w := range p.Sets {
		seen.Workers = append(seen.Workers, w.Facts)
	}
	for n, i := range p.Fleet.All {
		seen.Nodes[n] = i.Facts
	}
	return seen
}

// Starting reports whether the first read of some queue or group is still under way, and none has failed.
func (p *Pool) Starting() bool {
	return plan.Worst(p.QueueProblem(), p.Groups.Unreadable()).Pending()
}

// QueueProblem says which queue has no current reading.
func (p *Pool) QueueProblem() plan.Problem { return queueProblem(p.Queues) }

func queueProblem(queues []feeds.State) (pending plan.Problem) {
	for _, q := range queues {
		switch {
		case errors.Is(q.Err, feeds.ErrPending):
			pending = plan.Problem{Reason: v1alpha1.ReasonPending, Message: fmt.Sprintf("queue %s is not read yet", q.Name)}
		case q.Err != nil:
			return plan.Problem{Reason: v1alpha1.ReasonQueueUnknown, Message: fmt.Sprintf("queue %s is unknown: %v", q.Name, q.Err)}
		}
	}
	return pending
}

// CloudProblem says which group cannot be read or changed, or which instance cannot be
// matched to a Node. Such an instance counts as supply, and joinTimeout does not replace it.
func (p *Pool) CloudProblem() plan.Problem {
	found := p.Groups.Problem(p.Now)
	for _, i := range p.Fleet.All {
		if f := &i.Facts; f.MayBe != "" && f.Phase == plan.Joining && p.Now.Sub(f.JoiningSince) >= p.Spec.JoinTimeout.Duration {
			return plan.Worst(found, plan.Problem{Reason: v1alpha1.ReasonNodeWithoutProviderID, Message: fmt.Sprintf(
				"%s has no Node, unless it is %s, which has no provider ID of its cloud: set the kubelet's --provider-id, or remove the instance", i, f.MayBe)})
		}
	}
	return found
}

// SharedGroup names a group that another pool has too. alias is another name of one of this pool's groups.
func (p *Pool) SharedGroup(other *v1alpha1.WorkerPool, alias string) string {
	for _, spec := range other.Spec.NodeGroups {
		if name := adapters.GroupName(spec); p.Groups.Named(name) != nil || name == alias {
			return name
		}
	}
	return ""
}

// SharedWorkers returns a set whose workers another pool has too, or nil.
func (p *Pool) SharedWorkers(other *v1alpha1.WorkerPool) *Workers {
	for _, theirs := range workers.Of(&other.Spec) {
		if i := slices.IndexFunc(p.Sets, func(w *Workers) bool { return w.Overlaps(theirs.Kind) }); i >= 0 {
			return p.Sets[i]
		}
	}
	return nil
}

// Paused reports whether this pool may have paused a pod that is staying.
func (p *Pool) Paused(pod *corev1.Pod) bool {
	return p.Sets.Any(func(w *Workers) bool { return w.Paused(pod) })
}

// AnyPaused reports whether some pod has yet to be resumed.
func (p *Pool) AnyPaused() bool {
	return slices.ContainsFunc(p.Disowned, p.Paused) || p.Sets.Any(func(w *Workers) bool { return w.Probes.Pausing() || slices.ContainsFunc(w.Pods, w.Paused) })
}

// AtStake is what --force would still have to end on an instance.
func (p *Pool) AtStake(instance string) plan.Cost {
	return p.Sets.CostOf(drain.AtStake(p.Fleet.ByID[instance].Pods, p.Sets, p.Now)...)
}
