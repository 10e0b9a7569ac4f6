package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// wholeNode is the room on a node of weight 1, where several sets share the nodes. Every
// number up to 16 divides it, so the usual sizes of worker add up exactly.
const wholeNode = 720720

// tenant is a set that shares the nodes.
type tenant struct {
	*crew
	// size is the room that one worker takes, and places how many workers the set may have room for.
	size, places int
	// fitted of the workers that it lacks have room on the nodes in service, and homeless have not.
	fitted, homeless int
}

// sharing decides for several sets on one pool's nodes. Each gets the workers that it needs,
// or else a fair part of the most that the pool can hold. Nodes are then bought for the
// workers that find no room, and a node leaves only if its workers find room on the others.
type sharing struct {
	// tenants have the largest workers first.
	tenants []*tenant
	nodes   []*node
	order   leavingOrder
	room    packing
}

func newSharing(crews []crew, nodes []*node, order leavingOrder) *sharing {
	s := &sharing{nodes: nodes, order: order}
	for i := range crews {
		c := &crews[i]
		s.tenants = append(s.tenants, &tenant{crew: c, size: wholeNode / c.PerNode, places: c.need + c.Replicas.surge().workers(c.need)})
	}
	slices.SortStableFunc(s.tenants, func(a, b *tenant) int { return cmp.Compare(b.size, a.size) })
	return s
}

// decide returns the room that the sets ask of the nodes. serving is what the nodes in service
// have, and capacity the most that the pool could have.
func (s *sharing) decide(serving, capacity int, limit string) (demand int) {
	s.allot(capacity, limit)
	for _, t := range s.tenants {
		t.follow(s.order)
	}
	lacking := s.pack()
	if lacking > 0 {
		// Room that one set can spare is there sooner than a new node, and costs nothing.
		for _, t := range s.tenants {
			if t.resizable() && t.QueueUnknown == "" {
				overShare := t.report.Limited != "" && t.StopsIntake
				t.report.Surplus = t.report.Surplus.Retired(t.shrink(t.kept-t.need, overShare, s.order))
			}
		}
		lacking = s.pack()
	}
	s.grow(capacity <= serving)
	if lacking > 0 {
		return serving + lacking
	}
	for _, t := range s.tenants {
		demand += t.places * t.size
	}
	return min(demand+s.room.leaving, serving)
}

// allot gives each next worker to the set that has the least room so far.
func (s *sharing) allot(capacity int, limit string) {
	wanted := 0
	for _, t := range s.tenants {
		wanted += t.places * t.size
	}
	if wanted <= capacity {
		return
	}
	byTurn := slices.SortedStableFunc(slices.Values(s.tenants), func(a, b *tenant) int { return a.turn().Compare(b.turn()) })
	given := make([]int, len(byTurn))
	for {
		next := -1
		for i, t := range byTurn {
			if given[i] < t.places && t.size <= capacity && (next < 0 || given[i]*t.size < given[next]*byTurn[next].size) {
				next = i
			}
		}
		if next < 0 {
			break
		}
		given[next]++
		capacity -= byTurn[next].size
	}
	for i, t := range byTurn {
		if given[i] < t.places {
			t.places = given[i]
			t.limitTo(t.Replicas.surge().fit(t.places), "the sets share what the pool can hold, and "+limit)
		}
	}
}

// turn orders sets for a pool so small that some get no worker at all. They then take turns:
// one whose workers are new goes on, and after it comes the one that has gone longest without.
func (t *tenant) turn() time.Time {
	if t.countPods(func(w *Worker) bool { return w.staying() && t.now.Sub(cmp.Or(w.StartedAt, t.now)) < t.slice(w) }) > 0 {
		return time.Time{}
	}
	return t.ServedAt.Add(1)
}

// slice is how long a worker's turn lasts. One that takes none of the waiting jobs stays until that shows as a stall.
func (t *tenant) slice(w *Worker) time.Duration {
	repairAfter := t.spec.RepairAfter.Duration
	if t.report.Stall == nil && t.Waiting > 0 && w.idle() && !t.TakenAt.After(w.StartedAt) {
		return repairAfter + repairAfter/2
	}
	return repairAfter / 2
}

// pack finds room for the workers that each set lacks, and returns how much more that takes.
func (s *sharing) pack() (lacking int) {
	s.room = newPacking(s.nodes, s.tenants)
	var bought packing
	for _, t := range s.tenants {
		missing := max(t.places-s.room.placed[t], 0)
		t.fitted = s.room.fit(t, missing)
		t.homeless = missing - t.fitted
		for left := t.homeless - bought.fit(t, t.homeless); left > 0; left -= t.PerNode {
			bought.bins = append(bought.bins, &bin{free: wholeNode - min(left, t.PerNode)*t.size})
		}
	}
	return len(bought.bins) * wholeNode
}

// grow adds workers, the largest first. The scheduler spreads small ones over every gap,
// so they are held back while a larger one is about to need a gap or a new node.
func (s *sharing) grow(cannotBuy bool) {
	// Workers below these sizes are held back: wholly, or to the gaps that there are.
	claimed, awaited := 0, 0
	for _, t := range s.tenants {
		want := t.need
		switch {
		case t.size < claimed:
			want = min(want, s.room.placed[t])
		case t.size < awaited:
			want = min(want, s.room.placed[t]+t.fitted)
		}
		if t.growTo(want); want < t.need && t.resizable() && !t.Replicas.Ordered && !t.Replicas.RollingOut {
			t.lower(t.kept - max(want, t.placed()))
		}
		switch {
		case !s.expects(t):
		case t.fitted > 0, t.homeless > 0 && cannotBuy && s.makeRoom(t):
			claimed = max(claimed, t.size)
		case t.homeless > 0 && !cannotBuy:
			awaited = max(awaited, t.size)
		}
	}
}

// expects reports whether a worker of the set would take room that it was given.
func (s *sharing) expects(t *tenant) bool {
	coming := t.Scale != nil || t.Start > 0 || t.Replicas != nil && t.Replicas.Stale || t.countPods(func(w *Worker) bool { return w.Node == "" }) > 0
	fitsNowhere := t.NeedRoom && slices.ContainsFunc(s.room.bins, func(b *bin) bool { return len(b.lodgers) == 0 && b.node.Settled })
	return coming && !fitsNowhere && t.report.Stall == nil
}

// makeRoom dismisses smaller workers from the node where that costs least, until one of this
// set's would fit. They come back in the other gaps once it has. It reports whether there is such a node.
func (s *sharing) makeRoom(t *tenant) bool {
	var best []lodger
	found, bestCost := false, 0
	for _, b := range s.room.bins {
		moves, cost, enough := b.clearFor(t)
		if enough && (!found || cost < bestCost) {
			best, found, bestCost = moves, true, cost
		}
	}
	for _, l := range best {
		l.tenant.dismiss(l.Worker)
		s.room.placed[l.tenant]--
	}
	return found
}

// withBrokenNodes takes out of supply each node on which workers do not start, and none runs. If
// that is so of several nodes, or of its replacement, the workload may be at fault, and they stay for as long as a node on trial does.
func withBrokenNodes(nodes []Node, crews []crew) []Node {
	stuck, works := map[string]string{}, map[string]bool{}
	for i := range crews {
		c := &crews[i]
		widespread := c.report.Stall != nil && c.report.Stall.Widespread
		for _, w := range c.Pods {
			onTrial := widespread && c.now.Sub(w.StuckSince) < trialLasts*c.spec.RepairAfter.Duration
			if works[w.Node] = works[w.Node] || !w.StartedAt.IsZero(); w.Stuck != "" && !onTrial {
				stuck[w.Node] = max(stuck[w.Node], w.Stuck)
			}
		}
	}
	nodes = slices.Clone(nodes)
	for i := range nodes {
		if n := &nodes[i]; n.Phase == InService && stuck[n.Name] != "" && !works[n.Name] {
			why := fmt.Sprintf("no worker has started on node %s: %s", n.Name, stuck[n.Name])
			n.Phase, n.Unfit, n.Why, n.Broken = Unavailable, true, why, why
		} else if n.Phase == Retiring && stuck[n.Name] != "" {
			n.Unfit = true
		}
	}
	return nodes
}
