package roles

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/config/adapters"
	"github.com/ebbtide-io/ebbtide/internal/observe/cloud"
	"github.com/ebbtide-io/ebbtide/providers"
)

// identity is the instance that a Node claims to be, if it claims one.
type identity struct {
	instance string
	// disputed says that another Node claims the instance, or that the Node's
	// name fits two instances. Either could be the impostor.
	disputed bool
}

// membership is what a rule's groups say about a Node.
type membership struct {
	listed, doubtful bool
}

// see takes one group's reading, unless the group has no way to match the Node.
func (m *membership) see(reading cloud.Reading, who identity, matchable bool) {
	if !matchable {
		return
	}
	_, listed := reading.Value.Instance(who.instance)
	m.listed = m.listed || listed && !who.disputed
	m.doubtful = m.doubtful || who.disputed || reading.Pending() || reading.Err != nil
}

// identify goes by the provider ID, and by the Node's name only if it has none.
func (p *pass) identify(ctx context.Context, nodeRoles []v1alpha1.NodeRole) (identity, error) {
	named := p.snapshotsWithHostNames(nodeRoles)
	instances := claimedBy(p.node, named)
	if len(instances) != 1 {
		return identity{disputed: len(instances) > 1}, nil
	}
	claims, err := p.view.NodesClaiming(instances[0])
	if err != nil {
		return identity{}, err
	}
	claimsByName, err := p.countClaimsByName(ctx, nodeNamesOf(instances[0], named))
	return identity{instance: instances[0], disputed: len(claims)+claimsByName != 1}, err
}

func (p *pass) snapshotsWithHostNames(nodeRoles []v1alpha1.NodeRole) (snapshots []cloud.Snapshot) {
	for i := range nodeRoles {
		for _, group := range nodeRoles[i].Spec.NodeGroups {
			if adapters.MatchesHostNames(group) {
				snapshots = append(snapshots, p.config.Roster.Latest(group).Value)
			}
		}
	}
	return snapshots
}

func claimedBy(node *corev1.Node, named []cloud.Snapshot) []string {
	if instance, known := adapters.InstanceName(node.Spec.ProviderID); known {
		return []string{instance}
	}
	if node.Spec.ProviderID != "" {
		return nil
	}
	var hosts []providers.Instance
	for _, snapshot := range named {
		hosts = append(hosts, snapshot.Hosts(node.Name)...)
	}
	instances := make([]string, len(hosts))
	for i, host := range hosts {
		instances[i] = host.Name
	}
	slices.Sort(instances)
	return slices.Compact(instances)
}

func nodeNamesOf(instanceName string, named []cloud.Snapshot) []string {
	for _, snapshot := range named {
		if instance, _ := snapshot.Instance(instanceName); instance.HostName != "" {
			return cloud.NodeNames(instance)
		}
	}
	return nil
}

func (p *pass) countClaimsByName(ctx context.Context, names []string) (claims int, err error) {
	for _, name := range names {
		var node corev1.Node
		err := p.config.Client.Get(ctx, client.ObjectKey{Name: name}, &node, client.UnsafeDisableDeepCopy)
		if client.IgnoreNotFound(err) != nil {
			return 0, err
		}
		if err == nil && node.Spec.ProviderID == "" {
			claims++
		}
	}
	return claims, nil
}
