package dst

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/drain"
	"github.com/ebbtide-io/ebbtide/internal/observe/pods"
)

// oldestEvidence is how much older than a pass the state that justifies an
// eviction can be: a reading is fresh for 5 s after it arrives.
func (w *world) oldestEvidence() time.Duration {
	if w.Struck[SlowCall] > 0 {
		return 5*time.Second + slowLatency
	}
	return 5*time.Second + usualLatency
}

func markOf(node *corev1.Node) *drain.Mark {
	mark, _ := drain.MarkOf(node)
	return mark
}

func committed(node *corev1.Node) bool {
	mark := markOf(node)
	return mark != nil && mark.Phase == drain.Removing
}

// checkInterruption is promise 1, from the workers' side.
func (w *world) checkInterruption(c *container, j *job, cause string) {
	for _, e := range []excuse{c.machine.excuse, c.excuse} {
		if e.covers(j) && w.mayLose(e.limit) {
			w.logf("worker", "%s adds to the %s", c.pod, e.limit)
			w.Tally[e.limit]++
			return
		}
	}
	w.violate("a job was interrupted on %s (%s): %s", c.pod, c.machine.name, cause)
}

// checkEviction does not wait for bad luck: unless a worker is declared to finish
// its jobs and is given the time, it must have been paused, or have none that
// ebbtide could have seen.
func (w *world) checkEviction(pod *corev1.Pod, grace time.Duration) {
	c := w.containerOf(pod)
	if c == nil || c.set == nil || w.oneJob() {
		return
	}
	c.evicted = c.evicted || pod.DeletionTimestamp == nil
	request := pods.StopRequestOf(pod)
	if limit := w.outwaited(pod, request); limit != "" {
		c.excuse = excuse{limit, w.began}
		return
	}
	// Kubernetes rounds the time of a start down to the second.
	switch began := pods.LastStart(pod); {
	case !w.canStopIntake() && !w.retried:
		w.violate("worker %s was evicted by a pool that has no way to stop it", c.pod)
	case c.running && began.Add(time.Second).Before(w.witness.passBegan) && time.Since(began) < w.startsWithin:
		w.violate("worker %s was evicted before it could hear SIGTERM", c.pod)
	case w.declared && grace >= 30*24*time.Hour:
		return
	}
	if !c.running {
		// It can start, and take a job, before its kubelet hears of the eviction.
		if w.signal != byPausing && c.excuse.limit == "" {
			c.excuse = excuse{LostToRetry, time.Now()}
		}
		return
	}
	unseen := excuse{LostToRetry, w.witness.passBegan.Add(-w.oldestEvidence())}
	fenced := w.witness.fenceSent[pod.Spec.NodeName]
	if request != nil && request.At.Before(fenced) {
		fenced = request.At
	}
	switch {
	case w.signal == byPausing && !c.paused && pod.DeletionTimestamp == nil:
		w.violate("worker %s was evicted while it could take a job, although it can be paused", c.pod)
	case w.signal == byPausing:
		unseen = excuse{}
	case w.signal == byAnnotation:
		unseen.after = time.Now()
	case fenced.After(unseen.after) && pod.DeletionTimestamp == nil:
		unseen.after = fenced
	}
	if slices.ContainsFunc(c.jobs, func(j *job) bool { return !unseen.covers(j) }) {
		w.violate("worker %s was evicted with a job that ebbtide should have seen", c.pod)
	}
	if c.excuse.limit == "" {
		c.excuse = unseen
	}
}

// outwaited names the limit under which a worker that somebody wants gone is removed whatever it holds.
func (w *world) outwaited(pod *corev1.Pod, request *pods.StopRequest) Count {
	switch {
	case request == nil:
	case w.witness.hasHung(pod.Name):
		return LostAsHung
	case w.retried && !w.canStopIntake() && time.Since(request.At) >= maxJobDuration:
		return LostOverdue
	}
	return ""
}

// checkForeignRemoval is promise 12. With no excuse, the shield was live and has let the removal through.
func (w *world) checkForeignRemoval(asked, pod *corev1.Pod, grace time.Duration, limit Count) {
	switch c := w.containerOf(pod); {
	case c == nil:
	case limit != "" && c.grace == 0:
		c.excuse = excuse{limit, w.began}
	case !c.running && cannotStart(pod), cannotStart(asked) && time.Since(pods.LastStart(pod)) < 2*time.Second:
		c.excuse = excuse{LostToRecovery, w.began}
	case limit == "" && w.declared && len(c.jobs) > 0 && pod.DeletionTimestamp != nil && grace < pods.GivenGrace(pod):
		w.violate("the grace of %s was cut short, which revokes its tokens in the middle of a job", pod.Name)
	}
}

func cannotStart(pod *corev1.Pod) bool {
	waits := len(pod.Status.ContainerStatuses) > 0 && !pods.AnyRunning(pod)
	return waits && (!pods.BeingCreated(pod) || time.Since(pods.LastStart(pod)) >= time.Minute)
}

// checkResume holds that a worker which ebbtide has evicted takes no more jobs.
func (w *world) checkResume(c *container) {
	if c.paused && c.evicted && c.grace > 0 && w.manner == ignores {
		w.violate("worker %s was resumed after its eviction", c.pod)
	}
}

// checkShedding holds that the workers' controller never has a running pod to pick, even under the
// shield, which fails open. It returns what excuses a loss where there is no shield.
func (w *world) checkShedding(pod *corev1.Pod) Count {
	switch c := w.containerOf(pod); {
	case c == nil:
	case w.witness.deletionAsked[pod.Name]:
		// It was judged when it was first asked for, and the shield has held it since.
		return LostUnshielded
	case w.witness.workersListedAt.Sub(w.witness.roomMadeAt) < settle, slices.ContainsFunc(w.containers, w.witness.isRunningReplacement):
		return LostToShedding
	case slices.ContainsFunc(w.containers, func(c *container) bool { return c.set != nil && w.witness.disowned(c.machine) }):
		// That worker uses up a replica, so that the count is too low for the pool's own nodes.
		return LostToShedding
	case c.running:
		w.violate("replicas was lowered so that its controller deleted %s, which was running", pod.Name)
	}
	return ""
}

// checkRemoval is promise 1, from the cloud's side.
func (w *world) checkRemoval(m *machine) {
	node := w.api.nodes.get(m.name)
	switch {
	case m.registeredAt.IsZero() || m.registeredAt.After(w.witness.nodesListedAt) && w.witness.nodesListedAt.After(w.witness.passBegan):
		// With a commit, it has left as the heir to a dead machine's idle Node.
		m.excuse = excuse{LostToNameReuse, w.began}
		if node == nil || !committed(node) {
			w.checkAbandonment(m)
			m.excuse.limit = LostToLateJoin
		}
		return
	case node == nil || !committed(node):
		w.violate("instance %s was removed, and its Node %s has no commit", m.id, m.name)
		return
	}
	lifted, looked := slices.Contains(w.people.lifted, node.UID), w.witness.podsListedAt[m.name]
	if lifted {
		m.excuse = excuse{LostToLifting, looked}
	}
	for _, pod := range w.podsOn(m.name) {
		if (w.isWorker(pod) || appOf(pod) == batchApp) && !finished(pod) && (!lifted || w.witness.boundAt[pod.Name].Before(looked)) {
			w.violate("instance %s was removed while %s was on its node", m.id, pod.Name)
		}
	}
}

// checkAbandonment holds that a machine gets its whole joinTimeout, and gets it
// again after a time in which no kubelet could register.
func (w *world) checkAbandonment(m *machine) {
	w.Tally[Abandonments]++
	since := m.launchedAt
	if back := w.api.outage.until; back.After(since) && back.Before(w.witness.passBegan) {
		since = back
	}
	if had := time.Since(since); had < joinTimeout {
		w.violate("instance %s was removed for not joining, after only %s", m.id, had)
	}
}

func (w *world) checkNodeDeletion(node *corev1.Node) {
	if m := w.machineOf(node.Name); m != nil && !m.condemned {
		w.violate("the Node %s was deleted, and its instance %s is staying", node.Name, m.id)
	}
}

// checkNodeWrite judges one of ebbtide's writes to a Node.
func (w *world) checkNodeWrite(before, after *corev1.Node) {
	w.checkForeignMarks(before, after)
	switch was, is := markOf(before), markOf(after); {
	case was == nil && is != nil:
		w.checkFence(before, is)
	case was != nil && is == nil:
		w.checkRelease(before, was)
	case was != nil && was.Phase != drain.Removing && is.Phase == drain.Removing:
		w.checkCommit(before)
	}
}

// checkForeignMarks is promise 5.
func (w *world) checkForeignMarks(before, after *corev1.Node) {
	const excluded = corev1.LabelNodeExcludeBalancers
	switch {
	case cordonedByPerson(before) && !cordonedByPerson(after):
		w.violate("a person's cordon on %s was undone", before.Name)
	case slices.Contains(before.Spec.Taints, personalTaint) && !slices.Contains(after.Spec.Taints, personalTaint):
		w.violate("a person's taint on %s was undone", before.Name)
	case before.Labels[excluded] == personalValue && after.Labels[excluded] != personalValue:
		w.violate("a person's label on %s was undone", before.Name)
	case metav1.HasAnnotation(before.ObjectMeta, keepKey) && !metav1.HasAnnotation(after.ObjectMeta, keepKey):
		w.violate("a person's annotation on %s was undone", before.Name)
	}
}

func (w *world) checkFence(node *corev1.Node, mark *drain.Mark) {
	w.Tally[Fences]++
	w.witness.fenceSent[node.Name] = w.witness.sent
	if w.witness.removed[mark.Instance] {
		return // It has registered too late.
	}
	marked := count(w.api.nodes.items, func(n *corev1.Node) bool {
		m := w.machineOf(n.Name)
		return markOf(n) != nil && m != nil && !m.condemned
	})
	switch {
	case node.Spec.Unschedulable || metav1.HasAnnotation(node.ObjectMeta, keepKey):
		w.violate("node %s was fenced, although a person had cordoned or pinned it", node.Name)
	case !w.witness.anySpec(func(s *v1alpha1.WorkerPoolSpec) bool { return s.Mode == v1alpha1.ModeActive }):
		w.violate("node %s was fenced by a pool that is not active", node.Name)
	case w.witness.blind && mark.Request == "":
		w.violate("node %s was fenced while the queue was unknown", node.Name)
	case marked > 0 && !w.witness.unseen(w.witness.doubtAt) && w.Struck[Crash]+w.Struck[SpecEdit]+w.Struck[PoolDeletion]+w.Struck[NameReused] == 0 &&
		!w.witness.anySpec(func(s *v1alpha1.WorkerPoolSpec) bool { return s.ScaleDown.MaxRetiring.Type == intstr.String }):
		w.violate("node %s was fenced beyond a maxRetiring of 1", node.Name)
	}
}

func (w *world) checkRelease(node *corev1.Node, mark *drain.Mark) {
	w.Tally[Releases]++
	if m := w.machineOf(node.Name); m != nil && m.condemned && m.id == mark.Instance {
		w.violate("node %s was returned to service while the cloud is taking its instance", node.Name)
	}
}

func (w *world) checkCommit(node *corev1.Node) {
	staying := 0
	for _, g := range w.groups {
		staying += count(g.members(), func(m *machine) bool {
			other := w.api.nodes.get(m.name)
			return !m.condemned && m.name != node.Name && (other == nil || !committed(other))
		})
	}
	switch {
	case !node.Spec.Unschedulable || cordonedByPerson(node) || !tainted(node) || metav1.HasAnnotation(node.ObjectMeta, keepKey):
		w.violate("the removal of node %s was committed, although a person had cancelled it", node.Name)
	case w.anyStruck(SlowBoot, Request, BadImage, BrokenNode, TakeNothing, LateBinding) || w.witness.unseen(w.witness.machineLostAt):
		// A node that is broken, or that a person chose, is not taken back for minNodes.
	case w.kind == deployment && w.strategy == strategy{} && w.anyStruck(Deploy):
		// Recreate can leave a node without workers for all of repairAfter.
	case w.kind == jobFrom && w.anyStruck(StaleCache):
		// Late news can hold Jobs back for the whole of so short a repairAfter, and a node then passes for broken.
	case !w.witness.anySpec(func(s *v1alpha1.WorkerPoolSpec) bool { return staying >= int(s.MinNodes) }):
		w.violate("the removal of node %s was committed, which leaves %d, below minNodes", node.Name, staying)
	}
}

func (w *world) checkGrowth(from, to int) {
	w.Tally[Growths]++
	allowed := func(spec *v1alpha1.WorkerPoolSpec) bool {
		total := to - from
		for _, g := range spec.NodeGroups {
			total += w.groupOf(g).size
		}
		return spec.Mode == v1alpha1.ModeActive && total <= int(spec.MaxNodes)
	}
	if to <= from || !w.witness.anySpec(allowed) {
		w.violate("a group was sized from %d to %d, which is downward, above maxNodes or by a pool that is not active", from, to)
	}
}
