package dst

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/observe/pods"
	"github.com/ebbtide-io/ebbtide/queue"
)

// broker has the sets' queues.
type broker struct {
	outage spell
	// losses counts the times that it has forgotten running jobs.
	losses int
}

type job struct {
	began time.Time
	// forgottenAt is zero while its broker knows of it.
	forgottenAt time.Time
}

// forgetJobs has the broker lose the running jobs that ebbtide has been told of.
// No reader could know of the others, nor of any loss before a checkpoint is stored.
func (w *world) forgetJobs() bool {
	pool := w.api.pools.get(poolName)
	if pool == nil || count(pool.Status.Queues, func(q v1alpha1.QueueStatus) bool { return q.Checkpoint != "" }) < len(w.sets) {
		return false
	}
	w.logf("fault", "the broker forgets its running jobs")
	w.broker.losses++
	for _, c := range w.containers {
		for _, j := range c.jobs {
			if c.set != nil && j.began.Before(c.set.reportedUpTo) && j.forgottenAt.IsZero() {
				j.forgottenAt = time.Now()
			}
		}
	}
	return true
}

// planJobs sends a few bursts, so that the pool both grows and shrinks.
func (w *world) planJobs() {
	for _, s := range w.sets {
		for _, at := range []time.Duration{0, w.upTo(warmUp + w.storm), w.upTo(warmUp + w.storm)} {
			if n := w.IntN(2*s.perNode*w.jobsPerWorker + 1); n > 0 {
				w.after(at, func() { w.enqueue(s, n) })
			}
		}
	}
}

func (w *world) enqueue(s *set, n int) {
	w.logf("broker", "gets %d jobs for %s", n, s.name)
	s.add(n)
	w.dispatch()
	w.poke(&w.controllers.others)
}

// handJobTo gives a new job to a worker on the node, if one would take it.
func (w *world) handJobTo(node string) bool {
	if c := first(w.containers, func(c *container) bool { return c.machine.name == node && w.fetches(c) }); c != nil {
		w.logf("fault", "a job arrives for %s", c.pod)
		w.take(c)
		return true
	}
	w.enqueue(w.main(), 1)
	return true
}

// fetches reports whether a worker would take a job. A cordon does not stop it.
func (w *world) fetches(c *container) bool {
	if c.set == nil || w.oneJob() || w.lasting.takeNothing.on() {
		return false
	}
	stopping := c.outgoing || c.grace > 0 && w.manner != ignores
	return c.running && !c.paused && !stopping && len(c.jobs) < w.jobsPerWorker
}

func (w *world) dispatch() {
	for _, s := range w.sets {
		for ; s.waiting > 0; s.waiting-- {
			free := where(w.containers, func(c *container) bool { return c.set == s && w.fetches(c) })
			if len(free) == 0 {
				break
			}
			w.take(oneOf(w.dice, free...))
		}
	}
}

func (w *world) beginWork(c *container) {
	switch {
	case c.app == batchApp:
		w.take(c)
	case c.set == nil:
	case !w.oneJob():
		w.annotate(c)
		w.dispatch()
	case c.set.waiting > 0:
		c.set.waiting--
		w.take(c)
	default:
		w.complete(c)
	}
}

func (w *world) take(c *container) {
	j, length := &job{began: time.Now()}, w.between(time.Second, longestJob)
	c.jobs = append(c.jobs, j)
	if c.set != nil {
		c.set.takenAt = j.began
	}
	w.logf("worker", "%s takes a job of %.1fs", c.pod, length.Seconds())
	w.annotate(c)
	w.after(length, func() {
		if !c.exited {
			w.finish(c, j)
		}
	})
}

func (w *world) finish(c *container, j *job) {
	c.jobs = slices.DeleteFunc(c.jobs, func(other *job) bool { return other == j })
	w.Tally[Jobs]++
	c.machine.workedAt = time.Now()
	w.logf("worker", "%s finishes a job", c.pod)
	switch {
	case c.app == batchApp || w.oneJob():
		w.complete(c)
	case c.grace > 0 && w.manner == finishes && len(c.jobs) == 0:
		w.exit(c, "")
	case c.outgoing && len(c.jobs) == 0:
		w.deleteIdleWorker(c.pod, c.admitted.uid)
	default:
		w.annotate(c)
		w.dispatch()
	}
}

// annotate is done before the worker starts on a job, as the docs ask.
func (w *world) annotate(c *container) {
	pod, busy := c.admitted.object(), strconv.FormatBool(len(c.jobs) > 0)
	if w.signal == byAnnotation && c.set != nil && pod != nil && pod.Annotations[pods.Busy] != busy {
		edit(w, &w.api.pods, pod, func(pod *corev1.Pod) { metav1.SetMetaDataAnnotation(&pod.ObjectMeta, pods.Busy, busy) })
	}
}

// source is ebbtide's connection to one queue.
type source struct {
	*process
	of *set
}

func (source) Close() error { return nil }

func (s source) Read(ctx context.Context) (queue.Reading, error) { return s.ReadSince(ctx, "") }

// ReadSince has checkpoints that are the count of losses and the time of the reading.
func (s source) ReadSince(ctx context.Context, checkpoint string) (queue.Reading, error) {
	w, at := s.world, time.Now()
	return call(ctx, s.process, ask{peer: toBroker, verb: "read", subject: s.of.name}, func() (queue.Reading, error) {
		if w.broker.outage.on() {
			return queue.Reading{}, errUnreachable
		}
		reading := queue.Reading{Waiting: s.of.waiting, Running: new(0), At: at}
		reading.Checkpoint = fmt.Sprint(w.broker.losses, at.UnixNano())
		var losses int
		var nanoseconds int64
		if _, err := fmt.Sscan(checkpoint, &losses, &nanoseconds); err == nil {
			reading.Forgot = losses < w.broker.losses
			if told := time.Unix(0, nanoseconds); told.After(s.of.reportedUpTo) {
				s.of.reportedUpTo = told
			}
		}
		if w.signal == byQueue {
			reading.Holders = map[string]queue.Holding{}
		}
		for _, c := range where(w.containers, func(c *container) bool { return c.set == s.of }) {
			jobs := where(c.jobs, func(j *job) bool { return j.forgottenAt.IsZero() })
			*reading.Running += len(jobs)
			if reading.Holders != nil && len(jobs) > 0 {
				reading.Holders[c.pod] = queue.Holding{Jobs: len(jobs), Since: jobs[len(jobs)-1].began}
			}
		}
		return reading, nil
	})
}

// workerLine is ebbtide's connection to one worker.
type workerLine struct {
	*process
	pod *corev1.Pod
}

var workerVerbs = map[string]string{http.MethodGet: "ask", http.MethodPost: "pause", http.MethodDelete: "resume"}

func (l workerLine) RoundTrip(request *http.Request) (*http.Response, error) {
	w, write := l.world, request.Method != http.MethodGet
	a := ask{peer: toWorker, verb: workerVerbs[request.Method], subject: l.pod.Name, node: l.pod.Spec.NodeName, write: write}
	jobs, err := call(request.Context(), l.process, a, func() (int, error) {
		c := w.containerOf(l.pod)
		if c == nil || !c.running || c.unheard.on() {
			return 0, errUnreachable
		}
		if request.Method == http.MethodDelete {
			w.checkResume(c)
		}
		if write {
			c.paused = request.Method == http.MethodPost
			w.dispatch()
		}
		return len(c.jobs), nil
	})
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(fmt.Sprintf(`{"running": %d}`, jobs)))}, nil
}
