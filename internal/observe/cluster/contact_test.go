package cluster

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// probed is an API server that counts its lists.
type probed struct {
	client.Reader
	lists atomic.Int32
	down  atomic.Bool
}

func (p *probed) List(context.Context, client.ObjectList, ...client.ListOption) error {
	if p.lists.Add(1); p.down.Load() {
		return errors.New("down")
	}
	return nil
}

func TestChangesStandInForProbesButBeginNoContact(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, began := &probed{}, time.Now()
		c := &Contact{Live: api}
		go func() { _ = c.Start(t.Context()) }()
		for range 60 {
			time.Sleep(probePause / 2)
			c.hear(time.Now())
		}
		if since, inTouch := c.Since(time.Now()); !inTouch || !since.Equal(began) || api.lists.Load() != 1 {
			t.Errorf("in touch: %t, since %s, after %d probes; want one probe and no break", inTouch, since, api.lists.Load())
		}

		api.down.Store(true)
		time.Sleep(probePause)
		synctest.Wait()
		c.hear(time.Now())
		if _, inTouch := c.Since(time.Now()); inTouch {
			t.Error("it is in touch after a probe has failed")
		}
	})
}
