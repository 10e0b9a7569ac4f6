package pool

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ebbtide-io/ebbtide/internal/decide/plan"
	"github.com/ebbtide-io/ebbtide/internal/decide/schedule"
	"github.com/ebbtide-io/ebbtide/internal/observe/facts"
	"github.com/ebbtide-io/ebbtide/internal/observe/feeds"
	"github.com/ebbtide-io/ebbtide/internal/observe/instances"
	"github.com/ebbtide-io/ebbtide/internal/observe/pods"
	"github.com/ebbtide-io/ebbtide/internal/present/status"
)

// Changes start a pass at once. These pauses are for what only time changes.
const (
	shortestPause = 100 * time.Millisecond
	busyPause     = 500 * time.Millisecond
	quietPause    = 5 * time.Second
	longestPause  = 30 * time.Second
	// A pass over more workers than largePool is costly, so at rest there is one for each heartbeat of status.
	largePool = 250
)

// pause is the time to the next pass, if no change starts one.
func (l *loop) pause(p *status.Pass) time.Duration {
	if l.busy(p) {
		return pauseWhileBusy(p)
	}
	pause := pauseWhileQuiet(p, p.Seen.Now.Sub(l.writer.ChangedAt))
	if due := l.writer.DueAt; !due.IsZero() {
		return min(pause, max(due.Sub(p.Seen.Now), pauseWhileBusy(p)))
	}
	return pause
}

// busy reports whether something is under way whose next step time alone may bring.
func (l *loop) busy(p *status.Pass) bool {
	seen, size := p.Seen, p.Plan.Size
	moving := size.Joining+size.Retiring > 0 || len(l.surplus)+len(seen.Fleet.Orphans)+len(p.Plan.Abandon) > 0 || seen.Fleet.AnyStopping() || p.Plan.Proving
	tracing := l.object.cleaningUp() || len(p.Plan.Protect) > 0
	asked := l.verify.Open() || l.scaleDown.Open() || l.refresh.Pending()
	return moving || asked || tracing || seen.Groups.Retrying(seen.Now) || l.marks.Behind || l.answersMatter(seen) || slices.ContainsFunc(p.Sets, unsettled)
}

// unsettled reports whether time alone may change what is to be done about a set's workers.
func unsettled(s status.Set) bool {
	startsJobs := s.Facts.Dispatch != nil && s.Facts.Waiting > 0
	return len(s.Requests)+len(s.Report.Surplus) > 0 || !s.Scaling.None() || s.Exposure.Pending() || startsJobs || s.Facts.Pace.Patient > 0
}

// pauseWhileBusy is no longer than settle, which is the shortest timer that a machine is paid to wait for.
func pauseWhileBusy(p *status.Pass) time.Duration {
	return min(busyPause, max(p.Seen.Spec.ScaleDown.Settle.Duration, shortestPause))
}

// pauseWhileQuiet lets a pool with no timer rest for as long as its status has stayed the same.
func pauseWhileQuiet(p *status.Pass, unchangedFor time.Duration) time.Duration {
	// A pass over thousands of workers is not cheap, and they are asked no sooner.
	pause := longestPause
	for _, w := range p.Seen.Sets {
		pause = min(pause, w.ProbePause(quietPause))
	}
	if !timed(p) {
		pause = max(pause, min(unchangedFor, longestRest(p.Seen)))
	}
	if next := schedule.NextChange(p.Seen.Spec.Schedules, p.Seen.Now); !next.IsZero() {
		pause = min(pause, max(next.Sub(p.Seen.Now), shortestPause))
	}
	return pause
}

func longestRest(seen *facts.Pool) time.Duration {
	workers := 0
	for _, w := range seen.Sets {
		workers += len(w.Pods)
	}
	if workers > largePool {
		return status.Heartbeat
	}
	return longestPause
}

// timed reports whether a timer may be running in a pool that is not busy. It is false only if every
// node and worker is well, no job waits, and all that is read gives notice of its own changes.
func timed(p *status.Pass) bool {
	seen := p.Seen
	goesStale := func(q feeds.State) bool { return q.Pushed || q.Err != nil }
	onTerms := p.Observation.Hold != nil || p.Observation.Roll != nil || seen.Spec.ForecastSpares
	return onTerms || slices.ContainsFunc(seen.Queues, goesStale) || seen.Fleet.Any(nodeTimed) || seen.Sets.Any(setTimed)
}

func nodeTimed(i *instances.Instance) bool {
	f := &i.Facts
	return f.Phase != plan.InService || !f.Settled || f.Unknown != "" || f.LiveWorkers == 0
}

func setTimed(w *facts.Workers) bool {
	inFlux := func(pod *corev1.Pod) bool { return !pods.Finished(pod) && (pods.Terminating(pod) || !pods.Ready(pod)) }
	return w.Asked() || w.Facts.Waiting > 0 || w.Rollout.UnderWay() || w.Controller.CannotCreate != "" || slices.ContainsFunc(w.Pods, inFlux)
}
