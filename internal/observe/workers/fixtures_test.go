package workers

import (
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/observe/feeds"
	"github.com/ebbtide-io/ebbtide/queue"
)

var noon = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)

const podA, podB = "render-7d9f-aaaaa", "render-7d9f-bbbbb"

func workload(workers v1alpha1.Workers) Workload {
	workers.Namespace = "default"
	return Of(&v1alpha1.WorkerPoolSpec{JobsPerNode: 4, Workers: workers, ScaleDown: v1alpha1.ScaleDown{MaxJobDuration: &metav1.Duration{Duration: 2 * time.Hour}}})[0]
}

func fromQueue(ignore ...string) *v1alpha1.BusyFrom {
	return &v1alpha1.BusyFrom{Queue: &v1alpha1.BusyFromQueue{IgnoreHolders: ignore}}
}

func deployment(name string, ignore ...string) Workload {
	return workload(v1alpha1.Workers{Deployment: name, BusyFrom: fromQueue(ignore...)})
}

func daemonSet(name string) Workload {
	return workload(v1alpha1.Workers{DaemonSet: name, BusyFrom: fromQueue()})
}

func podPerJob(labels map[string]string) Workload {
	return workload(v1alpha1.Workers{PodPerJob: v1alpha1.PodsWith(labels)})
}

// newPod returns a pod of the Deployment render that has run for an hour.
func newPod(name string, changes ...func(*corev1.Pod)) *corev1.Pod {
	created := metav1.NewTime(noon.Add(-time.Hour))
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "default", Name: name, UID: types.UID(name), CreationTimestamp: created,
			Labels: map[string]string{appsv1.DefaultDeploymentUniqueLabelKey: "7d9f"},
		},
		Spec:   corev1.PodSpec{NodeName: "node"},
		Status: corev1.PodStatus{Phase: corev1.PodRunning, StartTime: &created},
	}
	ownedBy("ReplicaSet", "render-7d9f")(pod)
	for _, change := range changes {
		change(pod)
	}
	return pod
}

func ownedBy(kind, name string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		pod.OwnerReferences = []metav1.OwnerReference{{Kind: kind, Name: name, Controller: new(true)}}
	}
}

func withIP(ip string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) { pod.Status.PodIPs = append(pod.Status.PodIPs, corev1.PodIP{IP: ip}) }
}

func evicted(ago, grace time.Duration) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		pod.DeletionTimestamp = new(metav1.NewTime(noon.Add(grace - ago)))
		pod.DeletionGracePeriodSeconds = new(int64(grace / time.Second))
	}
}

func terminating(pod *corev1.Pod) { evicted(time.Second, time.Hour)(pod) }

func finished(pod *corev1.Pod) { pod.Status.Phase = corev1.PodSucceeded }

func unscheduled(pod *corev1.Pod) { pod.Spec.NodeName, pod.Status.Phase = "", corev1.PodPending }

func unschedulable(pod *corev1.Pod) {
	unscheduled(pod)
	pod.Status.Conditions = []corev1.PodCondition{{
		Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable,
	}}
}

// reading is a queue's state at noon. Each mention of a holder is one job.
func reading(waiting int, holders ...string) feeds.State {
	held := map[string]queue.Holding{}
	for _, holder := range holders {
		held[holder] = queue.Holding{Jobs: held[holder].Jobs + 1}
	}
	return counts(waiting, new(len(holders)), held)
}

func counts(waiting int, running *int, holders map[string]queue.Holding) feeds.State {
	return feeds.State{Name: "jobs", ReceivedAt: noon, Reading: queue.Reading{Waiting: waiting, Running: running, Holders: holders, At: noon}}
}

func outside(names ...string) Outside {
	return func(name string) bool { return slices.Contains(names, name) }
}

// stopperOf returns a Stopper at noon, which knows of no guest or earlier signal.
func stopperOf(c *Census) *Stopper {
	s := &Stopper{Census: c, Guests: new(Consumers).Guests(c, &FormerWorkers{}, nil), SIGTERM: &SIGTERMWatch{}, Now: func() time.Time { return noon }}
	return s
}

func finishing(w Workload) Workload {
	w.FinishesOnSIGTERM = true
	return w
}

func retried(w Workload) Workload {
	w.JobsAreRetried = true
	return w
}

// says reports whether a reason has the text, or is empty if the text is.
func says(reason, text string) bool {
	return strings.Contains(reason, text) && (reason == "") == (text == "")
}
