package cluster

import (
	"maps"
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/randfill"
)

func TestSiblingsShareOnlyWhatIsAlike(t *testing.T) {
	sibling := func(labels map[string]string, tolerated string) *corev1.Pod {
		return &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Labels: maps.Clone(labels), OwnerReferences: []metav1.OwnerReference{{UID: "owner", Controller: new(true)}}},
			Spec:       corev1.PodSpec{Tolerations: []corev1.Toleration{{Key: tolerated}}},
		}
	}
	usual, relabelled := map[string]string{"app": "render"}, map[string]string{"app": "quarantined"}
	first, second, third := sibling(usual, "a"), sibling(usual, "a"), sibling(relabelled, "b")
	trim := podTrimmer()
	for _, pod := range []*corev1.Pod{first, second, third} {
		trim(pod)
	}
	if &first.Spec.Tolerations[0] != &second.Spec.Tolerations[0] {
		t.Error("like pods do not share their tolerations")
	}
	if !maps.Equal(second.Labels, usual) || !maps.Equal(third.Labels, relabelled) || third.Spec.Tolerations[0].Key != "b" {
		t.Errorf("a pod has its sibling's values: %v and %v", second, third)
	}
}

func TestExitCodesAreKept(t *testing.T) {
	exit := func(code int32) corev1.ContainerState {
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code}}
	}
	pod := &corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{State: exit(137), LastTerminationState: exit(1)}, {}}}}
	trimPod(pod)
	kept := pod.Status.ContainerStatuses
	if len(kept) != 2 || !reflect.DeepEqual(kept[0].State, exit(137)) || !reflect.DeepEqual(kept[0].LastTerminationState, exit(1)) {
		t.Errorf("package losses cannot tell how the containers ended from %v", kept)
	}
}

func TestAPodIsTheSameAfterASecondTrim(t *testing.T) {
	hook := &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 5}}}
	waiting := []corev1.ContainerStatus{{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}}}}
	unschedulable := corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}
	for _, containers := range [][]corev1.Container{{{Name: "main"}}, {{Name: "main", Lifecycle: hook}}, {{Name: "main"}, {Name: "proxy"}}} {
		for _, status := range []corev1.PodStatus{
			{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{unschedulable}},
			{Phase: corev1.PodPending, InitContainerStatuses: waiting},
			{Phase: corev1.PodRunning, ContainerStatuses: waiting},
			{Phase: corev1.PodFailed, Reason: "Evicted"},
		} {
			once := (&corev1.Pod{Spec: corev1.PodSpec{Containers: containers, NodeSelector: map[string]string{"pool": "render"}}, Status: status}).DeepCopy()
			trimPod(once)
			twice := once.DeepCopy()
			if trimPod(twice); !reflect.DeepEqual(once, twice) {
				t.Errorf("%v became %v", once, twice)
			}
		}
	}
}

func TestEveryKeptPartOfANodesStatusIsCompared(t *testing.T) {
	fill := randfill.NewWithSeed(1).NilChance(0).NumElements(1, 2).Funcs(func(q *resource.Quantity, c randfill.Continue) { q.Set(c.Int63()) })
	var before, other corev1.Node
	fill.Fill(&before.Status)
	fill.Fill(&other.Status)
	trimNode(&before)
	for field := range reflect.TypeFor[corev1.NodeStatus]().Fields() {
		after := before.DeepCopy()
		reflect.ValueOf(&after.Status).Elem().FieldByIndex(field.Index).Set(reflect.ValueOf(other.Status).FieldByIndex(field.Index))
		trimNode(after)
		if same := equality.Semantic.DeepEqual(&before, after); sameNode(&before, after) != same {
			t.Errorf("with another %s, sameNode is %t", field.Name, !same)
		}
	}
}
