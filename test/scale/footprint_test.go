package scale

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ebbtide-io/ebbtide/test/sandbox/apiproxy"
	"github.com/ebbtide-io/ebbtide/test/sandbox/process"
	"github.com/ebbtide-io/ebbtide/test/sandbox/runner"
	"github.com/ebbtide-io/ebbtide/test/sandbox/sandboxtest"
	"github.com/ebbtide-io/ebbtide/test/sandbox/worker"
)

const (
	// warmUp lets a pool come to its longest pause, and the runtime give back what the first lists took.
	warmUp = 2 * time.Minute
	// window has every Node's heartbeat in it, and a write of each pool's usage.
	window = 5 * time.Minute
	// heartbeat is how often a kubelet reports a status that has not changed.
	heartbeat = 5 * time.Minute
	jobLength = time.Hour
	// backlog outlasts the window.
	backlog = 500
	mib     = 1 << 20
)

var profiles = flag.String("profiles", "", "a directory for the controller's profiles, which add to what is measured")

// BenchmarkAtRest measures the leader of a cluster in which every slot has a job
// and nothing changes but the Nodes' heartbeats.
func BenchmarkAtRest(b *testing.B) {
	for _, size := range []struct{ nodes, pools int }{{1000, 1}, {5000, 50}} {
		b.Run(fmt.Sprintf("nodes=%d/pools=%d", size.nodes, size.pools), func(b *testing.B) {
			f := newFleet(b, size.pools, size.nodes)
			l := f.lead()
			for b.Loop() {
				written := len(f.Proxy.Writes(apiproxy.Everything))
				l.measure(f.heartbeats())
				f.wantOnlyRoutine(f.Proxy.Writes(apiproxy.Everything)[written:])
			}
		})
	}
}

// BenchmarkAtWork measures the same leader while jobs of an hour end, and their workers take the next from a backlog.
func BenchmarkAtWork(b *testing.B) {
	f := newFleet(b, 1, 1000)
	jobs := f.jobEnds(f.pools[0])
	l := f.lead()
	for b.Loop() {
		l.measure(f.heartbeats(), jobs)
	}
}

// routine is something that happens to each of many things in turn, and to all within a period.
type routine struct {
	period time.Duration
	things int
	happen func(thing int)
	// done counts the things that have had their turn.
	done int
}

func (r *routine) catchUp(elapsed time.Duration) {
	for ; r.done < r.things*int(elapsed)/int(r.period); r.done++ {
		r.happen(r.done % r.things)
	}
}

func (f *fleet) heartbeats() *routine {
	var nodes corev1.NodeList
	f.must(f.Client.List(f.b.Context(), &nodes))
	return &routine{period: heartbeat, things: len(nodes.Items), happen: func(n int) {
		node := &nodes.Items[n]
		for i := range node.Status.Conditions {
			node.Status.Conditions[i].LastHeartbeatTime = metav1.Now()
		}
		f.must(f.Client.Status().Update(f.b.Context(), node))
	}}
}

// jobEnds also adds the backlog.
func (f *fleet) jobEnds(p *sandboxtest.Pool) *routine {
	ctx, broker, stream := f.b.Context(), f.Redis.Client, p.Queue.Stream
	running, err := broker.XPendingExt(ctx, &redis.XPendingExtArgs{Stream: stream, Group: worker.Group, Start: "-", End: "+", Count: math.MaxInt32}).Result()
	f.must(err)
	for range backlog {
		f.must(broker.XAdd(ctx, &redis.XAddArgs{Stream: stream, Values: []string{"job", "next"}}).Err())
	}
	return &routine{period: jobLength, things: len(running), happen: func(n int) {
		_, err := broker.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
			pipe.XAck(ctx, stream, worker.Group, running[n].ID)
			pipe.XReadGroup(ctx, &redis.XReadGroupArgs{Group: worker.Group, Consumer: running[n].Consumer, Streams: []string{stream, ">"}, Count: 1, Block: -1})
			return nil
		})
		f.must(err)
	}}
}

// wantOnlyRoutine fails on a write that a pool at rest has no reason for.
func (f *fleet) wantOnlyRoutine(writes []apiproxy.Request) {
	records := 0
	for _, write := range writes {
		switch {
		case apiproxy.On("configmaps").Writing("ebbtide.usage-")(write) && records < 2*len(f.pools):
			// A pool's usage is stored about every five minutes, and so twice in the window at most.
			records++
		case !apiproxy.On("leases")(write) && !apiproxy.On("workerpools/status")(write):
			f.b.Errorf("a write at rest: %s", write)
		}
	}
}

// leader is the controller of a fleet, under measurement.
type leader struct {
	*fleet
	controller *runner.Controller
	// pprof is the address of its profiles, if they are asked for.
	pprof string
}

// lead starts a controller, and returns once it is warm.
func (f *fleet) lead() leader {
	l, options := leader{fleet: f}, runner.Options{LeaderElect: true}
	ports, err := process.FreePorts(1)
	f.must(err)
	if *profiles != "" {
		l.pprof = process.Loopback(ports[0])
		options.Args = []string{"--pprof-bind-address", l.pprof}
	}
	l.controller, err = f.NewController(options)
	f.must(err)
	f.must(l.controller.Start(f.b.Context()))
	f.awaitRest()
	time.Sleep(warmUp)
	return l
}

func (l leader) usage() process.Usage {
	used, err := l.controller.Usage()
	l.must(err)
	return used
}

// measure reports on one window, in which the routines go on.
func (l leader) measure(routines ...*routine) {
	profiled := make(chan error, 1)
	go func() { profiled <- l.profile() }()
	reports := func() int { return len(l.Proxy.Writes(apiproxy.On("workerpools/status"))) }
	before, reported := l.usage(), reports()
	var resident, private uint64
	for began := time.Now(); time.Since(began) < window; time.Sleep(100 * time.Millisecond) {
		for _, r := range routines {
			r.catchUp(time.Since(began))
		}
		now := l.usage()
		resident, private = max(resident, now.Resident), max(private, now.Private)
	}
	after := l.usage()
	status, err := json.Marshal(l.pools[0].Status())
	l.must(errors.Join(err, <-profiled))

	l.b.ReportMetric(0, "ns/op")
	l.b.ReportMetric(float64(resident)/mib, "resident-MiB")
	l.b.ReportMetric(float64(private)/mib, "private-MiB")
	l.b.ReportMetric(float64(after.Peak)/mib, "peak-MiB")
	l.b.ReportMetric((after.CPU-before.CPU).Seconds()/window.Minutes(), "CPU-s/min")
	l.b.ReportMetric(float64(reports()-reported)/window.Minutes()/float64(len(l.pools)), "status-writes/min/pool")
	l.b.ReportMetric(float64(len(status))/1024, "status-KiB")
}

// profile covers one window, if profiles are asked for.
func (l leader) profile() error {
	if l.pprof == "" {
		return nil
	}
	return errors.Join(l.save(fmt.Sprintf("profile?seconds=%.0f", window.Seconds()), "cpu"), l.save("heap?gc=1", "heap"))
}

func (l leader) save(profile, kind string) error {
	request, err := http.NewRequestWithContext(l.b.Context(), http.MethodGet, "http://"+l.pprof+"/debug/pprof/"+profile, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	file := strings.ReplaceAll(l.b.Name(), "/", "-") + "." + kind + ".pprof"
	return errors.Join(err, os.WriteFile(filepath.Join(*profiles, file), data, 0o600))
}
