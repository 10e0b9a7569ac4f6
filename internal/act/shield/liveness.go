package shield

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/decide/plan"
	"github.com/ebbtide-io/ebbtide/internal/observe/pods"
	"github.com/ebbtide-io/ebbtide/internal/observe/poll"
)

const (
	// probePause is the time between two proofs for a namespace, and the longest between two tries.
	probePause = 30 * time.Second
	// settlesWithin is how long the API server gets to see that a namespace was added.
	settlesWithin = 5 * time.Second
	// settlingPause is the time between two tries until then.
	settlingPause = 250 * time.Millisecond
	parallelism   = 8
)

// Off is the problem of a process that serves no shield.
var Off = plan.Problem{Reason: v1alpha1.ReasonShieldOff, Message: "the controller serves no shield: install the chart with shield.enabled=true, or give it --shield-bind-address"}

var pending = plan.Problem{Reason: v1alpha1.ReasonPending, Message: "the shield has not been tried yet"}

// Liveness proves, for each namespace of workers, that the API server reaches the shield. The
// shield fails open, so nothing else would show that a firewall hides it.
type Liveness struct {
	Registration *Registration
	Edits        Edits

	mu     sync.Mutex
	proofs map[string]proof
}

// proof is how the shield has fared in one namespace.
type proof struct {
	problem        plan.Problem
	firstAt, dueAt time.Time
	failures       int
}

// Start tries the shield until the context ends.
func (l *Liveness) Start(ctx context.Context) error {
	for {
		l.probeDue(ctx)
		if !l.Edits.await(ctx, l.untilDue()) {
			return nil
		}
	}
}

// untilDue is the time to the next try in any namespace.
func (l *Liveness) untilDue() time.Duration {
	pause := probePause
	for _, p := range l.proofs {
		pause = min(pause, time.Until(p.dueAt))
	}
	return max(pause, settlingPause)
}

// Problem says why the workers of a namespace are not shielded, if they are not.
func (l *Liveness) Problem(namespace string) plan.Problem {
	l.mu.Lock()
	defer l.mu.Unlock()
	p, tried := l.proofs[namespace]
	if !tried {
		p.problem = pending
	}
	// A registration that merely failed to be read again may well stand.
	if registering := l.Registration.Problem(); !p.problem.None() || registering.Reason == v1alpha1.ReasonShieldAbsent {
		return cmp.Or(registering, p.problem)
	}
	return plan.Problem{}
}

// probeDue is the only writer of proofs, so its goroutine reads them without the lock.
func (l *Liveness) probeDue(ctx context.Context) {
	namespaces, err := workerNamespaces(ctx, l.Registration.View)
	if err != nil {
		return
	}
	proofs, due := make([]proof, len(namespaces)), []int{}
	for i, namespace := range namespaces {
		if proofs[i] = l.proofs[namespace]; !time.Now().Before(proofs[i].dueAt) {
			due = append(due, i)
		}
	}
	workqueue.ParallelizeUntil(ctx, parallelism, len(due), func(n int) {
		proofs[due[n]].take(l.probe(ctx, namespaces[due[n]]), time.Now())
	})
	if ctx.Err() != nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.proofs = make(map[string]proof, len(namespaces))
	for i, namespace := range namespaces {
		l.proofs[namespace] = proofs[i]
	}
}

func (p *proof) take(problem plan.Problem, now time.Time) {
	p.firstAt, p.problem = cmp.Or(p.firstAt, now), problem
	switch {
	case problem.None():
		p.failures, p.dueAt = 0, now.Add(probePause)
	case now.Sub(p.firstAt) < settlesWithin:
		p.problem = pending
	default:
		p.failures++
		p.dueAt = now.Add(poll.Backoff(p.failures, time.Second, probePause/3))
	}
}

// probe relies on admission coming before the search for the pod.
func (l *Liveness) probe(ctx context.Context, namespace string) plan.Problem {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	api := l.Registration.API
	unreached := func(format string, err error) plan.Problem {
		return plan.Problem{Reason: v1alpha1.ReasonShieldUnreachable, Message: fmt.Sprintf(format, namespace, err)}
	}
	trial := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: ProbePod}}
	switch err := pods.PostEviction(api, trial).Param("dryRun", metav1.DryRunAll).Do(ctx).Error(); {
	case err == nil || apierrors.IsNotFound(err):
		return plan.Problem{Reason: v1alpha1.ReasonShieldUnreachable, Message: "a trial eviction in namespace " + namespace + " was not held back. If that namespace exists, " +
			"the API server cannot reach the shield: let it through any firewall or NetworkPolicy, to the port of --shield-bind-address (9443 in the chart)"}
	case !apierrors.HasStatusCause(err, heldBack):
		return unreached("a trial eviction in namespace %s failed: %v", err)
	}
	for _, verb := range []string{"patch", "delete"} {
		review, err := api.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
			Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Resource: "pods", Namespace: namespace}},
		}, metav1.CreateOptions{})
		if err != nil {
			return unreached("the shield's rights in namespace %s could not be reviewed: %v", err)
		}
		if !review.Status.Allowed {
			return plan.Problem{Reason: v1alpha1.ReasonShieldForbidden, Message: fmt.Sprintf(
				"ebbtide may not %s pods in namespace %s: add that to the chart's rbac.workerNamespaces", verb, namespace)}
		}
	}
	return plan.Problem{}
}
