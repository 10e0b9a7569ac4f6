package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

const (
	// worthSaving is the least share of the node-hours that a change is recommended for. Less is within the replay's error.
	worthSaving = 0.03
	// worthPaying is the share that halving the p95 wait may cost, and worthShortening the least wait that is worth it.
	worthPaying     = 0.05
	worthShortening = 30 * time.Second
	// A p95 wait is no worse if it is within this share and this time of another.
	waitMargin, waitSlack = 0.1, 5 * time.Second

	activate = "mode: Active"
)

// Recommendation is the one change to make.
type Recommendation struct {
	// Change is the setting as it would be written. It is empty if none is worth making.
	Change string `json:"change,omitempty"`
	Reason string `json:"reason"`
	// Saves is the lesser of the two estimates for mode: Active, and otherwise their mean. It is negative for a change that buys shorter waits.
	Saves *Amount `json:"saves,omitempty"`
	// Baseless says that no changes could be compared.
	Baseless bool `json:"-"`
}

// advisor chooses among the replays.
type advisor struct {
	Options
	asIs    Replay
	changes []Replay
}

// savings are the shares of the node-hours that a change saves by the two ways of inferring jobs.
func (a advisor) savings(r Replay) (least, most float64) {
	saved := func(before, after Amount) float64 { return share(before.NodeHours-after.NodeHours, before.NodeHours) }
	varied, alike := saved(a.asIs.Amount, r.Amount), saved(a.asIs.IfJobsAreAlike, r.IfJobsAreAlike)
	return min(varied, alike), max(varied, alike)
}

// saving is midway between them.
func (a advisor) saving(r Replay) float64 {
	least, most := a.savings(r)
	return (least + most) / 2
}

// saves passes over a change that loses by one way of inferring jobs, unless the loss is within the error.
func (a advisor) saves(r Replay) bool {
	least, _ := a.savings(r)
	return least > -worthSaving && a.saving(r) >= worthSaving
}

func (a advisor) effect(r Replay) string {
	switch least, most := a.savings(r); {
	case least > 0:
		return "saves " + percents(least, most)
	case most < 0:
		return "costs " + percents(-most, -least) + " more"
	default:
		return fmt.Sprintf("saves %s at best and costs %s more at worst", percent(most), percent(math.Abs(least)))
	}
}

// cheapest returns the change that saves most among those that pass a test, or nil if none does.
func (a advisor) cheapest(test func(Replay) bool) *Replay {
	fit := slices.DeleteFunc(slices.Clone(a.changes), func(r Replay) bool { return r.Error != "" || r.AssumedOverhead || !test(r) })
	if len(fit) == 0 {
		return nil
	}
	return new(slices.MaxFunc(fit, func(x, y Replay) int { return cmp.Compare(a.saving(x), a.saving(y)) }))
}

// waitLimit is the p95 wait that a change must keep to, in seconds.
func (a advisor) waitLimit() float64 {
	if a.P95Wait != nil {
		return a.P95Wait.Seconds()
	}
	limit := a.asIs.Waits.P95Seconds*(1+waitMargin) + waitSlack.Seconds()
	if budget := a.Pool.Spec.MaxWait; budget != nil {
		return max(limit, budget.Seconds())
	}
	return limit
}

// tune recommends a change to a pool that ebbtide already sizes.
func (a advisor) tune() Recommendation {
	now, limit := a.asIs.Waits.P95Seconds, a.waitLimit()
	inTime := func(r Replay) bool { return r.Waits.P95Seconds <= limit }
	if now > limit {
		if best := a.cheapest(inTime); best != nil {
			return a.recommend(*best)
		}
		return Recommendation{Reason: fmt.Sprintf(
			"No change that was tried brings the replayed p95 wait from %s down to %s. Check that --pod-start is right for your workers, or try spareJobs or minNodes with 'ebbtide simulate'.",
			wait(now), wait(limit))}
	}
	quicker := func(r Replay) bool {
		return now >= worthShortening.Seconds() && r.Waits.P95Seconds <= now/2 && a.saving(r) >= -worthPaying
	}
	if best := cmp.Or(a.cheapest(func(r Replay) bool { return inTime(r) && a.saves(r) }), a.cheapest(quicker)); best != nil {
		return a.recommend(*best)
	}
	reason := fmt.Sprintf("No change that was tried saves %s with a p95 wait of %s or less.", percent(worthSaving), wait(limit))
	if slower := a.cheapest(a.saves); slower != nil {
		reason += fmt.Sprintf(" If jobs may wait %s, %s %s.", wait(slower.Waits.P95Seconds), slower.Change, a.effect(*slower))
	}
	return Recommendation{Reason: reason}
}

func (a advisor) recommend(r Replay) Recommendation {
	reason := fmt.Sprintf("Against the replay of the present spec it %s, and the p95 wait goes from %s to %s.", a.effect(r), wait(a.asIs.Waits.P95Seconds), wait(r.Waits.P95Seconds))
	if r.price != 1 {
		reason += " It needs machines of that size, and bounds that keep their number of slots."
	}
	return Recommendation{Change: r.Change, Saves: new(a.amount(a.saving(r) * a.asIs.NodeHours)), Reason: reason}
}

// turnOn recommends what to do about a pool that ebbtide only watches.
func (a advisor) turnOn(watched Period, recorded Waits) Recommendation {
	tuned, p95 := a.tune(), a.asIs.Waits.P95Seconds
	saved := watched.Paid.NodeHours - max(watched.WouldPay.NodeHours, watched.WouldPayIfJobsAreAlike.NodeHours)
	first := ""
	switch saving := share(saved, watched.Paid.NodeHours); {
	case saving < worthSaving:
		first = fmt.Sprintf("With this spec ebbtide would have saved less than %s, so do not make the pool Active for its cost yet.", percent(worthSaving))
	case p95 > a.waitLimit():
		first = "With this spec jobs would have waited too long, so do not make the pool Active yet."
	default:
		reason := fmt.Sprintf("In the replays it saves about %s of what was paid, and the p95 wait goes from %s to %s.", percent(saving), wait(recorded.P95Seconds), wait(p95))
		if !a.Pool.Spec.Workers.CanStop() {
			reason += " The pool must first say how its workers are stopped."
		}
		return Recommendation{Change: activate, Saves: new(a.amount(saved)), Reason: reason}
	}
	tuned.Reason = first + " " + tuned.Reason
	return tuned
}

func share(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func percents(least, most float64) string {
	return strings.Join(slices.Compact([]string{percent(least), percent(most)}), " to ")
}

func wait(seconds float64) string { return short(time.Duration(seconds * float64(time.Second))) }
