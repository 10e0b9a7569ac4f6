package status

import (
	"cmp"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/observe/cluster"
)

func TestAChangeIsWrittenAsSoonAsItMatters(t *testing.T) {
	type status = v1alpha1.WorkerPoolStatus
	jobEnds := func(s *status) {
		s.Queues[0].Running, s.Nodes[0].Jobs, s.Decision, s.Conditions[0].Message = new(int64(1)), 1, "1 node short", "1 node short"
	}
	for name, tt := range map[string]struct {
		nodes  int
		change func(*status)
		after  time.Duration
	}{
		"an answer":                 {1000, func(s *status) { s.Refreshed = "a" }, 0},
		"a launch":                  {1000, func(s *status) { s.Launched = []string{"i-1"} }, writePause},
		"a doubt":                   {1000, func(s *status) { s.ForgottenJobs = &v1alpha1.ForgottenJobs{} }, writePause},
		"a condition's reason":      {1000, func(s *status) { s.Conditions[1].Reason = "ShieldOff" }, writePause},
		"a queue's failure":         {1000, func(s *status) { s.Queues[0].Error = "refused" }, writePause},
		"a job's end in a few":      {10, jobEnds, writePause},
		"a job's end in a thousand": {1000, jobEnds, 10 * time.Second},
		"a checkpoint":              {10, func(s *status) { s.Queues[0].Checkpoint = "b" }, Heartbeat},
	} {
		t.Run(name, func(t *testing.T) {
			pool := &v1alpha1.WorkerPool{ObjectMeta: metav1.ObjectMeta{Name: "render"}}
			w := Writer{Client: fake.NewClientBuilder().WithScheme(cluster.Scheme()).WithObjects(pool).WithStatusSubresource(pool).Build()}
			began := time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)
			writes := func(s *status, after time.Duration) bool {
				written, err := w.Write(t.Context(), pool, s, nil, began.Add(after))
				if err != nil {
					t.Fatal(err)
				}
				pool = cmp.Or(written, pool)
				return written != nil
			}
			writes(&status{
				Queues: make([]v1alpha1.QueueStatus, 1), Nodes: make([]v1alpha1.NodeStatus, tt.nodes),
				Conditions: []metav1.Condition{{Type: v1alpha1.ConditionReady}, {Type: v1alpha1.ConditionJobsAtRisk}, {Type: v1alpha1.ConditionJobsOverdue}, {Type: v1alpha1.ConditionNodesUnused}},
			}, 0)
			changed := pool.Status.DeepCopy()
			tt.change(changed)
			if tt.after > 0 && writes(changed, tt.after-time.Millisecond) {
				t.Errorf("it was written before %s", tt.after)
			}
			if owed := tt.after > 0 && tt.after < Heartbeat; owed && !w.DueAt.Equal(began.Add(tt.after)) {
				t.Errorf("it is due at %s, want %s after %s", w.DueAt, tt.after, began)
			}
			if !writes(changed, tt.after) || !w.DueAt.IsZero() {
				t.Errorf("it is still owed after %s", tt.after)
			}
		})
	}
}
