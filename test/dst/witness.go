package dst

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/config/adapters"
)

// Count is something that an Outcome tallies.
type Count string

// These show that a schedule put the pool to work.
const (
	Seconds         Count = "seconds"
	Passes          Count = "passes"
	Jobs            Count = "jobs finished"
	Fences          Count = "fences"
	Releases        Count = "releases"
	Evictions       Count = "evictions"
	Removals        Count = "removals"
	Abandonments    Count = "removals for not joining"
	Growths         Count = "growths"
	FailedLaunches  Count = "failed launches"
	RefusedBindings Count = "bindings that the admission policy refused"
	RefusedNodes    Count = "registrations that the admission policy refused"
	Cancellations   Count = "cancellations"
	Rollouts        Count = "rollouts"
	HeldRemovals    Count = "removals that the shield held back"
	JobsStarted     Count = "Jobs started for a message"
	Deletions       Count = "deletions that ebbtide carried on"
)

// These count the jobs that were lost in the ways that docs/concepts/safety.md says can
// happen. Any other loss is a violation.
const (
	LostToCloud        Count = "jobs lost with a machine that the cloud took"
	LostToNodeDeletion Count = "jobs lost with a Node that a person deleted"
	LostToRetry        Count = "jobs cut off in a pool with jobsAreRetried, taken after the last reading"
	LostToNameReuse    Count = "jobs lost on a machine that took an idle node's name as that was removed"

	LostUnshielded   Count = "jobs lost to somebody's removal of a worker that had no shield"
	LostFailingOpen  Count = "jobs lost to a removal while the shield could not answer"
	LostToRecovery   Count = "jobs lost on a worker that could not start, and did so just as somebody removed it"
	LostToCancelling Count = "jobs cancelled by deleting their own pod"
	LostOverdue      Count = "jobs cut off in a pool with jobsAreRetried, maxJobDuration after somebody's removal"
	LostAsHung       Count = "jobs lost on a worker that was wanted gone, and answered no pause for maxJobDuration"

	LostToLifting  Count = "jobs lost without the policies, on a node whose fence a person lifted after the commit"
	LostToLateJoin Count = "jobs lost without the policies, on a machine that registered after the last look"
	LostToShedding Count = "jobs lost without the shield, when a pod found a node unseen as replicas fell"
)

// mayLose holds each kind of loss to the schedules whose faults can bring it about.
func (w *world) mayLose(limit Count) bool {
	switch limit {
	case LostToRetry, LostOverdue:
		return w.retried
	case LostToNameReuse:
		return w.anyStruck(NameReused)
	case LostToLateJoin:
		return !w.gated && w.anyStruck(SlowBoot, NameReused)
	case LostToShedding:
		return w.anyStruck(SlowReplicaSet, SlowCall)
	}
	return true
}

// excuse covers the loss of the jobs that began after some time.
type excuse struct {
	limit Count
	after time.Time
}

// covers also takes a job that its broker forgot maxJobDuration ago for one that has ended.
func (e excuse) covers(j *job) bool {
	presumedOver := e.limit == LostToRetry && !j.forgottenAt.IsZero() && time.Since(j.forgottenAt) >= maxJobDuration
	return e.limit != "" && j.began.After(e.after) || presumedOver
}

// witness remembers what the checks need, and above all what ebbtide could have known.
type witness struct {
	// specs are the versions of the pool, from the one that the current pass saw.
	specs []*v1alpha1.WorkerPool
	// passBegan, blind and shielded describe the current pass, and sent the call being served.
	passBegan, sent time.Time
	blind, shielded bool

	// These are by pod. hung has those whose pauses have failed for maxJobDuration.
	wantedGone, deletionAsked, hung map[string]bool
	pauseFailingSince               map[string]time.Time

	// podsListedAt and fenceSent are by node, and boundAt by pod.
	podsListedAt, fenceSent, boundAt map[string]time.Time
	nodesListedAt, workersListedAt   time.Time
	// replacements are the workers that were created while ebbtide was about to do without the one before.
	replacements  map[types.UID]bool
	sheddingUntil time.Time
	// removed has every instance whose removal was accepted, since its Node can outlast its record.
	removed map[string]bool

	// roomMadeAt is when somebody else last opened a node to workers.
	roomMadeAt    time.Time
	machineLostAt time.Time
	// doubtAt is when a Node last changed behind ebbtide's back.
	doubtAt time.Time
	// troubleEnds is when the last fault that has struck is over.
	troubleEnds time.Time
}

func newWitness() witness {
	return witness{
		podsListedAt: map[string]time.Time{}, fenceSent: map[string]time.Time{}, boundAt: map[string]time.Time{},
		replacements: map[types.UID]bool{}, removed: map[string]bool{}, wantedGone: map[string]bool{},
		deletionAsked: map[string]bool{}, hung: map[string]bool{}, pauseFailingSince: map[string]time.Time{},
	}
}

// forget drops what is known of an earlier pod of this name.
func (v *witness) forget(pod string) {
	delete(v.wantedGone, pod)
	delete(v.deletionAsked, pod)
	delete(v.hung, pod)
	delete(v.pauseFailingSince, pod)
}

func (v *witness) isRunningReplacement(c *container) bool {
	return c.running && v.replacements[c.admitted.uid]
}

func (v *witness) doubt() { v.doubtAt = time.Now() }

func (v *witness) pauseAnswered(pod string, sent time.Time, err error) {
	v.hung[pod] = v.hasHung(pod)
	if err == nil {
		delete(v.pauseFailingSince, pod)
	} else {
		v.pauseFailingSince[pod] = cmp.Or(v.pauseFailingSince[pod], sent)
	}
}

// probeTimeout is how long before its call a pause can have begun, while it marked the pod.
const probeTimeout = 5 * time.Second

func (v *witness) hasHung(pod string) bool {
	since, failing := v.pauseFailingSince[pod]
	return v.hung[pod] || failing && time.Since(since) >= maxJobDuration-probeTimeout
}

func (v *witness) troubleUntil(end time.Time) {
	if end.After(v.troubleEnds) {
		v.troubleEnds = end
	}
}

// workersListed notes a list that can mislead: a pod stays marked Unschedulable
// while its binding is on its way.
func (w *world) workersListed() {
	w.witness.workersListedAt = time.Now()
	if slices.ContainsFunc(w.liveWorkers(), func(pod *corev1.Pod) bool {
		return w.controllers.binding[pod.UID] != "" && len(pod.Status.Conditions) > 0
	}) {
		w.witness.roomMadeAt = time.Now()
	}
}

func (v *witness) passBegins(p *process) {
	v.passBegan, v.blind, v.shielded = time.Now(), p.blind, p.world.shieldProblem(namespace).None()
	if seen := p.cache.pool(); seen != nil {
		i := slices.IndexFunc(v.specs, func(s *v1alpha1.WorkerPool) bool { return s.UID == seen.UID && s.Generation == seen.Generation })
		v.specs = v.specs[max(i, 0):]
	}
}

// anySpec reports whether some version of the spec that ebbtide may be acting on
// allows something.
func (v *witness) anySpec(allows func(*v1alpha1.WorkerPoolSpec) bool) bool {
	return slices.ContainsFunc(v.specs, func(pool *v1alpha1.WorkerPool) bool { return allows(&pool.Spec) })
}

// disowned reports whether a machine's group has left the spec. ebbtide then knows neither of its room nor of its workers.
func (v *witness) disowned(m *machine) bool {
	isOwn := func(g v1alpha1.NodeGroup) bool { return adapters.GroupName(g) == adapters.GroupName(m.group.spec) }
	return v.anySpec(func(s *v1alpha1.WorkerPoolSpec) bool {
		return s.HasNodes() && !slices.ContainsFunc(s.NodeGroups, isOwn)
	})
}

// unseen reports whether ebbtide may not have learnt yet of what happened at some time.
func (v *witness) unseen(at time.Time) bool {
	return v.passBegan.Sub(at) < longestSpell+longestLag
}
