package dst

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	runtimecache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/observe/cluster"
)

// longestLag is how far a watch can fall behind, outside an outage.
const longestLag = 12 * time.Second

// layout is how the product has its cache trim and index each kind.
type layout struct {
	runtimecache.Cache
	transforms map[reflect.Type]toolscache.TransformFunc
	indexes    map[reflect.Type]map[string]client.IndexerFunc
}

var productLayout = sync.OnceValue(func() *layout {
	l := &layout{transforms: map[reflect.Type]toolscache.TransformFunc{}, indexes: map[reflect.Type]map[string]client.IndexerFunc{}}
	for kind, options := range cluster.CacheOptions(namespace).ByObject {
		l.transforms[reflect.TypeOf(kind)] = options.Transform
	}
	utilruntime.Must(cluster.Prepare(context.Background(), l))
	ofPods := cluster.PodIndexers()
	ofPods[toolscache.NamespaceIndex] = toolscache.MetaNamespaceIndexFunc
	l.addIndexers(&corev1.Pod{}, ofPods)
	l.addIndexers(&corev1.Node{}, cluster.NodeIndexers())
	return l
})

func (l *layout) addIndexers(kind client.Object, indexers toolscache.Indexers) {
	for name, index := range indexers {
		utilruntime.Must(l.IndexField(context.Background(), kind, name, func(object client.Object) []string {
			keys, err := index(object)
			utilruntime.Must(err)
			return keys
		}))
	}
}

func (*layout) GetInformer(context.Context, client.Object, ...runtimecache.InformerGetOption) (runtimecache.Informer, error) {
	return nil, nil
}

func (l *layout) IndexField(_ context.Context, object client.Object, name string, keys client.IndexerFunc) error {
	kind := reflect.TypeOf(object)
	if l.indexes[kind] == nil {
		l.indexes[kind] = map[string]client.IndexerFunc{}
	}
	l.indexes[kind][name] = keys
	return nil
}

// cache is a process's informers. Each kind has a watch that lags by itself.
type cache struct{ watches map[reflect.Type]*watch }

type watch struct {
	entries []entry
	// behindUntil is when the last change that is on its way arrives.
	behindUntil time.Time
}

type entry struct {
	object client.Object
	keys   []indexKey
}

type indexKey struct{ index, value string }

func newCache(api *apiServer) *cache {
	c := &cache{watches: map[reflect.Type]*watch{}}
	fill(c, api.pools)
	fill(c, api.nodes)
	fill(c, api.pods)
	fill(c, api.deployments)
	fill(c, api.statefulSets)
	fill(c, api.cronJobs)
	fill(c, api.jobs)
	fill(c, api.daemonSets)
	fill(c, api.replicaSets)
	fill(c, api.revisions)
	fill(c, api.budgets)
	return c
}

func fill[T client.Object](c *cache, t table[T]) {
	c.watches[reflect.TypeFor[T]()] = &watch{}
	for _, object := range t.items {
		c.watches[reflect.TypeFor[T]()].apply(object, false)
	}
}

// notify sends a change down its watch, which keeps the changes in order.
func (p *process) notify(object client.Object, gone bool) {
	w, stream := p.world, p.cache.watches[reflect.TypeOf(object)]
	lag := w.upTo(usualLatency)
	if time.Until(stream.behindUntil) <= usualLatency && w.strikes(StaleCache, w.odds) {
		lag = w.upTo(longestLag)
		w.logf("fault", "the cache of %T falls %.1fs behind", object, lag.Seconds())
		w.witness.troubleUntil(time.Now().Add(lag))
	}
	lag = max(lag, time.Until(stream.behindUntil), time.Until(w.api.outage.until))
	stream.behindUntil = time.Now().Add(lag)
	w.after(lag, func() {
		if !p.dead && startsPass(stream.apply(object, gone), object, gone) {
			p.wake()
		}
	})
}

// startsPass follows the product's watches, which pass over a pool's status.
func startsPass(before, after client.Object, gone bool) bool {
	if _, isPool := after.(*v1alpha1.WorkerPool); !isPool || gone || before == nil {
		return true
	}
	return before.GetGeneration() != after.GetGeneration() || !maps.Equal(before.GetAnnotations(), after.GetAnnotations())
}

// apply returns the version before, if there was one.
func (s *watch) apply(object client.Object, gone bool) (before client.Object) {
	i, found := s.find(object.GetName())
	if found {
		before = s.entries[i].object
		s.entries = slices.Delete(s.entries, i, i+1)
	}
	if !gone {
		s.entries = slices.Insert(s.entries, i, newEntry(object))
	}
	return before
}

func (s *watch) find(name string) (int, bool) {
	return slices.BinarySearchFunc(s.entries, name, func(e entry, name string) int { return strings.Compare(e.object.GetName(), name) })
}

func newEntry(object client.Object) entry {
	kind, e := reflect.TypeOf(object), entry{object: object}
	if transform := productLayout().transforms[kind]; transform != nil {
		trimmed, err := transform(object.DeepCopyObject())
		utilruntime.Must(err)
		e.object = trimmed.(client.Object)
	}
	for index, keys := range productLayout().indexes[kind] {
		for _, value := range keys(e.object) {
			e.keys = append(e.keys, indexKey{index, value})
		}
	}
	return e
}

// get returns nil if the cache has no such object.
func (c *cache) get(kind reflect.Type, name string) client.Object {
	if s := c.watches[kind]; s != nil {
		if i, found := s.find(name); found {
			return s.entries[i].object
		}
	}
	return nil
}

func (c *cache) pool() *v1alpha1.WorkerPool {
	pool, _ := c.get(reflect.TypeFor[*v1alpha1.WorkerPool](), poolName).(*v1alpha1.WorkerPool)
	return pool
}

func (c *cache) stores() cluster.Stores {
	return cluster.Stores{Nodes: c.watches[reflect.TypeFor[*corev1.Node]()], Pods: c.watches[reflect.TypeFor[*corev1.Pod]()]}
}

// ByIndex makes a watch a cluster.Store.
func (s *watch) ByIndex(index, key string) (found []any, _ error) {
	for _, e := range s.entries {
		if slices.Contains(e.keys, indexKey{index, key}) {
			found = append(found, e.object)
		}
	}
	return found, nil
}

// list leaves empty a list of a kind that the world has none of.
func (c *cache) list(list client.ObjectList, options []client.ListOption) {
	switch list := list.(type) {
	case *v1alpha1.WorkerPoolList:
		list.Items = matching[v1alpha1.WorkerPool](c, options)
	case *corev1.NodeList:
		list.Items = matching[corev1.Node](c, options)
	case *corev1.PodList:
		list.Items = matching[corev1.Pod](c, options)
	case *batchv1.JobList:
		list.Items = matching[batchv1.Job](c, options)
	case *appsv1.ReplicaSetList:
		list.Items = matching[appsv1.ReplicaSet](c, options)
	case *appsv1.ControllerRevisionList:
		list.Items = matching[appsv1.ControllerRevision](c, options)
	case *policyv1.PodDisruptionBudgetList:
		list.Items = matching[policyv1.PodDisruptionBudget](c, options)
	}
}

func matching[T any](c *cache, options []client.ListOption) []T {
	found := where(c.watches[reflect.TypeFor[*T]()].entries, func(e entry) bool { return e.matches(options) })
	items := make([]T, len(found))
	for i, e := range found {
		items[i] = *any(e.object).(*T)
	}
	return items
}

func (e entry) matches(options []client.ListOption) bool {
	for _, option := range options {
		switch option := option.(type) {
		case client.UnsafeDisableDeepCopyOption:
		case client.InNamespace:
			if e.object.GetNamespace() != string(option) {
				return false
			}
		case client.MatchingFields:
			for index, value := range option {
				if !slices.Contains(e.keys, indexKey{index, value}) {
					return false
				}
			}
		default:
			unserved("a list from the cache with %T", option)
		}
	}
	return true
}
