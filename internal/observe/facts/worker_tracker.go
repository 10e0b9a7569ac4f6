package facts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/decide/plan"
	"github.com/ebbtide-io/ebbtide/internal/observe/cluster"
	"github.com/ebbtide-io/ebbtide/internal/observe/feeds"
	"github.com/ebbtide-io/ebbtide/internal/observe/instances"
	"github.com/ebbtide-io/ebbtide/internal/observe/kinds"
	"github.com/ebbtide-io/ebbtide/internal/observe/pods"
	"github.com/ebbtide-io/ebbtide/internal/observe/probes"
	"github.com/ebbtide-io/ebbtide/internal/observe/workers"
	"github.com/ebbtide-io/ebbtide/internal/times"
)

// workerTracker keeps what one pass has to remember of one set's workers for the next.
type workerTracker struct {
	Config
	probes *probes.Set
	former *workers.FormerWorkers
	// kind is that of the last pass.
	kind kinds.Kind

	forgotten   *workers.Forgotten
	consumers   workers.Consumers
	sigterm     workers.SIGTERMWatch
	starts      workers.Starts
	abandonment workers.Abandonment
	backlog     workers.Backlog
	rises       workers.Rises
	fetched     workers.FetchedTasks
	dispatcher  workers.Dispatcher
	roster      roster
	flow        plan.Flow
	startUp     startUp

	// chance changes when the workers get a new chance to start, and chanceSince is when it last did.
	chance      chance
	chanceSince time.Time
}

// chance is what the workers' timers hold for. A pool that is not Active gives its nodes no workers.
type chance struct {
	template string
	mode     v1alpha1.Mode
}

func newWorkerTracker(config Config, former *workers.FormerWorkers, stored *v1alpha1.WorkerSetState) *workerTracker {
	return &workerTracker{
		Config: config, probes: config.NewProbes(), former: former,
		//guard:doubts-outlast-a-crash zero 1
		forgotten: workers.NewForgotten(stored.ForgottenJobs),
		sigterm:   workers.SIGTERMWatch{Ignored: stored.IgnoredSIGTERM},
		roster:    roster{homes: newHomes(stored.Volumes)},
	}
}

func (t *workerTracker) store(state *v1alpha1.WorkerSetState) {
	state.ForgottenJobs, state.IgnoredSIGTERM, state.Volumes = t.forgotten.Status(), t.sigterm.Ignored, t.roster.homes.status()
}

// observe needs the pool's Groups, Fleet and Hosts, and the set's Pods.
func (t *workerTracker) observe(ctx context.Context, w *Workers, p *Pool) error {
	t.kind = w.Kind
	if err := errors.Join(t.readController(ctx, w, p.Spec.HasNodes()), t.findAutoscaler(ctx, w)); err != nil {
		return err
	}
	// Such a pool adds no workers, so that their absence says nothing of a node.
	withheld := p.WasInConflict || p.Groups.SizeUnknown() != ""
	if current := (chance{w.Controller.Revision, p.Spec.Mode}); current != t.chance || withheld {
		t.chance, t.chanceSince = current, p.Now
	}
	w.templateSince = t.chanceSince
	if err := t.takeCensus(w, p); err != nil {
		return err
	}
	w.Stopper = t.newStopper(w, p)
	w.Requests = workers.Requests(w.Pods, workers.RequestTerms{Pool: p.Name, Controller: w.Controller, Budgets: p.budgets, Paused: w.Paused}, p.Now)
	w.Census.WindDown(w.Requests, w.Paused)
	w.Rollout, w.Shield = w.Census.Rollout(w.Controller), p.Shield(w.Namespace)
	w.Exposure = w.exposure(p.Spec.Mode)
	return nil
}

func (t *workerTracker) readController(ctx context.Context, w *Workers, fences bool) (err error) {
	w.Controller, err = w.Read(ctx, t.View.Cache)
	switch _, refused := errors.AsType[cluster.RefusedError](err); {
	case refused:
		w.Unusable = plan.Problem{Reason: v1alpha1.ReasonWorkloadUnreadable, Message: fmt.Sprintf(
			"%s cannot be read: set the chart's rbac.statefulSets or rbac.jobs, with %s in any rbac.workerNamespaces: %v", w, w.Namespace, err)}
	case apierrors.IsNotFound(err):
		w.Unusable = plan.Problem{Reason: v1alpha1.ReasonWorkloadNotFound, Message: fmt.Sprintf("%s does not exist", w)}
	case err != nil || !fences:
		return err
	}
	if w.Facts.Missing = w.Unusable.Message; w.Facts.Missing != "" {
		return nil
	}
	// With no template, today's pods are the best guide to those that are still to come.
	var why string
	if template := w.Controller.Template; template != nil {
		why = w.DefeatsFence(&template.Spec)
	} else if i := slices.IndexFunc(w.Pods, func(pod *corev1.Pod) bool { return !pods.Finished(pod) && w.DefeatsFence(&pod.Spec) != "" }); i >= 0 {
		why = w.DefeatsFence(&w.Pods[i].Spec)
	}
	if why != "" {
		w.Unusable = plan.Problem{Reason: v1alpha1.ReasonToleratesRetiringTaint, Message: why}
	}
	return nil
}

func (t *workerTracker) findAutoscaler(ctx context.Context, w *Workers) error {
	if !w.Traits().Replicated {
		return nil
	}
	var list autoscalingv2.HorizontalPodAutoscalerList
	if err := t.View.Cache.List(ctx, &list, client.InNamespace(w.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	var names []string
	for i := range list.Items {
		if target := list.Items[i].Spec.ScaleTargetRef; target.Kind == w.Ref().Kind && target.Name == w.Ref().Name {
			names = append(names, list.Items[i].Name)
		}
	}
	if len(names) > 0 {
		w.Autoscaler = plan.Problem{Reason: v1alpha1.ReasonHorizontalPodAutoscaler, Message: fmt.Sprintf(
			"HorizontalPodAutoscaler %s also scales %s, and would stop busy workers: delete it", slices.Min(names), w)}
	}
	return nil
}

// takeCensus starts from the queues' readings, and lets each thing that is remembered correct them.
func (t *workerTracker) takeCensus(w *Workers, p *Pool) (err error) {
	outside := func(nameOrIP string) bool {
		known, lookupErr := t.View.PodsKnownAs(nameOrIP)
		err = errors.Join(err, lookupErr)
		return slices.ContainsFunc(known, func(pod *corev1.Pod) bool { return w.IsOutsider(pod, nameOrIP) })
	}
	inTouch := func(pod *corev1.Pod) bool {
		node := p.Hosts[pod.Spec.NodeName]
		return node != nil && instances.Ready(node)
	}
	own := slices.DeleteFunc(slices.Clone(p.Queues), func(q feeds.State) bool { return !slices.Contains(w.Queues, q.Name) })
	w.Facts.QueueUnknown = queueProblem(own).Message
	repairAfter := p.Spec.RepairAfter.Duration

	answers, queues := t.probes.Answers(w.BusyFrom), own
	if w.AsksCelery() {
		settings := w.CelerySettings(p.Spec.QueuesOf(&w.WorkerSet), queues)
		t.probes.UseCelery(settings)
		queues = t.fetched.Correct(queues, workers.Fetchers{Pods: w.Pods, Answers: answers, JobsEach: w.JobsEach(), CelerySettings: settings}, p.Now)
	}
	c := workers.TakeCensus(w.Workload, w.Pods, queues, outside)
	t.forgotten.Review(c, p.Spec.ScaleDown.MaxJobDuration.Duration, p.Now)
	c.Hear(answers, p.Now.Add(-2*w.ProbePause(RoutineProbe)))
	t.starts.Review(c, inTouch, workers.StartLimits{Supply: repairAfter, Job: min(repairAfter, p.Spec.JoinTimeout.Duration), NotBefore: p.InTouchSince}, p.Now)
	t.abandonment.Review(c, repairAfter, p.Now)
	t.rises = c.CountBusy(w.Pods, t.rises, p.Now)
	t.backlog.Observe(c, p.Now)
	if p.Groups.SizeUnknown() == "" {
		t.sigterm.Observe(c, w.Pods, inTouch, p.Now)
	}
	w.Census = c
	return err
}

func (t *workerTracker) newStopper(w *Workers, p *Pool) *workers.Stopper {
	var others []*corev1.Pod
	for _, i := range p.Fleet.All {
		for _, pod := range i.Pods {
			if !w.Owns(pod) {
				others = append(others, pod)
			}
		}
	}
	s := &workers.Stopper{
		Census: w.Census, Guests: t.consumers.Guests(w.Census, t.former, others), SIGTERM: &t.sigterm,
		Neighbours: map[string][]workers.Workload{}, Now: time.Now, InTouchSince: p.InTouchSince,
	}
	for i := range p.Others {
		s.Neighbours[p.Others[i].Name] = workers.Of(&p.Others[i].Spec)
	}
	s.TemplateAnnotations = cmp.Or(w.Controller.Template, &corev1.PodTemplateSpec{}).Annotations
	return s
}

// describe needs the censuses of all sets.
func (t *workerTracker) describe(w *Workers, p *Pool) {
	f := &w.Facts
	f.Name, f.Template, f.StopsIntake, f.OneJob = w.Name, w.Controller.Revision, w.CanStopIntake(), w.Traits().OneJob
	f.Waiting, f.Running, f.Abandoned, f.Capacity = w.Census.Waiting, w.Census.Running, w.Census.Abandoned, w.Census.Capacity()
	f.WaitingSince, f.TakenUnseenAt, f.TakenAt, f.MovedAt = t.backlog.Since, t.backlog.TakenUnseenAt, t.backlog.TakenAt, times.Latest(t.backlog.MovedAt, w.templateSince)
	f.JobsPerNode, f.SpareJobs, f.JobsEach, f.PerNode = int(w.JobsPerNode), int(w.SpareJobs), w.JobsEach(), w.WorkersPerNode()
	if startUp := t.startUp.observe(p.Fleet, w.Owns, p.Now); f.QueueUnknown == "" {
		f.Pace = t.flow.Observe(p.Spec, f.Waiting, f.Running, startUp, p.Now)
	}
	f.MinWorkers, f.MaxWorkers = int(w.MinWorkers), int(ptr.Deref(w.MaxWorkers, 0))
	if w.Controller.Replicas != nil {
		f.Replicas = describeReplicas(w, p.Fleet)
	}
	if jobs := w.Controller.Jobs; jobs != nil {
		var failing string
		switch f.Dispatch, failing = t.dispatcher.Observe(w.Census, jobs, p.Now); {
		case failing != "":
			w.Dispatching = plan.Problem{Reason: v1alpha1.ReasonJobsFailing, Message: failing + ". Its log says why"}
		case !jobs.Suspended():
			w.Dispatching = plan.Problem{Reason: v1alpha1.ReasonCronJobNotSuspended, Message: fmt.Sprintf(
				"%s also starts Jobs by its schedule, so ebbtide starts none: set its spec.suspend to true", w)}
		}
	}
	t.roster.describe(w, p)
	w.Stuck = firstStuck(w)
	if c := w.Controller; c.CannotCreate != "" && p.Now.Sub(c.CannotCreateSince) >= p.Spec.RepairAfter.Duration {
		w.Stuck = cmp.Or(w.Stuck, cannotCreate(w))
	}
}

func describeReplicas(w *Workers, fleet *instances.Fleet) *plan.Replicas {
	r := &plan.Replicas{Count: w.Controller.Replicas.Count(), Ordered: w.Traits().Ordered, RollingOut: w.Controller.Replicas.RollingOut()}
	if w.Controller.Surge != nil && w.Rollout.Unasked > 0 {
		r.Surge = &plan.Surge{Max: *w.Controller.Surge, Stuck: w.Rollout.Stuck}
	}
	// These use up replicas until their Nodes are deleted.
	departing := sets.New[string]()
	for _, node := range fleet.Departing {
		departing.Insert(node.Name)
	}
	for _, pod := range w.Pods {
		if departing.Has(pod.Spec.NodeName) && pods.Live(pod) {
			r.Stranded++
		}
	}
	return r
}
