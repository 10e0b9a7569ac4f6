// Package instances follows the machines of a pool. The cloud says which there are, the
// cluster which Node each has, and a Life works out where each stands.
package instances

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ebbtide-io/ebbtide/drain"
	"github.com/ebbtide-io/ebbtide/internal/decide/plan"
	"github.com/ebbtide-io/ebbtide/internal/observe/groups"
	"github.com/ebbtide-io/ebbtide/providers"
)

// Instance is a machine of the pool that is not terminating, as one pass sees it.
type Instance struct {
	providers.Instance
	*Life
	Group *groups.Group
	// Facts are what the plan is told of it.
	Facts plan.Node

	// Node is nil unless exactly one Node claims the instance.
	Node *corev1.Node
	// Mark is nil unless this pool is retiring the instance.
	Mark *drain.Mark
	// Pods are those on the Node, in order of name. Workers are the pool's own that still count.
	Pods, Workers []*corev1.Pod
	// UnseenTooLong says that an unknown worker has held up its retirement for drainTimeout.
	UnseenTooLong bool

	writes *nodeWrites
}

func (i *Instance) String() string {
	if i.Node == nil {
		return "instance " + i.ID
	}
	return fmt.Sprintf("node %s (%s)", i.Node.Name, i.ID)
}

// Wrote takes a version of its Node that the cache may not have yet.
func (i *Instance) Wrote(node *corev1.Node) {
	i.Node = i.writes.keep(node, i.Node)
}

// StoppingSince is when the node was closed to new workers so that its own can be
// stopped, or zero if it is open.
func (i *Instance) StoppingSince() time.Time {
	if i.Mark != nil {
		return i.Mark.Since
	}
	return i.Retirement.RelabelingSince
}

// CouldServe reports whether the node is in service, or would be if it were released.
// That its required DaemonSets are gone may be the drain's own doing.
func (i *Instance) CouldServe() bool {
	if i.Facts.Phase != plan.Retiring {
		return i.Facts.Phase == plan.InService
	}
	fit := Ready(i.Node) && goingAway(i.Node) == "" && startingUp(i.Node) == "" && !i.Mark.WasCordoned
	return fit && !i.Facts.Launched && i.Facts.Broken == "" && i.Facts.Fault.None() && i.Retirement.Pending == nil
}

// RemovalReason is why ebbtide is removing the instance.
func (i *Instance) RemovalReason() string {
	if i.Mark != nil {
		return i.Mark.Reason
	}
	return i.Retirement.Reason
}

// Fleet is a pool's instances at one moment.
type Fleet struct {
	All  []*Instance
	ByID map[string]*Instance

	// Departing are the Nodes of instances that are terminating.
	Departing []*corev1.Node
	// Orphans are Nodes with this pool's mark that belong to none of its instances. A
	// crash, an edit of the pool or the cloud itself can each leave one.
	Orphans []*corev1.Node
	// Removed are the removals that the cloud has shown since the last pass.
	Removed []Removal
	// Joined has the time that each instance took which has just come into service.
	Joined []time.Duration
	// Twins says that two of the pool's groups have the same instances.
	Twins string
}

// Any reports whether some instance passes the test.
func (f *Fleet) Any(test func(*Instance) bool) bool { return slices.ContainsFunc(f.All, test) }

// AnyStopping reports whether the workers of some node are being stopped.
func (f *Fleet) AnyStopping() bool {
	return f.Any(func(i *Instance) bool { return !i.StoppingSince().IsZero() })
}

// HasOrphan reports whether the Node of this name is an orphan.
func (f *Fleet) HasOrphan(name string) bool {
	return slices.ContainsFunc(f.Orphans, func(node *corev1.Node) bool { return node.Name == name })
}
