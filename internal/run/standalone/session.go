// Package standalone runs "ebbtide scale-down" with nothing installed. It chooses, drains and
// removes nodes with the controller's own packages: facts, plan, request and retire.
//
// What the controller would keep on the pool is kept in a ConfigMap, so that the
// command can be killed and run again. A Lease keeps a second copy out.
package standalone

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/drain"
	"github.com/ebbtide-io/ebbtide/internal/act/lease"
	"github.com/ebbtide-io/ebbtide/internal/config/adapters"
	"github.com/ebbtide-io/ebbtide/internal/observe/cluster"
)

const (
	// namespace holds the Lease and the record. Every cluster has it, and it is the
	// same for everybody, whatever their kubeconfig says.
	namespace = metav1.NamespaceSystem

	requestTimeout = 15 * time.Second
	syncTimeout    = 2 * time.Minute
)

// Session is one command's dealings with the nodes of one selector. It can write
// only while it holds their Lease.
type Session struct {
	selector labels.Selector
	// key stands for the selector in names.
	key    string
	clouds *adapters.Clouds
	dryRun bool

	config *rest.Config
	// clientset has a time limit, which the watches made with config must not.
	clientset kubernetes.Interface
	lock      *resourcelock.LeaseLock
	guard     *lease.Guard

	// gate is nil unless FindGate has found one.
	gate drain.Gate

	// These are set by watch.
	cached    client.Client
	stores    cluster.Stores
	contact   *cluster.Contact
	installed bool
}

// Open makes no request. A dry run can survey the nodes without the Lease.
func Open(config *rest.Config, clouds *adapters.Clouds, selector labels.Selector, dryRun bool) (*Session, error) {
	s := &Session{selector: selector, clouds: clouds, dryRun: dryRun, config: rest.CopyConfig(config)}
	s.key = fmt.Sprintf("%.6x", sha256.Sum256([]byte(selector.String())))
	s.config.QPS, s.config.Timeout = -1, 0
	// The API server takes the name of the field manager from this.
	s.config.UserAgent = fieldManager
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	unguarded, err := clientsetFor(s.config, lease.DefaultDuration.RenewDeadline()/2)
	if err != nil {
		return nil, err
	}
	s.lock = &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: namespace, Name: s.objectName()},
		Client:     unguarded.CoordinationV1(),
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())},
	}
	s.guard = lease.Guarding(s.lock)
	s.config.Wrap(s.guard.Transport(s.needsNoLease))
	clouds.GuardWith(s.guard)
	s.clientset, err = clientsetFor(s.config, max(config.Timeout, requestTimeout))
	return s, err
}

func clientsetFor(config *rest.Config, timeout time.Duration) (kubernetes.Interface, error) {
	config = rest.CopyConfig(config)
	config.Timeout = timeout
	return kubernetes.NewForConfig(config)
}

// needsNoLease lets a dry run ask workers. Any other run also pauses and resumes
// them by those paths.
func (s *Session) needsNoLease(r *http.Request) bool {
	switch path.Base(r.URL.Path) {
	case "selfsubjectaccessreviews":
		return true
	case "exec", "portforward":
		return s.dryRun
	}
	return lease.IsRead(r)
}

// objectName is that of the Lease and of the record.
func (s *Session) objectName() string { return "ebbtide-scale-down-" + s.key }

// watch fills the cache once, and keeps it current until the context ends.
func (s *Session) watch(ctx context.Context) error {
	if s.cached != nil {
		return nil
	}
	options := cluster.CacheOptions(namespace)
	options.Scheme = cluster.Scheme()
	keepDeploymentManagers(options)
	watches, err := cache.New(s.config, options)
	if err != nil {
		return err
	}
	live, err := client.New(s.config, client.Options{Scheme: options.Scheme})
	if err != nil {
		return err
	}
	switch err := live.List(ctx, &v1alpha1.WorkerPoolList{}, client.Limit(1)); {
	case meta.IsNoMatchError(err):
	case err != nil:
		return fmt.Errorf("checking that no WorkerPool manages these nodes: %w", err)
	default:
		s.installed = true
		if _, err := watches.GetInformer(ctx, &v1alpha1.WorkerPool{}); err != nil {
			return err
		}
	}
	if err := cluster.PrepareForDraining(ctx, watches); err != nil {
		return err
	}
	if s.stores, err = cluster.IndexAll(ctx, watches); err != nil {
		return err
	}
	s.contact = &cluster.Contact{Live: live}
	// Both run until the context ends, and fail only if they are started twice.
	go func() { _ = watches.Start(ctx) }()
	go func() { _ = s.contact.Start(ctx) }()
	syncing, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	if !watches.WaitForCacheSync(syncing) {
		return errors.Join(errors.New("the cluster's nodes, pods and workloads could not be listed"), context.Cause(syncing))
	}
	s.cached, err = client.New(s.config, client.Options{Scheme: options.Scheme, Cache: &client.CacheOptions{Reader: watches}})
	return err
}

// view needs watch to have been called.
func (s *Session) view() cluster.View { return cluster.View{Cache: s.cached, Stores: s.stores} }

// keepDeploymentManagers lets the command see who has set a Deployment's replicas.
func keepDeploymentManagers(options cache.Options) {
	for kind := range options.ByObject {
		if _, ok := kind.(*appsv1.Deployment); ok {
			options.ByObject[kind] = cache.ByObject{Transform: func(object any) (any, error) { return object, nil }}
		}
	}
}
