package instances

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/drain"
	"github.com/ebbtide-io/ebbtide/internal/decide/plan"
	"github.com/ebbtide-io/ebbtide/labeler"
	"github.com/ebbtide-io/ebbtide/providers"
)

const joinTimeout, repairAfter = 15 * time.Minute, 10 * time.Minute

var noon = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)

func clockAt(d time.Duration) Clock {
	spec := &v1alpha1.WorkerPoolSpec{JoinTimeout: &metav1.Duration{Duration: joinTimeout}, RepairAfter: &metav1.Duration{Duration: repairAfter}}
	return Clock{Spec: spec, Now: noon.Add(d), InTouchSince: noon}
}

func nodeOf(name string, created time.Time, ready corev1.ConditionStatus) corev1.Node {
	return corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.NewTime(created)},
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready, LastTransitionTime: metav1.NewTime(created)}}},
	}
}

func sighting(ready corev1.ConditionStatus, changes ...func(*Sighting)) Sighting {
	s := Sighting{State: providers.Running, Node: new(nodeOf("a", noon, ready))}
	for _, change := range changes {
		change(&s)
	}
	return s
}

func cordoned(s *Sighting) { s.Node.Spec.Unschedulable = true }

func tainted(key string) func(*Sighting) {
	return func(s *Sighting) { s.Node.Spec.Taints = []corev1.Taint{{Key: key}} }
}

func marked(phase drain.Phase) func(*Sighting) {
	return func(s *Sighting) { s.Mark, s.Node.Spec.Unschedulable = &drain.Mark{Phase: phase}, true }
}

func TestLife(t *testing.T) {
	const yes, no = corev1.ConditionTrue, corev1.ConditionFalse
	none, ready, notReady := Sighting{State: providers.Running}, sighting(yes), sighting(no)
	type seen struct {
		at time.Duration
		Sighting
	}
	tests := []struct {
		name     string
		launched bool
		story    []seen
		phase    plan.Phase
		// flags has the words for those of its other facts that are set.
		flags string
	}{
		{"a new instance is joining", true, []seen{{0, none}}, plan.Joining, "launched"},
		{"until the plan gives up on it", true, []seen{{0, none}, {time.Hour, none}}, plan.Joining, "launched"},
		{"one that was found is expected for a while", false, []seen{{0, none}}, plan.Joining, ""},
		{"and then left alone", false, []seen{{0, none}, {joinTimeout, none}}, plan.Unavailable, "left-alone"},
		{"a start-up taint holds it back", true, []seen{{0, sighting(yes, tainted(labeler.StartupTaint))}}, plan.Joining, "launched"},
		{"a Ready Node is in service", true, []seen{{0, none}, {time.Minute, ready}}, plan.InService, ""},
		{"and never joins again", true, []seen{{0, ready}, {time.Minute, notReady}}, plan.Unavailable, "unhealthy"},
		{"it breaks after repairAfter", true, []seen{{0, ready}, {time.Minute, notReady}, {time.Minute + repairAfter, notReady}}, plan.Unavailable, "unhealthy broken"},
		{"a recovery starts that timer again", true, []seen{{0, notReady}, {time.Minute, ready}, {repairAfter, notReady}, {repairAfter + time.Minute, notReady}}, plan.Unavailable, "unhealthy"},
		{"a person's cordon keeps it from repair", false, []seen{{0, ready}, {1, sighting(no, cordoned)}, {time.Hour, sighting(no, cordoned)}}, plan.Unavailable, "unhealthy left-alone"},
		{"a deleted Node leaves its name", true, []seen{{0, ready}, {time.Minute, none}}, plan.Unavailable, "left-alone former-name"},
		{"another tool is taking it", false, []seen{{0, sighting(yes, tainted("ToBeDeletedByClusterAutoscaler"))}}, plan.Unavailable, "untouchable"},
		{"the cloud has parked it", false, []seen{{0, sighting(yes, func(s *Sighting) { s.State = providers.Parked })}}, plan.Unavailable, "left-alone untouchable"},
		{"two Nodes claim it", true, []seen{{0, Sighting{Disputed: "two"}}}, plan.Unavailable, "left-alone untouchable"},
		{"its mark makes it retiring", false, []seen{{0, sighting(yes, marked(drain.Retiring))}}, plan.Retiring, ""},
		{"or removing", false, []seen{{0, sighting(no, marked(drain.Removing))}}, plan.Removing, ""},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			life := Life{launched: tt.launched}
			var facts plan.Node
			for _, s := range tt.story {
				facts, _ = life.Observe(s.Sighting, clockAt(s.at))
			}
			var flags []string
			for _, flag := range []struct {
				word string
				set  bool
			}{
				{"launched", facts.Launched}, {"unhealthy", facts.Health == plan.Unhealthy}, {"broken", facts.Broken != ""},
				{"left-alone", facts.LeftAlone}, {"untouchable", facts.Untouchable}, {"former-name", facts.FormerName != ""},
			} {
				if flag.set {
					flags = append(flags, flag.word)
				}
			}
			if got := strings.Join(flags, " "); facts.Phase != tt.phase || got != tt.flags {
				t.Errorf("phase %d with %q, want %d with %q", facts.Phase, got, tt.phase, tt.flags)
			}
		})
	}
}

func TestOnlyANodeThatAppearedAfterAnInstanceCanBeItsOwn(t *testing.T) {
	reused := nodeOf("reused", noon.Add(-time.Hour), corev1.ConditionTrue)
	reused.Status.Conditions[0].LastTransitionTime = metav1.NewTime(noon.Add(time.Minute))
	old := nodeOf("old", noon.Add(-time.Hour), corev1.ConditionTrue)
	for name, tt := range map[string]struct {
		absentAt time.Time
		node     corev1.Node
		want     string
	}{
		"a foreign Node from before":                 {noon, old, ""},
		"a Node from after":                          {noon, nodeOf("new", noon.Add(time.Minute), corev1.ConditionFalse), "new"},
		"one from within the same second":            {noon.Add(time.Second / 2), nodeOf("new", noon, corev1.ConditionTrue), "new"},
		"an old Node that has come back":             {noon, reused, "reused"},
		"any Node, if the instance's age is unknown": {time.Time{}, old, "old"},
	} {
		life := Life{absentAt: tt.absentAt}
		if got := life.MayBeAmong([]*corev1.Node{&tt.node}); got != tt.want {
			t.Errorf("%s: MayBeAmong = %q, want %q", name, got, tt.want)
		}
	}
}
