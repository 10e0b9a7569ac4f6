// Package roles gives nodes what WorkerPools and NodeRoles call for. It goes by
// the cloud's record of membership alone, so it works while the queues are down,
// and a node cannot win a role by labelling itself.
package roles

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ebbtide-io/ebbtide/internal/observe/cloud"
	"github.com/ebbtide-io/ebbtide/internal/observe/cluster"
	"github.com/ebbtide-io/ebbtide/internal/observe/pods"
	"github.com/ebbtide-io/ebbtide/labeler"
)

const (
	// recheckPause is how often a change that was put off is looked at again.
	recheckPause = 2 * time.Second
	// refusalPause is how often the removal of a start-up taint that was refused is tried again.
	refusalPause = 30 * time.Second
)

// Config is what the labeler works with.
type Config struct {
	// Client reads from the cache, and Live from the API server.
	Client client.Client
	Live   client.Reader
	Events events.EventRecorder

	// Groups are the pools'. It and the store of pods are nil in a process that may not read pools,
	// their workloads or pods.
	Groups *cloud.Registry
	Stores cluster.Stores
	// Roster has the NodeRoles' groups.
	Roster *cloud.Roster

	// AllowControlPlane lets a rule give the roles master and control-plane.
	AllowControlPlane bool
}

// Labeler keeps every Node at a fresh merge of the rules that exist.
type Labeler struct {
	config   Config
	view     cluster.View
	findings findings
	fights   fights
}

// pass is one look at one Node.
type pass struct {
	*Labeler
	node *corev1.Node
	now  time.Time

	rules []labeler.Rule
	// unread says that some NodeRole's group has yet to be read for the first time.
	unread bool
	found  nodeFindings
	// putOff says that some change has to wait.
	putOff bool
	// taintKept says that the API server refused to have the start-up taint removed.
	taintKept bool
}

func (l *Labeler) reconcileNode(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	p := &pass{Labeler: l, node: &corev1.Node{}, now: time.Now(), found: nodeFindings{}}
	switch err := l.config.Client.Get(ctx, req.NamespacedName, p.node, client.UnsafeDisableDeepCopy); {
	case apierrors.IsNotFound(err):
		l.findings.replace(req.Name, nil)
		l.fights.forget(req.Name)
		return reconcile.Result{}, nil
	case err != nil:
		return reconcile.Result{}, err
	}
	err := p.label(ctx)
	l.findings.replace(req.Name, p.found)
	switch {
	case err != nil:
		return reconcile.Result{}, err
	case p.putOff:
		return reconcile.Result{RequeueAfter: recheckPause}, nil
	case p.taintKept:
		return reconcile.Result{RequeueAfter: refusalPause}, nil
	}
	return reconcile.Result{}, nil
}

func (p *pass) label(ctx context.Context) error {
	if err := p.gatherRules(ctx); err != nil {
		return err
	}
	if p.unread && p.tainted(labeler.StartupTaint) {
		// The rule that is not known yet may be the one that keeps pods off.
		return nil
	}
	plan := labeler.NewPlan(p.node, p.rules)
	for _, clash := range plan.Clashes {
		p.note(clash.Loser, reasonClash, fmt.Sprintf("%s wins the %s", clash.Winner, clash.Key))
	}
	if p.tainted(pods.RetiringTaint.Key) {
		// It is about to leave its group, and its last pods may need what it has.
		plan.Changes = slices.DeleteFunc(plan.Changes, func(c labeler.Change) bool { return c.Remove })
	}
	if err := p.slowFights(ctx, plan); err != nil {
		return err
	}
	if err := p.spareWorkers(ctx, plan); err != nil {
		return err
	}
	return p.write(ctx, plan)
}

func (p *pass) write(ctx context.Context, plan *labeler.Plan) error {
	switch wrote, err := plan.Apply(ctx, p.config.Client); {
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		// The change that got in first brings the Node back at once, unless it was a heartbeat.
		p.putOff = true
	case err != nil:
		for _, change := range plan.Changes {
			p.note(change.Rule, reasonWriteFailed, fmt.Sprintf("could not %s: %v", change, err))
		}
		p.config.Events.Eventf(p.node, nil, corev1.EventTypeWarning, "LabelFailed", "Label", "Could not set the node's roles: %.500v", err)
		return err
	case wrote && len(plan.Changes) > 0:
		p.fights.wrote(p.node, plan.Changes, p.now)
		changes := fmt.Sprintf("%q", plan.Changes)
		log.FromContext(ctx).Info("Labelled a node", "changes", changes)
		p.config.Events.Eventf(p.node, nil, corev1.EventTypeNormal, "Labelled", "Label", "Made the changes %.900s", changes)
	}
	if plan.StartupTaintRefusal != nil {
		p.noteTaintKept(plan.StartupTaintRefusal)
	}
	return nil
}

// noteTaintKept also has the node looked at again, since nothing on it shows when the refusal ends.
func (p *pass) noteTaintKept(refusal error) {
	message := fmt.Sprintf("it has its roles, but the taint %s could not be removed. On AKS, make that a node initialization taint, "+
		"and not one of the node pool's: %.400v", labeler.StartupTaint, refusal)
	for _, rule := range p.rules {
		if !rule.Dormant {
			p.note(rule.Name, reasonTaintKept, message)
		}
	}
	p.taintKept = true
}

// note records a rule's first problem with this node.
func (p *pass) note(rule, reason, message string) {
	if found := p.found[rule]; found.problem.none() {
		found.problem = problem{reason, fmt.Sprintf("node %s: %s", p.node.Name, message)}
		p.found[rule] = found
	}
}

func (p *pass) tainted(key string) bool {
	return slices.ContainsFunc(p.node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key })
}
