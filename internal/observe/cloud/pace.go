package cloud

import (
	"errors"
	"time"

	"github.com/ebbtide-io/ebbtide/internal/observe/poll"
	"github.com/ebbtide-io/ebbtide/providers"
)

const (
	// A quiet group is read four times a minute, unless its provider sets a
	// slower pace. One that is changing is read up to haste times as often.
	quietPause    = 15 * time.Second
	changingPause = 2 * time.Second
	minGap        = time.Second
	haste         = 12

	// The listing of a large group is long, so one that stays the same is read less often: down to
	// once a minute, from 100 instances on.
	pausePerInstance = 600 * time.Millisecond
	largeGroupPause  = time.Minute

	// Any new Node in the cluster brings reads forward. A quiet group takes
	// this many in advance and then skips as many, so its rate stays the same.
	readsInAdvance = 2

	// A group is costly to read if its provider sets a slower pace than this.
	costlyPace = 30 * time.Second
	// bootTime is about how long after a change its instances register.
	bootTime = 5 * time.Minute

	longestBackoff = 30 * time.Second
)

// rhythm is what the reads since a group last changed say about the next one.
type rhythm struct {
	changedAt time.Time
	// sameFor is the time from then to the last read.
	sameFor time.Duration
	// paidUntil is when a quiet group's reads are back within their rate.
	paidUntil time.Time
}

// after returns the rhythm once this snapshot has been read.
func (r rhythm) after(s Snapshot, now time.Time) rhythm {
	if r.changedAt.IsZero() {
		r.changedAt = now
	}
	if s.changing() || r.paidUntil.Before(now) {
		r.paidUntil = now
	}
	r.sameFor = now.Sub(r.changedAt)
	r.paidUntil = r.paidUntil.Add(r.quietPause(s))
	return r
}

func (r rhythm) quietPause(s Snapshot) time.Duration {
	bySize := min(time.Duration(len(s.Instances))*pausePerInstance, largeGroupPause)
	return max(quietPause, s.Pace, min(bySize, r.sameFor))
}

func (s Snapshot) expecting() bool {
	return s.changing() && time.Since(s.rhythm.changedAt) < bootTime
}

// pause is the time to the next routine read. A change that drags on, such as
// an upgrade or a stock-out, is watched less and less closely.
func pause(last poll.Result[Snapshot]) time.Duration {
	switch s := last.Value; {
	case last.Err != nil:
		return max(poll.Backoff(last.Failures, minGap, max(longestBackoff, s.Pace)), RetryAfter(last.Err))
	case s.changing():
		return min(max(changingPause, s.Pace/haste, last.Finished.Sub(s.rhythm.changedAt)/4), s.rhythm.quietPause(s))
	default:
		return s.rhythm.paidUntil.Sub(last.Finished)
	}
}

// gap is the least time to a read that is brought forward.
func gap(last poll.Result[Snapshot]) time.Duration {
	s := last.Value
	return max(minGap, s.Pace/haste, s.rhythm.paidUntil.Sub(last.Started)-readsInAdvance*s.rhythm.quietPause(s))
}

// RetryAfter returns how long the cloud has asked to be left alone, if it has.
func RetryAfter(err error) time.Duration {
	if throttled, ok := errors.AsType[*providers.ThrottledError](err); ok {
		return throttled.RetryAfter
	}
	return 0
}
