// Package queue defines what ebbtide needs to know of a job queue. Each
// sub-package reads one kind of broker.
package queue

import (
	"cmp"
	"context"
	"crypto/tls"
	"time"
)

// Source reads one queue.
type Source interface {
	// Read returns the queue's present state. Whatever it cannot vouch for is
	// an error, never a zero, because a zero shrinks the pool. Errors carry no
	// credentials; reach.Reword drops them and keeps whether the broker was
	// reached. Read is not called concurrently, and is simply called again
	// after a failure.
	Read(ctx context.Context) (Reading, error)

	// Close frees the source's connections.
	Close() error
}

// Forgetful is a source whose broker can lose its record of jobs that are still
// running. Such jobs vanish from a reading just as finished ones do.
type Forgetful interface {
	Source

	// ReadSince is Read, and also sets the reading's Checkpoint and Forgot. It
	// takes the checkpoint of an earlier reading, which another process may have
	// made, or an empty one. A reading that says Forgot is from after the loss.
	ReadSince(ctx context.Context, checkpoint string) (Reading, error)
}

// ReadSince reads any source, and gives the checkpoint to one that is Forgetful.
// Whatever wraps a source must pass this on, or no loss is noticed.
func ReadSince(ctx context.Context, source Source, checkpoint string) (Reading, error) {
	if forgetful, ok := source.(Forgetful); ok {
		return forgetful.ReadSince(ctx, checkpoint)
	}
	return source.Read(ctx)
}

// Glancer is a source that can look for a change at far less cost than a reading's.
type Glancer interface {
	Source

	// Unchanged reports whether the counts are still those of the last reading. It may
	// miss a job that has passed from one holder to another. It is false if it cannot tell.
	Unchanged(ctx context.Context) bool
}

// Unchanged glances at a source that is a Glancer. Any other may have changed.
func Unchanged(ctx context.Context, source Source) bool {
	glancer, ok := source.(Glancer)
	return ok && glancer.Unchanged(ctx)
}

// Reading is a queue's state at one moment. Each job is counted once.
type Reading struct {
	// Waiting counts the jobs that no worker has taken.
	Waiting int

	// Running counts the jobs that are taken and not finished. It is nil when
	// the source cannot tell.
	Running *int

	// Holders maps the broker's name for each worker to what it holds. It is
	// nil when the source names nobody, and empty when nobody holds a job. If
	// they hold fewer jobs than Running counts, no worker is taken for idle.
	// Readings may share one map, so nobody changes it.
	Holders map[string]Holding

	// HoldersFrom says where the names come from, such as `the label "pod"`, if
	// the user chose that. It is empty where workers name themselves to the broker.
	HoldersFrom string

	// Unsplit says that the source cannot tell the two apart, and that Waiting
	// includes the running jobs. Running is then nil.
	Unsplit bool

	// Reserved counts the messages that a worker has fetched and not acknowledged,
	// where the broker cannot tell a running job from one that is prefetched or
	// kept for later. They are part of Running, or of Waiting if Running is nil.
	// No other worker can take them, so they ask for no more workers.
	Reserved int

	// Paused is the jobs that the broker hands to no worker for now. They are
	// not part of Waiting.
	Paused Pause

	// MaxRunning is the most jobs that the broker lets run at once, or zero if
	// it has no such limit.
	MaxRunning int

	// Capacity is the most that MaxRunning could become if more jobs came, or zero
	// if there is no such limit. No spare slot beyond it is of any use.
	Capacity int

	// Assigned says that the broker has dealt each waiting job to one worker already.
	// An idle worker that takes none of them is then not at fault.
	Assigned bool

	// At is a time no later than the state that the reading describes. A source
	// whose figures lag subtracts its lag, and returns an error for figures
	// that are older than it usually lags.
	At time.Time

	// Absent says what the broker has no trace of, where an empty queue leaves
	// none either. The counts stand, but the name may be misspelt.
	Absent string

	// Note tells a person what else the counts rest on. It is shown in status.
	Note string

	// Checkpoint is what a Forgetful source needs to notice a later loss. It is
	// stored in status, so it is short and holds no secret.
	Checkpoint string

	// Forgot says that the broker has lost data since the checkpoint given.
	Forgot bool

	// RelearnsWithin is how soon workers tell the broker again of the jobs that
	// it forgot, or zero if they never do.
	RelearnsWithin time.Duration
}

// Pause is the part of a queue that its framework has paused or stopped.
type Pause struct {
	// Why says what is paused, as in "RQ is suspended". It is empty if nothing is.
	Why  string
	Jobs int
}

// Pause takes some of the waiting jobs out of demand. The first reason is kept.
func (r *Reading) Pause(jobs int, why string) {
	r.Waiting -= jobs
	r.Paused = Pause{Why: cmp.Or(r.Paused.Why, why), Jobs: r.Paused.Jobs + jobs}
}

// Unacknowledged is the reading of a broker that knows only which messages it
// has handed out. Unless workers acknowledge a message when its job ends, a
// running job leaves no trace there, so the reading does not say what is running.
func Unacknowledged(ready, unacknowledged int, acksLate bool) Reading {
	if acksLate {
		return Reading{Waiting: ready, Running: &unacknowledged, Reserved: unacknowledged}
	}
	return Reading{Waiting: ready + unacknowledged, Reserved: unacknowledged}
}

// Server says where a broker is and how to log in.
type Server struct {
	// URL may hold a password, so it belongs in no error.
	URL string
	// Password replaces that of the URL, if it is set.
	Password string
	// TLS turns TLS on, whatever the URL says. When it is nil, the URL decides.
	TLS *tls.Config
	// Hosts limits where all of these, and a source's own credentials, are sent.
	Hosts HostCheck
}

// LookAhead returns how soon a scheduled job must be due to count as waiting.
type LookAhead func() time.Duration

// Holding is the work in one worker's hands.
type Holding struct {
	// Jobs counts its jobs.
	Jobs int

	// Since is when the newest of them began, or zero if the source cannot tell.
	Since time.Time
}
