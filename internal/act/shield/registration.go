package shield

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"reflect"
	"strings"
	"sync"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/decide/plan"
	"github.com/ebbtide-io/ebbtide/internal/observe/cluster"
)

const (
	// readPause is how long a configuration that somebody has reset can stay so. It is read and
	// not watched, since ebbtide has to run where it may not read it.
	readPause = 5 * time.Second

	pathPrefix = "/shield/"
)

// Registration fills in the chart's ValidatingWebhookConfiguration: the workers' namespaces,
// the secret path, and this replica's certificate authority. Every replica runs one.
type Registration struct {
	View  cluster.View
	Edits Edits
	// API must not need the Lease.
	API kubernetes.Interface
	// URL is where the API server reaches this process. If it is nil, that is the Service in Namespace.
	URL       *url.URL
	Namespace string

	certificates certificates

	mu      sync.Mutex
	secret  string
	tried   bool
	problem plan.Problem
}

// NeedLeaderElection makes it run on every replica.
func (*Registration) NeedLeaderElection() bool { return false }

// Start keeps the configuration current until the context ends.
func (r *Registration) Start(ctx context.Context) error {
	for {
		if namespaces, err := workerNamespaces(ctx, r.View); err == nil {
			r.report(ctx, retry.RetryOnConflict(retry.DefaultBackoff, func() error { return r.fill(ctx, namespaces) }))
		}
		if !r.Edits.await(ctx, readPause) {
			return nil
		}
	}
}

func (r *Registration) fill(ctx context.Context, namespaces []string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	configurations := r.API.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	found, err := configurations.Get(ctx, Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if len(found.Webhooks) != 1 {
		return fmt.Errorf("it has %d webhooks, where the chart gives it one", len(found.Webhooks))
	}
	wanted := found.DeepCopy()
	hook := &wanted.Webhooks[0]
	hook.NamespaceSelector = selecting(namespaces)
	host := r.address(&hook.ClientConfig)
	if hook.ClientConfig.CABundle, err = r.certificates.renew(host, hook.ClientConfig.CABundle, time.Now()); err != nil {
		return err
	}
	if !reflect.DeepEqual(wanted, found) {
		_, err = configurations.Update(ctx, wanted, metav1.UpdateOptions{})
	}
	return err
}

func selecting(namespaces []string) *metav1.LabelSelector {
	requirement := metav1.LabelSelectorRequirement{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: namespaces}
	if len(namespaces) == 0 {
		// Every namespace has the label, so this selects none.
		requirement.Operator, requirement.Values = metav1.LabelSelectorOpDoesNotExist, nil
	}
	return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{requirement}}
}

// address points the configuration at ebbtide, and returns the host that the API server will ask for.
// The replicas share whichever secret is there first.
func (r *Registration) address(config *registrationv1.WebhookClientConfig) (host string) {
	service := cmp.Or(config.Service, &registrationv1.ServiceReference{Namespace: r.Namespace, Name: Name})
	_, stored, _ := strings.Cut(ptr.Deref(cmp.Or(config.URL, service.Path), ""), pathPrefix)
	r.mu.Lock()
	defer r.mu.Unlock()
	// The API server allows no capital in a Service's path.
	r.secret = strings.ToLower(cmp.Or(stored, r.secret, rand.Text()))
	if r.URL != nil {
		config.Service, config.URL = nil, new(r.URL.JoinPath(pathPrefix, r.secret).String())
		return r.URL.Hostname()
	}
	config.Service, config.URL, service.Path = service, nil, new(path.Join(pathPrefix, r.secret))
	return service.Name + "." + service.Namespace + ".svc"
}

func (r *Registration) report(ctx context.Context, err error) {
	var problem plan.Problem
	switch {
	case apierrors.IsNotFound(err):
		problem = plan.Problem{Reason: v1alpha1.ReasonShieldAbsent, Message: "the ValidatingWebhookConfiguration " + Name + " is absent: install the chart with shield.enabled=true"}
	case err != nil:
		problem = plan.Problem{Reason: v1alpha1.ReasonShieldUnconfigured, Message: "the ValidatingWebhookConfiguration " + Name + " cannot be filled in: " + err.Error()}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.secret != "" {
		// The API server quotes a value that it refuses.
		problem.Message = strings.ReplaceAll(problem.Message, r.secret, "...")
	}
	if problem != r.problem && !problem.None() && ctx.Err() == nil {
		log.FromContext(ctx).Info("The shield is not registered: " + problem.Message)
	}
	r.tried, r.problem = true, problem
}

// Problem says why the configuration is not as it should be.
func (r *Registration) Problem() plan.Problem {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.problem
}

// IsSecret reports whether the text is the secret of the path.
func (r *Registration) IsSecret(text string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.secret != "" && subtle.ConstantTimeCompare([]byte(text), []byte(r.secret)) == 1
}

// Ready keeps a replica out of its Service until the API server can trust it. One that
// has failed to register is ready all the same, since it has other work.
func (r *Registration) Ready(*http.Request) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.tried {
		return errors.New("the shield is not registered yet")
	}
	return nil
}

// TLS is the configuration of the shield's listener.
func (r *Registration) TLS() *tls.Config {
	return &tls.Config{GetCertificate: r.certificates.get}
}
