package workers

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/observe/feeds"
	"github.com/ebbtide-io/ebbtide/internal/observe/pods"
)

const (
	// maxDoubtsStored keeps status small.
	maxDoubtsStored = 250
	// startSlack is how far two readings may differ on when one job began.
	startSlack = 250 * time.Millisecond
)

// Forgotten remembers the workers that may be running a job of which their broker
// has lost its record. The broker shows them idle, and is not believed.
type Forgotten struct {
	doubts map[types.UID]v1alpha1.Doubt
	// unlisted is for the workers that an earlier process had no room to store.
	unlisted *v1alpha1.Doubt
	// handled has the time of each queue's last loss that has been acted on.
	handled map[string]time.Time
}

// NewForgotten carries on from what Status returned, which may be nil.
func NewForgotten(status *v1alpha1.ForgottenJobs) *Forgotten {
	f := &Forgotten{doubts: map[types.UID]v1alpha1.Doubt{}, handled: map[string]time.Time{}}
	if status != nil {
		f.unlisted = status.Unlisted
		for _, worker := range status.Workers {
			f.doubts[worker.UID] = worker.Doubt
		}
	}
	return f
}

// Review doubts the workers that were busy at each new loss, drops the doubts that
// evidence has settled, and has the census call the remaining workers unknown.
func (f *Forgotten) Review(c *Census, maxJobDuration time.Duration, now time.Time) {
	if c.workload.Traits().OneJob || c.workload.Asked() || c.workload.Annotated() {
		// These workers are not seen through a broker.
		f.doubts, f.unlisted = map[types.UID]v1alpha1.Doubt{}, nil
		return
	}
	for _, q := range c.queues {
		for _, loss := range q.Losses {
			if loss.NoticedAt.After(f.handled[q.Name]) {
				f.handled[q.Name] = loss.NoticedAt
				f.suspect(c, q, loss)
			}
		}
	}
	standing := map[types.UID]v1alpha1.Doubt{}
	c.forgotten = map[types.UID]string{}
	for _, pod := range c.workers {
		doubt, doubted := f.doubtOf(pod)
		if !doubted {
			continue
		}
		until := endOf(doubt, maxJobDuration)
		if now.After(until) || stoppedSince(pod, doubt.Since.Time) || c.cameFree(pod, doubt) {
			continue
		}
		standing[pod.UID] = doubt
		c.forgotten[pod.UID] = fmt.Sprintf("queue %s lost its record of running jobs at %s, so worker %s may still be running one: waiting until %s at the latest",
			doubt.Queue, doubt.Since.UTC().Format(time.RFC3339), pod.Name, until.UTC().Format(time.RFC3339))
	}
	f.doubts, f.unlisted = standing, nil
}

func (f *Forgotten) doubtOf(pod *corev1.Pod) (v1alpha1.Doubt, bool) {
	doubt, listed := f.doubts[pod.UID]
	if !listed && f.unlisted != nil && !pod.CreationTimestamp.After(f.unlisted.Since.Time) {
		return *f.unlisted, true
	}
	return doubt, listed
}

// suspect doubts each worker that the reading before a loss did not show idle,
// unless the broker still has its jobs. Without such a reading it doubts them all.
func (f *Forgotten) suspect(c *Census, q feeds.State, loss feeds.Loss) {
	doubt := v1alpha1.Doubt{Queue: q.Name, Since: stored(loss.NoticedAt), SeenAt: stored(loss.NoticedAt)}
	if loss.RelearnsWithin > 0 {
		doubt.RelearnedBy = new(stored(loss.NoticedAt.Add(loss.RelearnsWithin)))
	}
	before, after := c.of(), c.of(q)
	if loss.Before != nil {
		before, doubt.SeenAt = c.of(feeds.State{Name: q.Name, Reading: *loss.Before}), stored(loss.Before.At)
	}
	for _, pod := range c.workers {
		was := before.Activity(pod)
		// A source that waits for workers to report again may be showing its own memory.
		kept := doubt.RelearnedBy == nil && loss.Before != nil && sameJobs(was, after.Activity(pod), loss.Before.At)
		stayedIdle := was.Idle() && !loss.Glanced
		if stayedIdle || kept || pod.Spec.NodeName == "" {
			continue
		}
		doubt.Jobs = int32(was.Jobs)
		if earlier, doubted := f.doubtOf(pod); doubted {
			f.doubts[pod.UID] = merge(earlier, doubt)
		} else {
			f.doubts[pod.UID] = doubt
		}
	}
}

// Status returns what NewForgotten needs, or nil if no worker is in doubt.
func (f *Forgotten) Status() *v1alpha1.ForgottenJobs {
	if len(f.doubts) == 0 {
		return nil
	}
	status := &v1alpha1.ForgottenJobs{}
	for _, uid := range slices.Sorted(maps.Keys(f.doubts)) {
		switch doubt := f.doubts[uid]; {
		case len(status.Workers) < maxDoubtsStored:
			status.Workers = append(status.Workers, v1alpha1.DoubtedWorker{UID: uid, Doubt: doubt})
		case status.Unlisted == nil:
			status.Unlisted = &doubt
		default:
			*status.Unlisted = merge(*status.Unlisted, doubt)
		}
	}
	return status
}

// merge returns a doubt that lasts as long as both.
func merge(a, b v1alpha1.Doubt) v1alpha1.Doubt {
	if a.Since.After(b.Since.Time) {
		a, b = b, a
	}
	b.Jobs = max(a.Jobs, b.Jobs)
	if a.RelearnedBy == nil {
		b.RelearnedBy = nil
	}
	return b
}

// endOf is when a doubt lapses without evidence.
func endOf(doubt v1alpha1.Doubt, maxJobDuration time.Duration) time.Time {
	end := doubt.Since.Add(maxJobDuration)
	if doubt.RelearnedBy != nil && doubt.RelearnedBy.Time.Before(end) {
		return doubt.RelearnedBy.Time
	}
	return end
}

// sameJobs reports whether a worker is seen to hold all that it held at a
// given time: no fewer jobs, and the same one as the newest.
func sameJobs(was, is Activity, at time.Time) bool {
	return !was.Since.IsZero() && is.Jobs >= was.Jobs && is.Since.Before(at) && is.Since.Sub(was.Since).Abs() <= startSlack
}

// cameFree reports whether the broker shows a job in each of the worker's slots,
// which leaves none for a forgotten one. A job from before the loss proves
// nothing: an old snapshot brings back jobs that have finished.
func (c *Census) cameFree(pod *corev1.Pod, doubt v1alpha1.Doubt) bool {
	if doubt.RelearnedBy != nil || c.OldestReading().Before(doubt.SeenAt.Time) {
		return false
	}
	is := c.reported[pod.UID]
	full := is.jobs >= max(c.workload.JobsEach(), int(doubt.Jobs))
	return full && (is.since.IsZero() || is.since.After(doubt.SeenAt.Time))
}

// stoppedSince reports whether none of a pod's containers has run since before the
// given time. One restart is not enough, because it may be a sidecar's.
func stoppedSince(pod *corev1.Pod, since time.Time) bool {
	mayHaveLasted := func(container corev1.ContainerStatus) bool {
		if running := container.State.Running; running != nil {
			return !running.StartedAt.After(since)
		}
		return container.State.Terminated == nil
	}
	containers := pod.Status.ContainerStatuses
	return pods.Finished(pod) || len(containers) > 0 && !slices.ContainsFunc(containers, mayHaveLasted)
}

// stored rounds a time as the API server does, so that status compares equal to what was written.
func stored(t time.Time) metav1.Time {
	return metav1.NewTime(t).Rfc3339Copy()
}
