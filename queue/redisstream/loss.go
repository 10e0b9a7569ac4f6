package redisstream

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/ebbtide-io/ebbtide/queue/internal/redisconn"
)

// maxWitnesses bounds the consumers that a checkpoint names.
const maxWitnesses = 5

// witnesses are the traces of running jobs that outlast those jobs, unless the
// stream or the group is deleted.
type witnesses struct {
	At time.Time `json:"at"`
	// Consumers are some of those that held entries.
	Consumers []string `json:"consumers,omitempty"`
	// Entry is the ID of the last of the pending entries.
	Entry string `json:"entry,omitempty"`
}

// standIn reports whether the pending entries themselves show all the traces: each
// consumer holds one, and the stream has had an entry that is as old.
func (w witnesses) standIn(pending *redis.XPending) bool {
	holdsNone := func(consumer string) bool { return pending.Consumers[consumer] == 0 }
	return !slices.ContainsFunc(w.Consumers, holdsNone) && slices.Compare(idOf(pending.Lower), idOf(w.Entry)) <= 0
}

// firstConsumers returns the first maxWitnesses by name, without sorting thousands for each reading.
func firstConsumers(pending *redis.XPending) (first []string) {
	for name := range pending.Consumers {
		if len(first) == maxWitnesses && name > first[maxWitnesses-1] {
			continue
		}
		i, _ := slices.BinarySearch(first, name)
		first = slices.Insert(first[:min(len(first), maxWitnesses-1)], i, name)
	}
	return first
}

// noticeLoss tells a stream or a group that was made again from one whose jobs
// have all finished.
func (c *counter) noticeLoss(ctx context.Context, conn *redisconn.Conn, group redis.XInfoGroup, pending *redis.XPending) error {
	conn.SeesEviction()
	conn.NeverFalls("delivered", idOf(group.LastDeliveredID)[0])
	earlier, err := redisconn.SwapNote(conn, witnesses{conn.At, firstConsumers(pending), pending.Higher})
	if err != nil {
		return err
	}
	remade := c.missing && !earlier.At.IsZero()
	if !remade && len(earlier.Consumers) > 0 && !earlier.standIn(pending) {
		if remade, err = c.remadeSince(ctx, conn, earlier); err != nil {
			return err
		}
	}
	if remade {
		conn.Forgot()
	}
	c.missing = false
	return nil
}

// remadeSince looks closely only if no entry has been pending all along, because
// Redis describes a stream with the bodies of its first and last entries.
func (c *counter) remadeSince(ctx context.Context, conn *redisconn.Conn, earlier witnesses) (bool, error) {
	var survivors *redis.XPendingExtCmd
	err := conn.Snapshot(ctx, func(pipe redis.Pipeliner) {
		idle := max(time.Since(earlier.At), time.Millisecond)
		survivors = pipe.XPendingExt(ctx, &redis.XPendingExtArgs{Stream: c.Stream, Group: c.Group, Idle: idle, Start: "-", End: "+", Count: 1})
	})
	// The command may have been slow on its way, so that a newer entry has passed its filter. Redis rounds to milliseconds.
	wasThere := func(entry redis.XPendingExt) bool { return entry.Idle > time.Since(earlier.At)+time.Millisecond }
	if err != nil || slices.ContainsFunc(survivors.Val(), wasThere) {
		return false, err
	}
	var consumers *redis.XInfoConsumersCmd
	// The client's own command fails on a field that a later Redis may add.
	stream := redis.NewMapStringInterfaceCmd(ctx, "xinfo", "stream", c.Stream)
	err = conn.Snapshot(ctx, func(pipe redis.Pipeliner) {
		consumers = pipe.XInfoConsumers(ctx, c.Stream, c.Group)
		_ = pipe.Process(ctx, stream) // This only queues it.
	})
	if err != nil {
		return false, err
	}
	// A consumer that has never been given an entry is inactive for -1 ms.
	forgotten := func(name string) bool {
		return !slices.ContainsFunc(consumers.Val(), func(c redis.XInfoConsumer) bool { return c.Name == name && c.Inactive >= 0 })
	}
	return slices.ContainsFunc(earlier.Consumers, forgotten) || neverHad(stream, earlier.Entry), nil
}

// neverHad reports whether a stream has all the entries that it was ever given,
// and begins after this one. Redis says so from version 7.
func neverHad(stream *redis.MapStringInterfaceCmd, entry string) bool {
	added, _ := stream.Val()["entries-added"].(int64)
	length, _ := stream.Val()["length"].(int64)
	first, _ := stream.Val()["recorded-first-entry-id"].(string)
	return added == length && slices.Compare(idOf(first), idOf(entry)) > 0
}

// idOf returns the two numbers of an entry's ID, or zeros if there is no ID.
func idOf(text string) []uint64 {
	before, after, _ := strings.Cut(text, "-")
	milliseconds, _ := strconv.ParseUint(before, 10, 64)
	sequence, _ := strconv.ParseUint(after, 10, 64)
	return []uint64{milliseconds, sequence}
}
