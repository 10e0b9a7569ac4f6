package report

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/config/manifest"
	"github.com/ebbtide-io/ebbtide/internal/present/simulate"
	"github.com/ebbtide-io/ebbtide/internal/present/simulate/trace"
	"github.com/ebbtide-io/ebbtide/internal/present/usage"
	"github.com/ebbtide-io/ebbtide/internal/times"
)

const (
	monday = 1767571200
	hour   = 60 * 60
)

type spec = v1alpha1.WorkerPoolSpec

func options(t testing.TB, edits ...func(*spec)) Options {
	t.Helper()
	pools, err := manifest.Parse([]byte(`{apiVersion: ebbtide.io/v1alpha1, kind: WorkerPool, metadata: {name: render}, spec: {
		nodeGroups: [{aws: {autoScalingGroup: render, region: us-east-1}}], maxNodes: 30, jobsPerNode: 4, scaleDown: {policy: WindDown},
		queues: [{name: jobs, redisStream: {url: "redis://redis:6379", stream: jobs, group: workers}}],
		workers: {deployment: render, busyFrom: {queue: {}}, finishesOnSIGTERM: true}}}`))
	if err != nil {
		t.Fatal(err)
	}
	for _, edit := range edits {
		edit(&pools[0].Spec)
	}
	config := simulate.Config{Spec: &pools[0].Spec, Poll: time.Second, QueueDatesJobs: true, Boot: 90 * time.Second, PodStart: 10 * time.Second}
	return Options{Pool: simulate.Pool{Name: "render", Config: config}}
}

func dryRun(s *spec) { s.Mode = v1alpha1.ModeDryRun }

func at(second int64, state usage.State, nodes, waiting, running int) usage.Sample {
	return usage.Sample{At: monday + second, Counts: usage.Counts{State: state, Nodes: nodes, Waiting: waiting, Running: running, Used: running * usage.WholeNode / 4}}
}

func record(length int64, samples ...usage.Sample) usage.Record {
	return usage.Record{Samples: samples, Until: monday + length}
}

// recordOf is what a controller that reads its queue each second would record of a simulated pool.
func recordOf(t testing.TB, o Options, jobs []trace.Job) (r usage.Record, _ simulate.Result) {
	t.Helper()
	o.Pool.Timeline = true
	result, err := simulate.Run(t.Context(), o.Pool.Config, jobs)
	if err != nil {
		t.Fatal(err)
	}
	r.Samples = []usage.Sample{at(0, usage.Acting, 0, 0, 0)}
	for _, s := range result.Timeline {
		next := at(int64(s.At/time.Second)+1, usage.Acting, s.Nodes, s.Waiting, s.Running)
		if last := len(r.Samples) - 1; r.Samples[last].At == next.At {
			r.Samples = r.Samples[:last]
		}
		r.Samples, r.Until = append(r.Samples, next), next.At+1
	}
	return r, result
}

func mustReport(t testing.TB, r usage.Record, o Options) Report {
	t.Helper()
	made, err := Of(t.Context(), r, o)
	if err != nil {
		t.Fatal(err)
	}
	return made
}

func near(t *testing.T, what string, got, want, within float64) {
	t.Helper()
	if !(math.Abs(got-want) <= within) {
		t.Errorf("%s is %g, want %g within %g", what, got, want, within)
	}
}

func TestJobsAreInferredFromCounts(t *testing.T) {
	const on = usage.Acting
	hidden := at(10, on, 1, 0, 1)
	hidden.Arrived = 1
	job := func(arrival, length int64) trace.Job {
		return trace.Job{Arrival: times.Seconds(arrival), Duration: times.Seconds(length)}
	}
	for name, tt := range map[string]struct {
		record  usage.Record
		jobs    []trace.Job
		maxWait int64
	}{
		"in turn":         {record(99, at(0, on, 1, 2, 0), at(5, on, 1, 1, 1), at(20, on, 1, 0, 1), at(50, on, 1, 0, 0)), []trace.Job{job(0, 15), job(0, 30)}, 20},
		"between samples": {record(30, at(0, on, 1, 0, 1), hidden), []trace.Job{job(0, 10), job(10, 20)}, 0},
		"put back":        {record(30, at(0, on, 1, 0, 1), at(10, on, 1, 1, 0), at(12, on, 1, 0, 1)), []trace.Job{job(0, 10), job(10, 18)}, 2},
		"purged":          {record(30, at(0, on, 0, 900, 0), at(10, on, 0, 0, 0)), nil, 0},
		"over a restart":  {record(99, at(0, on, 1, 0, 1), at(10, usage.Unknown, 0, 0, 0), at(40, on, 1, 0, 1)), []trace.Job{job(0, 99)}, 0},
		"over a long gap": {record(hour+9, at(0, on, 1, 0, 1), at(10, usage.Unknown, 0, 0, 0), at(hour, on, 1, 0, 1)), []trace.Job{job(0, 10), job(hour, 9)}, 0},
	} {
		if got, err := infer(tt.record, oldestFirst); err != nil || !slices.Equal(got.jobs, tt.jobs) || got.waits.Max != times.Seconds(tt.maxWait) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	if _, err := infer(record(9, at(0, on, 0, maxJobs+1, 0)), oldestFirst); !errors.Is(err, errTooManyJobs) {
		t.Errorf("got the error %v", err)
	}
}

func TestAReplayOfTheRecordIsCloseToWhatThePoolPaid(t *testing.T) {
	o := options(t)
	jobs := trace.Shapes[0].Generate(1)
	r, truth := recordOf(t, o, jobs.Jobs)
	got := mustReport(t, r, o)
	near(t, "paid", got.Measured.Paid.NodeHours, truth.NodeHours, 0.1)
	near(t, "used", got.Measured.Used.NodeHours, jobs.Hours()/4, 0.1)
	near(t, "jobs", float64(got.Inferred.Jobs), float64(len(jobs.Jobs)), 2)
	near(t, "the p95 wait", got.Inferred.Waits.P95Seconds, truth.Waits.P95.Seconds(), 2)
	if asIs := got.Replays[0]; asIs.IfJobsAreAlike.NodeHours > truth.NodeHours || asIs.NodeHours < truth.NodeHours || asIs.NodeHours > 1.1*truth.NodeHours {
		t.Errorf("the pool paid %f, and is replayed as %+v", truth.NodeHours, asIs)
	}
	if read, err := trace.Read(bytes.NewReader(got.Trace.CSV()), trace.Columns{}); err != nil || len(read.Jobs) != got.Inferred.Jobs || math.Abs(read.Hours()-jobs.Hours()) > 0.1 {
		t.Errorf("its trace is read as %d jobs of %f hours: %v", len(read.Jobs), read.Hours(), err)
	}
}

func TestADryRunHasSavedNothingAndSaysWhatItWould(t *testing.T) {
	o := options(t, dryRun)
	o.Price = 2
	got := mustReport(t, record(10*hour, at(-1, usage.Unknown, 0, 0, 0), at(0, usage.Watching, 5, 0, 8), at(hour, usage.Watching, 5, 0, 0)), o)
	if got.Active != nil || got.Replays[0].Waits.MaxSeconds > 0 || *got.NotActive.Paid.Money != 100 || got.Recommendation.Change != activate {
		t.Fatalf("got %+v", got)
	}
	// Two nodes stay for the hour, scaleDown.after and settle.
	near(t, "what ebbtide would pay", got.NotActive.WouldPay.NodeHours, 2*(1+125.0/hour), 0.001)
	near(t, "the share", *got.NotActive.SavedShare, 0.959, 0.001)

	if full := mustReport(t, record(10*hour, at(0, usage.Watching, 2, 0, 8)), o); *full.NotActive.SavedShare != 0 || full.Recommendation.Change == activate {
		t.Errorf("a fleet that is always full would save %f: %+v", *full.NotActive.SavedShare, full.Recommendation)
	}
}

func TestEachKindOfTimeIsComparedByItself(t *testing.T) {
	got := mustReport(t, record(20*hour,
		at(0, usage.Watching, 9, 0, 4), at(4*hour, usage.Unknown, 0, 0, 0), at(10*hour, usage.Acting, 2, 0, 8), at(15*hour, usage.Acting, 0, 0, 0),
	), options(t, func(s *spec) { s.MinNodes = 1 }))
	near(t, "the gap", got.GapHours, 6, 0)
	near(t, "paid", got.Measured.Paid.NodeHours, 36+10, 0)
	near(t, "saved against two nodes", *got.Active.SavedShare, 0.5, 0)
	near(t, "what ebbtide would have paid before", got.NotActive.WouldPay.NodeHours, 4, 0.001)
	near(t, "the replay, without minNodes in the gap", got.Replays[0].NodeHours, 4+10+5, 0.1)
}

func TestAPoolThatIsTooSmallDoesNotSeemCheap(t *testing.T) {
	got := mustReport(t, record(hour, at(0, usage.Watching, 5, 0, 20)), options(t, dryRun, func(s *spec) { s.MaxNodes = 1 }))
	near(t, "what ebbtide would pay", got.NotActive.WouldPay.NodeHours, 5, 0.001)
}

func TestTheRecommendationKeepsToTheWaits(t *testing.T) {
	quick := func(s *spec) { s.ScaleDown.After = &metav1.Duration{Duration: 30 * time.Second} }
	for name, tt := range map[string]struct {
		shape    int
		spec     func(*spec)
		p95Wait  *time.Duration
		overhead *float64
		want     string
	}{
		"short jobs that may wait":   {3, quick, new(5 * time.Minute), nil, "maxWait: 5m. "},
		"short jobs that may not":    {3, quick, nil, nil, ". No change that was tried saves 3%"},
		"a trickle that hardly may":  {1, quick, new(30 * time.Second), nil, "forecastSpares: true. "},
		"a wait that is too short":   {0, quick, new(time.Second), nil, ". No change that was tried brings"},
		"a floor that is not needed": {0, func(s *spec) { s.MinNodes = 25 }, new(5 * time.Minute), nil, "minNodes: 0. "},
		"a small overhead":           {0, quick, nil, new(0.1), "jobsPerNode: 1. "},
		"an overhead not given":      {0, quick, nil, nil, ". No change"},
	} {
		o := options(t, tt.spec)
		o.P95Wait, o.NodeOverhead = tt.p95Wait, tt.overhead
		r, _ := recordOf(t, o, trace.Shapes[tt.shape].Generate(1).Jobs)
		if got := mustReport(t, r, o).Recommendation; !strings.HasPrefix(got.Change+". "+got.Reason, tt.want) {
			t.Errorf("%s: got %+v, want %q", name, got, tt.want)
		}
	}
}

func TestEveryChangeIsValid(t *testing.T) {
	retried := func(s *spec) {
		s.ScaleDown.Policy, s.Workers.FinishesOnSIGTERM, s.Workers.JobsAreRetried, s.Workers.JobsPerWorker = v1alpha1.PolicyIdleOnly, false, true, new(int32(2))
	}
	for _, o := range []Options{options(t), options(t, retried)} {
		sizes, err := sizeChanges(o.Pool, nil, nil)
		if err != nil || len(sizes) < 2 {
			t.Fatalf("got %d sizes, and the error %v", len(sizes), err)
		}
		for _, c := range append(settingChanges(o.Pool), sizes...) {
			if _, err := manifest.Admit(&v1alpha1.WorkerPool{ObjectMeta: metav1.ObjectMeta{Name: "render"}, Spec: *c.Spec}); err != nil {
				t.Errorf("%s: %v", c.Name, err)
			}
		}
	}
}

func TestAPoolThatCannotBeSimulatedIsStillMeasured(t *testing.T) {
	o := options(t, func(s *spec) { s.WorkerSets, s.Workers, s.JobsPerNode = s.Sets(), v1alpha1.Workers{}, 0 })
	o.Charts = true
	got := mustReport(t, record(4*hour, at(0, usage.Acting, 2, 0, 5), at(hour, usage.Acting, 0, 0, 0)), o)
	if *got.Active.SavedShare != 0.75 || len(got.Replays) > 0 || len(got.Charts) != 1 || !strings.Contains(got.Recommendation.Reason, "workerSets cannot be simulated") {
		t.Errorf("got %+v", got)
	}
}

func TestAPoolThatStartsAJobForEachMessageIsReplayed(t *testing.T) {
	o := options(t, dryRun, func(s *spec) { s.Workers = v1alpha1.Workers{JobFrom: &v1alpha1.JobFrom{CronJob: "render"}} })
	got := mustReport(t, record(10*hour, at(0, usage.Watching, 5, 0, 8), at(hour, usage.Watching, 5, 0, 0)), o)
	near(t, "what ebbtide would pay", got.NotActive.WouldPay.NodeHours, 2.08, 0.01)
	if i := slices.IndexFunc(got.Replays, func(r Replay) bool { return r.Error != "" }); i >= 0 {
		t.Errorf("got %+v", got.Replays[i])
	}
}

func TestTheBootIsTheOneThatWasSeen(t *testing.T) {
	joined := at(310, usage.Acting, 1, 0, 1)
	joined.BootSeconds = 300
	got := mustReport(t, record(hour, at(0, usage.Acting, 1, 1, 0), joined), options(t))
	near(t, "the replayed wait", got.Replays[0].Waits.MaxSeconds, 311, 0)
}

func TestAPoolWithNoJobsClaimsNoSaving(t *testing.T) {
	if got := mustReport(t, record(hour, at(0, usage.Acting, 0, 0, 0)), options(t)); got.Active.SavedShare != nil || got.Recommendation.Change != "" {
		t.Errorf("got %+v and %+v", got.Active, got.Recommendation)
	}
}

func TestAFewMinutesAreNoGroundForARecommendation(t *testing.T) {
	for length, want := range map[int64]string{hour - 1: "", hour: activate} {
		got := mustReport(t, record(length, at(0, usage.Watching, 5, 0, 1)), options(t, dryRun)).Recommendation
		if got.Change != want || got.Baseless != (want == "") {
			t.Errorf("after %d s, got %+v", length, got)
		}
	}
}

func TestARecordOfGapsIsRefused(t *testing.T) {
	if _, err := Of(t.Context(), record(hour, at(0, usage.Unknown, 0, 0, 0)), options(t)); !errors.Is(err, ErrNothingKnown) {
		t.Errorf("got the error %v", err)
	}
}

// BenchmarkInference gives the error of a report's figures, on pools whose jobs are known. It is the same on any machine.
func BenchmarkInference(b *testing.B) {
	const seeds = 5
	for _, shape := range trace.Shapes {
		b.Run(shape.Name, func(b *testing.B) {
			for b.Loop() {
				sums := map[string]float64{}
				for seed := range uint64(seeds) {
					o, jobs := options(b), shape.Generate(1+seed).Jobs
					r, truth := recordOf(b, o, jobs)
					got := mustReport(b, r, o)
					sums["jobs"] += float64(got.Inferred.Jobs) / float64(len(jobs))
					sums["p95"] += got.Inferred.Waits.P95Seconds / truth.Waits.P95.Seconds()
					sums["replay"] += got.Replays[0].NodeHours / truth.NodeHours
					sums["alike"] += got.Replays[0].IfJobsAreAlike.NodeHours / truth.NodeHours
				}
				b.ReportMetric(0, "ns/op")
				for name, sum := range sums {
					b.ReportMetric(100*(sum/seeds-1), fmt.Sprint(name, "-error-%"))
				}
			}
		})
	}
}
