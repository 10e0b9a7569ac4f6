package instances

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/drain"
	"github.com/ebbtide-io/ebbtide/internal/observe/cluster"
	"github.com/ebbtide-io/ebbtide/internal/observe/groups"
	"github.com/ebbtide-io/ebbtide/internal/times"
	"github.com/ebbtide-io/ebbtide/providers"
)

// Tracker keeps the Life of each of a pool's instances from one pass to the next.
type Tracker struct {
	Spared Spared
	Bars   Bars

	view  cluster.View
	owner string
	// lives are by instance ID.
	lives  map[string]*Life
	writes nodeWrites
	// listedAt is when each group whose instances are in lives was read. Any other instance of it is new.
	listedAt map[string]time.Time

	// These are from the status that an earlier process left, until every group has been read.
	launchedBefore sets.Set[string]
	namedBefore    map[string]string
}

// NewTracker carries on from a pool's status. owner is the name in the pool's marks.
func NewTracker(view cluster.View, owner string, stored *v1alpha1.WorkerPoolStatus) *Tracker {
	t := &Tracker{
		Spared: Spared{}, Bars: Bars{}, view: view, owner: owner, lives: map[string]*Life{}, writes: nodeWrites{map[types.UID]*corev1.Node{}},
		launchedBefore: sets.New(stored.Launched...), namedBefore: map[string]string{},
	}
	for _, spared := range stored.Spared {
		t.Spared[spared.UID] = spared
	}
	for _, name := range stored.Barred {
		t.Bars[name] = &bar{}
	}
	for _, node := range stored.Nodes {
		t.namedBefore[node.Instance] = node.Name
	}
	return t
}

// Store puts in status what NewTracker needs.
func (t *Tracker) Store(status *v1alpha1.WorkerPoolStatus) {
	launched := t.launchedBefore.Clone()
	for id, life := range t.lives {
		if launched.Delete(id); life.launched {
			launched.Insert(id)
		}
	}
	status.Launched, status.Spared = slices.Sorted(maps.Keys(launched)), t.Spared.list()
	status.Barred = slices.Sorted(maps.Keys(t.Bars))
}

// Observe takes membership from the groups, and finds each instance's Node and pods.
func (t *Tracker) Observe(ctx context.Context, all groups.Set, c Clock) (*Fleet, error) {
	anonymous, err := t.view.AnonymousNodes()
	if err != nil {
		return nil, err
	}
	t.writes.forgetCached(ctx, t.view.Cache)
	t.Spared.expire(c.Now)
	t.Bars.lift(all, c.Now)
	f := &Fleet{ByID: make(map[string]*Instance, len(t.lives))}
	for _, g := range all {
		for _, listed := range g.Last.Value.Instances {
			claims, err := t.view.NodesClaiming(listed.Name)
			if err != nil {
				return nil, err
			}
			switch twin := f.ByID[listed.ID]; {
			case listed.State == providers.Terminating:
				f.Departing = append(f.Departing, claims...)
			case twin != nil:
				f.Twins = fmt.Sprintf("%s and %s have the same instances: list only one of them", twin.Group.Name, g.Name)
			default:
				sighting, err := t.sight(listed, claims)
				if err != nil {
					return nil, err
				}
				sighting.Anonymous = anonymous
				t.add(f, g, listed, sighting, c)
			}
		}
	}
	t.forgetFormer(f, all)
	return f, t.findOrphans(f)
}

func (t *Tracker) sight(listed providers.Instance, claims []*corev1.Node) (Sighting, error) {
	s := Sighting{State: listed.State}
	if len(claims) > 1 {
		first := slices.MinFunc(claims, func(a, b *corev1.Node) int { return strings.Compare(a.Name, b.Name) })
		s.Disputed = fmt.Sprintf("%d Nodes claim this instance, among them %s", len(claims), first.Name)
	}
	if len(claims) != 1 {
		return s, nil
	}
	s.Node = t.writes.newest(claims[0])
	switch mark, err := drain.MarkOf(s.Node); {
	case err != nil:
		s.Disputed = err.Error()
	case mark == nil:
	//guard:mark-names-instance never 2
	case mark.Owner != t.owner || mark.Instance != listed.ID:
		s.Disputed = fmt.Sprintf("pool %s has marked it as instance %s", mark.Owner, mark.Instance)
	default:
		s.Mark = mark
	}
	var err error
	s.Pods, err = t.view.PodsOn(s.Node.Name)
	// In order, so that the same pod is named each time.
	slices.SortFunc(s.Pods, func(a, b *corev1.Pod) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
	})
	return s, err
}

func (t *Tracker) add(f *Fleet, g *groups.Group, listed providers.Instance, s Sighting, c Clock) {
	life := t.lives[listed.ID]
	if life == nil || life.Retirement.Done {
		life = &Life{launched: t.launchedBefore.Has(listed.ID), name: t.namedBefore[listed.ID]}
		if at, known := t.listedAt[g.Name]; known {
			life.launched, life.absentAt = true, times.Latest(at, g.GrownAt)
		}
		t.lives[listed.ID] = life
	}
	facts, joined := life.Observe(s, c)
	facts.Instance, facts.Group, facts.Zone = listed.ID, g.Name, listed.Zone
	if s.Node != nil {
		facts.Spared = t.Spared.why(s.Node)
	}
	if s.Mark != nil {
		facts.RetiredFor = s.Mark.Request
	}
	if joined {
		g.NodeJoined(c.Now)
	}
	if joined && !life.absentAt.IsZero() {
		f.Joined = append(f.Joined, c.Now.Sub(life.firstSeen))
	}
	i := &Instance{Instance: listed, Life: life, Group: g, Facts: facts, Node: s.Node, Mark: s.Mark, Pods: s.Pods, writes: &t.writes}
	f.All, f.ByID[listed.ID] = append(f.All, i), i
}

// forgetFormer drops the lives of the instances that have gone.
func (t *Tracker) forgetFormer(f *Fleet, all groups.Set) {
	before := t.listedAt
	t.listedAt = map[string]time.Time{}
	for _, g := range all {
		switch {
		case g.Last.Known && g.Last.Err == nil:
			t.listedAt[g.Name] = g.Last.Started
		case g.Last.Known:
			t.listedAt[g.Name] = before[g.Name]
		}
	}
	if len(t.listedAt) == len(all) {
		t.launchedBefore, t.namedBefore = nil, nil
	}
	for id, life := range t.lives {
		if f.ByID[id] != nil {
			continue
		}
		delete(t.lives, id)
		if pending := life.Retirement.Pending; pending != nil {
			f.Removed = append(f.Removed, *pending)
		}
	}
	// The same facts give the same Events in the same order, so that a schedule can be replayed.
	slices.SortFunc(f.Removed, func(a, b Removal) int { return cmp.Compare(a.Message, b.Message) })
}

func (t *Tracker) findOrphans(f *Fleet) error {
	marked, err := t.view.NodesRetiredBy(t.owner)
	for _, node := range marked {
		mark, _ := drain.MarkOf(node)
		if owner := f.ByID[mark.Instance]; owner == nil || owner.Node == nil || owner.Node.UID != node.UID {
			f.Orphans = append(f.Orphans, node)
		}
	}
	return err
}
