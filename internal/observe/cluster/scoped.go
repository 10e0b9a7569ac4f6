package cluster

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// unusedFor is how long a watch goes on after its last reader.
const unusedFor = 10 * time.Minute

// ErrNotListed says that a watch has only just begun.
var ErrNotListed = errors.New("it has not been listed yet")

// RefusedError is why a watch has no first list.
type RefusedError struct{ error }

// scopedKind returns an empty object if this object or list is of a kind that is watched by namespace.
func scopedKind(object runtime.Object) client.Object {
	switch object := object.(type) {
	case *appsv1.ReplicaSetList:
		return &appsv1.ReplicaSet{}
	case *appsv1.ControllerRevisionList:
		return &appsv1.ControllerRevision{}
	case *appsv1.StatefulSet:
		return &appsv1.StatefulSet{}
	case *batchv1.CronJob:
		return &batchv1.CronJob{}
	case *batchv1.JobList:
		return &batchv1.Job{}
	case *unstructured.UnstructuredList:
		// These are kinds that a cluster need not have.
		kind := &unstructured.Unstructured{}
		kind.SetGroupVersionKind(object.GroupVersionKind().GroupVersion().WithKind(strings.TrimSuffix(object.GetKind(), "List")))
		return kind
	}
	return nil
}

// Scoped is a client that watches some kinds only in the namespaces where they are asked for,
// so that ebbtide needs no right to them elsewhere. A read never waits: until the watch has
// its first list, it fails with ErrNotListed or with the API server's refusal.
type Scoped struct {
	client.Client
	config  *rest.Config
	changed func(context.Context, client.Object)

	mu      sync.Mutex
	watches map[scope]*scopedWatch
}

type scope struct {
	kind      schema.GroupVersionKind
	namespace string
}

type scopedWatch struct {
	cache.Cache
	informer cache.Informer
	failure  atomic.Pointer[error]
	stop     context.CancelFunc
	usedAt   time.Time
}

// NewScoped passes everything else to the given client. It calls changed, on another
// goroutine, for each change that one of its watches sees.
func NewScoped(base client.Client, config *rest.Config, changed func(context.Context, client.Object)) *Scoped {
	return &Scoped{Client: base, config: config, changed: changed, watches: map[scope]*scopedWatch{}}
}

// Get implements client.Reader.
func (s *Scoped) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	reader, err := s.readerFor(ctx, scopedKind(object), key.Namespace)
	if err != nil {
		return err
	}
	return reader.Get(ctx, key, object, options...)
}

// List implements client.Reader.
func (s *Scoped) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	reader, err := s.readerFor(ctx, scopedKind(list), new(client.ListOptions).ApplyOptions(options).Namespace)
	if err != nil {
		return err
	}
	return reader.List(ctx, list, options...)
}

func (s *Scoped) readerFor(ctx context.Context, kind client.Object, namespace string) (client.Reader, error) {
	if kind == nil {
		return s.Client, nil
	}
	gvk, err := s.GroupVersionKindFor(kind)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	w := s.watches[scope{gvk, namespace}]
	if w == nil {
		s.stopUnused()
		if w, err = s.watch(ctx, kind, namespace); err != nil {
			return nil, err
		}
		s.watches[scope{gvk, namespace}] = w
	}
	w.usedAt = time.Now()
	switch failure := w.failure.Load(); {
	case w.informer.HasSynced():
		return w, nil
	case failure != nil:
		return nil, RefusedError{*failure}
	}
	return nil, ErrNotListed
}

// stopUnused keeps the watches from outnumbering the pools for good.
func (s *Scoped) stopUnused() {
	for key, w := range s.watches {
		if time.Since(w.usedAt) > unusedFor {
			w.stop()
			delete(s.watches, key)
		}
	}
}

func (s *Scoped) watch(ctx context.Context, kind client.Object, namespace string) (_ *scopedWatch, err error) {
	w := &scopedWatch{}
	w.Cache, err = cache.New(s.config, cache.Options{
		Scheme: s.Scheme(), Mapper: s.RESTMapper(),
		DefaultNamespaces:        map[string]cache.Config{namespace: {}},
		DefaultTransform:         trimming(trimScoped),
		DefaultWatchErrorHandler: func(_ context.Context, _ *toolscache.Reflector, err error) { w.failure.Store(&err) },
	})
	if err != nil {
		return nil, err
	}
	if w.informer, err = w.GetInformer(ctx, kind); err != nil {
		return nil, err
	}
	ctx, w.stop = context.WithCancel(context.WithoutCancel(ctx))
	if err := OnChange(ctx, w, kind, func(before, after client.Object) { s.changed(ctx, cmp.Or(after, before)) }); err != nil {
		return nil, err
	}
	go func() { _ = w.Start(ctx) }() // It fails only if it is started twice.
	return w, nil
}
