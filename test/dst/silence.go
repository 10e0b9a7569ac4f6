package dst

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/times"
)

// longestSilence lets a machine boot, be found useless and be noticed by a slow
// controller that has a stale reading.
const longestSilence = joinTimeout + repairAfter + 30*time.Second

// silence has what status is not reporting.
type silence struct {
	machines streak
	// jobs has one for each set.
	jobs [2]streak
}

// streak is a run of passes after each of which something was so. It counts from
// the first of them, since passes can be minutes apart.
type streak struct{ began time.Time }

func (s *streak) note(goesOn bool) {
	switch {
	case !goesOn:
		s.began = time.Time{}
	case s.began.IsZero():
		s.began = time.Now()
	}
}

// lengthSince leaves out what came before some time.
func (s streak) lengthSince(at time.Time) time.Duration {
	if s.began.IsZero() {
		return 0
	}
	return time.Since(times.Latest(s.began, at))
}

// checkSilence runs after each pass. It holds that no machine is paid for without
// work, and that no job waits without progress, unless a condition says why.
func (w *world) checkSilence() {
	pool := w.api.pools.get(poolName)
	if !w.unhindered(pool) {
		w.silence = silence{}
		return
	}
	conditions := pool.Status.Conditions
	for i, s := range w.sets {
		w.silence.jobs[i].note(s.waiting > 0 && meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionReady))
		if waited := w.silence.jobs[i].lengthSince(s.takenAt); waited > longestSilence {
			w.violate("%d jobs are waiting for %s and none has been taken for %.0fs, and the pool is Ready", s.waiting, s.name, waited.Seconds())
		}
	}

	explained := meta.IsStatusConditionFalse(conditions, v1alpha1.ConditionReady) || meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionNodesUnused)
	surplus := w.surplusMachines(pool)
	w.silence.machines.note(len(surplus) > 0 && !explained)
	for _, m := range surplus {
		if idle := w.silence.machines.lengthSince(times.Latest(m.launchedAt, m.workedAt)); idle > longestSilence {
			w.violate("instance %s (%s) has held no job for %.0fs and is not leaving, and no condition says why", m.id, m.name, idle.Seconds())
		}
	}
}

// unhindered reports whether ebbtide is free to see the whole pool and to act on it.
func (w *world) unhindered(pool *v1alpha1.WorkerPool) bool {
	if !w.calm || time.Now().Before(w.witness.troubleEnds) || pool == nil || pool.DeletionTimestamp != nil {
		return false
	}
	return pool.Spec.Mode == v1alpha1.ModeActive && len(pool.Spec.NodeGroups) == len(w.groupSpecs())
}

// surplusMachines returns those that hold no job and are not leaving, if they are
// more than the pool's floor and its spare capacity account for.
func (w *world) surplusMachines(pool *v1alpha1.WorkerPool) []*machine {
	var staying []*machine
	for _, g := range w.groups {
		staying = append(staying, where(g.members(), func(m *machine) bool { return !w.leaving(m, pool) })...)
	}
	idle := where(staying, func(m *machine) bool {
		return !slices.ContainsFunc(w.containers, func(c *container) bool { return c.machine == m && len(c.jobs) > 0 })
	})
	if w.nodeless || len(staying) <= w.restingSize(&pool.Spec) || len(idle) <= w.spareNodes(&pool.Spec) {
		return nil
	}
	return idle
}

// leaving includes a machine whose retirement failed, and is tried again at a time
// that status gives.
func (w *world) leaving(m *machine, pool *v1alpha1.WorkerPool) bool {
	node := w.api.nodes.get(m.name)
	if m.condemned || node == nil {
		return m.condemned
	}
	spared := slices.ContainsFunc(pool.Status.Spared, func(s v1alpha1.SparedNode) bool { return s.UID == node.UID && time.Now().Before(s.Until.Time) })
	return spared || markOf(node) != nil
}
