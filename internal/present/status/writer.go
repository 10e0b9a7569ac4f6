package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/observe/cluster"
	"github.com/ebbtide-io/ebbtide/internal/present/events"
)

const (
	// writePause keeps a lively queue from writing status on every reading.
	writePause = 500 * time.Millisecond
	// countsPausePerNode spaces the writes that only renew counts, since each holds the whole list of nodes.
	// At 1,000 nodes that is 10 s, and some job ends every second.
	countsPausePerNode = 10 * time.Millisecond
	// Heartbeat is how often an unchanged status is written, so that a reader can tell a quiet pool from a dead controller.
	Heartbeat = time.Minute
)

// Writer writes one pool's status when it is worth a write.
type Writer struct {
	Client client.StatusClient
	// DueAt is when the last status is to be written. It is zero if that is what is stored.
	DueAt time.Time
	// ChangedAt is when status last differed from what was stored, or was first seen.
	ChangedAt time.Time

	writtenAt time.Time
}

// Write returns the pool as it was written, or nil if it was not.
func (w *Writer) Write(ctx context.Context, pool *v1alpha1.WorkerPool, status *v1alpha1.WorkerPoolStatus, say events.Recorder, now time.Time) (*v1alpha1.WorkerPool, error) {
	before := &pool.Status
	pause, differs := pauseBetween(before, status)
	if differs || w.ChangedAt.IsZero() {
		w.ChangedAt = now
	}
	if w.DueAt = (time.Time{}); differs {
		w.DueAt = w.writtenAt.Add(pause)
	}
	if now.Sub(w.writtenAt) < pause {
		return nil, nil
	}

	updated := (&v1alpha1.WorkerPool{ObjectMeta: pool.ObjectMeta, Spec: pool.Spec, Status: *status}).DeepCopy()
	updated.Status.UpdatedAt = new(metav1.NewTime(now))
	if err := w.Client.Status().Update(ctx, updated); cluster.UnlessStale(err) != nil {
		return nil, fmt.Errorf("writing status: %w", err)
	} else if err != nil {
		return nil, nil
	}
	w.writtenAt, w.DueAt = now, time.Time{}
	announceChanges(ctx, before, status, say)
	return updated, nil
}

// pauseBetween is the least time between the writes of two statuses.
func pauseBetween(a, b *v1alpha1.WorkerPoolStatus) (_ time.Duration, differ bool) {
	switch {
	case a.ObservedGeneration != b.ObservedGeneration || AnswersDiffer(a, b):
		// The labeler, the commands and scale-in protection wait for these.
		return 0, true
	case !equality.Semantic.DeepEqual(withoutCounts(*a), withoutCounts(*b)):
		return writePause, true
	case !equality.Semantic.DeepEqual(withoutCheckpoints(*a), withoutCheckpoints(*b)):
		return max(writePause, time.Duration(len(b.Nodes))*countsPausePerNode), true
	}
	return Heartbeat, false
}

// AnswersDiffer reports whether two statuses differ in what is acted on only once it is
// stored: the answers to a person's requests, and the instances to protect.
func AnswersDiffer(a, b *v1alpha1.WorkerPoolStatus) bool {
	return !slices.Equal(a.Protected, b.Protected) || a.Refreshed != b.Refreshed || !equality.Semantic.DeepEqual(a.Verification, b.Verification) ||
		!equality.Semantic.DeepEqual(a.ScaleDown, b.ScaleDown) || !equality.Semantic.DeepEqual(a.Roll, b.Roll)
}

// withoutCheckpoints drops what changes with every reading, and is worth no write
// of its own: an older checkpoint shows a loss too.
func withoutCheckpoints(status v1alpha1.WorkerPoolStatus) v1alpha1.WorkerPoolStatus {
	status.Queues = slices.Clone(status.Queues)
	for i := range status.Queues {
		status.Queues[i].Checkpoint = ""
	}
	return status
}

// withoutCounts also drops what changes whenever a job comes or goes. Nothing is decided by it.
func withoutCounts(status v1alpha1.WorkerPoolStatus) v1alpha1.WorkerPoolStatus {
	status = withoutCheckpoints(status)
	status.Decision, status.Jobs, status.Nodes, status.Workers = "", nil, nil, nil
	for i := range status.Queues {
		status.Queues[i].Waiting, status.Queues[i].Running = nil, nil
	}
	status.Conditions, status.WorkerSets = slices.Clone(status.Conditions), slices.Clone(status.WorkerSets)
	for i := range status.Conditions {
		status.Conditions[i].Message = ""
	}
	for i := range status.WorkerSets {
		set := &status.WorkerSets[i]
		set.Decision, set.Jobs, set.Workers = "", nil, nil
	}
	return status
}

// announceChanges logs a new decision, and raises an Event for a new problem.
func announceChanges(ctx context.Context, before, after *v1alpha1.WorkerPoolStatus, say events.Recorder) {
	if before.Decision != after.Decision {
		log.FromContext(ctx).V(1).Info("Decided", "decision", after.Decision)
	}
	if roll := after.Roll; roll != nil && roll.Halted != "" && (before.Roll == nil || before.Roll.Halted == "") {
		say.Warn(ctx, nil, "RollHalted", "The roll has halted: "+roll.Halted)
	}
	change := func(kind string) (was, is *metav1.Condition) {
		return cmp.Or(meta.FindStatusCondition(before.Conditions, kind), &metav1.Condition{}), meta.FindStatusCondition(after.Conditions, kind)
	}
	for _, alarm := range []string{v1alpha1.ConditionJobsAtRisk, v1alpha1.ConditionJobsOverdue} {
		if was, is := change(alarm); is.Status == metav1.ConditionTrue && is.Message != was.Message {
			say.Warn(ctx, nil, is.Type, is.Message)
		}
	}
	if was, is := change(v1alpha1.ConditionNodesUnused); is.Status == metav1.ConditionTrue && is.Reason != was.Reason {
		say.Warn(ctx, nil, is.Type, is.Message)
	}
	switch was, is := change(v1alpha1.ConditionReady); {
	case is.Reason == was.Reason:
	case is.Status == metav1.ConditionFalse:
		say.Warn(ctx, nil, is.Reason, is.Message)
	case is.Status == metav1.ConditionTrue:
		say.Announce(ctx, nil, "Ready", "The pool is ready, in mode "+is.Reason)
	}
}
