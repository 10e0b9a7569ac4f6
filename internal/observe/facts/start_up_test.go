package facts

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/observe/instances"
	"github.com/ebbtide-io/ebbtide/providers"
)

var noon = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)

// newNode is one instance, whose Node registers a minute after noon.
type newNode struct {
	startUp
	life instances.Life
}

// at returns the start-up time as it is known so long after noon, with these workers on the node.
func (n *newNode) at(elapsed time.Duration, workers ...*corev1.Pod) time.Duration {
	hour := &metav1.Duration{Duration: time.Hour}
	clock := instances.Clock{Spec: &v1alpha1.WorkerPoolSpec{JoinTimeout: hour, RepairAfter: hour}, Now: noon.Add(elapsed), InTouchSince: noon}
	seen := instances.Sighting{State: providers.Running}
	if elapsed >= time.Minute {
		seen.Node = &corev1.Node{Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}}}
	}
	facts, _ := n.life.Observe(seen, clock)
	fleet := &instances.Fleet{All: []*instances.Instance{{Life: &n.life, Facts: facts, Pods: workers}}}
	if elapsed == time.Minute {
		fleet.Joined = []time.Duration{elapsed}
	}
	return n.observe(fleet, func(*corev1.Pod) bool { return true }, clock.Now)
}

func workerFrom(created time.Duration, ready corev1.ConditionStatus) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(noon.Add(created))},
		Status:     corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
	}
}

func TestAStartUpIsABootAndTheFirstWorkersStart(t *testing.T) {
	for name, tt := range map[string]struct{ created, want time.Duration }{
		"a worker that waited for its node": {0, 5 * time.Minute},
		"one that was wanted only later":    {3 * time.Minute, 3 * time.Minute},
	} {
		n := &newNode{}
		if got := n.at(0); got != usualBoot+usualPodStart {
			t.Errorf("%s: got %s before any boot", name, got)
		}
		n.at(time.Minute)
		if got := n.at(4*time.Minute, workerFrom(tt.created, corev1.ConditionFalse)); got != time.Minute+usualPodStart {
			t.Errorf("%s: got %s before it is ready", name, got)
		}
		for _, elapsed := range []time.Duration{5 * time.Minute, time.Hour} {
			if got := n.at(elapsed, workerFrom(tt.created, corev1.ConditionTrue)); got != tt.want {
				t.Errorf("%s: got %s after %s, want %s", name, got, elapsed, tt.want)
			}
		}
	}
}

func TestANodeThatWasAlreadyInServiceTeachesNothing(t *testing.T) {
	if got := new(newNode).at(time.Hour, workerFrom(0, corev1.ConditionTrue)); got != usualBoot+usualPodStart {
		t.Errorf("got %s", got)
	}
}
