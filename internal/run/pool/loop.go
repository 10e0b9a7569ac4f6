package pool

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/act/cleanup"
	"github.com/ebbtide-io/ebbtide/internal/act/marks"
	"github.com/ebbtide-io/ebbtide/internal/act/pause"
	"github.com/ebbtide-io/ebbtide/internal/act/resize"
	"github.com/ebbtide-io/ebbtide/internal/act/retire"
	"github.com/ebbtide-io/ebbtide/internal/act/stop"
	"github.com/ebbtide-io/ebbtide/internal/act/verify"
	"github.com/ebbtide-io/ebbtide/internal/decide/plan"
	"github.com/ebbtide-io/ebbtide/internal/decide/request"
	"github.com/ebbtide-io/ebbtide/internal/decide/schedule"
	"github.com/ebbtide-io/ebbtide/internal/observe/facts"
	"github.com/ebbtide-io/ebbtide/internal/observe/feeds"
	"github.com/ebbtide-io/ebbtide/internal/observe/instances"
	"github.com/ebbtide-io/ebbtide/internal/observe/probes"
	"github.com/ebbtide-io/ebbtide/internal/observe/workers"
	"github.com/ebbtide-io/ebbtide/internal/present/departures"
	"github.com/ebbtide-io/ebbtide/internal/present/events"
	"github.com/ebbtide-io/ebbtide/internal/present/losses"
	"github.com/ebbtide-io/ebbtide/internal/present/status"
)

// firstReadsPause keeps a restart from turning every pool Unknown for a moment.
const firstReadsPause = time.Second

// loop is the parts that work on one pool, each with what it remembers. Losing them only
// restarts timers: what has to survive a crash is on the Nodes or in status.
type loop struct {
	Config
	uid       types.UID
	createdAt time.Time
	wake      func(delay time.Duration)

	object   poolObject
	feeds    *feeds.Set
	observer *facts.Observer

	scaleDown request.Progress
	roll      request.RollProgress
	refresh   request.Refresh
	verify    verify.Progress
	// surplus is that of the last plan, which was made with this inTouchSince.
	surplus      plan.Surplus
	inTouchSince time.Time
	// inConflict is as the last pass found it.
	inConflict bool

	sets    setLoops
	marks   *marks.Writer
	traces  *cleanup.Traces
	history *departures.Tracker
	losses  *losses.Tracker
	writer  status.Writer
}

func newLoop(c Config, pool *v1alpha1.WorkerPool, wake func(time.Duration), now time.Time) *loop {
	wakeNow := func() { wake(0) }
	toWorkers := probes.Cluster{Config: c.RESTConfig, Clientset: c.Clientset, Guard: c.Guard, Transport: c.WorkerTransport, Secrets: c.Queues.Secrets}
	l := &loop{
		Config: c, uid: pool.UID, createdAt: now, wake: wake,
		object:  poolObject{client: c.Client},
		feeds:   feeds.NewSet(c.Queues, wakeNow),
		marks:   marks.NewWriter(c.Clientset, pool.Name),
		traces:  cleanup.New(pool.Status.Protected),
		history: departures.New(departures.Config{Events: departures.EventsFrom(c.Clientset), Changed: wakeNow}, &pool.Status),
		losses:  losses.New(pool.Status.History),
		writer:  status.Writer{Client: c.Client},
	}
	name := pool.Name
	newProbes := func() *probes.Set { return probes.NewSet(toWorkers, name, func() { wake(gather) }) }
	l.observer = facts.NewObserver(facts.Config{View: c.view(), Groups: c.Groups, NewProbes: newProbes, Self: c.Self},
		facts.Owner{Name: pool.Name, UID: pool.UID}, &pool.Status)
	return l
}

func (l *loop) close() {
	l.feeds.Close()
	l.observer.Close()
	l.history.Close()
}

// pass observes, decides, acts and reports once. It returns the time to the next pass.
func (l *loop) pass(ctx context.Context, cached *v1alpha1.WorkerPool, now, inTouchSince time.Time) (time.Duration, error) {
	p, err := l.observe(ctx, l.object.load(cached), now, inTouchSince)
	if err != nil {
		return 0, err
	}
	l.decide(p)
	say := events.OnPool(l.Events, p.Pool)
	err = errors.Join(l.act(ctx, p, say), l.report(ctx, p, say))
	return l.pause(p), err
}

// observe reads the pool from the cache and the background readers, and adds what people have asked for.
func (l *loop) observe(ctx context.Context, pool *v1alpha1.WorkerPool, now, inTouchSince time.Time) (*status.Pass, error) {
	all, err := l.view().Pools(ctx)
	if err != nil {
		return nil, err
	}
	seen, err := l.observer.Observe(ctx, facts.Subject{
		Clock:  instances.Clock{Spec: &pool.Spec, Now: now, InTouchSince: inTouchSince},
		Queues: l.feeds.States(ctx, pool, now),
		Shield: l.Shield,
		Others: slices.DeleteFunc(all, func(other v1alpha1.WorkerPool) bool { return other.Name == pool.Name }),

		WasInConflict: l.inConflict,
	})
	if err != nil {
		return nil, err
	}
	for _, took := range seen.Fleet.Joined {
		l.feeds.NodeTook(took)
	}
	l.sets = l.sets.follow(seen.Sets, l.Clientset, &pool.Status)
	if !inTouchSince.Equal(l.inTouchSince) {
		// A surplus has not lasted if nobody was looking.
		l.surplus, l.inTouchSince = nil, inTouchSince
		for _, set := range l.sets {
			set.surplus = nil
		}
	}

	p := &status.Pass{Pool: pool, Seen: seen, Observation: new(seen.Observation()), Conflict: findConflict(pool, seen, l.Groups)}
	o := p.Observation
	l.inConflict = !p.Conflict.None()
	o.Surplus, o.Conflict = l.surplus, p.Conflict.Message
	if pool.DeletionTimestamp != nil {
		o.Conflict = strings.TrimSuffix("the pool is being deleted; "+l.traces.Waiting, "; ")
	}
	for i, w := range seen.Sets {
		l.sets[w.Name].observe(ctx, w, &o.Workers[i])
	}

	// A corrupt request is none, and the command reports it.
	scaleDown, _ := request.Of(pool)
	roll, _ := request.RollOf(pool)
	l.roll.Load(roll, pool.Status.Roll)
	l.roll.Follow(o, !seen.Sets.Unusable().None(), now)
	l.scaleDown.Load(scaleDown, pool.Status.ScaleDown, now)
	l.scaleDown.Follow(o, seen.AtStake, now)
	l.scaleDown.Finish(now)
	l.refresh.Load(request.RefreshOf(pool), now)
	l.verify.Load(pool, seen)
	l.verify.Follow(seen, o)
	return p, nil
}

// decide makes the plan, and answers the requests from it.
func (l *loop) decide(p *status.Pass) {
	seen := p.Seen
	p.Plan = new(plan.Decide(seen.Spec, *p.Observation, seen.Now))
	l.surplus = p.Plan.Surplus
	for i, w := range seen.Sets {
		report := p.Plan.Sets[i]
		l.sets[w.Name].surplus, l.sets[w.Name].stall = report.Surplus, report.Stall
		p.Sets = append(p.Sets, status.Set{Workers: w, Report: report})
	}

	if !seen.QueueProblem().Pending() {
		l.scaleDown.Answer(seen.Spec, p.Observation, p.Plan, seen.Now)
	}
	if seen.Groups.Unreadable().None() {
		l.roll.List(p.Observation.Nodes)
	}
	l.roll.Answer(p.Plan)
	if l.refresh.Pending() {
		l.feeds.Want(l.refresh.AskedAt)
		// A pass that returns nodes to service does not yet describe the pool as it is.
		settling := (len(p.Plan.Release) > 0 || seen.Starting()) && seen.Now.Sub(l.refresh.AskedAt) < workers.ReadingPatience
		if !settling && !seen.Sets.AwaitsReading(l.refresh.AskedAt, seen.Sets.Pods(), seen.Now) {
			l.refresh.Answer()
		}
	}
}

// act carries out the plan, what adds capacity first. A step that fails does not hold up the others.
func (l *loop) act(ctx context.Context, p *status.Pass, say events.Recorder) error {
	seen, active := p.Seen, plan.Active(p.Seen.Spec, p.Observation)
	round := &retire.Round{
		API: l.Clientset, Gate: l.Gate, Events: say, Losses: l.losses,
		Seen: seen, Plan: p.Plan, Request: &l.scaleDown, Stored: &p.Pool.Status, RollID: l.roll.ID(), Active: active, KeepFenced: p.Plan.KeepFenced,
	}
	releasing := round.Release(ctx)
	actions := p.Plan.Actions
	actions.Protect = l.traces.Note(seen, actions.Protect, p.Pool.Status.Protected)
	grown, resizing := resize.Groups(ctx, seen.Groups, &actions, say)
	for _, growth := range grown {
		l.history.Grew(growth.Group, growth.To-growth.From, growth.Reason, seen.Now)
	}
	errs := []error{releasing, resizing}
	for i, w := range seen.Sets {
		lowered, err := l.sets[w.Name].resize(ctx, w, p.Plan.Workers[i])
		round.KeepFenced, errs = round.KeepFenced || lowered, append(errs, err)
	}

	if len(p.Plan.Retire) > 0 {
		if errs = append(errs, l.object.addFinalizer(ctx)); l.object.hasFinalizer() {
			errs = append(errs, round.Begin(ctx))
		}
	}
	errs = append(errs, round.Proceed(ctx), l.stopWorkers(ctx, p, round, say), l.object.settleFinalizer(ctx, seen, len(p.Plan.Retire) > 0))
	l.verify.Advance(ctx, verify.Pass{Seen: seen, Plan: p.Plan, Grown: grown, Gate: l.Gate.Err()})
	if l.object.cleaningUp() {
		errs = append(errs, l.traces.Remove(ctx, seen))
	}
	errs = append(errs, l.object.settleCleanupFinalizer(ctx, l.traces, seen.Groups, active))
	pause.Give(seen, pause.Terms{Eager: l.answersMatter(seen), Active: active, MayPause: l.object.hasFinalizer(), Confirm: p.Plan.Confirm})

	l.surplus = l.surplus.Retired(round.SurplusFenced)
	l.feeds.Want(round.WantReading)
	if l.scaleDown.Open() && l.scaleDown.Request.Force {
		l.feeds.Want(seen.Now.Add(-workers.FreshFor / 2))
	}
	if round.Unfinished {
		l.wake(0)
	}
	return errors.Join(errs...)
}

// stopWorkers carries on with the workers that are stopped one by one, and marks the busy ones.
func (l *loop) stopWorkers(ctx context.Context, p *status.Pass, round *retire.Round, say events.Recorder) error {
	seen := p.Seen
	terms := stop.Terms{
		Pool: seen.Name, Shielded: workers.Shielded(p.Pool), Active: round.Active, KeepRoomTaken: round.KeepFenced,
		Patience: seen.Spec.ScaleDown.DrainTimeout.Duration, Events: say,
	}
	var errs []error
	for i, w := range seen.Sets {
		left, err := l.sets[w.Name].stop(ctx, w, p.Plan.Workers[i], terms, seen.Now)
		p.Sets[i].Stopping, p.Sets[i].Scaling, errs = left.Stopping, l.sets[w.Name].problem(seen.Now), append(errs, err)
		l.feeds.Want(left.WantReading)
	}
	return errors.Join(append(errs, l.marks.Write(ctx, marks.Of(ctx, seen, terms.Shielded)))...)
}

// report writes status, once per pass at most.
func (l *loop) report(ctx context.Context, p *status.Pass, say events.Recorder) error {
	seen := p.Seen
	losses.Report(ctx, l.losses, seen, &l.scaleDown, say)
	p.Gate, p.Roles = l.Gate.Err(), l.RolesCondition(p.Pool)
	current := status.Of(p)
	l.observer.Store(&current)
	current.Protected, current.Verification = l.traces.Protected(), l.verify.Status()
	current.ScaleDown, current.Roll, current.Refreshed = status.ScaleDown(l.scaleDown.Status()), status.Roll(l.roll.Status()), l.refresh.Status()
	current.History = l.losses.AddTo(l.history.Observe(departures.Of(ctx, seen, p.Observation.Groups, &l.scaleDown), seen.Now))
	status.Measure(p, &current)
	status.Record(p, l.Usage)
	if seen.Starting() && seen.Now.Sub(l.createdAt) < firstReadsPause {
		l.writer.DueAt = seen.Now
		return nil
	}

	written, err := l.writer.Write(ctx, l.object.pool, &current, say, seen.Now)
	if written == nil {
		return err
	}
	l.object.wrote(written)
	if status.AnswersDiffer(&p.Pool.Status, &current) {
		// An answer is acted on once it is stored.
		l.wake(0)
	}
	return nil
}

// answersMatter reports whether a decision hangs on which workers are busy.
func (l *loop) answersMatter(seen *facts.Pool) bool {
	after, spare := seen.Spec.ScaleDown.After.Duration, schedule.At(seen.Spec, seen.Now).SpareJobs.Value
	return seen.Sets.Any(func(w *facts.Workers) bool {
		mayBeShort := !w.Census.CountsRunning() && w.Census.Waiting+spare+int(w.SpareJobs) > 0
		mayShrink := l.surplus.Due(after, seen.Now)+l.sets[w.Name].surplus.Due(after, seen.Now) > 0
		// Another autoscaler goes by the marks on the workers, and those by their answers.
		return w.Asked() && (mayBeShort || mayShrink || !seen.Spec.HasNodes() || l.verify.Open() || l.scaleDown.Open() || l.refresh.Pending())
	})
}
