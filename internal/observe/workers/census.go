package workers

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ebbtide-io/ebbtide/internal/observe/feeds"
	"github.com/ebbtide-io/ebbtide/internal/observe/pods"
	"github.com/ebbtide-io/ebbtide/internal/observe/probes"
	"github.com/ebbtide-io/ebbtide/internal/times"
)

// maxJobs clamps each figure from a queue, so that no sum can overflow.
const maxJobs = 50_000_000

// A job's pod starts before it takes the job from the queue, and for that time
// both report it. These are how long that is assumed to last. The allowance can
// be generous when the queues count running jobs themselves.
const (
	fetchAllowanceCounted   = time.Minute
	fetchAllowanceUncounted = 2 * time.Second
)

// Activity is what one worker is doing.
type Activity struct {
	// Jobs is how many it is seen to hold, and Since is when the newest began.
	Jobs  int
	Since time.Time
	// Unknown says why it may hold a job although none is seen.
	Unknown string
}

// Idle reports whether the worker is known to hold no job.
func (a Activity) Idle() bool {
	return a.Jobs == 0 && a.Unknown == ""
}

// Census is the demand on a pool, and who is working on it.
type Census struct {
	// Waiting and Running count each job once.
	Waiting, Running int
	// Strangers are the holders that match no pod, in order.
	Strangers []string
	// Misnamed says which queue seems to name other pods in place of the workers.
	Misnamed string
	// HoldersMissing says which queue's reading does not say who is busy, although it has to.
	HoldersMissing string
	// Abandoned counts the jobs of dead workers that nobody claims, and AbandonedBy names one such worker.
	Abandoned   int
	AbandonedBy string

	workload Workload
	workers  []*corev1.Pod
	outside  Outside
	queues   []feeds.State
	tallies  []tally

	// answers are the workers' own, and count unless they are from before staleBefore.
	answers     map[types.UID]probes.Answer
	staleBefore time.Time

	// reported has an entry for each worker.
	reported map[types.UID]reported
	// heldByOthers are the holders of jobs that are no workers.
	heldByOthers []heldBy
	// doubt says why no worker can be called idle, and unnamed why none can that a broker has not listed.
	doubt   string
	unnamed string
	// forgotten says why a worker may hold a job that its own queues do not know of.
	forgotten map[types.UID]string
	down      map[types.UID]downWorker
	dead      []deadHolder
	// windingDown has the time from which each worker that is paused for a request has been wanted gone.
	windingDown map[types.UID]time.Time
}

// reported is what the brokers say of one worker.
type reported struct {
	jobs  int
	since time.Time
	// listed says that one has named it, with or without jobs.
	listed bool
}

// TakeCensus combines the queues' readings with the workload's pods.
func TakeCensus(w Workload, workers []*corev1.Pod, queues []feeds.State, outside Outside) *Census {
	c := &Census{workload: w, workers: workers, outside: outside, queues: queues, reported: make(map[types.UID]reported, len(workers))}
	for _, pod := range workers {
		c.reported[pod.UID] = reported{}
	}
	if len(queues) == 0 {
		c.doubt = "nothing says whether its workers are busy"
	}
	matcher := sync.OnceValue(func() *matcher { return newMatcher(w, workers, outside) })
	for _, q := range queues {
		var holders placed
		if len(q.Holders) > 0 {
			holders = matcher().place(q.Holders)
		}
		for _, other := range holders.others {
			if other.Jobs > 0 {
				c.heldByOthers = append(c.heldByOthers, heldBy{q.Name, other.name})
			}
		}
		c.add(q, holders)
	}
	c.sum()
	slices.Sort(c.Strangers)
	c.Strangers = slices.Compact(c.Strangers)
	return c
}

func (c *Census) sum() {
	c.Waiting, c.Running = total(c.tallies, 0)
	if c.workload.Traits().OneJob {
		c.countPods()
	}
}

func (c *Census) unknownQueue() string {
	for _, q := range c.queues {
		if q.Err != nil {
			return fmt.Sprintf("queue %s is unknown", q.Name)
		}
	}
	return ""
}

// of returns the census of the same workers by other readings.
func (c *Census) of(queues ...feeds.State) *Census {
	return TakeCensus(c.workload, c.workers, queues, c.outside)
}

func (c *Census) add(q feeds.State, holders placed) {
	if q.Err != nil {
		c.doubt = cmp.Or(c.doubt, fmt.Sprintf("queue %s is unknown", q.Name))
		return
	}
	held := 0
	for _, holding := range q.Holders {
		held = min(held+min(holding.Jobs, maxJobs), maxJobs)
	}
	// Jobs seen in a worker's hands are a floor for the broker's own count.
	running := held
	if q.Running != nil {
		running = max(held, min(*q.Running, maxJobs))
	}
	t := tally{waiting: min(q.Waiting, maxJobs), running: running, counted: q.Running != nil || q.Holders != nil, unsplit: q.Unsplit, useful: q.Useful}
	t.reserve(min(q.Reserved, maxJobs))
	t.fit(len(c.workers) * c.workload.JobsEach())
	if c.workload.Asked() || c.workload.Annotated() {
		// None speaks for a worker that is gone, whose jobs would run for ever.
		for _, other := range holders.others {
			if other.kind == dead {
				c.noteDead(q, other, &t)
			}
		}
	}

	switch goesByHolders := c.workload.goesByHolders(); {
	case goesByHolders && q.Holders != nil:
		if running > held {
			c.doubt = cmp.Or(c.doubt, fmt.Sprintf(
				"queue %s counts %d running but names the holders of only %d, so any worker may be busy: have it name the holder of every job", q.Name, running, held))
		}
		if why := misnamed(q, holders); why != "" {
			// The jobs may well be this pool's, so they stay in demand.
			c.Misnamed, c.doubt = cmp.Or(c.Misnamed, why), cmp.Or(c.doubt, why)
			break
		}
		c.attribute(q, holders, &t)
	case running > 0 && !goesByHolders:
		c.doubt = cmp.Or(c.doubt, fmt.Sprintf("queue %s has jobs running, and without workers.busyFrom any worker may hold them", q.Name))
	case running > 0:
		c.lackHolders(fmt.Sprintf("queue %s has jobs running and does not say who holds them", q.Name))
	case !t.counted && (!q.Unsplit || q.Waiting > 0):
		c.lackHolders(fmt.Sprintf("queue %s does not say what is running or who is busy", q.Name))
	}
	c.tallies = append(c.tallies, t)
}

// lackHolders notes a reading that names no holder, which is a fault if the pool goes by holders.
func (c *Census) lackHolders(why string) {
	c.doubt = cmp.Or(c.doubt, why)
	if c.workload.goesByHolders() && !c.workload.Traits().OneJob {
		c.HoldersMissing = cmp.Or(c.HoldersMissing, why)
	}
}

// attribute hands a queue's running jobs to their holders.
func (c *Census) attribute(q feeds.State, holders placed, t *tally) {
	for _, holding := range holders.ours {
		for _, pod := range holding.named {
			r := c.reported[pod.UID]
			c.reported[pod.UID] = reported{jobs: min(r.jobs+holding.Jobs, maxJobs), since: times.Latest(r.since, holding.Since), listed: true}
		}
	}
	for _, other := range holders.others {
		switch other.kind {
		case outsider:
			t.running = max(t.running-other.Jobs, 0)
		case dead:
			c.noteDead(q, other, t)
		default:
			c.Strangers = append(c.Strangers, other.name)
			c.unnamed = cmp.Or(c.unnamed, fmt.Sprintf("the holder %.80q in queue %s matches no pod", other.name, q.Name))
		}
	}
}

// noteDead counts a dead worker's jobs as waiting.
func (c *Census) noteDead(q feeds.State, holder otherHolder, t *tally) {
	jobs := min(holder.Jobs, t.running)
	t.waiting, t.running = t.waiting+jobs, t.running-jobs
	c.dead = append(c.dead, deadHolder{heldBy{q.Name, holder.name}, len(c.tallies), jobs, holder.Since})
}

// countPods applies the rule that a pod which has not finished is a job,
// without counting again a job that a queue reports.
func (c *Census) countPods() {
	allowance, oldest := fetchAllowanceCounted, c.OldestReading()
	if slices.ContainsFunc(c.queues, func(q feeds.State) bool { return q.Err == nil && q.Running == nil }) {
		allowance = fetchAllowanceUncounted
	}
	unfinished, started, fetched := 0, 0, 0
	for _, pod := range c.workers {
		// A pod that is stuck on its node would not move to a new one.
		if pods.Finished(pod) || c.down[pod.UID].stuck && c.neverRuns(pod) {
			continue
		}
		unfinished++
		if pod.Status.Phase == corev1.PodRunning {
			started++
			if startOf(pod).Add(allowance).Before(oldest) {
				fetched++
			}
		}
	}
	waiting, running := total(c.tallies, fetched)
	c.Running = max(running, started)
	c.Waiting = max(waiting+running, unfinished) - c.Running
}

// OldestReading is the time of the oldest reading that arrived, or zero if none did.
func (c *Census) OldestReading() (oldest time.Time) {
	for _, q := range c.queues {
		if q.Err == nil && (oldest.IsZero() || q.At.Before(oldest)) {
			oldest = q.At
		}
	}
	return oldest
}

// startOf is when the pod's containers were ready, which is after a slow image
// pull, or failing that the closest time known.
func startOf(pod *corev1.Pod) time.Time {
	if ready := pods.Condition(pod, corev1.PodReady); ready.Status == corev1.ConditionTrue {
		return ready.LastTransitionTime.Time
	}
	if pod.Status.StartTime != nil {
		return pod.Status.StartTime.Time
	}
	return pod.CreationTimestamp.Time
}

// Activity returns what a worker is doing.
func (c *Census) Activity(pod *corev1.Pod) Activity {
	switch {
	case c.neverRuns(pod):
		return Activity{}
	case c.workload.Traits().OneJob:
		return Activity{Jobs: 1, Since: startOf(pod)}
	case c.workload.Asked():
		return c.answered(pod)
	case c.workload.Annotated():
		return c.annotated(pod)
	}
	r, counted := c.reported[pod.UID]
	activity := Activity{Jobs: r.jobs, Since: r.since}
	switch {
	case !counted:
		activity.Unknown = fmt.Sprintf("worker %s is new", pod.Name)
	case activity.Jobs > 0:
	//guard:forgotten-jobs-are-unknown never
	case c.forgotten[pod.UID] != "":
		activity.Unknown = c.forgotten[pod.UID]
	case r.listed:
		activity.Unknown = c.doubt
	default:
		//guard:unnamed-jobs-are-unknown drop
		activity.Unknown = cmp.Or(c.doubt, c.unnamed)
	}
	return activity
}
