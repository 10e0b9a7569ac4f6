package usage

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/times"
)

const midnight = 20_000 * daySeconds

var pool = &v1alpha1.WorkerPool{ObjectMeta: metav1.ObjectMeta{Name: "render", UID: "u"}}

func running(n int) Counts { return Counts{State: Acting, Nodes: 2, Running: n} }

// cluster counts the writes to a store, and can refuse them.
type cluster struct {
	client.Client
	t      *testing.T
	writes atomic.Int32
	down   atomic.Bool
}

func newCluster(t *testing.T) *cluster {
	return &cluster{Client: fake.NewClientBuilder().Build(), t: t}
}

func (c *cluster) store() Store { return Store{Reader: c, Writer: c, Namespace: "ebbtide"} }

func (c *cluster) Create(ctx context.Context, o client.Object, _ ...client.CreateOption) error {
	if c.down.Load() {
		return errors.New("down")
	}
	c.writes.Add(1)
	return c.Client.Create(ctx, o)
}

func (c *cluster) Update(ctx context.Context, o client.Object, _ ...client.UpdateOption) error {
	c.writes.Add(1)
	return c.Client.Update(ctx, o)
}

func (c *cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *cluster) load() Record {
	c.t.Helper()
	record, skipped, err := c.store().Load(c.t.Context(), pool)
	c.must(errors.Join(append(skipped, err)...))
	return record
}

func (c *cluster) configMaps() []corev1.ConfigMap {
	var list corev1.ConfigMapList
	c.must(c.List(c.t.Context(), &list))
	return list.Items
}

// lead starts a recorder, as a new leader does.
func (c *cluster) lead() (_ *Recorder, stop func()) {
	r := NewRecorder(c.store())
	ctx, cancel := context.WithCancel(c.t.Context())
	go func() { _ = r.Start(ctx) }()
	return r, func() { cancel(); synctest.Wait() }
}

// passes shows a recorder the same counts every five seconds, in virtual time.
func passes(r *Recorder, counts Counts, length time.Duration) {
	for range length / (5 * time.Second) {
		r.Add(pool, Sample{At: time.Now().Unix(), Counts: counts})
		time.Sleep(5 * time.Second)
	}
	r.Add(pool, Sample{At: time.Now().Unix(), Counts: counts})
}

func same(t *testing.T, got, want Record) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestARecordIsWrittenSeldomAndOutlastsItsLeader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, began := newCluster(t), time.Now().Unix()
		first, stop := c.lead()
		passes(first, running(1), 30*time.Minute)
		passes(first, running(3), 32*time.Minute)
		if n := c.writes.Load(); n < 11 || n > 12 {
			t.Errorf("%d writes in 62 minutes", n)
		}
		stop()
		time.Sleep(time.Minute)
		second, stop := c.lead()
		passes(second, running(4), time.Minute)
		stop()
		same(t, c.load(), Record{Until: began + 64*60, Samples: []Sample{
			{At: began, Counts: running(1)}, {At: began + 30*60, Counts: running(3), Arrived: 2}, {At: began + 62*60}, {At: began + 63*60, Counts: running(4)},
		}})
		if owners := c.configMaps()[0].OwnerReferences; len(owners) != 1 || owners[0].UID != pool.UID {
			t.Errorf("its owners are %v", owners)
		}
	})
}

func TestTimeWithNoPassIsAGap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, began := newCluster(t), time.Now().Unix()
		r, stop := c.lead()
		passes(r, running(1), time.Minute)
		time.Sleep(10 * time.Minute)
		passes(r, running(2), time.Minute)
		stop()
		same(t, c.load(), Record{Until: began + 12*60, Samples: []Sample{{At: began, Counts: running(1)}, {At: began + 60}, {At: began + 11*60, Counts: running(2)}}})
	})
}

func TestAnHourIsKeptWhileWritesFailAndAPoolThatIsGoneIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t)
		r, stop := c.lead()
		c.down.Store(true)
		passes(r, running(1), 3*time.Hour)
		c.down.Store(false)
		time.Sleep(2 * time.Hour)
		stop()
		if got := c.load(); times.Seconds(got.Until-got.From()).Round(5*time.Minute) != time.Hour || len(r.unwritten) > 0 {
			t.Errorf("stored %+v, and %d pools are remembered", got, len(r.unwritten))
		}
	})
}

func TestJobsThatComeAndGoWithinASecondAreCounted(t *testing.T) {
	r := NewRecorder(Store{})
	r.Add(pool, Sample{At: midnight, Counts: running(0)})
	for _, n := range []int{2, 0, 1} {
		r.Add(pool, Sample{At: midnight + 1, Counts: running(n)})
	}
	same(t, *r.unwritten[ownerOf(pool)], Record{Until: midnight + 1, Samples: []Sample{{At: midnight, Counts: running(0)}, {At: midnight + 1, Counts: running(1), Arrived: 3}}})
}

func TestAWeekIsKeptAndOlderDaysAreOverwritten(t *testing.T) {
	c := newCluster(t)
	for day := range int64(20) {
		noon := midnight + day*daySeconds + daySeconds/2
		part := Record{Samples: []Sample{{At: noon, Counts: running(int(day))}}, Until: noon + daySeconds}
		// The second write is a retry of one whose answer was lost.
		c.must(errors.Join(c.store().append(t.Context(), ownerOf(pool), part), c.store().append(t.Context(), ownerOf(pool), part)))
	}
	got := c.load()
	if len(c.configMaps()) != days || got.Until-got.From() != 7*daySeconds+daySeconds/2 || len(got.Samples) != 8 || got.Samples[7].Running != 19 {
		t.Errorf("%d ConfigMaps have %+v", len(c.configMaps()), got)
	}

	later := Record{Samples: []Sample{{At: midnight + 100*daySeconds, Counts: running(1)}}, Until: midnight + 100*daySeconds + 60}
	c.must(c.store().append(t.Context(), ownerOf(pool), later))
	same(t, c.load(), later)
}

func TestTheBusiestDayFitsAndKeepsItsSums(t *testing.T) {
	c, random, day := newCluster(t), rand.New(rand.NewPCG(1, 0)), Record{Until: midnight + daySeconds}
	for at := range int64(daySeconds) {
		n := func() int { return random.IntN(maxCount) }
		day.add(Sample{At: midnight + at, Counts: Counts{Acting, n(), n(), n(), n(), n()}, Arrived: 1, BootSeconds: n()})
	}
	c.must(c.store().append(t.Context(), ownerOf(pool), day))
	sums := func(r Record) (nodeSeconds float64, arrived int) {
		for i, s := range r.Samples {
			nodeSeconds, arrived = nodeSeconds+float64(s.Nodes)*float64(r.End(i)-s.At), arrived+s.Arrived
		}
		return nodeSeconds, arrived
	}
	want, _ := sums(day)
	got, arrived := sums(c.load())
	if size := len(c.configMaps()[0].BinaryData[dataKey]); size > 512<<10 || arrived != daySeconds || math.Abs(got/want-1) > 0.02 {
		t.Errorf("%d bytes have %d arrivals, and %.3f of the node-hours", size, arrived, got/want)
	}
}

func TestAChangeTakesAboutSixBytes(t *testing.T) {
	day := Record{Until: midnight + daySeconds}
	for i := range 1000 {
		day.add(Sample{At: midnight + 30*int64(i), Counts: Counts{State: Acting, Nodes: 20, Running: 70 + i%2, Used: (70 + i%2) * WholeNode / 4}, Arrived: i % 2})
	}
	if size := len(encode(day)); size > 6100 {
		t.Errorf("1,000 take %d", size)
	}
}

func TestACorruptDayIsNamedAndThenBegunAgain(t *testing.T) {
	c := newCluster(t)
	c.must(c.store().append(t.Context(), ownerOf(pool), Record{Samples: []Sample{{At: midnight - 60, Counts: running(1)}}, Until: midnight + 60}))
	today := c.configMaps()[0]
	today.BinaryData[dataKey] = slices.Repeat([]byte{0xff}, 20)
	c.must(c.Update(t.Context(), &today))
	if got, skipped, err := c.store().Load(t.Context(), pool); err != nil || got.Until != midnight || len(skipped) != 1 || !strings.Contains(skipped[0].Error(), today.Name) {
		t.Errorf("got %+v, %v, %v", got, skipped, err)
	}
	c.must(c.store().append(t.Context(), ownerOf(pool), Record{Samples: []Sample{{At: midnight + 60, Counts: running(2)}}, Until: midnight + 90}))
	same(t, c.load(), Record{Until: midnight + 90, Samples: []Sample{{At: midnight - 60, Counts: running(1)}, {At: midnight}, {At: midnight + 60, Counts: running(2)}}})
}

func TestRecordsInTwoNamespacesAreNotMixed(t *testing.T) {
	c := newCluster(t)
	for _, namespace := range []string{"a", "b"} {
		c.must(Store{c, c, namespace}.append(t.Context(), ownerOf(pool), Record{Samples: []Sample{{At: midnight, Counts: running(1)}}, Until: midnight + 60}))
	}
	if _, _, err := (Store{Reader: c}).Load(t.Context(), pool); err == nil || !strings.Contains(err.Error(), "--namespace") {
		t.Errorf("got the error %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(encode(Record{Until: midnight + 9, Samples: []Sample{{At: midnight, Counts: running(1)}, {At: midnight + 5, Counts: running(300), Arrived: 299, BootSeconds: 80}}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		if day, err := decode(data); err == nil {
			again, _ := decode(encode(day))
			same(t, again, day)
		}
	})
}
