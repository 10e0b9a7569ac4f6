package report

import (
	"sort"
	"time"

	"github.com/ebbtide-io/ebbtide/internal/present/simulate"
	"github.com/ebbtide-io/ebbtide/internal/present/usage"
	"github.com/ebbtide-io/ebbtide/internal/times"
)

// byState is a number of hours, split by what ebbtide was doing in them.
type byState [usage.Acting + 1]float64

// known leaves out the gaps.
func (b byState) known() float64 { return b[usage.Watching] + b[usage.Acting] }

// measured is what a record says without any inference.
type measured struct {
	hours, nodeHours, usedNodeHours, jobHours byState
	peakNodes, peakUsedNodes                  int
	// boots has the time of each node that was seen to come into service.
	boots []time.Duration
}

func measure(record usage.Record) (m measured) {
	for i, s := range record.Samples {
		hours := times.Seconds(record.End(i) - s.At).Hours()
		m.hours[s.State] += hours
		m.nodeHours[s.State] += hours * float64(s.Nodes)
		m.usedNodeHours[s.State] += hours * float64(s.Used) / usage.WholeNode
		m.jobHours[s.State] += hours * float64(s.Running)
		m.peakNodes, m.peakUsedNodes = max(m.peakNodes, s.Nodes), max(m.peakUsedNodes, (s.Used+usage.WholeNode-1)/usage.WholeNode)
		if s.BootSeconds > 0 {
			m.boots = append(m.boots, times.Seconds(int64(s.BootSeconds)))
		}
	}
	return m
}

func timelineOf(record usage.Record) (timeline []simulate.Sample) {
	for _, s := range record.Samples {
		timeline = append(timeline, simulate.Sample{At: times.Seconds(s.At - record.From()), Waiting: s.Waiting, Running: s.Running, Nodes: s.Nodes, Retiring: s.Retiring})
	}
	return append(timeline, simulate.Sample{At: times.Seconds(record.Until - record.From())})
}

// nodeHoursOf adds up a replay over just the time that the record has. Work that the replay has yet to do when the
// record ends is added at no waste, or a pool that is too small for its jobs would seem to be the cheapest.
func nodeHoursOf(timeline []simulate.Sample, slots int, record usage.Record, jobHours float64) (paid byState) {
	var state simulate.Sample
	for i, s := range record.Samples {
		for at, end := times.Seconds(s.At-record.From()), times.Seconds(record.End(i)-record.From()); at < end; {
			for len(timeline) > 0 && timeline[0].At <= at {
				state, timeline = timeline[0], timeline[1:]
			}
			until := end
			if len(timeline) > 0 {
				until = min(end, timeline[0].At)
			}
			paid[s.State] += float64(state.Nodes) * (until - at).Hours()
			jobHours, at = jobHours-float64(state.Running)*(until-at).Hours(), until
		}
	}
	paid[lastState(record)] += max(jobHours, 0) / float64(slots)
	return paid
}

// lastState passes over a gap at the end.
func lastState(record usage.Record) (state usage.State) {
	for i := len(record.Samples) - 1; i >= 0 && state == usage.Unknown; i-- {
		state = record.Samples[i].State
	}
	return state
}

// cutAt has a timeline end at a time, whether that is before its last sample or after.
func cutAt(timeline []simulate.Sample, end time.Duration) []simulate.Sample {
	n := sort.Search(len(timeline), func(i int) bool { return timeline[i].At >= end })
	return append(timeline[:n], simulate.Sample{At: end})
}
