package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// The types of a WorkerPool's conditions.
const (
	// ConditionReady is true while nothing stops ebbtide managing the pool, and
	// its waiting jobs get done.
	ConditionReady = "Ready"
	// ConditionQueuesReady is true while every queue has a current reading.
	ConditionQueuesReady = "QueuesReady"
	// ConditionCloudReady is true while every group can be read and changed.
	ConditionCloudReady = "CloudReady"
	// ConditionWorkersReady is true while the workload exists, its workers start
	// and take jobs, and ebbtide can tell them apart and stop them.
	ConditionWorkersReady = "WorkersReady"
	// ConditionConflict is true while something else scales the same group or
	// workload. The pool then does nothing.
	ConditionConflict = "Conflict"
	// ConditionLimited is true while the pool needs nodes that it cannot add.
	ConditionLimited = "Limited"
	// ConditionJobsAtRisk is true when a job could be lost in spite of ebbtide.
	ConditionJobsAtRisk = "JobsAtRisk"
	// ConditionJobsOverdue is true while a job has outlasted maxJobDuration. It
	// keeps its node until it ends, or a person ends it.
	ConditionJobsOverdue = "JobsOverdue"
	// ConditionNodesUnused is true while a machine is paid for, has done no work
	// for repairAfter, and will not leave by itself.
	ConditionNodesUnused = "NodesUnused"
)

// WorkerPoolStatus is what the controller last saw and decided.
type WorkerPoolStatus struct {
	// ObservedGeneration is the generation of the spec that this describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// UpdatedAt is when this was written: on a change, and once a minute. Counts, the decision,
	// the conditions' messages and the list of nodes can lag by 10 ms for each node, up to 10 s.
	// +optional
	UpdatedAt *metav1.Time `json:"updatedAt,omitempty"`

	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Decision says what ebbtide is doing, or why it is doing nothing.
	// +optional
	Decision string `json:"decision,omitempty"`

	// Jobs sets demand against supply.
	// +optional
	Jobs *JobCounts `json:"jobs,omitempty"`

	// Size counts the pool's instances.
	// +optional
	Size *NodeCounts `json:"size,omitempty"`

	// Queues has each queue's last reading.
	// +listType=atomic
	// +optional
	Queues []QueueStatus `json:"queues,omitempty"`

	// Schedules says where each schedule stands, in the order of the spec.
	// +listType=atomic
	// +optional
	Schedules []ScheduleStatus `json:"schedules,omitempty"`

	// NodeGroups has the cloud's view of each group.
	// +listType=atomic
	// +optional
	NodeGroups []NodeGroupStatus `json:"nodeGroups,omitempty"`

	// Nodes lists up to 1000 instances, those next to leave first.
	// +listType=atomic
	// +optional
	Nodes []NodeStatus `json:"nodes,omitempty"`

	// UnknownHolders names up to 10 holders of jobs that match no pod.
	// +listType=atomic
	// +optional
	UnknownHolders []string `json:"unknownHolders,omitempty"`

	// This is the state of spec.workers. WorkerSets has that of each of spec.workerSets.
	WorkerSetState `json:",inline"`

	// WorkerSets has each of spec.workerSets, in that order.
	// +listType=atomic
	// +optional
	WorkerSets []WorkerSetStatus `json:"workerSets,omitempty"`

	// Workloads lists the workers that the spec names, and before them those that
	// it named earlier and that still have pods.
	// +listType=atomic
	// +optional
	Workloads []WorkloadRecord `json:"workloads,omitempty"`

	// Stopping lists up to 20 workers whose removal the shield has held back, the longest held first.
	// +listType=atomic
	// +optional
	Stopping []StoppingWorker `json:"stopping,omitempty"`

	// Launched lists the instances that ebbtide saw appear and that have not
	// come into service. joinTimeout removes no others.
	// +listType=atomic
	// +optional
	Launched []string `json:"launched,omitempty"`

	// Barred lists the machines with no Node that are being removed, as a provider ID
	// ends. The chart's admission policy keeps them from registering.
	// +listType=atomic
	// +optional
	Barred []string `json:"barred,omitempty"`

	// Protected lists the instances to which this pool has given scale-in protection.
	// Deleting the pool lifts it from these, and from no others.
	// +listType=atomic
	// +optional
	Protected []string `json:"protected,omitempty"`

	// Spared lists nodes whose retirement failed or was cancelled by a person.
	// +listType=atomic
	// +optional
	Spared []SparedNode `json:"spared,omitempty"`

	// ScaleDown follows the request made with "ebbtide scale-down".
	// +optional
	ScaleDown *ScaleDownStatus `json:"scaleDown,omitempty"`

	// Refreshed repeats the annotation ebbtide.io/refresh, once the workers have
	// been read since it was set. "ebbtide scale-down --force" plans from that status.
	// +optional
	Refreshed string `json:"refreshed,omitempty"`

	// Roll follows the request made with "ebbtide roll".
	// +optional
	Roll *RollStatus `json:"roll,omitempty"`

	// Verification follows the request made with "ebbtide verify".
	// +optional
	Verification *VerificationStatus `json:"verification,omitempty"`

	// History says why instances came and went.
	// +optional
	History *History `json:"history,omitempty"`
}

// Stall records that workers do not start, or take no jobs. It ends when they do,
// or when their pod template changes.
type Stall struct {
	// Reason is WorkersNotStarting or JobsNotTaken.
	Reason Reason `json:"reason"`
	// Message says what was seen, in Kubernetes' own words where it gives any.
	Message string `json:"message"`
	// Since is when that was found.
	Since metav1.Time `json:"since"`
	// Widespread says that more than one node has been of no use, so that another
	// machine is unlikely to do better.
	// +optional
	Widespread bool `json:"widespread,omitempty"`
	// Template identifies the workers' pod template at that time.
	// +optional
	Template string `json:"template,omitempty"`
}

// JobCounts sets demand against supply, in jobs.
type JobCounts struct {
	// Waiting counts the jobs that no worker holds.
	Waiting int64 `json:"waiting"`
	// Running counts the jobs that workers hold.
	Running int64 `json:"running"`
	// Abandoned counts the jobs that are held by workers which are gone, and that
	// nobody claims. They are neither waiting nor running.
	// +optional
	Abandoned int64 `json:"abandoned,omitempty"`
	// Demand is waiting, running and spareJobs together, less the jobs that
	// more nodes would not help.
	Demand int64 `json:"demand"`
	// Supply is the slots that the pool has or is about to have.
	Supply int64 `json:"supply"`
}

// Add counts another set's jobs in.
func (c *JobCounts) Add(other JobCounts) {
	*c = JobCounts{c.Waiting + other.Waiting, c.Running + other.Running, c.Abandoned + other.Abandoned, c.Demand + other.Demand, c.Supply + other.Supply}
}

// NodeCounts counts a pool's instances.
type NodeCounts struct {
	// Total is what counts against maxNodes.
	Total int32 `json:"total"`
	// InService counts the nodes that take jobs.
	InService int32 `json:"inService"`
	// Joining counts the instances that were asked for and are not in service.
	Joining int32 `json:"joining"`
	// Retiring counts the nodes that are on their way out.
	Retiring int32 `json:"retiring"`
}

// QueueStatus is one queue's last reading.
type QueueStatus struct {
	// Name is the queue's name in the spec.
	Name string `json:"name"`
	// Waiting is absent when the queue is unknown. It includes the running
	// jobs where the broker cannot tell them apart.
	// +optional
	Waiting *int64 `json:"waiting,omitempty"`
	// Running is absent when the queue is unknown or does not say.
	// +optional
	Running *int64 `json:"running,omitempty"`
	// Absent says what the broker has no trace of. It counts as empty, but
	// its name may be misspelt.
	// +optional
	Absent string `json:"absent,omitempty"`
	// Paused says what the queue's framework has paused or stopped.
	// +optional
	Paused string `json:"paused,omitempty"`
	// PausedJobs counts the jobs that the pause holds back. They are not part
	// of waiting, and add no demand.
	// +optional
	PausedJobs int64 `json:"pausedJobs,omitempty"`
	// LostDataAt is when this controller last noticed that the broker had lost data.
	// +optional
	LostDataAt *metav1.Time `json:"lostDataAt,omitempty"`
	// Checkpoint lets the next controller notice such a loss. Its form may change.
	// +optional
	Checkpoint string `json:"checkpoint,omitempty"`
	// MaxRunning is the most of its jobs that can run at once, if the broker or
	// maxConcurrency sets a limit. Those waiting beyond it add no demand.
	// +optional
	MaxRunning *int64 `json:"maxRunning,omitempty"`
	// Note says what else the source has to tell of its counts, such as how many
	// of Kafka's partitions have lag.
	// +optional
	Note string `json:"note,omitempty"`
	// Error says why the queue is unknown, and Reason does so in one word.
	// +optional
	Error string `json:"error,omitempty"`
	// Reason is Pending, SecretMissing or QueueUnknown.
	// +optional
	Reason Reason `json:"reason,omitempty"`
}

// NodeGroupStatus is the cloud's view of one group.
type NodeGroupStatus struct {
	// Name identifies the group, as CLOUD/LOCATION/NAME.
	Name string `json:"name"`
	// Size is the instances that the group has or is launching.
	Size int32 `json:"size"`
	// MinSize is the cloud's own lower bound on Size.
	MinSize int32 `json:"minSize"`
	// MaxSize is the cloud's own upper bound on Size, if it has one.
	// +optional
	MaxSize *int32 `json:"maxSize,omitempty"`
	// Unfilled is the part of Size for which no instance exists yet.
	// +optional
	Unfilled int32 `json:"unfilled,omitempty"`
	// LaunchFailure says why the other groups are preferred for now.
	// +optional
	LaunchFailure string `json:"launchFailure,omitempty"`
	// Busy says why the group takes no write for now.
	// +optional
	Busy string `json:"busy,omitempty"`
	// Error says why the group cannot be read or changed.
	// +optional
	Error string `json:"error,omitempty"`
	// Reason is the one that CloudReady has for that error.
	// +optional
	Reason Reason `json:"reason,omitempty"`
	// Hazards are its settings by which a job could be lost.
	// +listType=atomic
	// +optional
	Hazards []Hazard `json:"hazards,omitempty"`
	// Checkpoint is what ebbtide has to remember of the group across a restart,
	// such as whose operation on it failed. Its form may change.
	// +optional
	Checkpoint string `json:"checkpoint,omitempty"`
}

// Hazard is a setting by which the cloud, or another tool, could take a busy machine.
type Hazard struct {
	// Reason is one word for the setting, such as AZRebalance.
	Reason Reason `json:"reason"`
	// Severity says how sure the harm is.
	Severity HazardSeverity `json:"severity"`
	// Message says what the setting does.
	Message string `json:"message"`
	// Fix says what to change.
	Fix string `json:"fix"`
}

// HazardSeverity says how sure the harm of a Hazard is.
type HazardSeverity string

const (
	// HazardNotice costs no job by itself, so JobsAtRisk leaves it out.
	HazardNotice HazardSeverity = "Notice"
	// HazardUnchecked is a setting that could not be read.
	HazardUnchecked HazardSeverity = "Unchecked"
	// HazardRisk can cost a job.
	HazardRisk HazardSeverity = "Risk"
	// HazardConflict is sure to be sizing the group too. The pool then does nothing.
	HazardConflict HazardSeverity = "Conflict"
)

// NodeState says what an instance is doing for its pool.
type NodeState string

const (
	// NodeJoining is booting, and counts as supply.
	NodeJoining NodeState = "Joining"
	// NodeIdle is in service with no job on it.
	NodeIdle NodeState = "Idle"
	// NodeBusy is in service and holds jobs.
	NodeBusy NodeState = "Busy"
	// NodeUnknown is in service with a worker that cannot be seen.
	NodeUnknown NodeState = "Unknown"
	// NodeKept is in service, and something other than a job forbids retiring it.
	NodeKept NodeState = "Kept"
	// NodeUnavailable is not supply, and is left alone.
	NodeUnavailable NodeState = "Unavailable"
	// NodeRetiring is fenced and being emptied.
	NodeRetiring NodeState = "Retiring"
	// NodeRemoving is empty, and its removal is committed.
	NodeRemoving NodeState = "Removing"
)

// NodeStatus describes one instance of the pool.
type NodeStatus struct {
	// Name is the Node's name. It is absent until the instance registers, and stays
	// if the Node is deleted.
	// +optional
	Name string `json:"name,omitempty"`
	// Instance is the cloud's ID of the machine.
	Instance string `json:"instance"`
	// Group is the name of its node group.
	Group string `json:"group"`
	// RegisteredAt is when its Node was created.
	// +optional
	RegisteredAt *metav1.Time `json:"registeredAt,omitempty"`
	// State says what it is doing for the pool.
	State NodeState `json:"state"`
	// Jobs is how many jobs it is seen to hold.
	Jobs int32 `json:"jobs"`
	// AwaitedPods counts its pods that are not the pool's workers and have to
	// finish by themselves.
	// +optional
	AwaitedPods int32 `json:"awaitedPods,omitempty"`
	// UnseenWorkers counts its workers that may hold jobs beyond Jobs.
	// +optional
	UnseenWorkers int32 `json:"unseenWorkers,omitempty"`
	// Slots is what it adds to supply.
	Slots int32 `json:"slots"`
	// Reason says why it is kept, or what its retirement waits for.
	Reason string `json:"reason"`
	// RemovableBy is the least that "ebbtide scale-down" needs to remove it. It is
	// absent if no request can, or if the node is already leaving. A node that is
	// Joining or Unavailable has to be named with --node.
	// +optional
	RemovableBy Removability `json:"removableBy,omitempty"`
}

// Removability is what a request needs in order to remove a node.
type Removability string

const (
	// RemovableByRequest needs no flag.
	RemovableByRequest Removability = "Request"
	// RemovableByWaiting needs --wait-for-jobs, or --force.
	RemovableByWaiting Removability = "WaitForJobs"
	// RemovableByForce needs --force.
	RemovableByForce Removability = "Force"
)

// SparedNode is a node that is not chosen for retirement for a while.
type SparedNode struct {
	// UID is the Node's UID.
	UID types.UID `json:"uid"`
	// Until is when it may be chosen again.
	Until metav1.Time `json:"until"`
	// Reason says how its last retirement ended.
	Reason string `json:"reason"`
}

// ScaleDownStatus follows a request made with "ebbtide scale-down".
type ScaleDownStatus struct {
	// ID identifies the request.
	ID string `json:"id"`
	// Asked is how many nodes the request asked to remove.
	Asked int32 `json:"asked"`
	// Nodes are the nodes chosen. They are recorded before any is touched, so
	// that a restart cannot choose more.
	// +listType=atomic
	// +optional
	Nodes []ScaleDownNode `json:"nodes,omitempty"`
	// Message says why fewer were chosen than asked for.
	// +optional
	Message string `json:"message,omitempty"`
	// HoldUntil is when the cap that --hold put on the pool ends.
	// +optional
	HoldUntil *metav1.Time `json:"holdUntil,omitempty"`
	// HoldAt is that cap, in nodes.
	// +optional
	HoldAt int32 `json:"holdAt,omitempty"`
	// FinishedAt is set once every chosen node is removed or kept.
	// +optional
	FinishedAt *metav1.Time `json:"finishedAt,omitempty"`
}

// ScaleDownPhase is how far one node of a request has come.
type ScaleDownPhase string

const (
	// ScaleDownChosen is not fenced yet.
	ScaleDownChosen ScaleDownPhase = "Chosen"
	// ScaleDownRetiring is fenced and being emptied.
	ScaleDownRetiring ScaleDownPhase = "Retiring"
	// ScaleDownRemoved is gone.
	ScaleDownRemoved ScaleDownPhase = "Removed"
	// ScaleDownKept stays after all.
	ScaleDownKept ScaleDownPhase = "Kept"
)

// ScaleDownNode is one node of a request.
type ScaleDownNode struct {
	// Name is the Node's name.
	Name string `json:"name"`
	// Instance is the cloud's ID of the machine.
	Instance string `json:"instance"`
	// Phase is how far it has come.
	Phase ScaleDownPhase `json:"phase"`
	// Reason says why it was kept.
	// +optional
	Reason string `json:"reason,omitempty"`
	// Interrupted counts the jobs that --force has ended on it.
	// +optional
	Interrupted int32 `json:"interrupted,omitempty"`
	// UnseenWorkers counts the workers that --force has ended without knowing
	// their jobs.
	// +optional
	UnseenWorkers int32 `json:"unseenWorkers,omitempty"`
}
