package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/ebbtide-io/ebbtide/test/sandbox"
	"github.com/ebbtide-io/ebbtide/test/sandbox/asg"
	"github.com/ebbtide-io/ebbtide/test/sandbox/sandboxtest"
)

// BenchmarkPostToCloudRequest times a posted queue length, from just before the
// post is sent until the cloud receives the request. Each round has a new, empty
// pool, and has to end in one request for the whole shortfall.
func BenchmarkPostToCloudRequest(b *testing.B) {
	const jobs, jobsPerNode = 40, 4
	s := sandboxtest.Shared(b)
	timeRounds(b, func(_ int) time.Duration {
		p := poolIn(b, s, config{Workload: sandbox.DaemonSet, JobsPerNode: jobsPerNode, BootDelay: time.Hour})
		post := p.pushed(time.Hour)
		p.apply()
		post(`{"waiting": 0, "busy": []}`)
		p.ready()

		sent := time.Now()
		post(fmt.Sprintf(`{"waiting": %d, "busy": []}`, jobs))
		p.Eventually("status has the new instances", func() bool { return p.Status().Size.Joining == jobs/jobsPerNode })
		same(b, "sizes asked for", p.sizes(), jobs/jobsPerNode)
		return p.Group.Calls(asg.SetDesiredCapacity)[0].At.Sub(sent)
	})
}

// BenchmarkEnqueueToCloudRequest is the same for a Redis stream, which is polled
// at its default interval. The rounds enqueue at different points of that interval.
func BenchmarkEnqueueToCloudRequest(b *testing.B) {
	const jobs, jobsPerNode = 40, 4
	s := sandboxtest.Shared(b)
	timeRounds(b, func(round int) time.Duration {
		p := poolIn(b, s, config{Workload: sandbox.DaemonSet, JobsPerNode: jobsPerNode, BootDelay: time.Hour})
		p.spec().Queues[0].PollInterval = nil
		p.apply()
		p.ready()
		time.Sleep(time.Duration(round) * 370 * time.Millisecond % time.Second)

		sent := time.Now()
		p.Must(p.Enqueue(jobs, time.Hour))
		p.Eventually("the group has its size", func() bool { return p.Group.Desired() == jobs/jobsPerNode })
		calls := p.Group.Calls(asg.SetDesiredCapacity)
		return calls[len(calls)-1].At.Sub(sent)
	})
}

func timeRounds(b *testing.B, play func(round int) time.Duration) {
	const rounds = 20
	var delays []time.Duration
	for b.Loop() {
		for round := range rounds {
			delays = append(delays, play(round))
		}
	}
	slices.Sort(delays)
	// The time of a round is mostly its set-up.
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(delays[len(delays)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(delays[len(delays)-1].Seconds()*1000, "max-ms")
}
