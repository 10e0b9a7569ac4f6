package cluster

import (
	"maps"
	"reflect"
	"slices"
	"unique"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ebbtide-io/ebbtide/internal/observe/kinds"
	"github.com/ebbtide-io/ebbtide/internal/observe/pods"
)

// trimming adapts a function to client-go's untyped transform.
func trimming[T client.Object](trim func(T)) toolscache.TransformFunc {
	return func(object any) (any, error) {
		if typed, ok := object.(T); ok {
			typed.SetManagedFields(nil)
			trim(typed)
		}
		return object, nil
	}
}

// trimNode keeps the boot, conditions, volumes and allocatable resources of a status.
// Nodes are only ever patched, so what is dropped here is not written back.
func trimNode(node *corev1.Node) {
	status := &node.Status
	*status = corev1.NodeStatus{
		NodeInfo: corev1.NodeSystemInfo{BootID: status.NodeInfo.BootID}, Conditions: status.Conditions,
		VolumesAttached: status.VolumesAttached, Allocatable: status.Allocatable,
	}
	for i := range status.Conditions {
		c := &status.Conditions[i]
		c.LastHeartbeatTime, c.Type, c.Reason, c.Message = metav1.Time{}, shared(c.Type), shared(c.Reason), shared(c.Message)
	}
	shareText(node.Labels)
	shareText(node.Annotations)
}

// rememberedSizes is how many sizes of machine share memory at one time.
const rememberedSizes = 32

// nodeTrimmer trims Nodes, and has those of one size share their allocatable resources.
func nodeTrimmer() func(*corev1.Node) {
	bySize := lru.New(rememberedSizes)
	return func(node *corev1.Node) {
		trimNode(node)
		own := node.Status.Allocatable
		size := [2]int64{own.Cpu().MilliValue(), own.Memory().Value()}
		found, _ := bySize.Get(size)
		if known, _ := found.(corev1.ResourceList); sameResources(own, known) {
			node.Status.Allocatable = known
		} else {
			bySize.Add(size, own)
		}
	}
}

// shared returns a copy of the text that other cached objects use too.
func shared[Text ~string](text Text) Text { return unique.Make(text).Value() }

// shareText relies on an assignment to a map replacing the key too.
func shareText(pairs map[string]string) {
	for key, value := range pairs {
		pairs[shared(key)] = shared(value)
	}
}

// trimDeployment keeps the one annotation that tells its templates apart, and the image of Cluster Autoscaler.
func trimDeployment(d *appsv1.Deployment) {
	maps.DeleteFunc(d.Annotations, func(key, _ string) bool { return key != kinds.RevisionAnnotation })
	autoscaler := AutoscalerContainer(d)
	trimSpec(&d.Spec.Template.Spec)
	if autoscaler != nil {
		d.Spec.Template.Spec.Containers = []corev1.Container{{Name: autoscaler.Name, Image: autoscaler.Image}}
	}
}

// trimScoped keeps a CronJob whole, since Jobs are made from it. Of the record of a template, it keeps
// only what tells it from the others.
func trimScoped(object client.Object) {
	switch record := object.(type) {
	case *appsv1.ReplicaSet:
		maps.DeleteFunc(record.Annotations, func(key, _ string) bool { return key != kinds.RevisionAnnotation })
		record.Spec, record.Status = appsv1.ReplicaSetSpec{}, appsv1.ReplicaSetStatus{}
	case *appsv1.StatefulSet:
		record.Annotations = nil
		trimSpec(&record.Spec.Template.Spec)
	case *batchv1.Job:
		record.Annotations, record.Spec = nil, batchv1.JobSpec{}
	case *unstructured.Unstructured:
		delete(record.Object, "spec")
	case *appsv1.ControllerRevision:
		record.Annotations, record.Data = nil, runtime.RawExtension{}
	}
}

// trimDaemonSet keeps what says which nodes the DaemonSet runs on.
func trimDaemonSet(d *appsv1.DaemonSet) {
	spec := &d.Spec.Template.Spec
	selector, affinity := spec.NodeSelector, spec.Affinity
	trimSpec(spec)
	d.Annotations, spec.NodeSelector, spec.Affinity = nil, selector, affinity
}

var podAnnotations = []string{
	pods.SafeToEvict, pods.DoNotDisrupt, pods.Busy, pods.PausedBy, pods.CeleryQueues, pods.MarkedBy, pods.Marks, pods.StopRequested,
	corev1.PodDeletionCost, corev1.MirrorPodAnnotationKey,
}

// trimPod keeps only what package pods and package workers read. Every pod of
// the cluster is cached, so this sets the controller's memory.
func trimPod(pod *corev1.Pod) {
	for key := range pod.Annotations {
		if !slices.Contains(podAnnotations, key) {
			delete(pod.Annotations, key)
		}
	}
	if len(pod.Annotations) == 0 {
		pod.Annotations = nil
	}
	whole, before := pod.Spec, pod.Status
	trimSpec(&pod.Spec)
	if pods.Unschedulable(pod) {
		keepNeeds(&pod.Spec, &whole)
	}
	pod.Status = corev1.PodStatus{
		ContainerStatuses: statesOf(before.ContainerStatuses),
		Phase:             pod.Status.Phase,
		PodIPs:            pod.Status.PodIPs,
		StartTime:         pod.Status.StartTime,
		Conditions: slices.Clone(slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type != corev1.PodReady && c.Type != corev1.PodScheduled
		})),
	}
	switch before.Phase {
	case corev1.PodPending:
		pod.Status.InitContainerStatuses = statesOf(before.InitContainerStatuses)
	case corev1.PodFailed:
		pod.Status.Reason, pod.Status.Message = before.Reason, before.Message
	}
}

// keepNeeds restores what says whether a pod would fit on a node.
func keepNeeds(trimmed, whole *corev1.PodSpec) {
	needs := func(containers []corev1.Container) (kept []corev1.Container) {
		for _, c := range containers {
			kept = append(kept, corev1.Container{Name: c.Name, Lifecycle: c.Lifecycle, Resources: c.Resources, RestartPolicy: c.RestartPolicy})
		}
		return kept
	}
	trimmed.Containers, trimmed.InitContainers = needs(whole.Containers), needs(whole.InitContainers)
	trimmed.NodeSelector, trimmed.Affinity, trimmed.Resources, trimmed.Overhead = whole.NodeSelector, whole.Affinity, whole.Resources, whole.Overhead
}

// rememberedOwners is how many controllers' pods share memory at one time.
const rememberedOwners = 1024

// podTrimmer trims pods, and has those of one controller share the parts in which
// they are alike. Nothing changes a cached object, so that is safe.
func podTrimmer() func(*corev1.Pod) {
	type alike struct {
		labels, annotations map[string]string
		owners              []metav1.OwnerReference
		tolerations         []corev1.Toleration
		containers          []corev1.Container
	}
	byOwner := lru.New(rememberedOwners)
	return func(pod *corev1.Pod) {
		trimPod(pod)
		pod.Namespace, pod.GenerateName, pod.Spec.NodeName = shared(pod.Namespace), shared(pod.GenerateName), shared(pod.Spec.NodeName)
		owner := metav1.GetControllerOfNoCopy(pod)
		if owner == nil {
			return
		}
		found, _ := byOwner.Get(owner.UID)
		sibling, _ := found.(alike)
		if maps.Equal(pod.Labels, sibling.labels) {
			pod.Labels = sibling.labels
		}
		// Busy workers have the same marks, and idle ones have none.
		if maps.Equal(pod.Annotations, sibling.annotations) {
			pod.Annotations = sibling.annotations
		} else if pod.Annotations != nil {
			sibling.annotations = pod.Annotations
		}
		if reflect.DeepEqual(pod.OwnerReferences, sibling.owners) {
			pod.OwnerReferences = sibling.owners
		}
		if reflect.DeepEqual(pod.Spec.Tolerations, sibling.tolerations) {
			pod.Spec.Tolerations = sibling.tolerations
		}
		if reflect.DeepEqual(pod.Spec.Containers, sibling.containers) {
			pod.Spec.Containers = sibling.containers
		}
		byOwner.Add(owner.UID, alike{pod.Labels, sibling.annotations, pod.OwnerReferences, pod.Spec.Tolerations, pod.Spec.Containers})
	}
}

// statesOf keeps each container's count of restarts, when it started or exited, and what it waits for.
func statesOf(containers []corev1.ContainerStatus) []corev1.ContainerStatus {
	states := make([]corev1.ContainerStatus, len(containers))
	for i, status := range containers {
		states[i] = corev1.ContainerStatus{
			RestartCount:         status.RestartCount,
			State:                corev1.ContainerState{Waiting: status.State.Waiting, Running: status.State.Running, Terminated: exitOf(status.State)},
			LastTerminationState: corev1.ContainerState{Terminated: exitOf(status.LastTerminationState)},
		}
	}
	return states
}

// exitOf keeps when and how a container exited, if it has.
func exitOf(state corev1.ContainerState) *corev1.ContainerStateTerminated {
	if state.Terminated == nil {
		return nil
	}
	return &corev1.ContainerStateTerminated{ExitCode: state.Terminated.ExitCode, FinishedAt: state.Terminated.FinishedAt}
}

// containersOf keeps the names and hooks, of the few pods whose stop depends on them.
func containersOf(spec *corev1.PodSpec) (containers []corev1.Container) {
	if len(spec.Containers) == 1 && !pods.HasPreStop(spec) {
		return nil
	}
	for _, c := range spec.Containers {
		containers = append(containers, corev1.Container{Name: c.Name, Lifecycle: c.Lifecycle})
	}
	return containers
}

func trimSpec(spec *corev1.PodSpec) {
	var volumes []corev1.Volume
	for _, volume := range spec.Volumes {
		if _, expires := pods.TokenLeft(&volume); expires || volume.PersistentVolumeClaim != nil || volume.Ephemeral != nil {
			volumes = append(volumes, volume)
		}
	}
	*spec = corev1.PodSpec{
		NodeName:                      spec.NodeName,
		HostNetwork:                   spec.HostNetwork,
		RestartPolicy:                 spec.RestartPolicy,
		TerminationGracePeriodSeconds: spec.TerminationGracePeriodSeconds,
		Tolerations:                   spec.Tolerations,
		Volumes:                       volumes,
		Containers:                    containersOf(spec),
	}
}
