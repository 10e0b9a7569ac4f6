// Package redisconn is how every source on Redis reaches it. A source supplies
// a function that counts, and this package finds the masters, refuses any other
// server's figures, and makes errors fit for status.
//
// It does not use the client's own Sentinel and Cluster modes. They trust a
// remembered master until told otherwise, and reorder commands across slots.
package redisconn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/ebbtide-io/ebbtide/internal/observe/reach"
	"github.com/ebbtide-io/ebbtide/queue"
	"github.com/ebbtide-io/ebbtide/queue/redisconfig"
)

// Count makes one reading, but for its At. It may be called several times in one read.
type Count func(ctx context.Context, conn *Conn) (queue.Reading, error)

// NewSource returns a source that reads with count. It does not connect yet.
func NewSource(server redisconfig.Server, count Count) (queue.Forgetful, error) {
	s, err := newSource(server, count)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// NewGlancer is NewSource for a queue in which unchanged can tell that a Count would find nothing new.
func NewGlancer(server redisconfig.Server, count Count, unchanged func(context.Context, *Conn) bool) (queue.Glancer, error) {
	s, err := newSource(server, count)
	if err != nil {
		return nil, err
	}
	return glancer{s, unchanged}, nil
}

type glancer struct {
	*source
	unchanged func(context.Context, *Conn) bool
}

func (g glancer) Unchanged(ctx context.Context) bool {
	conn, err := g.connect(ctx)
	return err == nil && g.unchanged(ctx, conn)
}

func newSource(server redisconfig.Server, count Count) (*source, error) {
	login, err := parse(server)
	if err != nil {
		return nil, err
	}
	s := &source{count: count, addr: login.addr, hosts: server.Hosts, nodes: newClients(login), secrets: []string{login.password}}
	switch {
	case server.Sentinel != nil && server.Cluster != nil:
		return nil, errors.New("set sentinel or cluster, not both")
	case server.Sentinel != nil:
		s.locator = newSentinels(login, *server.Sentinel)
		s.secrets = append(s.secrets, server.Sentinel.Password)
	case server.Cluster != nil && login.db != 0:
		return nil, errors.New("a Redis Cluster has only database 0: remove the number from the URL")
	case server.Cluster != nil:
		s.locator = newCluster(login, *server.Cluster)
	default:
		s.locator = single(login.addr)
	}
	if err := allowNamed(server, login.named()); err != nil {
		return nil, err
	}
	return s, nil
}

// allowNamed checks the addresses that the user named. Those that a Sentinel or a
// cluster announces are checked at each read.
func allowNamed(server redisconfig.Server, named []string) error {
	switch {
	case server.Sentinel != nil:
		return server.Sentinel.Hosts.Allow(append(named, server.Sentinel.Addresses...)...)
	case server.Cluster != nil:
		return server.Hosts.Allow(append(named, server.Cluster.Addresses...)...)
	default:
		return server.Hosts.Allow(named...)
	}
}

type source struct {
	count   Count
	addr    string
	hosts   queue.HostCheck
	locator locator
	nodes   *clients
	secrets []string
}

func (s *source) Close() error {
	s.locator.close()
	s.nodes.keepOnly()
	return nil
}

func (s *source) Read(ctx context.Context) (queue.Reading, error) {
	return s.ReadSince(ctx, "")
}

func (s *source) ReadSince(ctx context.Context, checkpoint string) (queue.Reading, error) {
	at := time.Now()
	reading, err := s.read(ctx, at, parseCheckpoint(checkpoint))
	if err != nil {
		// A name may lead to another server by now, so the next read dials anew.
		s.nodes.keepOnly()
		return queue.Reading{}, reach.Reword(err, fmt.Sprintf("reading Redis at %s: %s", s.addr, describe(err, s.secrets)))
	}
	reading.At = at
	return reading, nil
}

// connect finds the masters as they are now, if the login may be sent to them.
func (s *source) connect(ctx context.Context) (*Conn, error) {
	layout, err := s.locator.locate(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.hosts.Allow(layout.masters()...); err != nil {
		return nil, err
	}
	s.nodes.keepOnly(layout.masters()...)
	return &Conn{layout: layout, nodes: s.nodes, asked: map[string]bool{}}, nil
}

func (s *source) read(ctx context.Context, at time.Time, earlier checkpoint) (queue.Reading, error) {
	conn, err := s.connect(ctx)
	if err != nil {
		return queue.Reading{}, err
	}
	conn.At, conn.earlier = at, earlier
	reading, err := s.countAll(ctx, conn)
	if err != nil {
		return queue.Reading{}, err
	}
	servers, err := conn.describeServers(ctx)
	if err != nil {
		return queue.Reading{}, err
	}
	conn.next.Servers = servers
	forgot := conn.forgot || conn.next.lostSince(earlier)
	// The counts may be from just before a loss that the checkpoint is from after.
	// They would vouch for jobs that the next reading then takes for finished.
	if forgot || len(servers) > len(earlier.Servers) {
		if reading, err = s.countAll(ctx, conn); err != nil {
			return queue.Reading{}, err
		}
		conn.next.Servers = servers
		forgot = forgot || conn.forgot || conn.next.lostSince(earlier)
	}
	text, err := json.Marshal(conn.next)
	reading.Checkpoint, reading.Forgot = string(text), forgot
	return reading, err
}

// countAll makes a reading that misses no job, and starts the next checkpoint afresh.
func (s *source) countAll(ctx context.Context, conn *Conn) (queue.Reading, error) {
	conn.next = checkpoint{Counters: map[string]uint64{}}
	first, err := s.count(ctx, conn)
	if err != nil || !conn.split {
		return first, err
	}
	// A job that is handed back moves against the order of a snapshot, and can
	// slip past one that is split. It cannot slip past two.
	second, err := s.count(ctx, conn)
	return greater(first, second), err
}

// greater raises each count of the later reading to that of the earlier.
func greater(earlier, later queue.Reading) queue.Reading {
	later.Waiting = max(earlier.Waiting, later.Waiting)
	if earlier.Running == nil || later.Running == nil {
		later.Running = nil
	} else {
		later.Running = new(max(*earlier.Running, *later.Running))
	}
	if earlier.Holders == nil || later.Holders == nil {
		later.Holders = nil
		return later
	}
	later.Holders = maps.Clone(later.Holders)
	for name, holding := range earlier.Holders {
		if now, listed := later.Holders[name]; !listed || holding.Jobs > now.Jobs {
			later.Holders[name] = holding
		}
	}
	return later
}
