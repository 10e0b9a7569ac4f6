// Package controller wires the reconcilers, the webhook and the probes into one
// process.
package controller

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/ebbtide-io/ebbtide/internal/act/gate"
	"github.com/ebbtide-io/ebbtide/internal/act/lease"
	"github.com/ebbtide-io/ebbtide/internal/act/roles"
	"github.com/ebbtide-io/ebbtide/internal/config/adapters"
	"github.com/ebbtide-io/ebbtide/internal/observe/cloud"
	"github.com/ebbtide-io/ebbtide/internal/observe/cluster"
	"github.com/ebbtide-io/ebbtide/internal/observe/feeds"
	"github.com/ebbtide-io/ebbtide/internal/observe/webhook"
	"github.com/ebbtide-io/ebbtide/internal/present/metrics"
	"github.com/ebbtide-io/ebbtide/internal/present/usage"
	"github.com/ebbtide-io/ebbtide/internal/run/pool"
)

const (
	// name is that of the Lease, and of the source of Events.
	name = "ebbtide"
	// A process that scales nothing must not keep the Lease from one that does.
	rolesOnlyLease = "ebbtide-roles"

	// Off is the address that turns a listener off.
	Off = "0"

	shutdownTimeout = 10 * time.Second
	syncPatience    = 100 * time.Millisecond
)

// Options configure the process.
type Options struct {
	// Namespace holds the Lease, the Secrets, the posted readings and the usage records.
	Namespace string
	// PodName is the name of the process's own pod, if it runs in one.
	PodName       string
	LeaderElect   bool
	LeaseDuration lease.Duration
	Clouds        *adapters.Clouds

	// RolesOnly serves NodeRoles and nothing else, and so needs few rights.
	RolesOnly bool
	// AllowControlPlaneRoles lets a rule give the roles master and control-plane.
	AllowControlPlaneRoles bool

	WebhookAddress, MetricsAddress, ProbeAddress, PprofAddress string
	WebhookTLS                                                 KeyPair

	ShieldAddress string
	// ShieldURL is where the API server reaches the shield, if not by the chart's Service.
	ShieldURL *url.URL

	guard *lease.Guard
	// unguarded is for the writes that any replica may make.
	unguarded *rest.Config
}

// Run runs the controller until the context ends or leadership is lost. The
// process must then exit.
func Run(ctx context.Context, config *rest.Config, options Options, log logr.Logger) error {
	config = rest.CopyConfig(config)
	// The API server's own priority and fairness paces requests. A limit here
	// would only put a pool that has to grow behind one that is draining.
	config.QPS = -1
	options.unguarded = rest.CopyConfig(config)

	leaseName, add := name, addEverything
	if options.RolesOnly {
		leaseName, add = rolesOnlyLease, addRolesOnly
	}
	var err error
	if options.guard, err = guardWrites(config, leaseName, options); err != nil {
		return fmt.Errorf("starting against %s: %w", config.Host, err)
	}
	mgr, err := manager.New(config, manager.Options{
		Scheme:                        cluster.Scheme(),
		Logger:                        log,
		Cache:                         cluster.CacheOptions(options.Namespace),
		Metrics:                       metricsserver.Options{BindAddress: options.MetricsAddress},
		HealthProbeBindAddress:        options.ProbeAddress,
		PprofBindAddress:              options.PprofAddress,
		LeaderElection:                options.LeaderElect,
		LeaderElectionID:              leaseName,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 new(time.Duration(options.LeaseDuration)),
		RenewDeadline:                 new(options.LeaseDuration.RenewDeadline()),
		RetryPeriod:                   new(options.LeaseDuration.RetryPeriod()),

		LeaderElectionResourceLockInterface: options.guard,
	})
	if err != nil {
		return fmt.Errorf("starting against %s: %w", config.Host, err)
	}
	if err := errors.Join(add(ctx, mgr, options), addProbes(mgr), mgr.Add(manager.RunnableFunc(metrics.Lead))); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func addRolesOnly(ctx context.Context, mgr manager.Manager, options Options) error {
	if err := cluster.PrepareForRoles(ctx, mgr.GetCache()); err != nil {
		return err
	}
	stores, err := cluster.IndexNodes(ctx, mgr.GetCache())
	if err != nil {
		return err
	}
	_, err = addLabeler(mgr, options, nil, stores)
	return err
}

func addLabeler(mgr manager.Manager, options Options, poolGroups *cloud.Registry, stores cluster.Stores) (*roles.Labeler, error) {
	return roles.Register(mgr, roles.Config{
		Client:            mgr.GetClient(),
		Live:              mgr.GetAPIReader(),
		Events:            mgr.GetEventRecorder(name),
		Groups:            poolGroups,
		Stores:            stores,
		Roster:            cloud.NewRoster(options.Clouds.Lister),
		AllowControlPlane: options.AllowControlPlaneRoles,
	})
}

func addEverything(ctx context.Context, mgr manager.Manager, options Options) error {
	if err := cluster.Prepare(ctx, mgr.GetCache()); err != nil {
		return err
	}
	secrets := cluster.Secrets{Reader: mgr.GetClient(), Namespace: options.Namespace}
	inbox := &webhook.Inbox{Client: mgr.GetClient(), Live: mgr.GetAPIReader(), Namespace: options.Namespace}
	return errors.Join(
		addReconcilers(ctx, mgr, options, secrets, inbox),
		addWebhook(ctx, mgr, options, secrets, inbox),
	)
}

func addReconcilers(ctx context.Context, mgr manager.Manager, options Options, secrets cluster.Secrets, inbox *webhook.Inbox) error {
	clientset, err := kubernetes.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	groups := cloud.NewRegistry(options.Clouds.Provider)
	contact := &cluster.Contact{Live: mgr.GetAPIReader()}
	stores, err := cluster.IndexAll(ctx, mgr.GetCache())
	if err != nil {
		return err
	}
	labeler, err := addLabeler(mgr, options, groups, stores)
	if err != nil {
		return err
	}
	shielded, err := addShield(ctx, mgr, options)
	if err != nil {
		return err
	}
	fence := gate.New(clientset, options.Namespace)
	recorder := usage.NewRecorder(usage.Store{Reader: mgr.GetAPIReader(), Writer: mgr.GetClient(), Namespace: options.Namespace})
	return errors.Join(
		mgr.Add(recorder),
		contact.Listen(ctx, mgr.GetCache()),
		mgr.Add(contact),
		mgr.Add(fence),
		pool.Register(mgr, pool.Config{
			Client:         mgr.GetClient(),
			Stores:         stores,
			Clientset:      clientset,
			Contact:        contact,
			Gate:           fence,
			Shield:         shielded,
			RESTConfig:     mgr.GetConfig(),
			Guard:          options.guard,
			Events:         mgr.GetEventRecorder(name),
			RolesCondition: labeler.PoolCondition,
			Groups:         groups,
			Queues:         feeds.Config{Secrets: secrets, Inbox: inbox, Clouds: options.Clouds, Cache: mgr.GetClient()},
			Usage:          recorder,
			Self:           types.NamespacedName{Namespace: options.Namespace, Name: options.PodName},
		}),
	)
}

// addWebhook serves on every replica, not only the leader. It binds at once, so
// that a port in use is an error at start.
func addWebhook(ctx context.Context, mgr manager.Manager, options Options, secrets cluster.Secrets, inbox *webhook.Inbox) error {
	address := options.WebhookAddress
	if address == Off {
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("the webhook: %w", err)
	}
	server := &manager.Server{
		Name:            "queue webhook",
		Server:          webhook.NewServer(address, inbox, secrets, mgr.GetLogger().WithName("webhook")),
		Listener:        listener,
		ShutdownTimeout: new(shutdownTimeout),
	}
	if err := options.WebhookTLS.secure(mgr, server); err != nil {
		return errors.Join(err, listener.Close())
	}
	return mgr.Add(server)
}

// addProbes makes readiness depend on the cache alone. A dead broker or cloud
// is one pool's problem, and must not take the webhook out of its Service.
func addProbes(mgr manager.Manager) error {
	synced := func(r *http.Request) error {
		ctx, cancel := context.WithTimeout(r.Context(), syncPatience)
		defer cancel()
		if !mgr.GetCache().WaitForCacheSync(ctx) {
			return errors.New("the cache has not synced")
		}
		return nil
	}
	return errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("cache", synced))
}
