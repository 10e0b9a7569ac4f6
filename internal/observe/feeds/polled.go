package feeds

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"k8s.io/utils/ptr"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/config/adapters"
	"github.com/ebbtide-io/ebbtide/internal/observe/cluster"
	"github.com/ebbtide-io/ebbtide/internal/observe/poll"
	"github.com/ebbtide-io/ebbtide/queue"
)

const (
	readTimeout = 5 * time.Second
	minGap      = 100 * time.Millisecond
	// failurePause keeps a short poll interval from hammering a sick broker,
	// and a long one from prolonging an outage.
	failurePause = time.Second
	longestPause = 5 * time.Second
	// beats is how many times in a poll interval a poll can begin.
	beats = 4
	// glancesFor is how long glances stand in for readings. They can miss a job that changes hands.
	glancesFor = 30 * time.Second
)

// polled is one queue that is read in the background.
type polled struct {
	spec     v1alpha1.Queue
	interval time.Duration
	poller   *poll.Poller[record]
	waker    *waker
	stop     context.CancelFunc
	// inherited stands for the last record until a read succeeds.
	inherited record

	// These belong to the poller's goroutine.
	secrets cluster.UsedSecrets
	sources adapters.Sources
	source  queue.Source
}

func (s *Set) startPolling(spec v1alpha1.Queue, inherited record) *polled {
	ctx, stop := context.WithCancel(context.Background())
	p := &polled{spec: *spec.DeepCopy(), interval: adapters.PollInterval(spec), secrets: cluster.UsedSecrets{Secrets: s.Secrets}, stop: stop, inherited: inherited}
	p.sources = adapters.Sources{Withhold: s.WithholdSecrets, LookAhead: s.lookAhead(p.spec), Clouds: s.Clouds, Cache: s.Cache}
	if s.Open != nil {
		p.source = s.Open(p.spec)
	}
	p.poller = poll.New(poll.Config[record]{
		Read:      p.read,
		Unchanged: p.unchanged,
		Timeout:   readTimeout,
		MinGap:    func(poll.Result[record]) time.Duration { return minGap },
		Pause: func(last poll.Result[record]) time.Duration {
			if last.Err != nil {
				return poll.Backoff(last.Failures, failurePause, longestPause)
			}
			// Polls fall on a common beat, so that the process wakes once for many queues.
			return p.interval - time.Duration(last.Checked.UnixNano())%max(p.interval/beats, 1)
		},
		Notify: func(before, after poll.Result[record], wanted bool) {
			if wanted || before.Pending() || !poll.SameError(before.Err, after.Err) || hasNews(before.Value.reading, after.Value.reading) {
				s.notify()
			}
		},
	})
	p.waker = newWaker(p.spec, p.poller.Want)
	go func() {
		p.poller.Run(ctx)
		p.disconnect()
	}()
	return p
}

func (p *polled) last() record { return p.recordOf(p.poller.Latest()) }

func (p *polled) recordOf(result poll.Result[record]) record {
	if result.Known {
		return result.Value
	}
	return p.inherited
}

func (p *polled) state(now time.Time) State {
	last := p.poller.Latest()
	known := p.recordOf(last)
	state := State{Name: p.spec.Name, Err: last.Err, Losses: known.losses, LastCheckpoint: known.reading.Checkpoint}
	switch {
	case last.Pending():
		state.Err = ErrPending
	case last.Err != nil:
	case now.Sub(last.Checked) > p.interval+2*readTimeout:
		state.Err = fmt.Errorf("the last reading, from %s, is stale", last.Finished.UTC().Format(time.RFC3339))
	default:
		state.Reading, state.ReceivedAt = known.reading, last.Finished
	}
	return state
}

func (p *polled) read(ctx context.Context) (record, error) {
	if err := p.connect(ctx); err != nil {
		return record{}, err
	}
	return p.last().next(ctx, p.source)
}

func (p *polled) unchanged(ctx context.Context, last poll.Result[record]) bool {
	if time.Since(last.Started) >= glancesFor || p.secrets.Changed(ctx) || !queue.Unchanged(ctx, p.source) {
		return false
	}
	last.Value.glanced.Store(true)
	return true
}

// connect builds the source, and builds it again when the value or the allowed
// hosts of a Secret behind it change.
func (p *polled) connect(ctx context.Context) (err error) {
	if p.secrets.Changed(ctx) {
		p.disconnect()
	}
	if p.source != nil {
		return nil
	}
	p.sources.Secrets = p.secrets.Reader(ctx)
	p.source, err = p.sources.New(ctx, p.spec)
	return err
}

func (p *polled) disconnect() {
	if p.source != nil {
		// Nothing more can be done about connections that fail to close.
		_ = p.source.Close()
		p.source = nil
	}
}

// check holds every source to the rule that a malformed reading is unknown.
func check(reading queue.Reading) error {
	negative := reading.Waiting < 0 || ptr.Deref(reading.Running, 0) < 0
	for _, holding := range reading.Holders {
		negative = negative || holding.Jobs < 0
	}
	if negative {
		return errors.New("the broker reported a negative number of jobs")
	}
	return nil
}

func hasNews(before, after queue.Reading) bool {
	return after.Forgot || !sameCounts(before, after)
}

func sameCounts(a, b queue.Reading) bool {
	return a.Waiting == b.Waiting && ptr.Equal(a.Running, b.Running) && a.MaxRunning == b.MaxRunning && a.Absent == b.Absent &&
		a.Reserved == b.Reserved && a.Paused == b.Paused &&
		a.Capacity == b.Capacity && a.Assigned == b.Assigned && a.Note == b.Note &&
		maps.EqualFunc(a.Holders, b.Holders, func(a, b queue.Holding) bool { return a.Jobs == b.Jobs })
}
