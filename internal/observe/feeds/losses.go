package feeds

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/queue"
)

const (
	// maxLosses is more than can come between two passes over a pool.
	maxLosses = 8
	// describesFor is how long a reading still says who was busy when a loss came.
	describesFor = time.Minute
)

// Loss is one time that a broker was found to have lost data.
type Loss struct {
	NoticedAt time.Time
	// Before is the last reading before it, or nil if there is no recent one.
	Before *queue.Reading
	// Glanced says that glances followed that reading, so that a worker which it shows idle may have claimed a job.
	Glanced bool
	// RelearnsWithin is that of queue.Reading.
	RelearnsWithin time.Duration
}

// record is a queue's last reading, and the latest losses up to it.
type record struct {
	reading    queue.Reading
	receivedAt time.Time
	losses     []Loss
	// glanced is set once a glance has stood in for a newer reading.
	glanced *atomic.Bool
}

// next reads the source, and returns the record that follows this one.
func (r record) next(ctx context.Context, source queue.Source) (record, error) {
	reading, err := queue.ReadSince(ctx, source, r.reading.Checkpoint)
	if err != nil {
		return record{}, err
	}
	next := record{reading: reading, receivedAt: time.Now(), losses: r.losses, glanced: new(atomic.Bool)}
	if reading.Forgot {
		loss := Loss{NoticedAt: next.receivedAt, RelearnsWithin: reading.RelearnsWithin}
		if next.receivedAt.Sub(r.receivedAt) <= describesFor {
			loss.Before, loss.Glanced = &r.reading, r.glanced.Load()
		}
		next.losses = slices.Concat(r.losses[max(len(r.losses)+1-maxLosses, 0):], []Loss{loss})
	}
	return next, check(reading)
}

// storedRecord has the checkpoint that an earlier process left for a queue.
func storedRecord(pool *v1alpha1.WorkerPool, name string) record {
	for _, stored := range pool.Status.Queues {
		if stored.Name == name {
			return record{reading: queue.Reading{Checkpoint: stored.Checkpoint}}
		}
	}
	return record{}
}
