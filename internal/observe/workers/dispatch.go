package workers

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ebbtide-io/ebbtide/internal/decide/plan"
	"github.com/ebbtide-io/ebbtide/internal/observe/kinds"
	"github.com/ebbtide-io/ebbtide/internal/observe/pods"
)

const (
	// A pod that fails so soon after it was given its node has failed at once.
	atOnce = 2 * time.Minute
	// The wait after such failures doubles with each round of them.
	firstJobBackoff, longestJobBackoff = 2 * time.Second, 5 * time.Minute
	// failingAfter is how many rounds in a row are more than bad luck.
	failingAfter = 3
)

// Dispatcher works out how many waiting messages have no Job on its way. A count cannot say which
// message a Job takes, so each Job stands for one waiting message until it is seen to have taken
// one, or has had startsWithin to do so. After a crash none has been seen to, which errs on the side of too few.
type Dispatcher struct {
	// claimed are the Jobs that have been seen to take their message.
	claimed sets.Set[types.UID]
	// waiting and running are those of the last readings, if read is set.
	waiting, running int
	read             bool
	// seenDead is when each holder was first seen to be gone.
	seenDead map[heldBy]time.Time
}

// dispatched is one Job, as its pods show it.
type dispatched struct {
	uid types.UID
	// startedAt is zero while it has no pod that runs or has succeeded.
	startedAt time.Time
	finished  bool
	// named says that a queue names it as the holder of a message.
	named bool
	// mayTake says that it has started, and that the readings are too early to be sure that it has taken one.
	mayTake bool
}

// Observe returns what is due, and says so if the Jobs keep failing.
func (d *Dispatcher) Observe(c *Census, jobs *kinds.Jobs, now time.Time) (_ *plan.Dispatch, failing string) {
	all := describeJobs(c, jobs.All)
	waiting, running := total(c.tallies, 0)
	waiting = max(waiting-d.unconfirmed(c, now), 0)
	unsplit := slices.ContainsFunc(c.tallies, func(t tally) bool { return t.unsplit })
	allowance, readAt := max(c.workload.startsWithin(), fetchAllowanceUncounted), c.OldestReading()
	for i := range all {
		all[i].mayTake = !all[i].startedAt.IsZero() && readAt.Before(all[i].startedAt.Add(allowance))
	}
	d.claim(all, waiting, running, readAt, c.unknownQueue() == "")

	dispatch, expected := &plan.Dispatch{}, 0
	for _, job := range all {
		if !job.finished {
			dispatch.Active++
		}
		switch {
		case !job.finished && (unsplit || job.startedAt.IsZero()):
			expected++
		case job.mayTake && !d.claimed.Has(job.uid):
			expected++
		}
	}
	if c.CountsRunning() && !unsplit {
		// No more of them can have a message than the queues say are running.
		expected = max(expected, dispatch.Active-running)
	}
	if jobs.Suspended() {
		//guard:one-job-a-message use: waiting
		dispatch.Due = max(waiting-expected, 0)
	}

	rounds, last := failuresInARow(c.workers, jobs.Template(), now)
	if rounds == 0 {
		return dispatch, ""
	}
	wait := min(firstJobBackoff<<min(rounds-1, 10), longestJobBackoff)
	if now.Before(pods.ExitedAt(last).Add(wait)) {
		dispatch.Due = 0
	}
	if rounds < failingAfter {
		return dispatch, ""
	}
	// One at a time shows whether they work again.
	dispatch.Due = min(dispatch.Due, max(1-expected, 0))
	return dispatch, fmt.Sprintf("Jobs keep failing as soon as they start, such as pod %s, so one is tried every %s", pods.Name(last), wait)
}

// unconfirmed counts the messages that seem left behind by a pod, in a reading that may be from before it finished.
func (d *Dispatcher) unconfirmed(c *Census, now time.Time) (jobs int) {
	before := d.seenDead
	d.seenDead = make(map[heldBy]time.Time, len(c.dead))
	for _, dead := range c.dead {
		if d.seenDead[dead.heldBy] = cmp.Or(before[dead.heldBy], now); !c.OldestReading().After(d.seenDead[dead.heldBy]) {
			jobs += dead.jobs
		}
	}
	return jobs
}

// claim credits the messages that have been taken to the Jobs that could have taken them, the oldest first.
func (d *Dispatcher) claim(all []dispatched, waiting, running int, readAt time.Time, known bool) {
	taken := 0
	if known && d.read {
		taken = max(d.waiting-waiting, running-d.running)
	}
	before := d.claimed
	d.claimed, d.waiting, d.running, d.read = sets.New[types.UID](), waiting, running, known
	for _, job := range all {
		// One that has had its time is accounted for too, or its message would be credited to another.
		hasTaken := job.named || !job.startedAt.IsZero() && !job.mayTake
		if hasTaken && !before.Has(job.uid) {
			taken--
		}
		if hasTaken || before.Has(job.uid) {
			d.claimed.Insert(job.uid)
		}
	}
	for _, job := range all {
		if taken > 0 && job.mayTake && !job.startedAt.After(readAt) && !d.claimed.Has(job.uid) {
			d.claimed.Insert(job.uid)
			taken--
		}
	}
}

func describeJobs(c *Census, jobs []*batchv1.Job) []dispatched {
	byJob := map[string][]*corev1.Pod{}
	for _, pod := range c.workers {
		name, _ := pods.Controller(pod, "Job")
		byJob[name] = append(byJob[name], pod)
	}
	all := make([]dispatched, len(jobs))
	for i, job := range jobs {
		d := &all[i]
		d.uid, d.finished = job.UID, job.DeletionTimestamp != nil || slices.ContainsFunc(job.Status.Conditions, endsJob)
		if done := job.Status.CompletionTime; done != nil {
			// Its pod comes by another watch, which may be behind.
			d.startedAt = done.Time
		}
		for _, pod := range byJob[job.Name] {
			switch {
			case pod.Status.Phase == corev1.PodSucceeded:
				d.finished, d.startedAt = true, pods.ExitedAt(pod)
			case pods.AnyRunning(pod):
				d.startedAt, d.named = pods.LastStart(pod), c.reported[pod.UID].listed
			}
		}
	}
	return all
}

func endsJob(c batchv1.JobCondition) bool {
	return c.Status == corev1.ConditionTrue && (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed)
}

// failuresInARow counts the pods of this template that have failed at once since the last that did
// better. Those that were created in the same second are one round.
func failuresInARow(all []*corev1.Pod, template string, now time.Time) (rounds int, last *corev1.Pod) {
	var provedAt time.Time
	var failed []*corev1.Pod
	for _, pod := range all {
		until := now
		if pods.Finished(pod) {
			until = pods.ExitedAt(pod)
		}
		switch lasted := until.Sub(pods.LastStart(pod)) >= atOnce; {
		case pods.Template(pod) != template:
		case pod.Status.Phase == corev1.PodFailed && !lasted:
			failed = append(failed, pod)
		case pods.Finished(pod), lasted && pods.AnyRunning(pod):
			provedAt = slices.MaxFunc([]time.Time{provedAt, pod.CreationTimestamp.Time}, time.Time.Compare)
		}
	}
	created := sets.New[int64]()
	for _, pod := range failed {
		if pod.CreationTimestamp.After(provedAt) {
			if created.Insert(pod.CreationTimestamp.Unix()); last == nil || pods.Older(last, pod) {
				last = pod
			}
		}
	}
	return created.Len(), last
}
