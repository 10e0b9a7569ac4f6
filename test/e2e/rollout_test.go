package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/test/podmodel"
	"github.com/ebbtide-io/ebbtide/test/sandbox"
	"github.com/ebbtide-io/ebbtide/test/sandbox/ledger"
	"github.com/ebbtide-io/ebbtide/test/sandbox/sandboxtest"
)

const newImage = "simulated:2"

// rolledOut waits until the workers are all of one image, and there are as many as before.
func (p pool) rolledOut(image string, workers int) {
	p.t.Helper()
	p.Eventually("the rollout of "+image+" is complete", func() bool {
		return len(p.WorkersOf(image)) == workers && len(p.Pods()) == workers && len(p.ReadyWorkers()) == workers && p.Status().Rollout == nil
	})
}

func (p pool) finishing(n int32) {
	p.t.Helper()
	p.Eventually("old workers are finishing", func() bool { r := p.Status().Rollout; return r != nil && r.Finishing == n })
}

// The pool is at maxNodes and jobs always wait, so no worker is ever idle and no node is added.
func TestARolloutUnderFullLoadEndsNoJobAndFinishes(t *testing.T) {
	t.Parallel()
	for _, kind := range append(slices.Clone(stoppables), stoppable{"a StatefulSet that finishes", sandbox.StatefulSet, false}) {
		t.Run(kind.name, func(t *testing.T) {
			p := kind.pool(t, 3)
			p.spec().MaxNodes = 3
			p.shielded()
			p.Must(p.Enqueue(50, sandbox.Held))
			p.running(3)

			p.Must(p.Deploy(newImage))
			p.finishing(1)
			// The strategy allows one at a time, however often its controller asks.
			p.Consistently(aWhile, "one old worker is finishing, and all jobs run", func() bool {
				r := p.Status().Rollout
				return r != nil && r.Finishing == 1 && p.Ledger.Totals().Running() == 3
			})
			if shown := sandboxtest.Run(t, p.Sandbox, "status", p.Name).Stdout; !strings.Contains(shown, "0 of 3 workers are new; 1 old worker is finishing its jobs") {
				t.Errorf("status does not show the rollout:\n%s", shown)
			}

			// Each step takes one job's length.
			told := ledger.PodSignalled
			if kind.pauses {
				told = ledger.WorkerPaused
			}
			for old := 2; old >= 0; old-- {
				p.finishing(1)
				// Status says so while the word is still on its way, and the worker would take another job.
				p.Eventually("that worker has been told", func() bool { return len(p.Ledger.Find(ledger.Event{Kind: told})) >= 3-old })
				p.running(3)
				p.FinishJobs()
				p.Eventually("one more old worker is gone", func() bool {
					r := p.Status().Rollout
					return len(p.WorkersOf(sandbox.DefaultImage)) == old && (r == nil || int(r.Old) == old)
				})
			}
			p.rolledOut(newImage, 3)
		})
	}
}

func TestASurgeGetsRoomFromAnIdleWorkerFirst(t *testing.T) {
	p := stoppables[0].pool(t, 3)
	p.shielded()
	busy := []string{p.occupy(1), p.occupy(2)}
	p.Eventually("the busy workers are marked", func() bool {
		return !slices.ContainsFunc(busy, func(name string) bool {
			return p.pod(name).Annotations["controller.kubernetes.io/pod-deletion-cost"] == ""
		})
	})
	p.Must(p.Deploy(newImage))
	p.Eventually("a new worker runs, although no job has ended", func() bool { return len(p.WorkersOf(newImage)) > 0 })
	same(t, "sizes asked for", p.sizes())
	p.FinishJobs()
	p.rolledOut(newImage, 3)
}

func TestASurgeGetsANewNodeAndThePoolFollowsDemandMeanwhile(t *testing.T) {
	p := stoppables[1].pool(t, 3)
	p.spec().MinNodes = 0
	p.occupy(1, 2, 3)
	p.shielded()
	p.kubectl("rollout", "restart", p.Workload())
	p.Eventually("a new worker runs on a fourth node", func() bool { r := p.Status().Rollout; return r != nil && r.Updated == 1 && r.Finishing == 1 })
	p.holds(4)

	p.Must(p.Enqueue(3, sandbox.Held))
	p.running(6)
	p.FinishJobs()
	p.reaches(0)
	p.Eventually("no worker is left", func() bool { return len(p.Pods()) == 0 && p.Status().Rollout == nil })
}

func TestABadVersionLeavesTheGoodOneAtWork(t *testing.T) {
	t.Parallel()
	for _, kind := range []stoppable{stoppables[0], stoppables[3]} {
		t.Run(kind.name, func(t *testing.T) {
			p := kind.pool(t, 3)
			p.spec().MaxNodes = 3
			p.SetImageFault(newImage, podmodel.NoImage)
			p.shielded()
			p.Must(p.Deploy(newImage))
			p.Eventually("status names the cause", func() bool { r := p.Status().Rollout; return r != nil && strings.Contains(r.WaitingFor, "ImagePull") })
			p.Must(p.Enqueue(4, time.Millisecond))
			p.Eventually("jobs get done", func() bool { return len(p.Ledger.Find(ledger.Event{Kind: ledger.JobFinished})) == 4 })
			p.Consistently(aWhile, "two old workers serve", func() bool { return len(p.ReadyWorkers()) == 2 })

			p.occupyAll()
			p.kubectl("rollout", "undo", p.Workload())
			p.Eventually("the bad version is gone", func() bool { return len(p.WorkersOf(newImage)) == 0 })
			p.keepsItsJobs(2)
			p.FinishJobs()
			p.rolledOut(sandbox.DefaultImage, 3)
		})
	}
}

func (p pool) occupyAll() {
	p.t.Helper()
	for _, pod := range p.ReadyWorkers() {
		p.MustPod(p.TakeJob(pod.Name))
	}
}

func TestReplicasWrittenBackFromGitEndNoJob(t *testing.T) {
	p := stoppables[0].pool(t, 3)
	p.shielded()
	p.occupy(1, 2, 3)
	p.kubectl("scale", p.Workload(), "--replicas=0")
	p.keepsItsJobs(3)
	p.FinishJobs()
	p.rolledOut(sandbox.DefaultImage, 3)
	p.reports(v1alpha1.ConditionJobsAtRisk, "False", "")
}
