package controller

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"

	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ebbtide-io/ebbtide/internal/act/shield"
	"github.com/ebbtide-io/ebbtide/internal/decide/plan"
	"github.com/ebbtide-io/ebbtide/internal/observe/cluster"
)

// addShield serves the shield on every replica. It returns what says why a namespace is not shielded.
func addShield(ctx context.Context, mgr manager.Manager, options Options) (func(namespace string) plan.Problem, error) {
	if options.ShieldAddress == Off {
		return func(string) plan.Problem { return shield.Off }, nil
	}
	api, err := kubernetes.NewForConfig(options.unguarded)
	if err != nil {
		return nil, err
	}
	toRegister, registering := shield.WatchEdits(ctx, mgr.GetCache())
	toProve, proving := shield.WatchEdits(ctx, mgr.GetCache())
	if err := errors.Join(registering, proving); err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", options.ShieldAddress)
	if err != nil {
		return nil, fmt.Errorf("the shield: %w", err)
	}
	view := cluster.View{Cache: mgr.GetClient()}
	registration := &shield.Registration{View: view, Edits: toRegister, API: api, URL: options.ShieldURL, Namespace: options.Namespace}
	liveness := &shield.Liveness{Registration: registration, Edits: toProve}
	server := &manager.Server{
		Name:            "shield",
		Server:          shield.NewServer(&shield.Shield{View: view, API: api}, registration.IsSecret),
		Listener:        tls.NewListener(listener, registration.TLS()),
		ShutdownTimeout: new(shutdownTimeout),
	}
	logHandshakes(mgr, server)
	return liveness.Problem, errors.Join(mgr.Add(server), mgr.Add(registration), mgr.Add(liveness), mgr.AddReadyzCheck("shield", registration.Ready))
}
