package workers

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/observe/feeds"
	"github.com/ebbtide-io/ebbtide/queue"
)

// amnesia is a pool whose broker is found to have lost its data a second after noon.
type amnesia struct {
	t         *testing.T
	workload  Workload
	workers   []*corev1.Pod
	forgotten *Forgotten
	losses    []feeds.Loss
	now       time.Time
}

func newAmnesia(t *testing.T, w Workload, before feeds.State) *amnesia {
	noticed := noon.Add(time.Second)
	return &amnesia{t, w, []*corev1.Pod{newPod(podA), newPod(podB)}, NewForgotten(nil), []feeds.Loss{{NoticedAt: noticed, Before: &before.Reading}}, noticed}
}

func (a *amnesia) census(q feeds.State) *Census {
	q.Losses, q.At = a.losses, a.now
	c := TakeCensus(a.workload, a.workers, []feeds.State{q}, outside())
	a.forgotten.Review(c, time.Hour, a.now)
	return c
}

// want takes a reading, and checks what the two workers then are.
func (a *amnesia) want(q feeds.State, want string) {
	a.t.Helper()
	c := a.census(q)
	if got := describe(c.Activity(a.workers[0])) + ", " + describe(c.Activity(a.workers[1])); got != want {
		a.t.Fatalf("the workers are %s, want %s", got, want)
	}
}

// restart keeps only what status does.
func (a *amnesia) restart() {
	a.t.Helper()
	var status *v1alpha1.ForgottenJobs
	text, err := json.Marshal(a.forgotten.Status())
	if err := errors.Join(err, json.Unmarshal(text, &status)); err != nil {
		a.t.Fatal(err)
	}
	a.forgotten, a.losses = NewForgotten(status), nil
}

// heldByA is a reading in which only the first worker has jobs, the newest from this long after noon.
func heldByA(jobs int, newest time.Duration) feeds.State {
	return counts(0, new(jobs), map[string]queue.Holding{podA: {Jobs: jobs, Since: noon.Add(newest)}})
}

func withSlots(slots int32) Workload {
	return workload(v1alpha1.Workers{Deployment: "render", BusyFrom: fromQueue(), JobsPerWorker: &slots})
}

func TestWhoIsDoubtedAfterALoss(t *testing.T) {
	for name, tt := range map[string]struct {
		workload Workload
		before   feeds.State
		want     string
	}{
		"the worker that was busy":                    {withSlots(1), reading(0, podA), "unknown, idle"},
		"nobody, if nothing was running":              {withSlots(1), reading(3), "idle, idle"},
		"everybody, if a holder matched no pod":       {withSlots(1), reading(0, "who"), "unknown, unknown"},
		"everybody, if the holders were not named":    {withSlots(1), counts(0, new(1), nil), "unknown, unknown"},
		"everybody, if the pool does not go by names": {workload(v1alpha1.Workers{Deployment: "render"}), reading(0, podA), "unknown, unknown"},
	} {
		t.Run(name, func(t *testing.T) { newAmnesia(t, tt.workload, tt.before).want(reading(0), tt.want) })
	}
	t.Run("an idle worker too, if glances may have missed its claim", func(t *testing.T) {
		a := newAmnesia(t, withSlots(1), heldByA(1, -time.Minute))
		a.losses[0].Glanced = true
		a.want(reading(0), "unknown, unknown")
	})
	t.Run("everybody, if there is no recent reading", func(t *testing.T) {
		a := newAmnesia(t, withSlots(1), reading(0))
		a.losses[0].Before = nil
		a.want(reading(0), "unknown, unknown")
	})
}

func TestADoubtOutlastsARestartAndEndsAfterMaxJobDuration(t *testing.T) {
	a := newAmnesia(t, withSlots(1), reading(0, podA))
	a.want(feeds.State{Name: "jobs", Err: errors.New("refused")}, "unknown, unknown")
	a.restart()
	a.now = a.now.Add(time.Hour)
	a.want(reading(0), "unknown, idle")
	a.now = a.now.Add(time.Second)
	a.want(reading(0), "idle, idle")
	if status := a.forgotten.Status(); status != nil {
		t.Errorf("status still has %+v", status)
	}
}

func TestOnlyAJobInEverySlotShowsThatAForgottenOneHasEnded(t *testing.T) {
	a := newAmnesia(t, withSlots(2), heldByA(1, -time.Minute))
	a.want(heldByA(1, time.Second), "busy 1, idle")
	a.want(reading(0), "unknown, idle")
	a.want(heldByA(2, time.Second), "busy 2, idle")
	a.want(reading(0), "idle, idle")
}

func TestAWorkerHasAsManySlotsAsItWasSeenToFill(t *testing.T) {
	a := newAmnesia(t, withSlots(1), heldByA(3, -time.Minute))
	a.want(heldByA(1, time.Second), "busy 1, idle")
	a.want(reading(0), "unknown, idle")
}

func TestAJobThatAnOldSnapshotBringsBackProvesNothing(t *testing.T) {
	a := newAmnesia(t, withSlots(1), heldByA(1, -time.Minute))
	a.want(heldByA(1, -time.Hour), "busy 1, idle")
	a.want(reading(0), "unknown, idle")
}

func TestAWorkerWhoseJobsOutlastALossIsNotDoubted(t *testing.T) {
	a := newAmnesia(t, withSlots(4), heldByA(2, -time.Minute))
	a.want(heldByA(2, -time.Minute), "busy 2, idle")
	a.want(reading(0), "idle, idle")
}

func TestADoubtEndsOnceEveryContainerHasRestarted(t *testing.T) {
	started := func(after time.Duration) corev1.ContainerStatus {
		return corev1.ContainerStatus{State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(noon.Add(after))}}}
	}
	a := newAmnesia(t, withSlots(1), reading(0, podA))
	a.workers[0].Status.ContainerStatuses = []corev1.ContainerStatus{started(-time.Hour), started(time.Minute)}
	a.want(reading(0), "unknown, idle")
	a.workers[0].Status.ContainerStatuses[0] = started(time.Minute)
	a.want(reading(0), "idle, idle")
}

func TestADoubtEndsOnceWorkersHaveReportedTheirJobsAgain(t *testing.T) {
	a := newAmnesia(t, withSlots(1), heldByA(1, -time.Minute))
	a.losses[0].RelearnsWithin = time.Minute
	a.want(heldByA(1, -time.Minute), "busy 1, idle")
	a.restart()
	a.want(reading(0), "unknown, idle")
	a.now = a.now.Add(time.Minute + time.Second)
	a.want(reading(0), "idle, idle")
}

func TestStatusIsBoundedAndStillCoversEveryDoubtedWorker(t *testing.T) {
	a := newAmnesia(t, withSlots(1), counts(0, new(1), nil))
	for i := range 2 * maxDoubtsStored {
		a.workers = append(a.workers, newPod(fmt.Sprint("render-7d9f-", i)))
	}
	a.census(reading(0))
	if listed := len(a.forgotten.Status().Workers); listed != maxDoubtsStored {
		t.Errorf("status lists %d workers, want %d", listed, maxDoubtsStored)
	}
	a.restart()
	later := newPod("render-7d9f-later", func(pod *corev1.Pod) { pod.CreationTimestamp = metav1.NewTime(noon.Add(time.Minute)) })
	a.workers = append(a.workers, later)
	c := a.census(reading(0))
	for _, pod := range a.workers {
		if idle := c.Activity(pod).Idle(); idle != (pod == later) {
			t.Fatalf("worker %s is idle: %t", pod.Name, idle)
		}
	}
}
