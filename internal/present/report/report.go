// Package report works out what a pool cost and what it could have cost, from its usage record.
//
// Node-hours are measured (hours.go). The record has no single job, so jobs and their waits are
// inferred from its counts (jobs.go). They are then replayed in the simulator (replay.go) under each
// change to the spec (changes.go), and one of those is chosen (recommend.go).
package report

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/present/simulate"
	"github.com/ebbtide-io/ebbtide/internal/present/simulate/trace"
	"github.com/ebbtide-io/ebbtide/internal/present/usage"
	"github.com/ebbtide-io/ebbtide/internal/times"
)

// ErrNothingKnown says that a record is all gaps.
var ErrNothingKnown = errors.New("at no time were both its nodes and its running jobs known")

// Options are what a report takes beside the record.
type Options struct {
	// Pool has the present spec. Its Boot holds only if the record has seen no node join, or FixedBoot is set.
	Pool      simulate.Pool
	FixedBoot bool
	// CloudMinimum is how many nodes the groups' own minimums keep.
	CloudMinimum int
	// Price is that of a node-hour, or zero.
	Price float64
	// P95Wait is the longest that a recommendation may cause. If it is nil, waits may not get longer.
	P95Wait *time.Duration
	// Sizes are the values of jobsPerNode to try, and NodeOverhead is as in simulate.Sizing. Either may be left out.
	Sizes        []int
	NodeOverhead *float64
	// Charts asks for Report.Charts.
	Charts bool
}

// Report is what "ebbtide report" prints.
type Report struct {
	Pool  string    `json:"pool"`
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
	// GapHours is the part of that time which has no record. It is in no other figure.
	GapHours float64 `json:"gapHours"`
	Price    float64 `json:"price,omitempty"`

	Measured Measured `json:"measured"`
	Inferred Inferred `json:"inferred"`
	// Active is the time in which ebbtide sized the pool, and NotActive the rest. Each is nil if there was none.
	Active    *Period `json:"active,omitempty"`
	NotActive *Period `json:"notActive,omitempty"`
	// Replays begins with the spec as it is. It is empty for a pool that cannot be simulated.
	Replays        []Replay       `json:"replays,omitempty"`
	Recommendation Recommendation `json:"recommendation"`
	// Notes say what the figures rest on.
	Notes []string `json:"notes"`

	Trace trace.Trace `json:"-"`
	// Charts has the pool as it was, as it is replayed, and with the recommended change.
	Charts []simulate.Figures `json:"-"`
}

// Amount is some node-hours, and their price if there is one.
type Amount struct {
	NodeHours float64  `json:"nodeHours"`
	Money     *float64 `json:"money,omitempty"`
}

// Measured is what the record itself says.
type Measured struct {
	Paid Amount `json:"paid"`
	// Used is the part of the nodes that jobs took.
	Used      Amount  `json:"used"`
	JobHours  float64 `json:"jobHours"`
	PeakNodes int     `json:"peakNodes"`
}

// Inferred is what follows from the record if jobs start in order.
type Inferred struct {
	Jobs  int   `json:"jobs"`
	Waits Waits `json:"waits"`
}

// Waits run from each job's arrival until it starts.
type Waits struct {
	MedianSeconds float64 `json:"medianSeconds"`
	P95Seconds    float64 `json:"p95Seconds"`
	MaxSeconds    float64 `json:"maxSeconds"`
}

// Period sets what was paid in some of the record's time against what else could have been.
type Period struct {
	Hours float64 `json:"hours"`
	Paid  Amount  `json:"paid"`
	// WouldPay is what a fixed fleet would have paid while ebbtide was Active, and what ebbtide would have while it was not.
	// It is nil if the pool cannot be replayed.
	WouldPay               *Amount `json:"wouldPay,omitempty"`
	WouldPayIfJobsAreAlike *Amount `json:"wouldPayIfJobsAreAlike,omitempty"`
	// FixedNodes is the size of that fleet: the smallest with no longer a p95 wait, or for a pool that cannot be replayed, that of the most jobs at once.
	FixedNodes int `json:"fixedNodes,omitempty"`
	// SavedShare is by how much ebbtide's figure is the lower, as a share of the other. It is negative if it is the higher.
	SavedShare *float64 `json:"savedShare,omitempty"`
}

// Of returns the report on a record.
func Of(ctx context.Context, record usage.Record, o Options) (Report, error) {
	// A record begins with a gap, while the controller makes its first reads.
	first := slices.IndexFunc(record.Samples, func(s usage.Sample) bool { return s.State != usage.Unknown })
	if first < 0 {
		return Report{}, ErrNothingKnown
	}
	record.Samples = record.Samples[first:]
	m := measure(record)
	varied, err := infer(record, atRandom())
	if err != nil {
		return Report{}, err
	}
	o.Pool.Start, o.Pool.AtLeast, o.Pool.Boot = time.Unix(record.From(), 0).UTC(), times.Seconds(record.Until-record.From()), o.boot(m)
	r := Report{
		Pool: o.Pool.Name, From: o.Pool.Start, Until: o.Pool.Start.Add(o.Pool.AtLeast), GapHours: round(m.hours[usage.Unknown]), Price: o.Price,
		Measured: Measured{Paid: o.amount(m.nodeHours.known()), Used: o.amount(m.usedNodeHours.known()), JobHours: round(m.jobHours.known()), PeakNodes: m.peakNodes},
		Inferred: Inferred{Jobs: len(varied.jobs), Waits: waitsOf(varied.waits)},
		Active:   o.period(m, usage.Acting), NotActive: o.period(m, usage.Watching),
		Trace: trace.Trace{Start: o.Pool.Start, Jobs: varied.jobs},
	}
	fixedNodes, unfit := m.peakUsedNodes, simulate.CheckForm(o.Pool.Spec)
	if unfit == nil {
		if r.Replays, err = o.replays(ctx, record, varied); err != nil {
			return Report{}, err
		}
		fixedNodes = min(fixedNodes, simulate.SmallestFleet(o.Pool.Config, varied.jobs, varied.waits.P95, fixedNodes))
	}
	r.compare(o, m, fixedNodes)
	r.Recommendation, r.Notes = r.recommend(o, m, unfit), notes(o, m, varied, r)
	if o.Charts {
		r.addCharts(record, m)
	}
	return r, nil
}

// boot is the median of those seen. The simulator adds readyWhen.minReady, which they include.
func (o Options) boot(m measured) time.Duration {
	if o.FixedBoot || len(m.boots) == 0 {
		return o.Pool.Boot
	}
	boot := simulate.Summarize(m.boots).Median
	if ready := o.Pool.Spec.ReadyWhen; ready != nil && ready.MinReady != nil {
		boot -= ready.MinReady.Duration
	}
	return max(boot, 0)
}

func (o Options) replays(ctx context.Context, record usage.Record, varied history) ([]Replay, error) {
	alike, err := infer(record, oldestFirst)
	if err != nil {
		return nil, err
	}
	sizes, err := sizeChanges(o.Pool, o.Sizes, o.NodeOverhead)
	if err != nil {
		return nil, err
	}
	asIs := change{Pool: simulate.Pool{Config: o.Pool.Config}, price: 1}
	return replayer{o, record, varied, alike}.replayAll(ctx, slices.Concat([]change{asIs}, settingChanges(o.Pool), sizes))
}

func (o Options) period(m measured, state usage.State) *Period {
	if m.hours[state] == 0 {
		return nil
	}
	return &Period{Hours: round(m.hours[state]), Paid: o.amount(m.nodeHours[state])}
}

// compare gives each period what else could have been paid. Only the Active one can have saved anything.
func (r *Report) compare(o Options, m measured, fixedNodes int) {
	if p := r.Active; p != nil && fixedNodes > 0 {
		fixed := float64(fixedNodes) * m.hours[usage.Acting]
		p.FixedNodes, p.WouldPay, p.SavedShare = fixedNodes, new(o.amount(fixed)), new(round(1-m.nodeHours[usage.Acting]/fixed))
	}
	if p := r.NotActive; p != nil && len(r.Replays) > 0 && r.Replays[0].Error == "" {
		asIs, paid := r.Replays[0], m.nodeHours[usage.Watching]
		p.WouldPay, p.WouldPayIfJobsAreAlike = new(o.amount(asIs.paid[usage.Watching])), new(o.amount(asIs.paidIfAlike[usage.Watching]))
		if paid > 0 {
			p.SavedShare = new(round(1 - asIs.paid[usage.Watching]/paid))
		}
	}
}

// leastToRecommend is the shortest record in which nodes can come and go. A replay pays for nothing after the record's end.
const leastToRecommend = time.Hour

func (r *Report) recommend(o Options, m measured, unfit error) Recommendation {
	switch {
	case unfit != nil:
		return Recommendation{Baseless: true, Reason: "The jobs are not replayed: " + unfit.Error() + "."}
	case r.Replays[0].Error != "":
		return Recommendation{Baseless: true, Reason: "The replay of the present spec failed: " + r.Replays[0].Error + "."}
	case r.Inferred.Jobs == 0:
		return Recommendation{Baseless: true, Reason: "No job ran. If some did, check the pool's queues with 'ebbtide doctor'."}
	case m.hours.known() < leastToRecommend.Hours():
		return Recommendation{Baseless: true, Reason: "The record is shorter than an hour, which is too little to compare settings by."}
	}
	a := advisor{o, r.Replays[0], r.Replays[1:]}
	if o.Pool.Spec.Mode == v1alpha1.ModeDryRun && r.NotActive != nil {
		return a.turnOn(*r.NotActive, r.Inferred.Waits)
	}
	return a.tune()
}

func (r *Report) addCharts(record usage.Record, m measured) {
	slots := max(int(math.Round(share(m.jobHours.known(), m.usedNodeHours.known()))), 1)
	r.Charts = []simulate.Figures{{Name: "As recorded", SlotsOfNode: slots, Timeline: timelineOf(record)}}
	for i, replay := range r.Replays {
		if replay.Error == "" && (i == 0 || replay.Change == r.Recommendation.Change) {
			replay.chart.Name = "Replayed with " + cmp.Or(replay.Change, "the present spec, Active")
			r.Charts = append(r.Charts, replay.chart)
		}
	}
}

func (o Options) amount(nodeHours float64) Amount {
	a := Amount{NodeHours: round(nodeHours)}
	if o.Price > 0 {
		a.Money = new(round(nodeHours * o.Price))
	}
	return a
}

func waitsOf(w simulate.Waits) Waits {
	return Waits{round(w.Median.Seconds()), round(w.P95.Seconds()), round(w.Max.Seconds())}
}

func round(n float64) float64 { return math.Round(n*1e6) / 1e6 }
