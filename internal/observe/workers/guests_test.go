package workers

import (
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/observe/feeds"
)

func TestAnotherConsumerOfTheQueueIsStoppedOnlyWhenSeenIdle(t *testing.T) {
	of := func(owner string) func(*corev1.Pod) {
		return func(pod *corev1.Pod) {
			ownedBy("ReplicaSet", owner)(pod)
			pod.OwnerReferences[0].UID = newPod(owner).UID
		}
	}
	holder, sibling, web := newPod("mail-1", of("mail")), newPod("mail-2", of("mail")), newPod("web-1", of("web"))
	var consumers Consumers
	for _, step := range []struct {
		name            string
		queue           feeds.State
		holder, sibling string
	}{
		{"it holds a job", reading(0, "celery@mail-1"), "holds a job of queue jobs", ""},
		{"the queue fails", feeds.State{Name: "jobs", Err: errors.New("refused")}, "queue jobs is unknown", "queue jobs is unknown"},
		{"the reading is from before the fence", aged(time.Hour, 0, false), "next reading", "next reading"},
		{"its job has ended", reading(0), "", ""},
	} {
		// Neither the signal nor ignoreHolders has a say.
		for _, w := range []Workload{deployment("render", "*"), askedOverHTTP("", false)} {
			s := stopperOf(TakeCensus(finishing(w), nil, []feeds.State{step.queue}, outside()))
			s.Guests = consumers.Guests(s.Census, &FormerWorkers{}, []*corev1.Pod{holder, sibling, web})
			for pod, want := range map[*corev1.Pod]string{holder: step.holder, sibling: step.sibling, web: ""} {
				if got := s.MustWait(pod, noon.Add(-time.Minute)); !says(got, want) {
					t.Errorf("%s: %s waits with %q, want %q", step.name, pod.Name, got, want)
				}
			}
			if grace := s.Grace(sibling); grace != FinishingGrace {
				t.Errorf("%s: the grace is %s", step.name, grace)
			}
		}
	}
}

func TestAPodThatWasAWorkerStaysOne(t *testing.T) {
	const waitsForExit = "keeps its node until it exits"
	later := func(pod *corev1.Pod) { pod.CreationTimestamp = metav1.NewTime(noon.Add(time.Second)) }
	render := finishing(deployment("render"))
	tests := []struct {
		name       string
		was        Workload
		otherQueue bool
		pod        *corev1.Pod
		queue      feeds.State
		want       string
	}{
		{"it is busy", render, false, newPod(podA), reading(0, podA), "holds a job"},
		{"it may be", render, false, newPod(podA), reading(0, "who"), "may hold a job"},
		{"it is idle", render, false, newPod(podA), reading(0), ""},
		{"it is finishing", render, false, newPod(podA, terminating), reading(0), waitsForExit},
		{"its queue is no longer read", render, true, newPod(podA), reading(0), waitsForExit},
		{"it needed a pause", askedOverHTTP("/pause", false), false, newPod(podA), reading(0), waitsForExit},
		{"it was made after the edit", askedOverHTTP("/pause", false), false, newPod(podA, later), reading(0), ""},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			is, former := retried(deployment("paint")), FormerWorkers{}
			spec := &v1alpha1.WorkerPoolSpec{Workers: tt.was.Workers}
			observe := func(at time.Time, all ...*corev1.Pod) {
				// Only the records outlive a process.
				former = FormerWorkers{Records: former.Records}
				if err := former.Observe(spec, func(string) ([]*corev1.Pod, error) { return all, nil }, at); err != nil {
					t.Fatal(err)
				}
			}
			observe(noon, tt.pod)
			if spec.Workers = is.Workers; tt.otherQueue {
				spec.Queues = []v1alpha1.Queue{{Name: "other"}}
			}
			observe(noon, tt.pod)
			observe(noon.Add(time.Hour), tt.pod)

			s := stopperOf(TakeCensus(is, nil, []feeds.State{tt.queue}, outside(podA)))
			s.Guests.former = &former
			if got := s.MustWait(tt.pod, noon.Add(-time.Minute)); !says(got, tt.want) {
				t.Errorf("MustWait = %q, want %q", got, tt.want)
			}
			if grace := s.Grace(tt.pod); tt.was.FinishesOnSIGTERM && grace != FinishingGrace {
				t.Errorf("its grace is %s, and not the one that was declared for it", grace)
			}
			if observe(noon.Add(time.Hour)); len(former.Records) != 1 {
				t.Errorf("with no pod left, the records are %+v", former.Records)
			}
		})
	}
}
