package dst

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/times"
	"github.com/ebbtide-io/ebbtide/test/podmodel"
)

// These leave machines without work. Each strikes once, and may outlast the storm
// by more than longestSilence.
const (
	// BadImage is deployed, and is mended in the registry or by another template.
	BadImage Fault = "bad-image"
	// BrokenNode starts no more workers, for good.
	BrokenNode  Fault = "broken-node"
	TakeNothing Fault = "take-nothing"
	NodeDeleted Fault = "node-deleted"
	NodeDrained Fault = "node-drained"
)

var lastingFaults = []Fault{BadImage, BrokenNode, TakeNothing, NodeDeleted, NodeDrained}

// lasting is the state of those faults.
type lasting struct {
	// imageFault is that of the workers' image, while badImage is on.
	imageFault podmodel.Fault
	// badRevision is the template that has it.
	badRevision           string
	badImage, takeNothing spell
	// ends is when the last of them is over, and people tidy up.
	ends time.Time
}

func (w *world) planLastingFaults() {
	for _, fault := range where(lastingFaults, w.has) {
		w.after(warmUp+w.upTo(w.storm), func() {
			length := w.between(time.Second, longestSpell)
			if w.chance(0.6) {
				length += time.Until(w.began.Add(warmUp+w.storm)) + longestSilence
			}
			if w.calm || !w.beginLasting(fault, length) {
				return
			}
			w.logf("fault", "%s for %.1fs", fault, length.Seconds())
			w.Struck[fault]++
			w.lasting.ends = times.Latest(w.lasting.ends, time.Now().Add(length))
			w.enqueue(w.main(), 1+w.IntN(2*w.jobsPerNode()))
		})
	}
}

// beginLasting reports whether the fault found something to hit.
func (w *world) beginLasting(fault Fault, length time.Duration) bool {
	switch fault {
	case BadImage:
		w.deployBadImage(length)
		return true
	case TakeNothing:
		w.lasting.takeNothing.until = time.Now().Add(length)
		w.after(length, w.dispatch)
		return !w.oneJob()
	}
	nodes := where(w.api.nodes.items, w.seenInService)
	if len(nodes) == 0 {
		return false
	}
	switch m := w.machineOf(oneOf(w.dice, nodes...).Name); fault {
	case BrokenNode:
		m.broken = true
		w.replaceWorkersOn(m)
	case NodeDrained:
		w.drainNode(m)
	default:
		w.deleteLiveNode(m, length)
	}
	return true
}

// seenInService reports a node that ebbtide knows to have joined, and is not retiring.
func (w *world) seenInService(node *corev1.Node) bool {
	pool, m := w.api.pools.get(poolName), w.machineOf(node.Name)
	if pool == nil || m == nil || m.condemned || markOf(node) != nil || slices.Contains(pool.Status.Launched, m.id) {
		return false
	}
	return w.nodeless || slices.ContainsFunc(pool.Status.Nodes, func(n v1alpha1.NodeStatus) bool { return n.Instance == m.id && n.State != v1alpha1.NodeJoining })
}

func (w *world) deployBadImage(length time.Duration) {
	w.lasting.badImage.until, w.lasting.imageFault = time.Now().Add(length), podmodel.NoImage
	if w.oneJob() {
		return
	}
	w.lasting.imageFault = oneOf(w.dice, podmodel.NoImage, podmodel.Crashes)
	w.deploy()
	w.lasting.badRevision = w.main().revision()
	if w.chance(0.5) {
		w.after(length, w.deploy)
	}
}

// startFault says why a pod's worker could not start now.
func (w *world) startFault(a *admittedPod) podmodel.Fault {
	switch {
	case a.worker.set == nil:
		return podmodel.NoFault
	case a.machine.broken:
		return podmodel.NoSandbox
	case w.lasting.badImage.on() && a.worker.set == w.main() && (w.oneJob() || a.template == w.lasting.badRevision):
		return w.lasting.imageFault
	}
	return podmodel.NoFault
}

// drainNode leaves a DaemonSet's worker, as kubectl does. tidyUp lifts the cordon.
func (w *world) drainNode(m *machine) {
	w.cordon(m.name)
	if w.replicated() {
		w.replaceWorkersOn(m)
	}
}

// deleteLiveNode leaves the machine running. Its kubelet registers again only
// when somebody restarts it.
func (w *world) deleteLiveNode(m *machine, length time.Duration) {
	w.logf("person", "deletes the Node %s", m.name)
	for _, c := range where(w.containers, func(c *container) bool { return c.machine == m }) {
		c.excuse = excuse{LostToNodeDeletion, w.began}
	}
	w.witness.doubt()
	w.witness.machineLostAt = time.Now()
	drop(w, &w.api.nodes, w.api.nodes.get(m.name))
	w.after(length, func() {
		w.witness.roomMadeAt = time.Now()
		w.register(m)
	})
}

// mendBrokenNodes does what status asks of a person, for a broken machine that ebbtide may not
// remove: one that is not the pool's, that has a job's own pod on it, or that the cloud's minimum may keep.
func (w *world) mendBrokenNodes() {
	for _, g := range w.groups {
		for _, m := range g.machines {
			m.broken = m.broken && !w.oneJob() && !w.nodeless && g.minSize == 0
		}
	}
}

func (w *world) anyStruck(faults ...Fault) bool {
	return slices.ContainsFunc(faults, func(fault Fault) bool { return w.Struck[fault] > 0 })
}
