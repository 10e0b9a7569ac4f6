// Package pool is the controller of WorkerPools. It holds no policy: each pass, in loop.go,
// observes a pool, has package plan decide, acts on the plan and reports in status.
//
// A pass never waits for a job, a broker or a machine. Queues, groups and workers are
// read in the background, and a retirement moves on by one step each time.
package pool

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/drain"
	"github.com/ebbtide-io/ebbtide/internal/act/lease"
	"github.com/ebbtide-io/ebbtide/internal/act/marks"
	"github.com/ebbtide-io/ebbtide/internal/act/retire"
	"github.com/ebbtide-io/ebbtide/internal/decide/plan"
	"github.com/ebbtide-io/ebbtide/internal/observe/cloud"
	"github.com/ebbtide-io/ebbtide/internal/observe/cluster"
	"github.com/ebbtide-io/ebbtide/internal/observe/feeds"
	"github.com/ebbtide-io/ebbtide/internal/present/metrics"
	"github.com/ebbtide-io/ebbtide/internal/present/usage"
)

// Config is what the reconciler works with.
type Config struct {
	// Client and Stores read from the cache, and Clientset from the API server.
	Client    client.Client
	Stores    cluster.Stores
	Clientset kubernetes.Interface
	Contact   *cluster.Contact
	Events    events.EventRecorder

	Groups *cloud.Registry
	Queues feeds.Config
	// RESTConfig reaches workers through the API server.
	RESTConfig *rest.Config
	// WorkerTransport, if it is set, stands in for the network on the way to a worker.
	WorkerTransport func(*corev1.Pod) http.RoundTripper
	// Guard is that of the Lease, if there is one.
	Guard *lease.Guard
	Gate  Gate
	// Shield says why the shield does not cover the workers of a namespace, if it does not.
	Shield func(namespace string) plan.Problem

	// RolesCondition is the labeler's word on a pool's roles.
	RolesCondition func(*v1alpha1.WorkerPool) metav1.Condition

	// Usage, if it is set, keeps the record for "ebbtide report".
	Usage *usage.Recorder

	// Self is the controller's own pod, whose node it does not retire.
	Self types.NamespacedName
}

func (c Config) view() cluster.View { return cluster.View{Cache: c.Client, Stores: c.Stores} }

// Gate is the admission policy that keeps late bindings off a sealed node.
type Gate interface {
	drain.Gate
	// Err says why it cannot be relied on, if it cannot.
	Err() error
}

// Reconciler keeps a loop for each pool.
type Reconciler struct {
	config Config
	// wake starts a pass for the named pool, after a delay in which other news can gather.
	wake func(pool string, delay time.Duration)

	mu    sync.Mutex
	loops map[string]*loop
}

// New returns a reconciler. The background readers call wake when they have news of a pool.
func New(config Config, wake func(pool string, delay time.Duration)) *Reconciler {
	config.Groups.Subscribe(func(change cloud.Change) {
		for _, pool := range change.Users {
			wake(pool, 0)
		}
	})
	return &Reconciler{config: config, wake: wake, loops: map[string]*loop{}}
}

// Reconcile makes one pass.
func (r *Reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	now := time.Now()
	inTouchSince, inTouch := r.config.Contact.Since(now)
	if !inTouch {
		return reconcile.Result{RequeueAfter: busyPause}, nil
	}
	pool := &v1alpha1.WorkerPool{}
	if err := r.config.Client.Get(ctx, req.NamespacedName, pool); apierrors.IsNotFound(err) {
		r.forget(req.Name)
		view, api := r.config.view(), r.config.Clientset
		return reconcile.Result{}, errors.Join(retire.ReleaseAllOf(ctx, req.Name, view, api), marks.EraseAllOf(ctx, req.Name, view, api))
	} else if err != nil {
		return reconcile.Result{}, err
	}
	pause, err := r.loopOf(pool, now).pass(ctx, pool, now, inTouchSince)
	if errors.Is(err, cluster.ErrNotListed) {
		return reconcile.Result{RequeueAfter: gather}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: pause}, nil
}

// Stop ends the background readers. It must not run beside a pass.
func (r *Reconciler) Stop() {
	for _, pool := range slices.Collect(maps.Keys(r.loops)) {
		r.forget(pool)
	}
}

// loopOf returns the pool's loop. A new pool inherits nothing from its namesake.
func (r *Reconciler) loopOf(pool *v1alpha1.WorkerPool, now time.Time) *loop {
	r.mu.Lock()
	defer r.mu.Unlock()
	name := pool.Name
	if l := r.loops[name]; l != nil && l.uid == pool.UID {
		return l
	} else if l != nil {
		l.close()
	}
	r.loops[name] = newLoop(r.config, pool, func(delay time.Duration) { r.wake(name, delay) }, now)
	return r.loops[name]
}

// forget stops the reading of a pool's queues and groups.
func (r *Reconciler) forget(name string) {
	r.config.Groups.Use(name, nil)
	metrics.Forget(name)
	r.mu.Lock()
	defer r.mu.Unlock()
	if l := r.loops[name]; l != nil {
		l.close()
		delete(r.loops, name)
	}
}

// podDeleted shows the last state of a pod to each pool that may be following it.
func (r *Reconciler) podDeleted(pod *corev1.Pod) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range r.loops {
		l.losses.PodDeleted(pod)
	}
}
