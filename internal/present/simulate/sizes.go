package simulate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/ebbtide-io/ebbtide/internal/present/simulate/trace"
)

// Sizing is how one pool fares on machines of several sizes.
type Sizing struct {
	Pool string `json:"pool"`
	// NodeOverhead is how much of each machine runs no job, in slots.
	NodeOverhead float64 `json:"nodeOverhead"`
	// Sizes are named by their slots. Their costs are in node-hours of the pool's own size, so they compare with its cost.
	Sizes    []Figures `json:"sizes"`
	Cheapest int       `json:"cheapestJobsPerNode"`
}

// CompareSizes reruns a pool with each number of jobs a node.
func CompareSizes(ctx context.Context, pool Pool, sizes []int, overhead float64, runs int, traceOf func(run int) trace.Trace) (*Sizing, error) {
	pools := make([]Pool, len(sizes))
	for i, size := range sizes {
		var err error
		if pools[i], err = pool.Resized(size); err != nil {
			return nil, err
		}
		pools[i].Timeline = false
	}
	s, own := &Sizing{Pool: pool.Name, NodeOverhead: overhead}, pool.Slots()
	replays, traces := replay(ctx, pools, runs, traceOf)
	for i, r := range replays {
		if r.err != nil {
			return nil, fmt.Errorf("%s: %w", r.Name, r.err)
		}
		figures := r.figures(traces)
		figures.Cost, figures.Notes = figures.Cost*PriceOf(sizes[i], own, overhead)*float64(own)/float64(sizes[i]), nil
		average(1, &figures.Cost)
		if most := int(pool.Spec.MaxNodes) * own; most%sizes[i] != 0 && figures.PeakNodes > float64(most/sizes[i]) {
			figures.Notes = []string{fmt.Sprintf("It used more than the pool's %d slots, since maxNodes is rounded up to whole machines. Raise maxNodes to compare sizes fairly.", most)}
		}
		s.Sizes = append(s.Sizes, figures)
	}
	s.Cheapest = slices.MinFunc(s.Sizes, func(a, b Figures) int { return cmp.Compare(a.Cost, b.Cost) }).SlotsOfNode
	return s, nil
}

// PriceOf is what a machine of so many slots costs, if one of the pool's own size costs 1. It goes by slots and overhead together.
func PriceOf(slots, own int, overhead float64) float64 {
	return (float64(slots) + overhead) / (float64(own) + overhead)
}

// Resized gives every bound of the pool as many slots as it had, or the next that there can be.
func (p Pool) Resized(slots int) (Pool, error) {
	own, spec := p.Slots(), p.Spec.DeepCopy()
	bounds := []*int32{&spec.MinNodes, &spec.MaxNodes}
	for i := range spec.NodeGroups {
		bounds = append(bounds, spec.NodeGroups[i].MaxNodes)
	}
	for i := range spec.Schedules {
		bounds = append(bounds, spec.Schedules[i].MinNodes)
	}
	for _, nodes := range bounds {
		if nodes != nil {
			*nodes = int32(min((int(*nodes)*own+slots-1)/slots, maxNodes))
		}
	}
	if spec.JobsPerNode = int32(slots); spec.Workers.DaemonSet != "" {
		spec.Workers.JobsPerWorker = nil
	}
	if p.Spec = spec; p.Slots() != slots {
		return p, fmt.Errorf("a node of %d slots would hold no whole number of the workers of %s", slots, p.Name)
	}
	p.Name = fmt.Sprint("jobsPerNode ", slots)
	return p, nil
}
