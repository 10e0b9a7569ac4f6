package workers

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ebbtide-io/ebbtide/internal/observe/pods"
)

// Guests are the pods on a pool's nodes that take jobs although its spec does not
// name them: other consumers of its queues, and its workers from before an edit.
type Guests struct {
	former *FormerWorkers
	census *Census
	// held maps each name or IP in a holder that is no worker to the holder's queue.
	held      map[string]string
	consumers sets.Set[types.UID]
}

// Consumers remembers the controllers of which some pod has been seen to hold a job.
// Their other pods may take one at any time.
type Consumers struct{ owners sets.Set[types.UID] }

// Guests finds them among the pods on the pool's nodes that are not its workers.
func (k *Consumers) Guests(c *Census, former *FormerWorkers, others []*corev1.Pod) *Guests {
	g := &Guests{former: former, census: c, held: map[string]string{}, consumers: sets.New[types.UID]()}
	for _, by := range c.heldByOthers {
		// The match is loose, since a wrong one only keeps a node.
		for _, part := range parts(by.holder, isAlphanumeric) {
			g.held[part] = cmp.Or(g.held[part], by.queue)
		}
	}
	for _, pod := range others {
		if k.owners.Has(ownerOf(pod)) || g.queueOf(pod) != "" {
			g.consumers.Insert(ownerOf(pod))
		}
	}
	k.owners = g.consumers
	return g
}

// queueOf names a queue of which the pod holds a job, if any.
func (g *Guests) queueOf(pod *corev1.Pod) (queue string) {
	if len(g.held) == 0 {
		return ""
	}
	for _, address := range pods.Addresses(pod) {
		queue = cmp.Or(queue, g.held[address])
	}
	return queue
}

// DoubtWhoeverHolds calls a worker unknown while it holds a job of another set's queue.
func (c *Census) DoubtWhoeverHolds(other *Guests) {
	for _, pod := range c.workers {
		if queue := other.queueOf(pod); queue != "" {
			if c.forgotten == nil {
				c.forgotten = map[types.UID]string{}
			}
			c.forgotten[pod.UID] = fmt.Sprintf("worker %s holds a job of queue %s, which belongs to another set", pod.Name, queue)
		}
	}
}

// ownerOf is the pod's controller, or else the pod itself.
func ownerOf(pod *corev1.Pod) types.UID {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		return owner.UID
	}
	return pod.UID
}

// Has reports whether the pod is known to take jobs.
func (g *Guests) Has(pod *corev1.Pod) bool {
	return g.consumers.Has(ownerOf(pod)) || g.former.recordOf(pod) != nil
}

// IsFormer reports whether the pod was a worker before the pool was edited, and has not finished.
func (g *Guests) IsFormer(pod *corev1.Pod) bool {
	return g.former.recordOf(pod) != nil && !g.census.workload.Owns(pod) && !pods.Finished(pod)
}

// finishes goes by the pool's own workers for a consumer that was never one of
// them. Consumers of one queue mostly run the same code.
func (g *Guests) finishes(pod *corev1.Pod) bool {
	if record := g.former.recordOf(pod); record != nil {
		return record.FinishesOnSIGTERM
	}
	return g.census.workload.FinishesOnSIGTERM && g.Has(pod)
}

// holding says why the pod may hold a job, if it may.
func (g *Guests) holding(pod *corev1.Pod) string {
	queue, record := g.queueOf(pod), g.former.recordOf(pod)
	var doubt string
	switch {
	case pods.Finished(pod):
	case queue != "":
		return fmt.Sprintf("pod %s is not one of the pool's workers, but holds a job of queue %s", pods.Name(pod), queue)
	case record != nil && (pods.Terminating(pod) || !g.former.stoppable(record)):
		return fmt.Sprintf("pod %s was a worker before the pool was edited, and keeps its node until it exits: "+
			"scale its workload down when its jobs are done", pods.Name(pod))
	case record != nil:
		doubt = cmp.Or(g.census.doubt, g.census.unnamed)
	case g.Has(pod):
		doubt = g.census.unknownQueue()
	}
	if doubt == "" {
		return ""
	}
	return fmt.Sprintf("pod %s may hold a job: %s", pods.Name(pod), doubt)
}
