package redisstream_test

import (
	"crypto/rand"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/ebbtide-io/ebbtide/queue"
	"github.com/ebbtide-io/ebbtide/queue/internal/redistest"
	"github.com/ebbtide-io/ebbtide/queue/redisconfig"
	"github.com/ebbtide-io/ebbtide/queue/redisstream"
	"github.com/ebbtide-io/ebbtide/test/sandbox/redisserver"
	"github.com/ebbtide-io/ebbtide/test/sourcetest"
)

const group = "workers"

var must = redistest.Must

func open(t *testing.T, addr, stream, group string) queue.Source {
	t.Helper()
	return redistest.Open(t, redisstream.New, redistest.At(addr), redisstream.Options{Stream: stream, Group: group})
}

// stream is one test's stream. Its entries have the IDs 1-0, 2-0 and so on.
type stream struct {
	t      *testing.T
	client redis.UniversalClient
}

func newStream(t *testing.T, client redis.UniversalClient, entries int) stream {
	t.Helper()
	pipe := client.Pipeline()
	pipe.XGroupCreateMkStream(t.Context(), t.Name(), group, "0")
	for i := range entries {
		pipe.XAdd(t.Context(), &redis.XAddArgs{Stream: t.Name(), ID: fmt.Sprint(i+1, "-0"), Values: []string{"job", "x"}})
	}
	_, err := pipe.Exec(t.Context())
	must(t, err)
	return stream{t, client}
}

// do runs a command, in which KEY stands for the stream.
func (s stream) do(command string) {
	s.t.Helper()
	var args []any // The client's own type.
	for word := range strings.FieldsSeq(command) {
		args = append(args, strings.ReplaceAll(word, "KEY", s.t.Name()))
	}
	must(s.t, s.client.Do(s.t.Context(), args...).Err())
}

func take(consumer string, jobs int) string {
	return fmt.Sprintf("XREADGROUP GROUP %s %s COUNT %d STREAMS KEY >", group, consumer, jobs)
}

func TestRead(t *testing.T) { redistest.OnEachBuild(t, testRead) }

func testRead(t *testing.T, server *redisserver.Server) {
	type jobs = map[string]int
	tests := []struct {
		name             string
		entries          int
		commands         []string
		waiting, running int
		holders          jobs
	}{
		{"an empty stream is a true zero", 0, nil, 0, 0, nil},
		{"undelivered entries wait", 3, nil, 3, 0, nil},
		{"pending entries run, and have holders", 6, []string{take("a", 2), take("b", 1)}, 3, 3, jobs{"a": 2, "b": 1}},
		{"acknowledged entries and their consumer are gone", 2, []string{take("a", 2), "XACK KEY workers 1-0 2-0"}, 0, 0, nil},
		{"a claimed entry changes hands", 1, []string{take("a", 1), "XCLAIM KEY workers b 0 1-0"}, 0, 1, jobs{"b": 1}},
		{"another group's work is not counted", 2, []string{"XGROUP CREATE KEY audit 0", "XREADGROUP GROUP audit a STREAMS KEY >"}, 2, 0, nil},
		{"a deletion makes the lag null, and entries are counted", 5, []string{take("a", 1), "XDEL KEY 3-0"}, 3, 1, jobs{"a": 1}},
		{"they are counted over several pages", 1300, []string{take("a", 1), "XDEL KEY 3-0"}, 1298, 1, jobs{"a": 1}},
		{"a group that starts mid-stream has a null lag too", 5, []string{"XGROUP SETID KEY workers 2-0"}, 3, 0, nil},
		{"entries trimmed unread do not wait", 9, []string{take("a", 1), "XTRIM KEY MAXLEN 2"}, 2, 1, jobs{"a": 1}},
		{"a job runs on after its entry is trimmed", 3, []string{take("a", 1), "XTRIM KEY MAXLEN 0"}, 0, 1, jobs{"a": 1}},
		{"more jobs run than are listed one by one", 10_002, []string{take("a", 10_001), take("b", 1)}, 0, 10_002, jobs{"a": 10_001, "b": 1}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			s := newStream(t, server.Client, tt.entries)
			for _, command := range tt.commands {
				s.do(command)
			}
			got, err := open(t, server.Addr, t.Name(), group).Read(t.Context())
			must(t, err)
			if got.Running == nil || got.Holders == nil {
				t.Fatalf("the reading %+v does not say what is running", got)
			}
			holders := jobs{}
			for name, holding := range got.Holders {
				holders[name] = holding.Jobs
			}
			if got.Waiting != tt.waiting || *got.Running != tt.running || !maps.Equal(holders, tt.holders) {
				t.Errorf("%d wait and %d run with %v, want %d and %d with %v", got.Waiting, *got.Running, holders, tt.waiting, tt.running, tt.holders)
			}
		})
	}
}

func TestAHolderIsBusySinceItsNewestJob(t *testing.T) {
	server := redistest.Start(t)
	s := newStream(t, server.Client, 2)
	s.do(take("a", 2))
	s.do(fmt.Sprint("XCLAIM KEY workers a 0 1-0 IDLE ", time.Hour.Milliseconds()))
	s.do(fmt.Sprint("XCLAIM KEY workers a 0 2-0 IDLE ", (5 * time.Hour).Milliseconds()))
	got, err := open(t, server.Addr, t.Name(), group).Read(t.Context())
	must(t, err)
	if age := got.At.Sub(got.Holders["a"].Since); age.Round(time.Hour) != time.Hour {
		t.Errorf("its newest job is %s old, want an hour", age)
	}
}

func TestAHeartbeatIsNoNewJob(t *testing.T) {
	server := redistest.Start(t)
	s, source := newStream(t, server.Client, 2), open(t, server.Addr, t.Name(), group)
	s.do(take("a", 1))
	s.do(fmt.Sprint("XCLAIM KEY workers a 0 1-0 IDLE ", time.Hour.Milliseconds()))
	before, err := source.Read(t.Context())
	must(t, err)
	s.do("XCLAIM KEY workers a 0 1-0 JUSTID")
	s.do(take("b", 1))
	after, err := source.Read(t.Context())
	must(t, err)
	if was, is := before.Holders["a"].Since, after.Holders["a"].Since; !is.Equal(was) {
		t.Errorf("its job began at %s, and after a heartbeat at %s", was, is)
	}
}

func TestWhatCannotBeReadIsAnError(t *testing.T) {
	server := redistest.Start(t)
	newStream(t, server.Client, 1).do("SET text x")
	for _, tt := range []struct{ name, addr, stream, group, want string }{
		{"a missing stream", server.Addr, "typo", group, `stream "typo" has no consumer group`},
		{"a missing group", server.Addr, t.Name(), "typo", `no consumer group "typo"`},
		{"another database", server.Addr + "/1", t.Name(), group, "no consumer group"},
		{"a key of another type", server.Addr, "text", group, "WRONGTYPE"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			must(t, redistest.Fails(t, open(t, tt.addr, tt.stream, tt.group), tt.want))
		})
	}
}

func TestOnACluster(t *testing.T) {
	t.Parallel()
	nodes, err := redisserver.StartCluster(t.Context(), 2, redistest.Reader)
	must(t, err)
	defer nodes.Stop()
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{nodes[0].Addr}})
	defer client.Close()
	newStream(t, client, 3).do(take("a", 1))
	server := redistest.At(nodes[0].Addr)
	server.Cluster = &redisconfig.Cluster{}
	source := redistest.Open(t, redisstream.New, server, redisstream.Options{Stream: t.Name(), Group: group})
	redistest.Want(t, source, "2 waiting, 1 running, held map[a:1]")
}

func TestConformance(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	sourcetest.Run(t, sourcetest.Harness{Holders: true, New: func(t *testing.T) sourcetest.Queue {
		s := newStream(t, server.Client, 0)
		q := redistest.Conformance(t, server, t.Name(), func(at redisconfig.Server, name string) (queue.Source, error) {
			return redisstream.New(at, redisstream.Options{Stream: name, Group: group})
		})
		q.Add = func(jobs int) {
			for range jobs {
				s.do("XADD KEY * job x")
			}
		}
		q.Take = func(jobs int) string {
			consumer := rand.Text()
			s.do(take(consumer, jobs))
			return consumer
		}
		return q
	}})
}

func TestAGlanceSeesEveryChangeToTheCountsOfABusyStream(t *testing.T) {
	const holders = 100
	server := redistest.Start(t)
	s, source := newStream(t, server.Client, holders+1), open(t, server.Addr, t.Name(), group)
	unchangedAfter := func(command string) bool {
		_, err := source.Read(t.Context())
		must(t, err)
		s.do(command)
		return queue.Unchanged(t.Context(), source)
	}
	for i := range holders - 1 {
		s.do(take(fmt.Sprint("worker-", i), 1))
	}
	if unchangedAfter("PING") {
		t.Error("a stream with few holders is not read in full")
	}
	s.do(take("last", 1))
	if !unchangedAfter("PING") {
		t.Error("a stream that stays the same is read in full")
	}
	for _, change := range []string{take("last", 1), "XACK KEY workers 101-0", "XADD KEY 200-0 job x", "XDEL KEY 200-0", "XGROUP DESTROY KEY workers"} {
		if unchangedAfter(change) {
			t.Errorf("a glance misses %s", change)
		}
	}
}
