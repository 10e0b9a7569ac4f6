package dst

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/providers"
)

// provider keeps the contract of providers.Provider, and promises no more.
type provider struct {
	*process
	group *group
}

// persistentProvider can also cancel and protect.
type persistentProvider struct{ provider }

func (p *process) provider(_ context.Context, spec v1alpha1.NodeGroup) (providers.Provider, error) {
	plain := provider{p, p.world.groupOf(spec)}
	if plain.group.flavour == persistent {
		return persistentProvider{plain}, nil
	}
	return plain, nil
}

func (p provider) Describe(ctx context.Context) (providers.Group, error) {
	g := p.group
	return call(ctx, p.process, ask{peer: toCloud, verb: "describe", subject: g.name}, func() (providers.Group, error) {
		if g.outage.on() {
			return providers.Group{}, errUnreachable
		}
		described := providers.Group{
			Size: g.size, MinSize: g.minSize, MaxSize: providers.Unbounded, Unfilled: g.size - len(g.members()), LaunchFailure: g.launchFailure,
		}
		if g.autoscaled.on() {
			described.Hazards = providers.Hazards{{Severity: v1alpha1.HazardConflict, Reason: "Autoscaled"}}
		}
		if g.busy.on() {
			described.Busy = "an upgrade is running"
		}
		for _, m := range g.machines {
			described.Instances = append(described.Instances, providers.Instance{
				ID: m.id, Name: m.cloudName(), State: m.state, Unprotected: g.flavour == persistent && m.state == providers.Running && !m.protected,
			})
		}
		return described, nil
	})
}

func (p provider) write(ctx context.Context, a ask, change func() error) error {
	a.peer, a.write = toCloud, true
	return do(ctx, p.process, a, func() error {
		switch {
		case p.group.outage.on():
			return errUnreachable
		case p.group.busy.on():
			return providers.ErrBusy
		}
		return change()
	})
}

func (p provider) Grow(ctx context.Context, from, to int) error {
	return p.write(ctx, ask{verb: "grow", subject: fmt.Sprintf("%s from %d to %d", p.group.name, from, to)}, func() error {
		if p.group.size != from {
			return providers.ErrChanged
		}
		p.world.checkGrowth(from, to)
		p.world.resize(p.group, to)
		return nil
	})
}

func (p provider) Remove(ctx context.Context, ids []string) map[string]error {
	a, refused := ask{verb: "remove", subject: strings.Join(ids, " ")}, map[string]error{}
	if m := first(p.group.machines, func(m *machine) bool { return m.id == ids[0] }); m != nil {
		a.node = m.name
	}
	err := p.write(ctx, a, func() error {
		for _, m := range where(p.group.members(), func(m *machine) bool { return slices.Contains(ids, m.id) }) {
			if err := p.world.remove(m); err != nil {
				p.world.logf("cloud", "keeps %s: %v", m.id, err)
				refused[m.id] = err
			}
		}
		return nil
	})
	if err == nil {
		return refused
	}
	failed := map[string]error{}
	for _, id := range ids {
		failed[id] = err
	}
	return failed
}

func (w *world) remove(m *machine) error {
	switch g := m.group; {
	case m.condemned && g.flavour == persistent:
		w.violate("instance %s was removed twice, which lowers the size twice", m.id)
	case m.condemned:
		return fmt.Errorf("%w: an operation on it is running", providers.ErrRefused)
	case g.refusing.on():
		return fmt.Errorf("%w: access is denied", providers.ErrRefused)
	case g.size-count(g.members(), func(m *machine) bool { return m.condemned }) <= g.minSize:
		return fmt.Errorf("%w: the group is at its minimum", providers.ErrRefused)
	default:
		w.checkRemoval(m)
		w.condemn(m)
	}
	return nil
}

func (p persistentProvider) Cancel(ctx context.Context, from, to int) error {
	g := p.group
	return p.write(ctx, ask{verb: "cancel", subject: fmt.Sprintf("%s from %d to %d", g.name, from, to)}, func() error {
		if g.size != from || len(g.members()) > to {
			return providers.ErrChanged
		}
		p.world.Tally[Cancellations]++
		p.world.resize(g, to)
		return nil
	})
}

func (p persistentProvider) Protect(ctx context.Context, ids []string) error {
	return p.write(ctx, ask{verb: "protect", subject: strings.Join(ids, " ")}, func() error {
		for _, m := range p.group.machines {
			m.protected = m.protected || slices.Contains(ids, m.id)
		}
		return nil
	})
}

func (p persistentProvider) Unprotect(ctx context.Context, ids []string) error {
	return p.write(ctx, ask{verb: "unprotect", subject: strings.Join(ids, " ")}, func() error {
		if len(p.group.members()) > p.group.size {
			return providers.ErrBusy
		}
		for _, m := range p.group.machines {
			m.protected = m.protected && !slices.Contains(ids, m.id)
		}
		return nil
	})
}
