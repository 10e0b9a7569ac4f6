// Package poll reads something slow in the background, so that a reconcile can
// use the last result instead of waiting for a broker or a cloud.
package poll

import (
	"context"
	"sync"
	"time"
)

// Result is the outcome of the reads so far.
type Result[T any] struct {
	// Value is from the last read that succeeded, and Known says that one has.
	Value T
	Known bool

	// Err is from the last read, and Failures counts the failures in a row.
	Err      error
	Failures int

	// Started and Finished time the last read. They are zero until there is one.
	Started, Finished time.Time
	// Checked is the end of the last read, or of a later glance that found no change.
	Checked time.Time
}

// Pending reports whether the first read has yet to finish.
func (r Result[T]) Pending() bool {
	return r.Finished.IsZero()
}

// Config describes what to poll.
type Config[T any] struct {
	// Read gets a context that ends after Timeout.
	Read    func(context.Context) (T, error)
	Timeout time.Duration

	// Unchanged, if it is set, is a glance that takes the place of a routine read if it returns
	// true. It is never asked after a failure, or in place of a read that is wanted.
	Unchanged func(context.Context, Result[T]) bool

	// Pause returns the time from one result to the next read.
	Pause func(Result[T]) time.Duration
	// MinGap returns the least time from the start of one read to a read that
	// Want brings forward.
	MinGap func(Result[T]) time.Duration

	// Notify is called after each read. wanted says that Want asked for it.
	Notify func(before, after Result[T], wanted bool)
}

// Poller keeps a result current. It is safe for concurrent use.
type Poller[T any] struct {
	config Config[T]
	wake   chan struct{}

	mu     sync.Mutex
	result Result[T]
	wanted time.Time
}

// New returns a poller, which reads nothing until it is run.
func New[T any](config Config[T]) *Poller[T] {
	return &Poller[T]{config: config, wake: make(chan struct{}, 1)}
}

// Run polls until the context ends.
func (p *Poller[T]) Run(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-p.wake:
		case <-time.After(time.Until(p.due())):
			if !p.glance(ctx) {
				p.Refresh(ctx)
			}
		}
	}
}

// glance reports whether the last result can stand without a read.
func (p *Poller[T]) glance(ctx context.Context) bool {
	p.mu.Lock()
	last, wanted := p.result, p.wanted
	p.mu.Unlock()
	if p.config.Unchanged == nil || last.Pending() || last.Err != nil || wanted.After(last.Started) {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, p.config.Timeout)
	defer cancel()
	if !p.config.Unchanged(ctx, last) {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.result.Checked = time.Now()
	return true
}

// Latest returns the last result without waiting.
func (p *Poller[T]) Latest() Result[T] {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.result
}

// Want asks for a read that starts after the given time, which is not in the
// future. It does not shorten the pause after a failure.
func (p *Poller[T]) Want(after time.Time) {
	p.mu.Lock()
	if after.After(p.wanted) {
		p.wanted = after
	}
	p.mu.Unlock()
	p.reschedule()
}

// Refresh reads now, on the caller's goroutine, and returns the newest result.
func (p *Poller[T]) Refresh(ctx context.Context) Result[T] {
	ctx, cancel := context.WithTimeout(ctx, p.config.Timeout)
	defer cancel()
	started := time.Now()
	value, err := p.config.Read(ctx)

	p.mu.Lock()
	before := p.result
	// A slow read must not replace one that began later and saw more.
	if started.Before(before.Started) {
		p.mu.Unlock()
		return before
	}
	now := time.Now()
	after := Result[T]{Value: value, Known: true, Started: started, Finished: now, Checked: now}
	if err != nil {
		after.Value, after.Known, after.Err, after.Failures = before.Value, before.Known, err, before.Failures+1
	}
	p.result = after
	wanted := p.wanted.After(before.Started)
	p.mu.Unlock()

	p.reschedule()
	p.config.Notify(before, after, wanted)
	return after
}

func (p *Poller[T]) due() time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.result.Pending() {
		return time.Now()
	}
	due := p.result.Checked.Add(p.config.Pause(p.result))
	if early := p.result.Started.Add(p.config.MinGap(p.result)); p.result.Err == nil && p.wanted.After(p.result.Started) && early.Before(due) {
		return early
	}
	return due
}

func (p *Poller[T]) reschedule() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// Backoff returns the pause after this many failures in a row: first, doubled
// each time, up to limit.
func Backoff(failures int, first, limit time.Duration) time.Duration {
	pause := first
	for ; failures > 1 && pause < limit; failures-- {
		pause *= 2
	}
	return min(pause, limit)
}

// SameError reports whether two reads ended alike.
func SameError(a, b error) bool {
	if a == nil || b == nil {
		return (a == nil) == (b == nil)
	}
	return a.Error() == b.Error()
}
