package cloud

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/providers"
)

var render = []v1alpha1.NodeGroup{{AWS: &v1alpha1.AWSGroup{AutoScalingGroup: "render", Region: "us-east-1"}}}

// fake is a provider that can only be read, and a subscriber.
type fake struct {
	providers.Provider
	began time.Time

	mu       sync.Mutex
	group    providers.Group
	buildErr error
	readErr  error
	seconds  []float64
	changes  []Change
}

func (f *fake) Describe(context.Context) (providers.Group, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.seconds = append(f.seconds, time.Since(f.began).Seconds())
	return f.group, f.readErr
}

func (f *fake) locked(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

func (f *fake) wantReadsAt(t *testing.T, seconds ...float64) {
	t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Equal(f.seconds, seconds) {
		t.Errorf("reads began at %v s, want %v", f.seconds, seconds)
	}
}

// watch has the user "pool" use one group, which the fake serves.
func watch(t *testing.T, f *fake) (*Registry, *Group) {
	t.Helper()
	f.began = time.Now()
	r := NewRegistry(func(context.Context, v1alpha1.NodeGroup) (providers.Provider, error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		return f, f.buildErr
	})
	r.Subscribe(func(c Change) { f.locked(func() { f.changes = append(f.changes, c) }) })
	group := r.Use("pool", render)[0]
	t.Cleanup(func() { r.Use("pool", nil) })
	synctest.Wait()
	return r, group
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func groupOf(instances ...providers.Instance) providers.Group {
	return providers.Group{Size: len(instances), Instances: instances}
}

func running(id, name string) providers.Instance {
	return providers.Instance{ID: id, Name: name, State: providers.Running}
}

func TestPace(t *testing.T) {
	tests := []struct {
		name    string
		fake    *fake
		during  time.Duration
		seconds []float64
	}{
		{"a quiet group is read four times a minute", &fake{}, 50 * time.Second, []float64{0, 15, 30, 45}},
		{"one with unfilled capacity more often", &fake{group: providers.Group{Size: 1, Unfilled: 1}}, 5 * time.Second, []float64{0, 2, 4}},
		{"as is one that is launching", &fake{group: groupOf(providers.Instance{State: providers.Launching})}, 5 * time.Second, []float64{0, 2, 4}},
		{
			"a change that drags on is watched less closely", &fake{group: providers.Group{Busy: "upgrading"}},
			16 * time.Second, []float64{0, 2, 4, 6, 8, 10, 12.5, 15.625},
		},
		{
			"a large one less often, the longer it stays the same", &fake{group: groupOf(slices.Repeat([]providers.Instance{running("a", "a")}, 2000)...)},
			200 * time.Second, []float64{0, 15, 30, 60, 120, 180},
		},
		{"a provider can slow the pace", &fake{group: providers.Group{Pace: time.Minute}}, 150 * time.Second, []float64{0, 60, 120}},
		{"failures back off", &fake{readErr: errors.New("down")}, 100 * time.Second, []float64{0, 1, 3, 7, 15, 31, 61, 91}},
		{
			"the cloud's hint is obeyed", &fake{readErr: &providers.ThrottledError{RetryAfter: time.Minute, Err: errors.New("slow down")}},
			150 * time.Second, []float64{0, 60, 120},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				watch(t, tt.fake)
				pass(tt.during)
				tt.fake.wantReadsAt(t, tt.seconds...)
			})
		})
	}
}

func TestRefreshSoonBringsTheNextReadForward(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fake{}
		r, _ := watch(t, f)
		pass(3 * time.Second)
		r.RefreshSoon()
		pass(5 * time.Second)
		f.wantReadsAt(t, 0, 3)
	})
}

func TestUsersShareOneStreamOfReadsWhichEndsWithTheLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fake{group: groupOf(running("1", "a"))}
		r, _ := watch(t, f)
		r.Use("labeler", render)
		if got := slices.Sorted(slices.Values(r.UsersOf("a"))); !slices.Equal(got, []string{"labeler", "pool"}) || r.UsersOf("b") != nil {
			t.Errorf("a member's users are %q and a stranger's %q", got, r.UsersOf("b"))
		}
		r.Use("pool", nil)
		pass(20 * time.Second)
		r.Use("labeler", nil)
		pass(time.Minute)
		f.wantReadsAt(t, 0, 15)
	})
}

func TestSubscribersHearOfChangesOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fake{group: groupOf(running("1", "a"), running("2", "b"))}
		watch(t, f)
		pass(time.Minute)
		f.locked(func() { f.group = groupOf(running("1", "a"), running("3", "b"), running("4", "c")) })
		pass(time.Minute)
		f.locked(func() { f.readErr = errors.New("down") })
		pass(time.Minute)

		// A name that another instance has taken is an arrival.
		want := [][]string{{"a", "b"}, {"b", "c"}, nil}
		if !slices.EqualFunc(f.changes, want, func(c Change, arrived []string) bool {
			return slices.Equal(c.Arrived, arrived) && slices.Equal(c.Users, []string{"pool"})
		}) {
			t.Errorf("changes = %+v, want arrivals %q", f.changes, want)
		}
	})
}

func TestAWriteIsFollowedByAReadEvenWhenItFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fake{group: groupOf(running("1", "a"))}
		_, group := watch(t, f)
		after, err := group.Write(t.Context(), func(ctx context.Context, _ providers.Provider) error {
			f.locked(func() { f.group = groupOf(providers.Instance{ID: "1", Name: "a", State: providers.Terminating}) })
			<-ctx.Done()
			return ctx.Err()
		})
		if !errors.Is(err, context.DeadlineExceeded) || after.Err != nil {
			t.Fatalf("the write gave %v and the read %v, want a timeout and success", err, after.Err)
		}
		if after.Value.Holds("1") || after.Started != time.Now() {
			t.Errorf("the snapshot %+v is from before the write ended", after)
		}
	})
}

func TestASlowWriteSucceedsAndFailsNoRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &oneCallAtATime{turn: make(chan struct{}, 1)}
		r := NewRegistry(func(context.Context, v1alpha1.NodeGroup) (providers.Provider, error) { return f, nil })
		r.Subscribe(func(Change) {
			if err := r.Latest(render[0]).Err; err != nil {
				t.Errorf("a read failed: %v", err)
			}
		})
		group := r.Use("pool", render)[0]
		defer r.Use("pool", nil)
		pass(quietPause - time.Second)
		// A slow read, a wait for the budget, and a PUT.
		if _, err := group.Write(t.Context(), func(ctx context.Context, _ providers.Provider) error {
			return f.call(ctx, (9+3+9)*time.Second)
		}); err != nil {
			t.Errorf("the write failed: %v", err)
		}
	})
}

// oneCallAtATime makes a read wait for a write, as the adapters of GKE and AKS do.
type oneCallAtATime struct {
	providers.Provider
	turn chan struct{}
}

func (p *oneCallAtATime) Describe(ctx context.Context) (providers.Group, error) {
	return providers.Group{}, p.call(ctx, 0)
}

func (p *oneCallAtATime) call(ctx context.Context, takes time.Duration) error {
	select {
	case p.turn <- struct{}{}:
		time.Sleep(takes)
		<-p.turn
	case <-ctx.Done():
	}
	return ctx.Err()
}

func TestAProviderThatCannotBeBuiltIsReportedAndTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broken := errors.New("no such profile")
		f := &fake{buildErr: broken, group: groupOf(running("1", "a"))}
		_, group := watch(t, f)
		last, err := group.Write(t.Context(), func(context.Context, providers.Provider) error { return nil })
		if !errors.Is(err, broken) || !errors.Is(last.Err, broken) || last.Known {
			t.Errorf("the write gave %v and the snapshot is %+v, want the builder's error in both", err, last)
		}
		f.locked(func() { f.buildErr = nil })
		pass(time.Second)
		if last := group.Latest(); last.Err != nil || !last.Value.Holds("1") {
			t.Errorf("after recovering, the snapshot is %+v", last)
		}
	})
}

func TestEarlyReadsDoNotRaiseAQuietGroupsRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fake{}
		r, _ := watch(t, f)
		for range 60 {
			pass(time.Second)
			r.RefreshSoon()
		}
		synctest.Wait()
		f.wantReadsAt(t, 0, 1, 2, 15, 30, 45, 60)
	})
}

func TestAnEditOfHowAGroupIsReachedTakesEffect(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _ := watch(t, &fake{})
		withRole := func(name string) *Group {
			spec := *render[0].DeepCopy()
			spec.AWS.RoleARN = "arn:aws:iam::123456789012:role/" + name
			return r.Use("pool", []v1alpha1.NodeGroup{spec})[0]
		}
		if misspelt, right := withRole("scalr"), withRole("scaler"); misspelt == right || misspelt.Name != right.Name {
			t.Errorf("got %p named %s and %p named %s, want a new reader of the same group", misspelt, misspelt.Name, right, right.Name)
		}
	})
}

func TestACostlyGroupIsNotReadEarlyForAnotherGroupsInstance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		quiet, growing := &fake{group: providers.Group{Pace: time.Hour}, began: time.Now()}, &fake{group: providers.Group{Unfilled: 1}}
		r := NewRegistry(func(_ context.Context, spec v1alpha1.NodeGroup) (providers.Provider, error) {
			if spec.AWS == nil {
				return growing, nil
			}
			return quiet, nil
		})
		r.Use("pool", append([]v1alpha1.NodeGroup{{}}, render...))
		defer r.Use("pool", nil)
		pass(time.Minute)
		r.RefreshSoon()
		pass(9 * time.Minute)
		// By now the other group is only stuck.
		r.RefreshSoon()
		synctest.Wait()
		quiet.wantReadsAt(t, 0, 600)
	})
}
