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
	// Heartbeat is how often an unchanged status is written, so that a reader can tell a quiet pool from a dead controller.
	Heartbeat = time.Minute
)

// Writer writes one pool's status when it is worth a write.
type Writer struct {
	Client client.StatusClient
	// Behind says that the last status has yet to be written.
	Behind bool
	// ChangedAt is when status last differed from what was stored, or was first seen.
	ChangedAt time.Time

	writtenAt time.Time
}

// Write returns the pool as it was written, or nil if it was not.
func (w *Writer) Write(ctx context.Context, pool *v1alpha1.WorkerPool, status *v1alpha1.WorkerPoolStatus, say events.Recorder, now time.Time) (*v1alpha1.WorkerPool, error) {
	before := &pool.Status
	w.Behind = !equality.Semantic.DeepEqual(withoutCheckpoints(*before), withoutCheckpoints(*status))
	if w.Behind || w.ChangedAt.IsZero() {
		w.ChangedAt = now
	}
	// The labeler, the commands and scale-in protection wait for these.
	urgent := before.ObservedGeneration != status.ObservedGeneration || AnswersDiffer(before, status)
	age := now.Sub(w.writtenAt)
	due := age >= Heartbeat || w.Behind && age >= writePause
	if !urgent && !due {
		return nil, nil
	}

	updated := (&v1alpha1.WorkerPool{ObjectMeta: pool.ObjectMeta, Spec: pool.Spec, Status: *status}).DeepCopy()
	updated.Status.UpdatedAt = new(metav1.NewTime(now))
	if err := w.Client.Status().Update(ctx, updated); cluster.UnlessStale(err) != nil {
		return nil, fmt.Errorf("writing status: %w", err)
	} else if err != nil {
		return nil, nil
	}
	w.writtenAt, w.Behind = now, false
	announceChanges(ctx, before, status, say)
	return updated, nil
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
