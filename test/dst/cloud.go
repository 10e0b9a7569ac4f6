package dst

import (
	"slices"
	"strconv"
	"time"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/config/adapters"
	"github.com/ebbtide-io/ebbtide/providers"
)

// flavour is the way in which a cloud behaves.
type flavour string

const (
	// A persistent group is like AWS's. It goes on trying to launch until it is
	// told to stop, and a removal that is repeated before it shows counts twice.
	persistent flavour = "persistent"
	// A transactional group is like Google's and Azure's. It gives up a launch
	// that fails, is slow to show a removal, and refuses a repeat meanwhile. Its
	// provider IDs are made of names, which it reuses.
	transactional flavour = "transactional"
)

const (
	quickestBoot, slowestBoot = 3 * time.Second, 8 * time.Second
	// These are how long a removal may take to show, in each flavour.
	showsSoon, showsLate = 3 * time.Second, 20 * time.Second
	longestDeath         = 4 * time.Second
)

type group struct {
	name    string
	spec    v1alpha1.NodeGroup
	flavour flavour

	size, minSize int
	// machines are those that the cloud lists.
	machines      []*machine
	launchFailure string
	launcher      loop
	// unasked counts the launches to come that replace a machine.
	unasked int

	stockOut, busy, refusing, outage spell
	// autoscaled has the cloud's own autoscaler on.
	autoscaled spell
}

type machine struct {
	id, name string
	group    *group
	state    providers.State

	// asked says that ebbtide asked for it.
	asked, protected         bool
	launchedAt, registeredAt time.Time
	// condemned says that its removal is accepted, whether or not that shows.
	condemned, dead bool
	// broken says that no worker can start on it.
	broken bool
	// workedAt is when a job on it last ended.
	workedAt time.Time
	// excuse is that of every job on it.
	excuse excuse
}

func (m *machine) cloudName() string {
	if m.group.flavour == persistent {
		return m.id
	}
	return "p/z/" + m.name
}

func (m *machine) providerID() string {
	if m.group.flavour == persistent {
		return "aws:///z/" + m.id
	}
	return "gce://" + m.cloudName()
}

func (g *group) weight() int { return max(int(g.spec.Weight), 1) }

// members leaves out the machines that are terminating.
func (g *group) members() []*machine {
	return where(g.machines, func(m *machine) bool { return m.state != providers.Terminating })
}

// machineOf returns the machine whose kubelet is behind a Node, if there is one.
func (w *world) machineOf(node string) *machine {
	for _, g := range w.groups {
		if m := first(g.machines, func(m *machine) bool { return m.name == node && !m.dead && !m.registeredAt.IsZero() }); m != nil {
			return m
		}
	}
	return nil
}

func (w *world) createGroups() {
	for i, flavour := range w.flavours {
		g := &group{name: string(rune('a' + i)), flavour: flavour}
		g.spec = v1alpha1.NodeGroup{GCE: &v1alpha1.GCEGroup{Project: "p", Zone: "z", InstanceGroup: g.name}, Priority: int32(w.IntN(2))}
		if flavour == persistent {
			g.spec.GCE, g.spec.AWS = nil, &v1alpha1.AWSGroup{Region: "r", AutoScalingGroup: g.name}
		}
		g.launcher = loop{run: func() { w.fill(g) }, longest: time.Second}
		w.groups = append(w.groups, g)
	}
	w.groups[0].spec.Weight = int32(1 + oneIf(w.weighted))
	w.groups[0].minSize = oneOf(w.dice, 0, 0, 0, 1)
	for i := range w.nodes {
		g := w.groups[i%len(w.groups)]
		g.size++
		m := w.launch(g)
		m.state = providers.Running
		w.register(m)
	}
}

func (w *world) groupOf(spec v1alpha1.NodeGroup) *group {
	return first(w.groups, func(g *group) bool { return adapters.GroupName(g.spec) == adapters.GroupName(spec) })
}

// launch gives a new machine the first name that is free.
func (w *world) launch(g *group) *machine {
	m := &machine{id: "i-" + strconv.Itoa(w.next()), group: g, state: providers.Launching, asked: g.unasked == 0, launchedAt: time.Now()}
	g.unasked = max(g.unasked-1, 0)
	for n := 1; m.name == "" || slices.ContainsFunc(g.machines, func(other *machine) bool { return other.name == m.name }); n++ {
		m.name = g.name + strconv.Itoa(n)
	}
	g.machines = append(g.machines, m)
	return m
}

// fill brings a group to its size.
func (w *world) fill(g *group) {
	for len(g.members()) < g.size {
		if g.stockOut.on() {
			w.failLaunch(g)
			return
		}
		m := w.launch(g)
		g.launchFailure = ""
		boot := w.between(quickestBoot, slowestBoot)
		if w.strikes(SlowBoot, 0.5) {
			boot = joinTimeout + w.upTo(oneOf(w.dice, 6*time.Second, joinTimeout))
		}
		w.logf("cloud", "launches %s as %s, to boot in %.1fs", m.id, m.name, boot.Seconds())
		w.after(quickestBoot/2, func() {
			if m.state == providers.Launching {
				m.state = providers.Running
			}
		})
		w.after(boot, func() { w.register(m) })
	}
}

func (w *world) failLaunch(g *group) {
	w.logf("cloud", "has no stock for group %s", g.name)
	w.Tally[FailedLaunches]++
	g.launchFailure = "out of stock"
	if g.flavour == transactional {
		g.size, g.unasked = len(g.members()), 0
		return
	}
	w.after(time.Until(g.stockOut.until), func() {
		// Nobody is counting on what has been failing.
		g.unasked = g.size - len(g.members())
		w.fill(g)
	})
}

// resize is a write of a group's size. Below the number of its machines, a
// cloud kills whichever it likes.
func (w *world) resize(g *group, size int) {
	if g.size = size; size < len(g.members()) {
		w.violate("the size of group %s was lowered to %d, so the cloud picks a victim among its %d machines", g.name, size, len(g.members()))
	}
	w.poke(&g.launcher)
}

// condemn carries out a removal. The machine can die before the record shows it.
func (w *world) condemn(m *machine) {
	g, shows := m.group, time.Duration(0)
	m.condemned, w.witness.removed[m.id] = true, true
	w.Tally[Removals]++
	show := func() {
		m.state, g.size = providers.Terminating, g.size-1
		w.logf("cloud", "shows %s terminating", m.id)
	}
	switch {
	case w.chance(0.6):
		show()
	case g.flavour == persistent:
		shows = w.upTo(showsSoon)
	default:
		shows = w.upTo(showsLate)
	}
	if shows > 0 {
		w.after(shows, show)
	}
	death := w.upTo(shows + longestDeath)
	w.after(death, func() { w.powerOff(m) })
	w.after(max(shows, death)+w.upTo(longestDeath), func() { g.delist(m) })
}

func (g *group) delist(m *machine) {
	g.machines = slices.DeleteFunc(g.machines, func(other *machine) bool { return other == m })
}

func (w *world) powerOff(m *machine) {
	w.logf("cloud", "powers off %s (%s)", m.id, m.name)
	m.dead = true
	lost := where(w.containers, func(c *container) bool { return c.machine == m })
	for _, c := range lost {
		c.running = false
	}
	for _, c := range lost {
		w.exit(c, "its machine was removed")
	}
	w.mourn(m)
}

// recreateMachine is a repair or a preemption: a new machine takes the name.
func (w *world) recreateMachine(node string) bool {
	m := w.machineOf(node)
	if m == nil || m.condemned {
		return false
	}
	w.logf("fault", "the cloud replaces %s", m.name)
	m.excuse, w.witness.machineLostAt = excuse{LostToCloud, w.began}, time.Now()
	w.powerOff(m)
	m.group.delist(m)
	m.group.unasked++
	w.fill(m.group)
	return true
}
