package usage

import (
	"context"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/times"
)

const (
	// WriteEvery is how often a pool's record is stored, and so about the most that a crash loses of it.
	WriteEvery = 5 * time.Minute
	// lookEvery is how often the recorder looks for records that are due.
	lookEvery = 30 * time.Second
	// longestPause is the most time for which a pool is taken to have stayed as a pass saw it.
	longestPause = 2 * time.Minute
	// longestUnwritten bounds what is kept in memory while writes fail.
	longestUnwritten = time.Hour
	writeTimeout     = 10 * time.Second
)

// Recorder collects what the passes see, and stores it in the background. It is a manager.Runnable for the leader.
type Recorder struct {
	store Store

	mu        sync.Mutex
	unwritten map[metav1.OwnerReference]*Record
}

// NewRecorder returns one that stores nothing until it is started.
func NewRecorder(store Store) *Recorder {
	return &Recorder{store: store, unwritten: map[metav1.OwnerReference]*Record{}}
}

// Add notes a pool's sample, and works out its Arrived.
func (r *Recorder) Add(pool *v1alpha1.WorkerPool, s Sample) {
	r.mu.Lock()
	defer r.mu.Unlock()
	record := r.unwritten[ownerOf(pool)]
	if record == nil {
		r.unwritten[ownerOf(pool)] = &Record{Samples: []Sample{s}, Until: s.At}
		return
	}
	// The clock may have been set back.
	s.At = max(s.At, record.Until)
	switch last := record.Samples[len(record.Samples)-1]; {
	case times.Seconds(s.At-record.Until) > longestPause:
		record.add(Sample{At: record.Until})
	case last.State != Unknown:
		s.Arrived = Arrivals(last.Counts, s.Counts)
	}
	record.add(s)
}

// Start stores the records until the context ends, and then once more, so that an upgrade loses nothing.
func (r *Recorder) Start(ctx context.Context) error {
	for tick := time.Tick(lookEvery); ; {
		select {
		case <-tick:
			r.write(ctx, WriteEvery)
		case <-ctx.Done():
			r.write(context.WithoutCancel(ctx), 0)
			return nil
		}
	}
}

// write stores each record that began so long ago. What fails, or finds no time, is left for the next call.
func (r *Recorder) write(ctx context.Context, age time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	for pool, record := range r.due(age, time.Now().Unix()) {
		done := record.Until
		if err := r.store.append(ctx, pool, record); err != nil {
			log.FromContext(ctx).Error(err, "Could not store the usage record", "pool", pool.Name)
			done -= int64(longestUnwritten.Seconds())
		}
		r.mu.Lock()
		_, *r.unwritten[pool] = r.unwritten[pool].Cut(done)
		r.mu.Unlock()
	}
}

// due returns copies, without the second that is still being added to. It forgets the pools that no pass looks at any more.
func (r *Recorder) due(age time.Duration, now int64) map[metav1.OwnerReference]Record {
	r.mu.Lock()
	defer r.mu.Unlock()
	due := map[metav1.OwnerReference]Record{}
	for pool, record := range r.unwritten {
		switch silence := times.Seconds(now - record.Until); {
		case silence > longestUnwritten:
			delete(r.unwritten, pool)
		case times.Seconds(now-record.From()) >= age:
			due[pool], _ = record.Cut(record.Until)
		}
	}
	return due
}
