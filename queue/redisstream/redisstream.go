// Package redisstream reads a consumer group of a Redis stream.
package redisstream

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/ebbtide-io/ebbtide/queue"
	"github.com/ebbtide-io/ebbtide/queue/internal/redisconn"
	"github.com/ebbtide-io/ebbtide/queue/redisconfig"
)

// maxListed bounds the entries that are listed one by one.
const maxListed = 10_000

// Two workers that swap entries change no summary, so start times are read
// afresh this often.
const holdingsLife = 30 * time.Second

// manyHolders is the number from which a glance is worth its blindness to claims.
const manyHolders = 100

// Options name a consumer group.
type Options struct {
	// Stream is the stream's key, and Group the group that workers read through.
	Stream, Group string
}

// New returns a source for one consumer group. It does not connect yet.
func New(server redisconfig.Server, options Options) (queue.Source, error) {
	c := &counter{Options: options, backlog: backlog{stream: options.Stream}}
	return redisconn.NewGlancer(server, c.count, c.unchanged)
}

type counter struct {
	Options
	backlog backlog
	// holdings are those of the last summary that was seen, and span is its first and last entry.
	holdings map[string]queue.Holding
	span     [2]string
	readAt   time.Time
	// began is when each pending entry was first seen to be delivered to its consumer.
	began map[delivery]time.Time
	// missing says that the last read found no such group.
	missing bool
}

type delivery struct{ consumer, id string }

func (c *counter) count(ctx context.Context, conn *redisconn.Conn) (queue.Reading, error) {
	var pending *redis.XPendingCmd
	at, err := c.locate(ctx, conn, func(pipe redis.Pipeliner) { pending = pipe.XPending(ctx, c.Stream, c.Group) })
	if err != nil {
		return queue.Reading{}, err
	}
	waiting, err := c.backlog.count(ctx, conn, at)
	if err != nil {
		return queue.Reading{}, err
	}
	holdings, err := c.holders(ctx, conn, pending.Val())
	if err == nil {
		err = c.noticeLoss(ctx, conn, at.XInfoGroup, pending.Val())
	}
	return queue.Reading{Waiting: waiting, Running: new(int(pending.Val().Count)), Holders: holdings}, err
}

// unchanged goes by the group's position, which every entry that is added, taken or acknowledged moves.
func (c *counter) unchanged(ctx context.Context, conn *redisconn.Conn) bool {
	if len(c.holdings) < manyHolders {
		return false
	}
	at, err := c.locate(ctx, conn, func(redis.Pipeliner) {})
	return err == nil && at == c.backlog.last
}

// locate returns the group's position, in one snapshot with the commands that more adds.
func (c *counter) locate(ctx context.Context, conn *redisconn.Conn, more func(redis.Pipeliner)) (position, error) {
	var groups *redis.XInfoGroupsCmd
	var length *redis.IntCmd
	err := conn.Snapshot(ctx, func(pipe redis.Pipeliner) {
		groups, length = pipe.XInfoGroups(ctx, c.Stream), pipe.XLen(ctx, c.Stream)
		more(pipe)
	})
	if err != nil && !redis.HasErrorPrefix(err, "no such key") && !redis.HasErrorPrefix(err, "NOGROUP") {
		return position{}, err
	}
	i := slices.IndexFunc(groups.Val(), func(g redis.XInfoGroup) bool { return g.Name == c.Group })
	if err != nil || i < 0 {
		c.missing = true
		return position{}, fmt.Errorf("stream %q has no consumer group %q: check the names, or create it with XGROUP CREATE ... MKSTREAM", c.Stream, c.Group)
	}
	return position{groups.Val()[i], length.Val()}, nil
}

// holders reads the pending entries seldom while their summary stays the same.
// With thousands of long jobs, they are most of a reading's cost.
func (c *counter) holders(ctx context.Context, conn *redisconn.Conn, summary *redis.XPending) (map[string]queue.Holding, error) {
	span := [2]string{summary.Lower, summary.Higher}
	sameJobs := func(jobs int64, holding queue.Holding) bool { return int(jobs) == holding.Jobs }
	unchanged := c.holdings != nil && span == c.span && maps.EqualFunc(summary.Consumers, c.holdings, sameJobs)
	if unchanged && time.Since(c.readAt) <= holdingsLife {
		return c.holdings, nil
	}
	var entries *redis.XPendingExtCmd
	err := conn.Snapshot(ctx, func(pipe redis.Pipeliner) {
		entries = pipe.XPendingExt(ctx, &redis.XPendingExtArgs{Stream: c.Stream, Group: c.Group, Start: "-", End: "+", Count: maxListed})
	})
	if err != nil {
		return nil, err
	}
	isNew := func(entry redis.XPendingExt) bool { return c.began[delivery{entry.Consumer, entry.ID}].IsZero() }
	if !unchanged || slices.ContainsFunc(entries.Val(), isNew) {
		c.span, c.holdings = span, c.holdingsOf(summary, entries.Val(), conn.At)
	}
	c.readAt = time.Now()
	return c.holdings, nil
}

// holdingsOf takes the counts from the summary, which is complete, and only the
// start times from the entries, which may not be. An entry keeps its first time,
// since a worker may claim its own again and again to show that it is alive.
func (c *counter) holdingsOf(summary *redis.XPending, entries []redis.XPendingExt, at time.Time) map[string]queue.Holding {
	holdings := make(map[string]queue.Holding, len(summary.Consumers))
	for consumer, jobs := range summary.Consumers {
		holdings[consumer] = queue.Holding{Jobs: int(jobs)}
	}
	began := make(map[delivery]time.Time, len(entries))
	for _, entry := range entries {
		key := delivery{entry.Consumer, entry.ID}
		since := cmp.Or(c.began[key], at.Add(-entry.Idle))
		began[key] = since
		if holding, listed := holdings[entry.Consumer]; listed && since.After(holding.Since) {
			holdings[entry.Consumer] = queue.Holding{Jobs: holding.Jobs, Since: since}
		}
	}
	c.began = began
	return holdings
}
