package redisstream_test

import (
	"strings"
	"testing"
	"time"

	"github.com/ebbtide-io/ebbtide/queue"
	"github.com/ebbtide-io/ebbtide/queue/internal/redistest"
	"github.com/ebbtide-io/ebbtide/queue/redisconfig"
	"github.com/ebbtide-io/ebbtide/queue/redisstream"
	"github.com/ebbtide-io/ebbtide/test/sourcetest"
)

// The reader may not call INFO, so the stream itself has to show each loss.
func TestAStreamOrGroupThatIsMadeAgainBetweenTwoReadingsIsALoss(t *testing.T) {
	const (
		create = "xgroup create jobs workers $ mkstream;"
		poll   = "xreadgroup group workers a streams jobs >;"
		next   = "xadd jobs 9-0 job x;" + poll
		finish = "xack jobs workers 5-0;"
	)
	lost, kept := (*redistest.Follower).Lost, (*redistest.Follower).Kept
	for name, tt := range map[string]struct {
		commands string
		expect   func(*redistest.Follower, string)
	}{
		"a flush":                            {"flushall;" + create, lost},
		"a new stream, and a new job":        {"del jobs;" + create + next, lost},
		"a new group":                        {"xgroup destroy jobs workers;" + create, lost},
		"a new group that the worker polls":  {"xgroup destroy jobs workers;" + create + poll, lost},
		"a busy consumer's deletion":         {"xgroup delconsumer jobs workers a;", lost},
		"the job's end":                      {finish, kept},
		"its end, and a new job":             {finish + next, kept},
		"its deletion, and a new job":        {finish + "xdel jobs 5-0;" + next, kept},
		"a trim, and a new job":              {finish + "xtrim jobs maxlen 0;" + next, kept},
		"its transfer to another consumer":   {"xclaim jobs workers b 0 5-0;", kept},
		"the deletion of an unused consumer": {"xgroup createconsumer jobs workers b;xgroup delconsumer jobs workers b;", kept},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := redistest.Start(t)
			redistest.Do(t, server, strings.Split(create+"xadd jobs 5-0 job x;"+poll, ";")...)
			reader := redistest.Follow(t, open(t, server.Addr, "jobs", group))
			redistest.Do(t, server, strings.Split(tt.commands, ";")...)
			tt.expect(reader, name)
		})
	}
}

// The new job grows older than the last reading while the question about older jobs is on its way.
func TestASlowLinkDoesNotHideAStreamThatIsMadeAgain(t *testing.T) {
	makeWithJob := func(id string) []string {
		return []string{"del jobs", "xgroup create jobs workers $ mkstream", "xadd jobs " + id + " job x", "xreadgroup group workers a streams jobs >"}
	}
	server := redistest.Start(t)
	redistest.Do(t, server, makeWithJob("5-0")...)
	link := sourcetest.NewProxy(t, server.Addr)
	reader := redistest.Follow(t, open(t, link.Addr(), "jobs", group))
	redistest.Do(t, server, makeWithJob("9-0")...)
	link.Slow(100 * time.Millisecond)
	reader.Lost("a new stream")
}

func TestAGroupThatWasSeenMissingIsALossWhateverItLooksLikeAfterwards(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	create, take := "xgroup create jobs workers $ mkstream", "xreadgroup group workers a streams jobs >"
	redistest.Do(t, server, create, "xadd jobs * job x", take)
	source := open(t, server.Addr, "jobs", group)
	reader := redistest.Follow(t, source)
	redistest.Do(t, server, "xgroup destroy jobs workers")
	must(t, redistest.Fails(t, source, "no consumer group"))
	redistest.Do(t, server, create, "xadd jobs * job x", take)
	reader.Lost("the group's return")
}

func TestACrashBackToAnOldSnapshotIsALoss(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	redistest.Do(t, server, "xgroup create jobs workers $ mkstream", "xadd jobs * job x", "save", "xreadgroup group workers a streams jobs >")
	reader := redistest.Follow(t, open(t, server.Addr, "jobs", group))
	must(t, server.Crash(t.Context()))
	reader.Lost("the crash")
}

func TestTheEvictionOfOtherKeysIsNoLoss(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, "maxmemory-policy allkeys-lru")
	redistest.Do(t, server, "xgroup create jobs workers $ mkstream")
	reader := redistest.Follow(t, redistest.Open(t, redisstream.New, redisconfig.Server{Server: queue.Server{URL: server.URL()}}, redisstream.Options{Stream: "jobs", Group: group}))
	redistest.Do(t, server, "config set maxmemory 1", "config set maxmemory 0", "xgroup create jobs workers $ mkstream")
	reader.Kept("an eviction that took no job")
}
