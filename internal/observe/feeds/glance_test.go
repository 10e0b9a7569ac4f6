package feeds

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/queue"
)

// glancer is a broker whose glances see a change only when it is told to.
type glancer struct {
	reads                 atomic.Int32
	changed, down, forgot atomic.Bool
}

func (*glancer) Close() error { return nil }

func (g *glancer) Unchanged(context.Context) bool { return !g.changed.Load() }

func (g *glancer) Read(context.Context) (queue.Reading, error) {
	if g.reads.Add(1); g.down.Load() {
		return queue.Reading{}, errors.New("down")
	}
	g.changed.Store(false)
	return queue.Reading{At: time.Now(), Forgot: g.forgot.Swap(false)}, nil
}

// glanceAt polls a glancer each second. It returns half a second after the first reading.
func glanceAt(t *testing.T) (*fixture, *glancer) {
	t.Helper()
	f, g := follow(t, &cache{}, polledEvery(time.Second)), &glancer{}
	f.Open = func(v1alpha1.Queue) queue.Source { return g }
	f.state(time.Now())
	time.Sleep(time.Second / 2)
	return f, g
}

func (g *glancer) wantReadsAfter(t *testing.T, d time.Duration, want int32) {
	t.Helper()
	time.Sleep(d)
	synctest.Wait()
	if got := g.reads.Load(); got != want {
		t.Fatalf("there were %d readings, want %d", got, want)
	}
}

func TestGlancesStandInForReadingsAndMakeNoneNewer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		f, g := glanceAt(t)
		g.wantReadsAfter(t, glancesFor-time.Second, 1)
		if state := f.state(time.Now()); state.Err != nil || !state.At.Equal(began) || !state.ReceivedAt.Equal(began) {
			t.Errorf("got %+v, want the first reading with its own times", state)
		}
		g.wantReadsAfter(t, time.Second, 2)
		g.changed.Store(true)
		g.wantReadsAfter(t, time.Second, 3)
	})
}

func TestNoGlanceStandsInForAWantedReading(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, g := glanceAt(t)
		g.wantReadsAfter(t, 10*time.Second, 1)
		f.Want(time.Now().Add(-5 * time.Second))
		g.wantReadsAfter(t, 0, 2)
	})
}

func TestNoGlanceStandsInAfterAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, g := glanceAt(t)
		g.down.Store(true)
		f.Want(time.Now())
		g.wantReadsAfter(t, 0, 2)
		g.wantReadsAfter(t, failurePause, 3)
	})
}

func TestALossSaysWhetherGlancesCameBeforeIt(t *testing.T) {
	for quiet, want := range map[time.Duration]bool{0: false, 5 * time.Second: true} {
		synctest.Test(t, func(t *testing.T) {
			f, g := glanceAt(t)
			g.wantReadsAfter(t, quiet, 1)
			g.forgot.Store(true)
			g.changed.Store(true)
			g.wantReadsAfter(t, time.Second, 2)
			if losses := f.state(time.Now()).Losses; len(losses) != 1 || losses[0].Glanced != want {
				t.Errorf("after %s of quiet, got %+v", quiet, losses)
			}
		})
	}
}
