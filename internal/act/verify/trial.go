package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/drain"
	"github.com/ebbtide-io/ebbtide/internal/decide/plan"
	"github.com/ebbtide-io/ebbtide/internal/observe/facts"
	"github.com/ebbtide-io/ebbtide/internal/observe/groups"
	"github.com/ebbtide-io/ebbtide/internal/observe/instances"
	"github.com/ebbtide-io/ebbtide/internal/present/clip"
	"github.com/ebbtide-io/ebbtide/labeler"
	"github.com/ebbtide-io/ebbtide/providers"
)

const (
	// patience is how long something gets that should take seconds.
	patience = time.Minute
	// blockedFor is how long an obstacle must last, since one failed call makes one for a moment.
	blockedFor = 5 * time.Second
	auditPause = 5 * time.Second
)

// trial takes one group's machine through the steps
//
//	Waiting -> Launching -> Joining -> Preparing -> Retiring -> Settling -> Auditing -> Done
//
// A failure ends it, unless the machine can still be removed.
type trial struct {
	*v1alpha1.Trial
	now time.Time

	// What follows is lost in a restart, which makes a check Unchecked at worst.

	// unasked says that the machine is known not to have been asked for, and accepted that the cloud has agreed to it.
	unasked, accepted bool
	// undisturbed says that the pool is known to have resized the group in no other way.
	undisturbed  bool
	blockedSince time.Time
	// removedAt is when the cloud was asked to remove the machine, and shownAfter how soon it showed that.
	removedAt  time.Time
	shownAfter *time.Duration
	auditedAt  time.Time
}

func newTrial(record *v1alpha1.Trial, now time.Time) *trial {
	t := &trial{Trial: record, now: now}
	if t.StepSince == nil {
		t.begin(t.Step)
	}
	return t
}

func (t *trial) begin(step v1alpha1.TrialStep) {
	t.Step, t.StepSince, t.blockedSince = step, new(metav1.NewMicroTime(t.now.Truncate(time.Millisecond))), time.Time{}
	if step == v1alpha1.TrialDone {
		t.Others = nil
	}
}

func (t *trial) elapsed() time.Duration { return t.now.Sub(t.StepSince.Time) }

// gone reports whether the machine has left. One with its ID has then come back from a warm pool.
func (t *trial) gone() bool {
	return t.Step == v1alpha1.TrialSettling || t.Step == v1alpha1.TrialAuditing
}

// record keeps the first result of each check.
func (t *trial) record(name string, verdict v1alpha1.CheckVerdict, message string) {
	if !t.has(name) {
		took := metav1.Duration{Duration: t.elapsed().Round(100 * time.Millisecond)}
		t.Checks = append(t.Checks, v1alpha1.Check{Name: name, Verdict: verdict, Took: took, Message: clip.Long(message)})
	}
}

func (t *trial) has(name string) bool {
	return slices.ContainsFunc(t.Checks, func(c v1alpha1.Check) bool { return c.Name == name })
}

func (t *trial) giveUp(name, message string) {
	t.record(name, v1alpha1.CheckFailure, message)
	t.begin(v1alpha1.TrialDone)
}

// blocked reports whether an obstacle has lasted.
func (t *trial) blocked(obstacle string) bool {
	if obstacle == "" || t.blockedSince.IsZero() {
		t.blockedSince = t.now
	}
	return obstacle != "" && t.now.Sub(t.blockedSince) >= blockedFor
}

// identify takes the first new instance for the machine, since no cloud says which request an
// instance answers. It comes before the plan, which would take that instance for a surplus.
func (t *trial) identify(seen *facts.Pool) {
	if t.now = seen.Now; t.Step != v1alpha1.TrialLaunching {
		return
	}
	g := seen.Groups.Named(t.Group)
	newcomer := slices.IndexFunc(seen.Fleet.All, func(i *instances.Instance) bool { return i.Group == g && !slices.Contains(t.Others, i.ID) })
	switch {
	case t.unasked && (newcomer >= 0 || g.Last.Value.Size != int(t.Size)):
		// That is another's doing, so the group has to come to rest again.
		t.begin(v1alpha1.TrialWaiting)
	case newcomer >= 0:
		t.Instance, t.InstanceName = seen.Fleet.All[newcomer].ID, seen.Fleet.All[newcomer].Name
		t.record("launch", v1alpha1.CheckPass, "the group grew by one, and lists the new machine")
		t.begin(v1alpha1.TrialJoining)
	}
}

func (t *trial) advance(ctx context.Context, pass Pass) {
	t.now = pass.Seen.Now
	g, machine := pass.Seen.Groups.Named(t.Group), pass.Seen.Fleet.ByID[t.Instance]
	if g == nil {
		t.giveUp("group", "it was taken out of the pool")
		return
	}
	t.noticeDisturbance(pass, g)
	switch limit := pass.Seen.Spec.JoinTimeout.Duration; {
	case t.Step == v1alpha1.TrialWaiting:
		t.awaitRest(pass.Seen, g, limit)
	case t.Step == v1alpha1.TrialLaunching:
		t.awaitLaunch(pass, g, limit)
	case !g.Listed:
	case t.Step == v1alpha1.TrialSettling:
		t.awaitSettling(pass.Seen, g, limit)
	case t.Step == v1alpha1.TrialAuditing:
		t.audit(ctx, g)
	case t.Step == v1alpha1.TrialRetiring:
		t.awaitRemoval(pass, g, machine)
	case machine == nil:
		t.giveUp("stay", "the machine left its group before it had been checked; 'ebbtide why' may say why")
	case t.Step == v1alpha1.TrialJoining:
		t.awaitJoin(machine, limit)
	default:
		t.awaitPreparation(pass.Seen.Spec.Roles, machine)
	}
}

func (t *trial) noticeDisturbance(pass Pass, g *groups.Group) {
	resizing := slices.ContainsFunc(slices.Concat(pass.Plan.Grow, pass.Plan.Cancel), func(r plan.Resize) bool { return r.Group == t.Group && !r.ForTrial })
	if resizing || pass.Seen.Fleet.Any(func(i *instances.Instance) bool { return i.Group == g && i.ID != t.Instance && i.Mark != nil }) {
		t.undisturbed = false
	}
}

func (t *trial) awaitRest(seen *facts.Pool, g *groups.Group, limit time.Duration) {
	group := g.Last.Value
	switch unreadable := g.Unreadable(); {
	case unreadable.Pending():
	case t.blocked(unreadable.Message):
		t.giveUp("launch", "the group cannot be read: "+unreadable.Message)
	case unreadable.None() && group.Busy == "" && group.Unfilled == 0:
		t.Size, t.Others = int32(group.Size), members(g)
		t.unasked, t.undisturbed = true, true
		t.begin(v1alpha1.TrialLaunching)
	case t.elapsed() >= limit || t.blocked(g.LaunchFailure(seen.Now).Message):
		t.giveUp("launch", "the group did not come to rest: "+cmp.Or(group.Busy, group.LaunchFailure, "it is still launching machines"))
	}
}

// members are the group's instances that are not terminating, in order.
func members(g *groups.Group) (ids []string) {
	for _, instance := range g.Last.Value.Instances {
		if instance.State != providers.Terminating {
			ids = append(ids, instance.ID)
		}
	}
	slices.Sort(ids)
	return ids
}

func (t *trial) awaitLaunch(pass Pass, g *groups.Group, limit time.Duration) {
	forTrial := func(r plan.Resize) bool { return r.ForTrial }
	t.unasked = t.unasked && !slices.ContainsFunc(pass.Plan.Grow, forTrial)
	t.accepted = t.accepted || slices.ContainsFunc(pass.Grown, forTrial)
	obstacle := pass.Plan.TrialBlocked
	if g.Last.Value.Size > int(t.Size) {
		// It has grown, perhaps by a call whose reply was lost.
		obstacle = ""
	} else if !t.unasked && !t.accepted {
		obstacle = cmp.Or(g.Problem(t.now).Message, obstacle)
	}
	switch failure := g.LaunchFailure(t.now); {
	case !t.unasked && !failure.None():
		t.giveUp("launch", "the cloud could not launch a machine: "+failure.Message)
	case t.blocked(obstacle):
		t.giveUp("launch", "no machine could be added: "+obstacle)
	case t.elapsed() >= limit:
		t.giveUp("launch", fmt.Sprintf("no machine appeared within the joinTimeout of %s: %s", limit, pass.Plan.Decision))
	}
}

func (t *trial) awaitJoin(machine *instances.Instance, limit time.Duration) {
	switch t.Node = machine.Facts.Name; {
	case machine.Facts.Phase == plan.InService:
		t.record("join", v1alpha1.CheckPass, "a Node with the machine's provider ID registered, and came into service")
		t.begin(v1alpha1.TrialPreparing)
	case t.elapsed() >= limit:
		t.record("join", v1alpha1.CheckFailure, fmt.Sprintf("it was not in service after the joinTimeout of %s: %s", limit, machine.Facts.Why))
		t.begin(v1alpha1.TrialRetiring)
		t.removedAt = machine.Retirement.AskedAt()
	}
}

func (t *trial) awaitPreparation(roles []string, machine *instances.Instance) {
	lacking := slices.DeleteFunc(slices.Clone(roles), func(role string) bool {
		return machine.Node != nil && metav1.HasLabel(machine.Node.ObjectMeta, labeler.RolePrefix+role)
	})
	hasRoles := len(roles) == 0 || t.expect("role", len(lacking) == 0,
		"it got the pool's roles", "it lacks the roles "+strings.Join(lacking, ", ")+"; the condition RolesReady may say why")
	protected := !machine.Group.Last.Value.CanProtect || t.expect("protection", !machine.Unprotected && !machine.Exposed,
		"it got scale-in protection", "it has no scale-in protection: "+cmp.Or(machine.Group.Problem(t.now).Message, "the cloud has not put it in service"))
	if hasRoles && protected {
		t.begin(v1alpha1.TrialRetiring)
	}
}

// expect records a check once it holds or patience has run out, and reports whether it has a result.
func (t *trial) expect(name string, holds bool, passed, failed string) bool {
	if holds {
		t.record(name, v1alpha1.CheckPass, passed)
	} else if t.elapsed() >= patience {
		t.record(name, v1alpha1.CheckFailure, failed)
	}
	return t.has(name)
}

// awaitRemoval has no time limit, since the machine may have taken a job.
func (t *trial) awaitRemoval(pass Pass, g *groups.Group, machine *instances.Instance) {
	obstacle := pass.Plan.TrialBlocked
	if machine != nil {
		t.checkFence(machine, pass.Gate)
		t.removedAt = machine.Retirement.AskedAt()
		if machine.Facts.LeftAlone {
			obstacle = machine.Facts.Why
		}
	}
	switch held := g.Last.Value.Holds(t.Instance); {
	case held && t.blocked(obstacle):
		t.giveUp("remove", "the machine stays, as one of the pool's nodes: "+obstacle)
	case held:
	case t.removedAt.IsZero() && !t.has("fence"):
		t.record("remove", v1alpha1.CheckUnchecked, "the machine has left, but ebbtide was not seen to remove it")
		t.begin(v1alpha1.TrialSettling)
	default:
		if !t.removedAt.IsZero() {
			t.shownAfter = new(max(g.Last.Finished.Sub(t.removedAt), 0))
		}
		t.record("remove", v1alpha1.CheckPass, "the cloud removed that machine by name")
		t.begin(v1alpha1.TrialSettling)
	}
}

// checkFence judges a removal that is committed, which comes right after the trial binding.
func (t *trial) checkFence(machine *instances.Instance, gate error) {
	if machine.Node == nil {
		return
	}
	switch mark, _ := drain.MarkOf(machine.Node); {
	case mark == nil || mark.Phase != drain.Removing:
	case gate != nil:
		t.record("fence", v1alpha1.CheckFailure, "it was cordoned and emptied, but "+gate.Error())
	case mark.SealedSince.IsZero():
		t.record("fence", v1alpha1.CheckUnchecked, "it was cordoned and emptied, but not sealed")
	default:
		t.record("fence", v1alpha1.CheckPass, "it was cordoned and emptied, and the API server refused a trial binding to it")
	}
}

func (t *trial) awaitSettling(seen *facts.Pool, g *groups.Group, limit time.Duration) {
	group := g.Last.Value
	switch asBefore := group.Size == int(t.Size) && slices.Equal(members(g), t.Others); {
	case group.Busy != "" && t.elapsed() < limit:
	case asBefore && group.Busy == "":
		t.record("size", v1alpha1.CheckPass, "the group has its old size again, and no other machine came or went")
	case !t.undisturbed:
		t.record("size", v1alpha1.CheckUnchecked, "the pool may have resized the group meanwhile, for its jobs")
	case t.elapsed() >= patience:
		t.record("size", v1alpha1.CheckFailure, fmt.Sprintf("the group's size is %d and was %d, or other machines came or went", group.Size, t.Size))
	}
	claims, err := seen.View.NodesClaiming(t.InstanceName)
	deleted := err == nil && len(claims) == 0 || group.Holds(t.Instance)
	if (t.Node == "" || t.expect("node", deleted, "its Node was deleted", "its Node is still there")) && t.has("size") {
		t.begin(v1alpha1.TrialAuditing)
	}
}

func (t *trial) audit(ctx context.Context, g *groups.Group) {
	if t.now.Sub(t.auditedAt) < auditPause {
		return
	}
	t.auditedAt = t.now
	found, err := g.Cloud.Audit(ctx, providers.Trial{ID: t.Instance, Name: t.InstanceName, ShownAfter: t.shownAfter})
	if err != nil && !errors.Is(err, providers.ErrRefused) && t.elapsed() < patience {
		return
	}
	for _, assumption := range found {
		verdict := v1alpha1.CheckFailure
		if assumption.Held {
			verdict = v1alpha1.CheckPass
		}
		t.record(assumption.Name, verdict, assumption.Message)
	}
	if err != nil && len(found) == 0 {
		t.record("records", v1alpha1.CheckUnchecked, "the cloud's records could not be read: "+err.Error())
	}
	t.begin(v1alpha1.TrialDone)
}
