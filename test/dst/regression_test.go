package dst

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/observe/pods"
)

// A seed means another schedule as soon as the product makes one more call. So
// each race that a seed has found is kept as a script.

// cue is a step of a script, taken after the next call with this verb.
type cue struct {
	verb string
	act  func(*world)
}

// perform plays a script under 20 seeds, or under more if -schedules is raised, as it is for a mutant.
func perform(t *testing.T, arrange func(*scenario), cues ...cue) {
	seeds, complete := max(*schedules/40, 1), uint64(0)
	for seed := *firstSeed; seed < *firstSeed+seeds; seed++ {
		left := slices.Clone(cues)
		outcome := Run(t, Options{Seed: seed, Faults: []Fault{}, Trace: true, script: script{
			arrange: func(s *scenario) {
				s.pace, s.shielded, s.form = 100*time.Millisecond, false, form{}
				arrange(s)
			},
			served: func(w *world, verb string) {
				if len(left) > 0 && left[0].verb == verb {
					left[0].act(w)
					left = left[1:]
				}
			},
		}})
		if outcome.Violation != "" {
			t.Fatalf("seed %d: %s\n%s", seed, outcome.Violation, strings.Join(outcome.Trace, "\n"))
		}
		if len(left) == 0 {
			complete++
		}
	}
	if complete < seeds/3 {
		t.Errorf("the script ran to its end in only %d of %d schedules", complete, seeds)
	}
}

func pausable(s *scenario) {
	s.kind, s.signal, s.manner, s.declared, s.retried, s.startsWithin = deployment, byPausing, dies, false, false, 0
	s.strategy = deploymentStrategies[0]
}

func freeze[T client.Object](w *world) {
	w.process.cache.watches[reflect.TypeFor[T]()].behindUntil = time.Now().Add(longestLag)
}

func (w *world) fencedNode() string {
	return first(w.api.nodes.items, func(node *corev1.Node) bool { return markOf(node) != nil }).Name
}

func (w *world) setMode(mode v1alpha1.Mode) {
	pool := w.livePool()
	pool.Spec.Mode = mode
	w.putSpec(pool)
}

func TestARestartDoesNotRepeatARemovalThatHasYetToShow(t *testing.T) {
	perform(t, func(s *scenario) { s.flavours = []flavour{persistent} }, cue{"remove", (*world).crash})
}

func TestARestartDoesNotReleaseALatecomerThatTheCloudIsTaking(t *testing.T) {
	var late *machine
	perform(t, func(s *scenario) { s.flavours, s.gated = []flavour{transactional}, false },
		cue{"describe", func(w *world) {
			pool := w.livePool()
			pool.Spec.MaxNodes = int32(w.groups[0].size + 1)
			pool.Spec.MinNodes = pool.Spec.MaxNodes
			w.putSpec(pool)
		}},
		cue{"grow", func(w *world) {
			w.Struck[SlowBoot]++
			late = w.launch(w.groups[0])
		}},
		cue{"list", func(*world) {}},
		cue{"remove", func(w *world) {
			w.after(time.Second, func() { w.register(late) })
			w.after(1500*time.Millisecond, w.crash)
		}},
	)
}

func TestAPoolIsNotDeletedWhileItsCacheHidesAPausedWorker(t *testing.T) {
	perform(t, pausable,
		cue{"patch node", freeze[*corev1.Pod]},
		cue{"pause", func(w *world) { w.deletePool() }},
	)
}

func TestALateResumeDoesNotUndoTheNextPause(t *testing.T) {
	perform(t, pausable,
		cue{"pause", func(w *world) { w.setMode(v1alpha1.ModePaused) }},
		cue{"patch node", func(w *world) { w.faults, w.odds = []Fault{Straggler}, 1 }},
		cue{"report", func(w *world) {
			w.after(time.Second, func() {
				w.faults = nil
				w.setMode(v1alpha1.ModeActive)
			})
		}},
	)
}

func TestAnEvictedWorkerIsNotResumedFromAStaleCache(t *testing.T) {
	perform(t, func(s *scenario) { pausable(s); s.manner = ignores },
		cue{"pause", freeze[*corev1.Pod]},
		cue{"evict", func(w *world) { w.setMode(v1alpha1.ModePaused) }},
	)
}

func TestNoWorkerIsPausedForAPoolThatCanVanish(t *testing.T) {
	perform(t, pausable,
		cue{"patch node", func(w *world) {
			// So does a pass that has yet to see a fence whose reply was lost.
			edit(w, &w.api.pools, w.api.pools.get(poolName), func(pool *v1alpha1.WorkerPool) { pool.Finalizers = nil })
			w.crash()
		}},
		cue{"pause", func(w *world) { w.deletePool() }},
	)
}

func TestAStaleMarkBringsNoSecondResume(t *testing.T) {
	perform(t, pausable,
		cue{"pause", func(w *world) { w.setMode(v1alpha1.ModePaused) }},
		cue{"resume", freeze[*corev1.Pod]},
		cue{"patch pod", func(w *world) {
			w.faults, w.odds = []Fault{Straggler}, 1
			w.after(4*time.Second, func() {
				w.faults = nil
				w.setMode(v1alpha1.ModeActive)
			})
		}},
	)
}

func TestNoResumeIsSentIntoARetirement(t *testing.T) {
	setGroups := func(w *world, groups []*group) {
		pool := w.livePool()
		pool.Spec.NodeGroups = nil
		for _, g := range groups {
			pool.Spec.NodeGroups = append(pool.Spec.NodeGroups, g.spec)
		}
		w.putSpec(pool)
		w.Struck[SpecEdit]++
	}
	perform(t, func(s *scenario) { pausable(s); s.flavours = []flavour{persistent, persistent} },
		cue{"patch pool", freeze[*corev1.Node]},
		cue{"pause", func(w *world) {
			// The fenced node is no longer the pool's, and the cache has yet to show its mark.
			setGroups(w, where(w.groups, func(g *group) bool { return g != w.machineOf(w.fencedNode()).group }))
			w.faults, w.odds = []Fault{Straggler}, 1
			w.after(time.Second, func() {
				w.faults = nil
				setGroups(w, w.groups)
			})
		}},
	)
}

func TestNoNodeOpensAfterALostWriteOfReplicas(t *testing.T) {
	perform(t, pausable,
		cue{"evict", func(*world) {}},
		cue{"get deployment", func(w *world) {
			freeze[*appsv1.Deployment](w)
			w.controllers.replicas.longest = slowReaction
		}},
		cue{"scale " + workload + " to", func(w *world) {
			w.faults, w.odds = []Fault{LostReply}, 1
			w.after(time.Millisecond, func() { w.faults = nil })
			pool := w.livePool()
			pool.Spec.MinNodes = pool.Spec.MaxNodes
			w.putSpec(pool)
		}},
	)
}

func TestAnOldReadingJustifiesNoEviction(t *testing.T) {
	perform(t, func(s *scenario) { pausable(s); s.signal, s.retried = byQueue, true },
		cue{"patch node", func(*world) {}},
		cue{"read", func(w *world) {
			w.api.outage.until = time.Now().Add(6 * time.Second)
			w.handJobTo(w.fencedNode())
		}},
	)
}

func TestAnUncordonAfterTheCommitOpensNoNode(t *testing.T) {
	perform(t, func(s *scenario) { pausable(s); s.gated = true },
		cue{"remove", func(w *world) {
			for _, node := range where(w.api.nodes.items, committed) {
				w.uncordon(node.Name)
				w.sendPodTo(node.Name)
			}
		}},
	)
}

func shielded(s *scenario) { pausable(s); s.shielded = true }

// deleteAWorker first keeps the pool from retiring any node.
func deleteAWorker(w *world) {
	pool := w.livePool()
	pool.Spec.MinNodes, pool.Spec.MaxNodes = int32(w.nodes), int32(w.nodes)
	w.putSpec(pool)
	w.Struck[SpecEdit]++
	w.after(time.Second, func() {
		if pod := first(w.livePods(workload), available); pod != nil {
			w.attempt(removal{by: person, pod: pod, via: pods.Deletion, unshielded: LostUnshielded}, func(bool) {})
		}
	})
}

func TestARolloutThatLacksRoomKeepsNoNodeInSilence(t *testing.T) {
	perform(t, func(s *scenario) { pausable(s); s.nodes, s.strategy = 2, strategy{"100%", "0"} },
		cue{"describe", func(w *world) {
			pool := w.livePool()
			pool.Spec.MinNodes, pool.Spec.MaxNodes, pool.Spec.SpareJobs = 1, 2, int32(w.jobsPerNode())
			w.putSpec(pool)
			w.Struck[SpecEdit]++
			w.deploy()
			// Nobody installs the shield until then.
			w.lasting.ends = time.Now().Add(2 * longestSilence)
		}},
	)
}

func TestAnOutageDoesNotMakeAWorkerPassForHung(t *testing.T) {
	perform(t, shielded,
		cue{"describe", deleteAWorker},
		cue{"get namespace", func(*world) {}},
		// The pool has its finalizer now, and is about to mark the worker for its pause.
		cue{"patch pool", func(w *world) { w.api.outage.until = time.Now().Add(maxJobDuration + 4*time.Second) }},
	)
}

func TestALateResumeDoesNotUndoThePauseOfARequest(t *testing.T) {
	perform(t, shielded,
		cue{"describe", deleteAWorker},
		cue{"pause", func(w *world) {
			w.setMode(v1alpha1.ModePaused)
			w.faults, w.odds = []Fault{Straggler}, 1
			w.after(2*time.Second, func() {
				w.faults = nil
				w.setMode(v1alpha1.ModeActive)
				deleteAWorker(w)
			})
		}},
	)
}

func TestAWorkerThatTurnsBusyAtItsEvictionKeepsItsOrdinal(t *testing.T) {
	perform(t, func(s *scenario) {
		pausable(s)
		s.kind, s.signal, s.retried, s.nodeless, s.flavours = statefulSet, byAnnotation, true, true, []flavour{persistent}
	},
		cue{"get statefulset", func(*world) {}},
		cue{"list pods", func(w *world) { w.enqueue(w.main(), w.nodes*w.jobsPerNode()) }},
	)
}

func TestADrainEndsAlthoughItsWorkerComesBackElsewhere(t *testing.T) {
	perform(t, func(s *scenario) {
		shielded(s)
		s.kind, s.inOrder, s.workersPerNode, s.storm = statefulSet, false, 1, time.Minute
	},
		cue{"describe", func(w *world) {
			pool := w.livePool()
			pool.Spec.MinNodes, pool.Spec.MaxNodes = int32(w.nodes), int32(w.nodes)
			w.putSpec(pool)
			w.Struck[SpecEdit]++
			w.after(time.Second, func() { w.drain(w.api.nodes.items[0].Name) })
			w.after(2*time.Second, func() { w.uncordon(w.api.nodes.items[0].Name) })
			w.after(w.storm/2, func() {
				if n := count(w.Trace, func(line string) bool { return strings.Contains(line, `"reason"="WorkerStopped"`) }); n > 1 {
					w.violate("a drain of one worker has had %d stopped", n)
				}
			})
		}},
	)
}

// fixSize has the pool keep the nodes that it begins with.
func fixSize(w *world) {
	pool := w.livePool()
	pool.Spec.MinNodes, pool.Spec.MaxNodes = int32(w.nodes), int32(w.nodes)
	w.putSpec(pool)
	w.Struck[SpecEdit]++
}

func (w *world) wantNoRetirementFor(length time.Duration) {
	w.lasting.ends = time.Now().Add(length)
	w.after(length, func() {
		if w.Tally[Fences] > 0 {
			w.violate("a pool of a fixed size has retired %d nodes", w.Tally[Fences])
		}
	})
}

func TestNoNodeIsBlamedForTheJobsThatAConflictHeldBack(t *testing.T) {
	perform(t, func(s *scenario) {
		s.kind, s.signal, s.manner, s.jobsPerWorker, s.declared = jobFrom, byNothing, dies, 1, false
	},
		cue{"describe", func(w *world) {
			fixSize(w)
			w.groups[0].autoscaled.until = time.Now().Add(3 * repairAfter)
			w.wantNoRetirementFor(5 * repairAfter)
			w.after(repairAfter, func() { w.enqueue(w.main(), 1) })
		}},
	)
}

func TestSetsThatTakeTurnsAndNoJobsAreNotReady(t *testing.T) {
	perform(t, func(s *scenario) {
		pausable(s)
		s.shared, s.nodes, s.workersPerNode, s.flavours = true, 1, 1, []flavour{transactional}
	},
		cue{"describe", func(w *world) {
			fixSize(w)
			length := w.storm + 3*longestSilence
			w.beginLasting(TakeNothing, length)
			w.Struck[TakeNothing]++
			w.lasting.ends = time.Now().Add(length)
			for _, s := range w.sets {
				w.enqueue(s, 4)
			}
		}},
	)
}

func TestNoNodeIsBlamedForTheWorkersThatAnUnreadGroupHeldBack(t *testing.T) {
	perform(t, func(s *scenario) { pausable(s); s.flavours = []flavour{persistent, persistent} },
		cue{"get policy", func(w *world) {
			fixSize(w)
			w.groups[1].outage.until = time.Now().Add(2 * repairAfter)
			w.Struck[ReplicasReset]++
			w.witness.roomMadeAt = time.Now()
			w.setReplicas(w.main(), 0)
			w.wantNoRetirementFor(5 * repairAfter)
		}},
	)
}

func TestAForgottenJobIsRememberedAfterACrash(t *testing.T) {
	wait := func(*world) {}
	perform(t, func(s *scenario) { pausable(s); s.signal, s.retried = byQueue, true },
		cue{"describe", func(w *world) { w.enqueue(w.main(), w.nodes*w.jobsPerNode()) }},
		cue{"read", wait},
		cue{"read", wait},
		cue{"read", func(w *world) { w.forgetJobs() }},
		cue{"read", wait},
		// The checkpoint in this status is from after the loss, so the next process sees none.
		cue{"report", (*world).crash},
	)
}
