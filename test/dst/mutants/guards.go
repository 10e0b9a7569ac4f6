package main

// guard is code of the product that keeps a promise. A marker of the same name
// says where it is and how to remove it.
type guard struct {
	name string
	// protects is the promise.
	protects string
	// faults are the only ones that strike, if the seeds' own choice is too thin.
	faults string
	// script is the test to run in place of the schedules, if chance finds the race too seldom.
	script string
	// backedBy are other guards that do the same job, and are removed with it.
	backedBy []string
	// survives says why the simulation cannot see its removal.
	survives string
}

var guards = []guard{
	// The shield.
	{name: "shield", protects: "a running worker's removal is held back", faults: "deploy,pod-deletion,drain"},
	{name: "shield-keeps-grace", protects: "the grace of a finishing worker is not cut short", faults: "drain"},
	{name: "eviction-stays-an-eviction", protects: "a held eviction keeps to its budget", faults: "pod-eviction,budget"},
	{name: "requested-pause-is-settled", protects: "a late resume does not undo the pause of a requested worker", script: "TestALateResumeDoesNotUndoThePauseOfARequest"},
	{name: "resume-undoes-pause", protects: "a pause justifies no removal once a resume is on its way", faults: "deploy,job-arrives"},
	{name: "hung-means-unanswered", protects: "an outage of the API server does not make a worker pass for hung", script: "TestAnOutageDoesNotMakeAWorkerPassForHung"},
	{name: "shield-covers-start", protects: "a worker that starts before its kubelet says so is shielded", faults: "deploy,job-arrives"},
	{name: "imposed-grace-is-no-kill", protects: "a worker that gets its node during its deletion is shielded", faults: "deploy,slow-call,job-arrives,replicas-reset"},
	{name: "drain-spares-successor", protects: "a drain does not chase a StatefulSet's worker from node to node", script: "TestADrainEndsAlthoughItsWorkerComesBackElsewhere"},
	{name: "rollout-needs-shield", protects: "replicas are lowered in a rollout only under the shield", faults: "deploy"},
	{name: "stuck-rollout-is-reported", protects: "no node is kept in silence for a rollout that gets no room", script: "TestARolloutThatLacksRoomKeepsNoNodeInSilence"},
	{name: "sealed-for-good", protects: "an uncordon does not open a node whose removal is committed", script: "TestAnUncordonAfterTheCommitOpensNoNode"},
	{name: "bar-before-removal", protects: "a machine does not register as it is removed", faults: "slow-boot,job-arrives"},

	// The drain.
	{name: "live-look", protects: "a step is taken on what the API server says, not the cache", faults: "stale-cache,late-binding,pod-arrives", backedBy: []string{"look-after-seal"}},
	{name: "look-by-uid", protects: "a new Node of the same name is not drained", survives: "a new Node of that name has no mark, which ends the look too"},
	{name: "node-deleted-by-uid", protects: "a new Node of the same name is not deleted", faults: "name-reused,stale-cache,slow-call,job-arrives"},
	{name: "conditional-node-write", protects: "a write to a Node does not undo another's"},
	{name: "cordon", protects: "no pod is scheduled on a retiring node"},
	{name: "keep-foreign-cordon", protects: "a release keeps another's cordon"},
	{name: "keep-foreign-label", protects: "a release keeps another's exclusion from load balancers"},
	{name: "heed-pin", protects: "a pinned node is not removed", faults: "foreign-mark,stale-cache"},
	{name: "heed-uncordon", protects: "a node that was uncordoned is not taken for closed", faults: "uncordon,cordon"},
	{name: "await-workers", protects: "a node with workers is not removed"},
	{name: "await-jobs", protects: "a node with job pods is not removed", faults: "pod-arrives,late-binding"},
	{name: "settle", protects: "a pod scheduled just before the cordon has time to appear", faults: "pod-arrives,late-binding"},
	{name: "seal", protects: "no pod is bound after the last look", faults: "pod-arrives,late-binding"},
	{name: "confirm-seal", protects: "the admission policy is in force before it is relied on", faults: "pod-arrives,late-binding,stale-cache"},
	{name: "look-after-seal", protects: "a pod bound just before the seal is seen", faults: "stale-cache,late-binding,pod-arrives", backedBy: []string{"live-look"}},
	{name: "commit", protects: "the Node records the removal before the cloud is called"},
	{name: "evict-unchanged", protects: "a pod that has turned busy since the look is not evicted", faults: "job-arrives"},
	{name: "terminating-is-work", protects: "a terminating pod keeps its node"},

	// Busy or idle.
	{name: "busy-worker-stays", protects: "a busy worker is not evicted"},
	{name: "unknown-worker-stays", protects: "a worker that may be busy is not evicted"},
	{name: "job-pod-stays", protects: "a pod that is itself a job is not evicted", backedBy: []string{"busy-worker-stays"}},
	{name: "reading-after-fence", protects: "only a reading taken after the cordon shows a worker idle", faults: "job-arrives"},
	{name: "fresh-reading", protects: "an old reading justifies no eviction", script: "TestAnOldReadingJustifiesNoEviction"},
	{name: "pause-before-eviction", protects: "a worker that can be paused is paused before its eviction"},
	{name: "answer-after-fence", protects: "only an answer given after the cordon shows a worker idle", faults: "job-arrives"},
	{name: "failed-probe-is-unknown", protects: "a failed probe does not mean idle"},
	{name: "forgotten-jobs-are-unknown", protects: "a worker whose job the broker forgot is not idle", faults: "broker-forgets,job-arrives"},
	{name: "doubts-outlast-a-crash", protects: "forgotten jobs are remembered across a restart", script: "TestAForgottenJobIsRememberedAfterACrash"},
	{name: "unnamed-jobs-are-unknown", protects: "a job on an unnamed worker may be on any worker"},
	{name: "long-grace", protects: "a worker that finishes its job on SIGTERM is not killed first"},
	{name: "starts-within", protects: "no SIGTERM is sent before the worker can handle it"},
	{name: "no-safe-stop", protects: "a worker that cannot be stopped safely is not evicted"},
	{name: "pause", protects: "the workers of a retiring node are paused"},
	{name: "resume", protects: "the workers of a released node are resumed"},
	{name: "mark-before-pause", protects: "a pause is recorded on the pod before it is sent", faults: "crash,uncordon,spec-edit"},
	{name: "outwait-late-pause", protects: "a pause that arrives late is still undone", faults: "straggler,uncordon,spec-edit"},
	{name: "outwait-late-resume", protects: "a resume that arrives late does not undo the next pause", faults: "straggler,spec-edit,job-arrives,request"},
	{name: "evicted-stays-paused", protects: "an evicted worker is not resumed", faults: "stale-cache,uncordon,spec-edit,job-arrives"},
	{name: "resume-only-when-released", protects: "no worker on a retiring node is resumed", script: "TestNoResumeIsSentIntoARetirement"},
	{name: "resume-only-while-marked", protects: "only a worker that the pool paused is resumed", faults: "straggler,stale-cache,spec-edit,job-arrives,request", survives: "the needless resume must also straggle into the next retirement; a test in internal/observe/probes sees it sent"},

	// A Deployment's replicas.
	{name: "replicas-cover-bound-pods", protects: "lowering replicas deletes no pod that has a node"},
	{name: "replicaset-caught-up", protects: "replicas are lowered only once the ReplicaSet has caught up", faults: "slow-replicaset"},
	{name: "await-scale-down", protects: "no node opens while the ReplicaSet is deleting pods", faults: "slow-replicaset,spec-edit,job-arrives"},
	{name: "scale-down-counts-evicted", protects: "no node opens while the ReplicaSet still counts an evicted pod", faults: "slow-replicaset,spec-edit,job-arrives"},
	{name: "doubt-failed-scaling", protects: "a failed write of replicas may have taken effect", script: "TestNoNodeOpensAfterALostWriteOfReplicas"},
	{name: "node-on-its-way", protects: "replicas are not lowered while a new node could take a pod", faults: "slow-replicaset,request,job-arrives"},

	// Workers that follow their demand.
	{name: "shed-only-the-chosen", protects: "replicas are not lowered while the ReplicaSet would pick another worker", survives: "it takes a busy worker that is not Ready, which no schedule has; a test in internal/observe/kinds sees it"},
	{name: "eviction-noticed", protects: "replicas are not lowered while the ReplicaSet still counts the evicted worker"},
	{name: "eviction-took-effect", protects: "replicas are not lowered past a worker that its eviction has spared", script: "TestAWorkerThatTurnsBusyAtItsEvictionKeepsItsOrdinal"},
	{name: "ordinal-stopped-first", protects: "a StatefulSet's replicas are lowered only past workers that have been stopped"},
	{name: "one-job-a-message", protects: "no second Job is started for a message"},

	// The cloud.
	{name: "read-after-write", protects: "a group is read again after each write"},
	{name: "removal-confirmed", protects: "an instance is gone only when the cloud no longer lists it"},
	{name: "pause-before-repeat", protects: "a removal is not repeated at once"},
	{name: "pause-after-restart", protects: "a removal is not repeated at once after a restart", faults: "crash"},
	{name: "doubt-refusal", protects: "a refusal releases no node that an earlier call may be removing"},
	{name: "latecomer-committed", protects: "a Node that registers during its removal is never released", script: "TestARestartDoesNotReleaseALatecomerThatTheCloudIsTaking"},
	{name: "live-list-of-nodes", protects: "an instance that has just registered is not removed as having failed to join", faults: "slow-boot,stale-cache"},
	{name: "node-left-to-heir", protects: "the Node of a new instance of the same name is not deleted", faults: "name-reused,stale-cache"},
	{name: "mark-names-instance", protects: "a mark for one instance does not remove another", faults: "name-reused"},
	{name: "orphan-still-held", protects: "a Node is not deleted while the cloud lists its instance", survives: "it takes a second Node that claims the instance, which the model lacks"},
	{name: "orphan-of-heir", protects: "a marked Node that a new instance has taken over is released, not deleted", faults: "name-reused,crash,cloud-outage,group-busy,lost-reply"},
	{name: "unconfirmed-size", protects: "nothing is decided on a size that a write may have changed", faults: "throttling,lost-reply,job-arrives"},

	// The plan, and the pool's own life.
	{name: "join-timeout", protects: "an instance has the whole of joinTimeout to join", faults: "slow-boot"},
	{name: "outage-restarts-timer", protects: "an outage of the API server does not count against joinTimeout", faults: "slow-boot,api-outage"},
	{name: "max-nodes", protects: "a pool does not grow past maxNodes"},
	{name: "min-nodes", protects: "a pool does not shrink below minNodes"},
	{name: "max-retiring", protects: "no more than maxRetiring nodes retire at once"},
	{name: "unknown-queue-stops-shrinking", protects: "a pool whose queue cannot be read does not shrink"},
	{name: "inactive-pool", protects: "a paused pool does nothing"},
	{name: "own-writes", protects: "a stale cache does not hide the pool's own writes", faults: "stale-cache,job-arrives"},
	{name: "finalizer", protects: "a deleted pool leaves no node marked and no worker paused", faults: "pool-deletion"},
	{name: "pause-needs-finalizer", protects: "no worker is paused before the pool has its finalizer", faults: "pool-deletion,stale-cache,lost-reply"},
	{name: "release-before-fence", protects: "no node is closed while a release is outstanding", faults: "throttling,request,worker-unheard"},
	{name: "remember-pause", protects: "a stale cache does not hide a pause", faults: "pool-deletion,stale-cache"},
}
