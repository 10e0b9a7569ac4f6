package cluster

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	probePause   = time.Second
	probeTimeout = 5 * time.Second
	// silenceLimit also catches a process that was frozen, and saw no failure.
	silenceLimit = probePause + probeTimeout + time.Second
)

// Contact tells whether the API server is within reach. A cache that has lost
// its watch goes on answering, with no sign that its answers are old.
type Contact struct {
	// Live reads from the API server.
	Live client.Reader

	mu          sync.Mutex
	since, last time.Time
	// due starts the next probe. It is set before the first contact.
	due *time.Timer
}

// Since returns when the present unbroken contact began, or false if there is none.
func (c *Contact) Since(now time.Time) (time.Time, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.since, now.Sub(c.last) <= silenceLimit
}

// Start probes until the context ends. It makes Contact a manager.Runnable.
func (c *Contact) Start(ctx context.Context) error {
	c.due = time.NewTimer(0)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-c.due.C:
			c.probe(ctx)
			c.due.Reset(probePause)
		}
	}
}

// Listen lets changes to Nodes stand in for probes, since they show that the watch itself is live.
// The heartbeats of a large cluster come several times a second.
func (c *Contact) Listen(ctx context.Context, watches cache.Cache) error {
	return OnChange(ctx, watches, &corev1.Node{}, func(before, after *corev1.Node) {
		if before != nil && after != nil && before.ResourceVersion != after.ResourceVersion {
			c.hear(time.Now())
		}
	})
}

// hear extends a contact and never begins one, since the change may have been on its way for long.
func (c *Contact) hear(now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now.Sub(c.last) <= silenceLimit {
		c.last = now
		c.due.Reset(probePause)
	}
}

func (c *Contact) probe(ctx context.Context) {
	probeCtx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("NodeList"))
	err := c.Live.List(probeCtx, list, client.Limit(1))

	now := time.Now()
	_, unbroken := c.Since(now)
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case err != nil:
		if unbroken && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "The API server is out of reach; changing nothing until it is back")
		}
		c.last = time.Time{}
	case unbroken:
		c.last = now
	default:
		c.since, c.last = now, now
	}
}
