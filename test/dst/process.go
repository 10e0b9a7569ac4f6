package dst

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/act/gate"
	"github.com/ebbtide-io/ebbtide/internal/act/shield"
	"github.com/ebbtide-io/ebbtide/internal/observe/cloud"
	"github.com/ebbtide-io/ebbtide/internal/observe/cluster"
	"github.com/ebbtide-io/ebbtide/internal/observe/feeds"
	"github.com/ebbtide-io/ebbtide/internal/run/pool"
	"github.com/ebbtide-io/ebbtide/queue"
)

const (
	passTimeout = time.Minute
	// longestRest is how far passes are spread while nothing happens.
	longestRest = 2 * time.Minute
	// lastingRest takes its place during a lasting fault, which ebbtide has to time, and while jobs wait.
	lastingRest = 5 * time.Second
)

// process is one run of ebbtide, with the work queue that controller-runtime
// would give it.
type process struct {
	world      *world
	cache      *cache
	reconciler reconcile.Reconciler
	shield     *shield.Shield
	ctx        context.Context
	stop       func()

	dead     bool
	inFlight []*pending
	// blind says that its last read of the broker failed.
	blind bool

	passing, dirty bool
	passedAt, due  time.Time
	// idle counts the passes since anything woke it.
	idle int
}

type processKey struct{}

// processOf returns nil unless the context is that of a pass.
func processOf(ctx context.Context) *process {
	p, _ := ctx.Value(processKey{}).(*process)
	return p
}

func (w *world) startProcess() {
	if w.api.outage.on() {
		w.after(time.Until(w.api.outage.until), w.startProcess)
		return
	}
	w.logf("ebbtide", "starts")
	p := &process{world: w, cache: newCache(&w.api)}
	contact := &cluster.Contact{Live: liveReader{api: &w.api}}
	live := newClientset(p)
	p.shield = &shield.Shield{View: cluster.View{Cache: cachedClient{cache: p.cache, process: p}}, API: live}
	policy := gate.New(live, namespace)
	reconciler := pool.New(pool.Config{
		Client:          cachedClient{cache: p.cache, process: p},
		Stores:          p.cache.stores(),
		Clientset:       live,
		Gate:            policy,
		Shield:          w.shieldProblem,
		Contact:         contact,
		Events:          recorder{},
		Groups:          cloud.NewRegistry(p.provider),
		Queues:          feeds.Config{Open: func(q v1alpha1.Queue) queue.Source { return source{p, w.setNamed(q.Name)} }},
		WorkerTransport: func(pod *corev1.Pod) http.RoundTripper { return workerLine{p, pod} },
		RolesCondition: func(*v1alpha1.WorkerPool) metav1.Condition {
			return metav1.Condition{Type: "RolesApplied", Status: metav1.ConditionTrue, Reason: "NoRoles"}
		},
	}, func(string, time.Duration) { w.post(func() { w.woken = true }) })

	ctx, cancel := context.WithCancel(logr.NewContext(context.Background(), logr.Discard()))
	go func() { _ = contact.Start(ctx) }()
	go func() { _ = policy.Start(ctx) }()
	p.reconciler, p.ctx, p.stop = reconciler, logr.NewContext(context.WithValue(ctx, processKey{}, p), p.logger()), func() { cancel(); reconciler.Stop() }
	w.process = p
	p.wake()
}

// logger puts ebbtide's log in the trace. Only a pass logs, one at a time.
func (p *process) logger() logr.Logger {
	if !p.world.tracing {
		return logr.Discard()
	}
	return funcr.New(func(_, line string) {
		if !p.dead {
			p.world.logf("log", "%s", line)
		}
	}, funcr.Options{Verbosity: 1, LogInfoLevel: new("")})
}

func (p *process) wake() {
	if p.idle, p.dirty = 0, true; !p.passing {
		p.passIn(0)
	}
}

func (p *process) passIn(delay time.Duration) {
	delay = max(delay, p.world.pace-time.Since(p.passedAt), time.Millisecond)
	due := time.Now().Add(delay)
	if p.dead || !p.due.IsZero() && !p.due.After(due) {
		return
	}
	p.due = due
	p.world.after(delay, func() {
		if p.due.Equal(due) && !p.dead {
			p.pass()
		}
	})
}

func (p *process) pass() {
	w := p.world
	p.passing, p.dirty, p.passedAt, p.due = true, false, time.Now(), time.Time{}
	w.Tally[Passes]++
	w.witness.passBegins(p)
	go func() {
		ctx, cancel := context.WithTimeout(p.ctx, passTimeout)
		defer cancel()
		result, err := p.reconciler.Reconcile(ctx, reconcile.Request{NamespacedName: client.ObjectKey{Name: poolName}})
		if err != nil {
			result.RequeueAfter = time.Second
		}
		if !p.dead {
			w.post(func() { w.passed = &result.RequeueAfter })
		}
	}()
}

// endPass spreads out the passes that only a timer asks for. They come in
// threes, since a worker's answer is fresh for a few seconds only.
func (p *process) endPass(requeueAfter time.Duration) {
	p.passing = false
	p.world.checkSilence()
	rest := longestRest
	if time.Now().Before(p.world.lasting.ends) || p.world.jobsWait() {
		rest = lastingRest
	}
	switch p.idle++; {
	case p.dirty:
		p.wake()
	case requeueAfter == 0:
	case p.idle%3 == 0:
		p.passIn(max(requeueAfter, min(time.Second<<min(2*p.idle/3, 10), rest)))
	default:
		p.passIn(max(requeueAfter, time.Second))
	}
}

// kill fails every call from now on, so that the goroutines run out with no effect.
func (p *process) kill() {
	synctest.Wait()
	p.world.takeCalls()
	p.dead = true
	for _, c := range slices.Clone(p.inFlight) {
		c.reply(errCrashed)
	}
	synctest.Wait()
	p.stop()
	synctest.Wait()
	p.world.post(func() { p.world.woken = false })
}

func (w *world) crash() {
	w.logf("fault", "ebbtide crashes")
	w.process.kill()
	w.after(w.between(100*time.Millisecond, oneOf(w.dice, time.Second, 15*time.Second)), w.startProcess)
}

// recorder drops Events, which are also in the log.
type recorder struct{}

func (recorder) Eventf(_, _ runtime.Object, _, _, _, _ string, _ ...any) {}

// unserved stops the run at a call that the simulation has yet to be taught.
func unserved(format string, args ...any) {
	panic("package dst does not serve this call of ebbtide's, so add it to clientset.go or cache.go: " + fmt.Sprintf(format, args...))
}
