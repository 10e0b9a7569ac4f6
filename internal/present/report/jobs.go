package report

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/ebbtide-io/ebbtide/internal/present/simulate"
	"github.com/ebbtide-io/ebbtide/internal/present/simulate/trace"
	"github.com/ebbtide-io/ebbtide/internal/present/usage"
	"github.com/ebbtide-io/ebbtide/internal/times"
)

const (
	// maxJobs bounds the time and memory of the replays.
	maxJobs = 2_000_000
	// longestBridged is the longest gap that jobs are taken to have lasted through, such as that of a crash.
	longestBridged = 3 * usage.WriteEvery
)

var errTooManyJobs = fmt.Errorf("the record has more than %d jobs: choose a part of it with --since", maxJobs)

// history is jobs that would give a record's counts. Many others would too.
type history struct {
	// jobs are those that started. One that had not ended is cut off where the record ends.
	jobs  []trace.Job
	waits simulate.Waits
	// underway counts the first of them, which were running when the record began.
	underway int
	// unstarted counts the jobs that were still waiting when it ended.
	unstarted int
}

// ending picks which of so many running jobs ends next, 0 being the oldest. Counts do not tell.
type ending func(running int) int

// oldestFirst makes the jobs as alike in length as they can be.
func oldestFirst(int) int { return 0 }

// atRandom makes them vary much. It is seeded, so that a record always gives the same report.
func atRandom() ending { return rand.New(rand.NewPCG(1, 0)).IntN }

// inference follows a record's counts with jobs that start in the order of their arrival.
type inference struct {
	ends ending
	// all has every job, in order of arrival. Those before started have a wait.
	all     []trace.Job
	waits   []time.Duration
	running []int
}

func infer(record usage.Record, ends ending) (history, error) {
	in, last := inference{ends: ends}, usage.Counts{}
	for i, s := range record.Samples {
		if s.State == usage.Unknown && times.Seconds(record.End(i)-s.At) <= longestBridged {
			continue
		}
		now, arrived := times.Seconds(s.At-record.From()), max(s.Arrived, usage.Arrivals(last, s.Counts))
		if len(in.all)+arrived > maxJobs {
			return history{}, errTooManyJobs
		}
		in.arrive(arrived, now)
		starting := in.waiting() - s.Waiting
		in.end(min(len(in.running)+starting-s.Running, len(in.running)), now)
		in.start(starting, s.Running, now)
		last = s.Counts
	}
	in.end(len(in.running), times.Seconds(record.Until-record.From()))
	return in.history(), nil
}

func (in *inference) waiting() int { return len(in.all) - len(in.waits) }

func (in *inference) arrive(n int, now time.Duration) {
	for range n {
		in.all = append(in.all, trace.Job{Arrival: now})
	}
}

// start takes jobs from the queue. Those for which the count of running jobs has no room took no time.
func (in *inference) start(n, room int, now time.Duration) {
	for range n {
		next := len(in.waits)
		if in.waits = append(in.waits, now-in.all[next].Arrival); len(in.running) < room {
			in.running = append(in.running, next)
		}
	}
}

func (in *inference) end(n int, now time.Duration) {
	for range n {
		// The oldest takes the place of the one that ends, which keeps the order if it is that one.
		i := in.ends(len(in.running))
		job := in.running[i]
		in.running[i], in.running = in.running[0], in.running[1:]
		in.all[job].Duration = now - in.all[job].Arrival - in.waits[job]
	}
}

// history leaves out the jobs that took no time, as do those of a queue that is purged.
func (in *inference) history() history {
	h := history{unstarted: in.waiting()}
	var waits []time.Duration
	for i, wait := range in.waits {
		if job := in.all[i]; job.Duration > 0 {
			h.jobs, waits = append(h.jobs, job), append(waits, wait)
			if job.Arrival+wait == 0 {
				h.underway++
			}
		}
	}
	h.jobs, h.waits = slices.Clip(h.jobs), simulate.Summarize(waits)
	return h
}
