package instances

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/drain"
	"github.com/ebbtide-io/ebbtide/internal/decide/plan"
	"github.com/ebbtide-io/ebbtide/internal/times"
	"github.com/ebbtide-io/ebbtide/providers"
)

// Clock is the time of a pass, and the spec whose limits it is measured against.
type Clock struct {
	Spec *v1alpha1.WorkerPoolSpec
	Now  time.Time
	// InTouchSince is when the API server last came within reach. No timer starts earlier.
	InTouchSince time.Time
}

func (c Clock) since(t time.Time) time.Duration { return c.Now.Sub(times.Latest(t, c.InTouchSince)) }

// Sighting is what the cloud and the cluster show of an instance at one moment.
type Sighting struct {
	State providers.State
	// Node is nil unless exactly one Node claims the instance. Pods are those on it.
	Node *corev1.Node
	Pods []*corev1.Pod
	// Mark is nil unless this pool is retiring the instance.
	Mark *drain.Mark
	// Disputed says that several Nodes claim it, or that its Node has a mark which is not this pool's.
	Disputed string
	// Anonymous are the cluster's Nodes whose provider IDs name no instance.
	Anonymous []*corev1.Node
}

// Life is one instance's way through the phases:
//
//	Joining -> InService <-> Retiring -> Removing
//	   \          ^ v          ^
//	    '---> Unavailable -----'
//
// A retirement is recorded on the Node. The rest is worked out from what has been
// seen, so a restart only starts its timers again.
type Life struct {
	Retirement Retirement
	Work       Work

	firstSeen time.Time
	// absentAt is when it was last known not to exist. It is zero for one from before this process.
	absentAt time.Time
	// launched says that it was seen to appear, and wasReady that its Node was
	// seen fit for service. The second ends the first.
	launched, wasReady bool
	// name is that of its last Node.
	name   string
	health health

	phase      plan.Phase
	phaseSince time.Time
}

// Observe moves the life on, and describes the instance to the plan. joined says that
// an instance which was seen to appear has just become fit for service.
func (l *Life) Observe(s Sighting, c Clock) (facts plan.Node, joined bool) {
	isNew := l.firstSeen.IsZero()
	if isNew {
		l.firstSeen = c.Now
	}
	if s.Node != nil {
		l.name, facts.Name, facts.RegisteredAt = s.Node.Name, s.Node.Name, s.Node.CreationTimestamp.Time
		facts.Relapse = l.health.update(healthOf(s.Node, s.Pods, c.Spec.ReadyWhen), c.Now)
	} else {
		facts.FormerName, facts.MayBe = l.name, l.MayBeAmong(s.Anonymous)
	}
	claimedTwice := s.Node == nil && s.Disputed != ""
	if claimedTwice || s.Node != nil && l.warmingUp(s.Node, c) == "" {
		joined, l.launched, l.wasReady = l.launched, false, true
	}
	//guard:outage-restarts-timer zero 2.2
	facts.Launched, facts.JoiningSince = l.launched, times.Latest(l.firstSeen, c.InTouchSince)

	facts.Phase, facts.Why = l.phaseOf(s, &facts, c)
	if isNew || facts.Phase != l.phase {
		l.phase, l.phaseSince = facts.Phase, c.Now
	}
	if isNew && facts.Phase == plan.Removing {
		// An earlier process may have called the cloud, a moment ago.
		//guard:pause-after-restart drop
		l.Retirement.Asked(true, c.Now)
	}
	l.judge(s, &facts, c)
	return facts, joined
}

func (l *Life) phaseOf(s Sighting, facts *plan.Node, c Clock) (plan.Phase, string) {
	switch {
	case s.Disputed != "":
		return plan.Unavailable, s.Disputed
	case s.Mark != nil && s.Mark.Phase == drain.Removing:
		return plan.Removing, cmp.Or(l.Retirement.Waiting, s.Mark.Reason)
	case s.Mark != nil:
		return plan.Retiring, cmp.Or(l.Retirement.Waiting, s.Mark.Reason)
	case s.State == providers.Parked:
		return plan.Unavailable, "the cloud has set it aside"
	case s.Node == nil:
		return l.lateOrLost("it has no Node", facts.JoiningSince, facts.MayBe != "", c)
	case l.Retirement.Pending != nil:
		return plan.Unavailable, "it registered while its instance was being removed"
	case goingAway(s.Node) != "":
		return plan.Unavailable, goingAway(s.Node)
	case s.Node.Spec.Unschedulable:
		return plan.Unavailable, "somebody else has cordoned it"
	case !Ready(s.Node):
		return l.lateOrLost("its Node is not Ready", facts.RegisteredAt, false, c)
	}
	why := l.warmingUp(s.Node, c)
	inTime := !l.wasReady && c.Now.Sub(facts.JoiningSince) < c.Spec.JoinTimeout.Duration
	switch {
	case why == "":
		return plan.InService, ""
	case l.launched, inTime:
		return plan.Joining, why
	}
	return plan.Unavailable, why
}

// lateOrLost decides whether an instance that is not Ready can still be
// expected. One that ebbtide launched is, until the plan gives up on it.
func (l *Life) lateOrLost(why string, since time.Time, mayBeRegistered bool, c Clock) (plan.Phase, string) {
	expected := l.launched || mayBeRegistered || c.Now.Sub(since) < c.Spec.JoinTimeout.Duration
	if expected && !l.wasReady {
		return plan.Joining, why + " yet"
	}
	return plan.Unavailable, why
}

// warmingUp says what a Node has yet to do to come into service.
func (l *Life) warmingUp(node *corev1.Node, c Clock) string {
	if why := cmp.Or(startingUp(node), l.health.lacks); why != "" || l.wasReady {
		return why
	}
	if terms := c.Spec.ReadyWhen; terms != nil && terms.MinReady != nil && c.Now.Sub(l.health.since) < terms.MinReady.Duration {
		return fmt.Sprintf("it has not been healthy for the minReady of %s", terms.MinReady.Duration)
	}
	return ""
}

// judge says whether the node is healthy, whether it has been unhealthy for too long, and who may remove it.
func (l *Life) judge(s Sighting, facts *plan.Node, c Clock) {
	taken := s.Node != nil && goingAway(s.Node) != ""
	facts.Untouchable = s.Disputed != "" || s.State == providers.Parked || taken || s.Node != nil && l.Retirement.Pending != nil
	repairable := s.Node != nil && l.health.lacks != "" && (s.Mark != nil || !s.Node.Spec.Unschedulable)
	facts.LeftAlone = facts.Phase == plan.Unavailable && !taken && !repairable
	if s.Node != nil && l.health.lacks == "" {
		facts.HealthySince = l.health.since
	}
	if s.Node == nil || facts.Phase == plan.Joining || s.State == providers.Parked || taken {
		return
	}
	// A drain stops the required DaemonSets itself.
	drained := s.Mark != nil && (Ready(s.Node) || facts.Phase == plan.Removing)
	if facts.Health = plan.Healthy; l.health.lacks != "" && !drained {
		facts.Health = plan.Unhealthy
	}
	if limit := c.Spec.RepairAfter.Duration; repairable && c.since(l.health.since) >= limit {
		facts.Broken = fmt.Sprintf("%s, after the repairAfter of %s", l.health.lacks, limit)
	}
}

// SilentFor is how long an unhealthy Node has been out of touch, with no job seen to begin on it.
func (l *Life) SilentFor(node *corev1.Node, jobsSince time.Time, c Clock) time.Duration {
	if Ready(node) {
		return 0
	}
	return c.since(times.Latest(l.health.since, readiness(node).LastTransitionTime.Time, jobsSince))
}

// MayBeAmong names one of these Nodes that could be the instance's, although its provider
// ID does not say so. One that was there before the instance, and unchanged since, cannot.
func (l *Life) MayBeAmong(anonymous []*corev1.Node) (name string) {
	for _, node := range anonymous {
		// A machine can take over the Node of a namesake. Timestamps are rounded down to the second.
		appeared := times.Latest(node.CreationTimestamp.Time, readiness(node).LastTransitionTime.Time).Add(time.Second)
		if appeared.After(l.absentAt) && (name == "" || node.Name < name) {
			name = node.Name
		}
	}
	return name
}

// InServiceSince is zero unless the node is in service.
func (l *Life) InServiceSince() time.Time {
	if l.phase != plan.InService {
		return time.Time{}
	}
	return l.phaseSince
}

// Released notes that its retirement has been undone.
func (l *Life) Released(node *corev1.Node, broken bool, now time.Time) {
	if Ready(node) && !broken && l.health.lacks != "" {
		// The drain has stopped a required DaemonSet, so the node joins anew.
		l.wasReady, l.firstSeen = false, now
	}
	l.Retirement.Waiting, l.Retirement.NotBefore = "", time.Time{}
}
