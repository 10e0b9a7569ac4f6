package dst

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	quickestStart, slowestStart = 200 * time.Millisecond, time.Second
	// noticeDeath is how long a dead machine's Node stays Ready at most.
	noticeDeath = 10 * time.Second
)

// container is the process of a pod's first container.
type container struct {
	pod, app string
	// set is nil unless it is a worker.
	set      *set
	machine  *machine
	admitted *admittedPod
	jobs     []*job

	running, exited, paused bool
	// outgoing says that it takes no more jobs, and is deleted after its last.
	outgoing bool
	// evicted says that it was ebbtide that removed its pod.
	evicted bool
	// grace is what it was stopped with, and is zero until it hears SIGTERM.
	grace time.Duration
	// unheard is while ebbtide cannot reach it.
	unheard spell
	// excuse says which of its jobs may be lost within the documented limits.
	excuse excuse
}

func (w *world) containerOf(pod *corev1.Pod) *container {
	return first(w.containers, func(c *container) bool { return c.admitted.uid == pod.UID })
}

// register takes over a Node that a machine of the same name has left, as a
// kubelet does, unless the Node names another instance.
func (w *world) register(m *machine) {
	if m.dead {
		return
	}
	node := w.api.nodes.get(m.name)
	barred := node == nil && w.refusesNode(m)
	if barred {
		w.logf("kubelet", "%s may not register", m.id)
		w.Tally[RefusedNodes]++
	}
	if barred || w.api.outage.on() || node != nil && node.Spec.ProviderID != m.providerID() {
		w.after(2*time.Second, func() { w.register(m) })
		return
	}
	if node == nil {
		node = &corev1.Node{ObjectMeta: w.newMeta("", m.name), Spec: corev1.NodeSpec{ProviderID: m.providerID()}}
		node.Labels = map[string]string{corev1.LabelHostname: m.name}
	}
	for _, pod := range w.podsOn(m.name) {
		drop(w, &w.api.pods, pod)
	}
	w.logf("kubelet", "%s registers as %s (%s)", m.id, m.name, node.UID)
	m.registeredAt = time.Now()
	// Sets that share nodes do without pending workers while a node boots, to leave it to larger ones.
	if !m.asked || w.shared || w.witness.disowned(m) {
		w.witness.roomMadeAt = time.Now()
	}
	w.setReady(node, corev1.ConditionTrue)
}

func (w *world) setReady(node *corev1.Node, status corev1.ConditionStatus) {
	edit(w, &w.api.nodes, node, func(node *corev1.Node) {
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: status, LastTransitionTime: stamp(0)}}
	})
}

func (w *world) podsOn(node string) []*corev1.Pod {
	return where(w.api.pods.items, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node })
}

func (w *world) syncKubelets() {
	for _, a := range w.admitted {
		if !a.machine.dead {
			a.sync(a.object())
		}
	}
	w.admitted = slices.DeleteFunc(w.admitted, func(a *admittedPod) bool { return a.over() && a.object() == nil })
	for _, pod := range w.api.pods.items {
		switch m, a := w.machineOf(pod.Spec.NodeName), w.admittedAs(pod.UID); {
		case m == nil || finished(pod):
		case pod.DeletionTimestamp == nil && a == nil:
			w.admit(pod, m)
		case pod.DeletionTimestamp != nil && (a == nil || a.over()):
			drop(w, &w.api.pods, pod)
		}
	}
}

// restartKubelet takes no time, and leaves the machine's containers running.
func (w *world) restartKubelet(m *machine) {
	w.logf("kubelet", "restarts on %s", m.name)
	for _, a := range w.admitted {
		if a.machine == m && a.model != nil {
			a.model.RestartKubelet()
		}
	}
}

// stop is what a process does when it hears SIGTERM.
func (w *world) stop(c *container, grace time.Duration) {
	c.grace = max(grace, time.Second)
	w.logf("worker", "%s hears SIGTERM", c.pod)
	switch {
	case c.set == nil || w.manner == dies:
		w.exit(c, "it was sent SIGTERM")
	case w.manner == finishes && len(c.jobs) == 0:
		w.exit(c, "")
	}
}

// exit interrupts whatever jobs are left.
func (w *world) exit(c *container, cause string) {
	if c.exited {
		return
	}
	c.exited = true
	w.containers = slices.DeleteFunc(w.containers, func(other *container) bool { return other == c })
	w.logf("kubelet", "%s has exited", c.pod)
	for _, j := range c.jobs {
		w.checkInterruption(c, j, cause)
		if c.set != nil {
			c.set.add(1)
		}
	}
	c.jobs = nil
	if model := c.admitted.model; model != nil && !c.machine.dead {
		model.Exited(model.Worker(), cause != "")
	}
	w.dispatch()
	w.pokeControllers()
}

// complete ends a pod that runs one job.
func (w *world) complete(c *container) {
	w.exit(c, "")
	if pod := c.admitted.object(); pod != nil {
		done := edit(w, &w.api.pods, pod, func(pod *corev1.Pod) {
			c.admitted.describe(&pod.Status)
			pod.Status.Phase = corev1.PodSucceeded
		})
		if w.kind != jobFrom || c.set == nil {
			w.after(w.upTo(5*time.Second), func() { drop(w, &w.api.pods, done) })
		}
	}
}

// mourn is what Kubernetes does about a dead machine's Node. Sometimes it leaves
// one whose removal is committed, to see that ebbtide deletes it.
func (w *world) mourn(m *machine) {
	left := func() *corev1.Node {
		if node := w.api.nodes.get(m.name); node != nil && node.Spec.ProviderID == m.providerID() && w.machineOf(m.name) == nil {
			return node
		}
		return nil
	}
	w.after(w.upTo(noticeDeath), func() {
		if node := left(); node != nil {
			w.setReady(node, corev1.ConditionUnknown)
		}
	})
	lazy := m.group.flavour == transactional && !w.has(PoolDeletion) && w.chance(0.5)
	var look func()
	look = func() {
		switch node := left(); {
		case node == nil:
		case lazy && committed(node):
			w.after(2*noticeDeath, look)
		default:
			w.logf("kubernetes", "deletes the Node %s", node.Name)
			drop(w, &w.api.nodes, node)
		}
	}
	w.after(w.upTo(2*noticeDeath), look)
}
