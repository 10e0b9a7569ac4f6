package e2e

import (
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/test/sandbox"
	"github.com/ebbtide-io/ebbtide/test/sandbox/sandboxtest"
	"github.com/ebbtide-io/ebbtide/test/sandbox/worker"
)

// badBroker answers whatever it is sent with the same reply, or with silence,
// and counts the connections that are open.
func badBroker(t *testing.T, reply string) (url string, open *atomic.Int32) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	open = new(atomic.Int32)
	serve := func(conn net.Conn) {
		open.Add(1)
		defer open.Add(-1)
		defer conn.Close()
		for buffer := make([]byte, 4096); ; {
			if _, err := conn.Read(buffer); err != nil || reply == hangUp {
				return
			}
			_, _ = conn.Write([]byte(reply))
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serve(conn)
		}
	}()
	return "redis://" + listener.Addr().String(), open
}

const hangUp = "hang up"

func TestQ1ABrokerThatMisbehavesHoldsTheSize(t *testing.T) {
	t.Parallel()
	for name, reply := range map[string]string{
		"it hangs up":           hangUp,
		"it is silent":          "",
		"it wants a password":   "-NOAUTH Authentication required.\r\n",
		"it is a web server":    "HTTP/1.1 500 Internal Server Error\r\n\r\n",
		"it answers nothing":    "*0\r\n",
		"it answers NaN":        ",nan\r\n",
		"it answers a negative": ":-1\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			p := newPool(t, config{Nodes: 2})
			url, open := badBroker(t, reply)
			good := p.spec().Queues[0].RedisStream.URL
			p.spec().Queues[0].RedisStream.URL = url
			p.apply()
			p.reports(v1alpha1.ConditionQueuesReady, metav1.ConditionFalse, "queue jobs is unknown: reading Redis at 127.0.0.1")
			p.untouched()
			p.Eventually("connections do not pile up", func() bool { return open.Load() <= 1 })

			p.edit(func(s *v1alpha1.WorkerPoolSpec) { s.Queues[0].RedisStream.URL = good })
			p.reaches(0)
			p.Eventually("no connection is left", func() bool { return open.Load() == 0 })
		})
	}
}

func TestQ1AnUnknownQueueStopsShrinkingButNotGrowth(t *testing.T) {
	// With no pod on them, these nodes would be idle beyond doubt.
	p := newPool(t, config{Nodes: 1, Workload: sandbox.PodPerJob})
	misspelt := *p.spec().Queues[0].DeepCopy()
	misspelt.Name, misspelt.RedisStream.Group = "misspelt", "wrokers"
	p.spec().Queues = append(p.spec().Queues, misspelt)
	p.apply()
	p.reports(v1alpha1.ConditionReady, metav1.ConditionFalse, `no consumer group "wrokers"`)
	p.untouched()

	p.Must(p.Enqueue(2, sandbox.Held))
	p.running(2)
	p.FinishJobs()
	p.untouched()
}

func TestABrokersPasswordComesFromASecretAndReachesNoLogOrStatus(t *testing.T) {
	const password = "swordfish-in-a-url"
	p := newPool(t, config{Nodes: 1})
	stream := p.spec().Queues[0].RedisStream
	good := stream.URL
	stream.URL, stream.URLFrom = "", &v1alpha1.SecretKey{Name: p.Name, Key: "url"}
	p.apply()
	p.reports(v1alpha1.ConditionQueuesReady, metav1.ConditionFalse, "there is no Secret "+p.Name)

	secret := sandbox.LoopbackSecret(p.Name, map[string]string{"url": strings.Replace(good, "://", "://nobody:"+password+"@", 1)})
	p.Must(p.Sandbox.Client.Create(t.Context(), secret))
	p.reports(v1alpha1.ConditionQueuesReady, metav1.ConditionFalse, "WRONGPASS")
	status, err := yaml.Marshal(p.Status())
	p.Must(err)
	if strings.Contains(string(status)+p.Sandbox.Controller.Logs(), password) {
		t.Error("the password is in status or in the log")
	}

	secret.StringData = map[string]string{"url": good + "\n"}
	p.Must(p.Sandbox.Client.Update(t.Context(), secret))
	p.reaches(0)
}

func TestQ2JobsInFlightAreDemand(t *testing.T) {
	p := newPool(t, config{Nodes: 3, OnSIGTERM: worker.Die})
	p.occupy(1, 2, 3)
	p.apply()
	p.reaches(3)
	p.untouched()
	p.Must(p.Enqueue(1, sandbox.Held))
	p.running(4)
	same(t, "sizes asked for", p.sizes(), 4)
}

func TestQ2BusyWorkersOutweighABrokerThatSaysZero(t *testing.T) {
	p := newPool(t, config{Nodes: 4, OnSIGTERM: worker.Die})
	post := p.pushed(time.Hour)
	reading := fmt.Sprintf(`{"waiting": 0, "running": 0, "busy": [%q, "celery@%s", "%s:12:ab"]}`, p.occupy(1), p.occupy(2), p.occupy(4))
	p.apply()
	post(reading)
	// The worker is evicted only on a reading that was taken after the fence.
	p.says(3, "waiting for the next reading")
	p.Eventually("the idle node goes", func() bool {
		post(reading)
		return len(p.LiveNodes()) == 3
	})
	p.onlyLeft(1, 2, 4)
	p.holds(3)
	same(t, "running", []int64{p.Status().Jobs.Running}, 3)
}

func TestAPostedLengthGrowsThePoolInOneStepAndGoesStale(t *testing.T) {
	p := newPool(t, config{Workload: sandbox.PodPerJob, JobsPerNode: 4})
	post := p.pushed(time.Hour)
	p.apply()
	p.reports(v1alpha1.ConditionQueuesReady, metav1.ConditionFalse, "nothing has been posted")
	post(`{"waiting": 9, "running": 3}`)
	p.reaches(3)
	same(t, "sizes asked for", p.sizes(), 3)

	p.edit(func(s *v1alpha1.WorkerPoolSpec) { s.Queues[0].Webhook.StaleAfter = sandbox.Duration(time.Second) })
	p.reports(v1alpha1.ConditionQueuesReady, metav1.ConditionFalse, "is stale")
	p.untouched()
}

func TestWithoutBusyFromNoWorkerIsIdleWhileAnyJobRuns(t *testing.T) {
	p := newPool(t, config{Nodes: 2, OnSIGTERM: worker.Die})
	p.spec().Workers.BusyFrom = nil
	p.occupy(1)
	p.apply()
	p.says(2, "without workers.busyFrom")
	p.untouched()
	p.FinishJobs()
	p.reaches(0)
}

func TestAHolderThatMatchesNoPodKeepsEveryNodeUntilItIsIgnored(t *testing.T) {
	p := newPool(t, config{Nodes: 2})
	p.Queue.SetIntake("", false)
	p.Must(p.Enqueue(1, sandbox.Held))
	p.Must(p.Sandbox.Redis.Client.XReadGroup(t.Context(), &redis.XReadGroupArgs{
		Group: worker.Group, Consumer: "laptop-7", Streams: []string{p.Queue.Stream, ">"}, Block: -1,
	}).Err())
	p.apply()
	p.reports(v1alpha1.ConditionWorkersReady, metav1.ConditionFalse, "laptop-7")
	same(t, "unknown holders", p.Status().UnknownHolders, "laptop-7")
	p.untouched()

	p.edit(func(s *v1alpha1.WorkerPoolSpec) { s.Workers.BusyFrom.Queue.IgnoreHolders = []string{"laptop-*"} })
	p.reaches(0)
}

// A claim changes none of the counts at which ebbtide glances while a stream has many holders.
func TestAWorkerThatClaimsAJobOfABusyStreamKeepsItsNode(t *testing.T) {
	const holders = 120
	p := newPool(t, config{Nodes: 1})
	p.spec().MinNodes, p.spec().Workers.BusyFrom.Queue.IgnoreHolders = 1, []string{"laptop-*"}
	p.spec().Workers.FinishesOnSIGTERM, p.spec().Workers.JobsAreRetried = false, true
	p.Queue.SetIntake("", false)
	p.Must(p.Enqueue(holders, sandbox.Held))
	broker, entry := p.Sandbox.Redis.Client, ""
	for i := range holders {
		taken, err := broker.XReadGroup(t.Context(), &redis.XReadGroupArgs{
			Group: worker.Group, Consumer: fmt.Sprint("laptop-", i), Streams: []string{p.Queue.Stream, ">"}, Count: 1, Block: -1,
		}).Result()
		p.Must(err)
		entry = taken[0].Messages[0].ID
	}
	p.apply()
	p.ready()

	claimant := p.ReadyWorkers()[0].Name
	p.Must(broker.XClaimJustID(t.Context(), &redis.XClaimArgs{Stream: p.Queue.Stream, Group: worker.Group, Consumer: claimant, Messages: []string{entry}}).Err())
	p.edit(func(s *v1alpha1.WorkerPoolSpec) { s.MinNodes = 0 })
	p.counts(0, 1)
	p.holds(1)
	same(t, "the graces that the worker was given", p.graces(claimant))

	p.Must(broker.XAck(t.Context(), p.Queue.Stream, worker.Group, entry).Err())
	p.reaches(0)
}

func TestNoNodeIsBoughtForAJobThatHasEndedSinceTheLastReading(t *testing.T) {
	p := newPool(t, config{Nodes: 1})
	p.spec().Workers.FinishesOnSIGTERM = true
	post, busy := p.pushed(time.Hour), p.occupy(1)
	p.apply()
	post(`{"waiting": 0, "running": 1, "busy": ["` + busy + `"]}`)
	p.says(1, "running 1 job")
	p.scaleDown(1, "--to", "0", "--wait-for-jobs", "--yes", "--timeout", "1s")
	p.says(1, "to exit")
	p.FinishJobs()
	p.reaches(0)
	p.holds(0)
	same(t, "sizes asked for", p.sizes())

	post(`{"waiting": 1, "busy": []}`)
	p.reaches(1)
}

func TestAQueuesUsefulConcurrencyCapsItsDemand(t *testing.T) {
	p := newPool(t, config{})
	p.spec().Queues[0].MaxConcurrency = new(int32(2))
	p.Must(p.Enqueue(9, sandbox.Held))
	p.apply()
	p.running(2)
	p.holds(2)
}

func TestPodsAreAQueue(t *testing.T) {
	p := newPool(t, config{Workload: sandbox.PodPerJob, JobsPerNode: 2})
	p.spec().Queues = []v1alpha1.Queue{{Name: "pods", Pods: &v1alpha1.Pods{MatchLabels: p.spec().Workers.PodPerJob.Labels()}}}
	p.Must(p.Enqueue(3, sandbox.Held))
	p.apply()
	p.running(3)
	p.Eventually("the queue counts them as running", func() bool {
		q := p.Status().Queues[0]
		return q.Running != nil && *q.Running == 3 && *q.Waiting == 0
	})
	p.FinishJobs()
	p.reaches(0)
	same(t, "sizes asked for", p.sizes(), 2)
}

func TestAPausedQueueBuysNoNodeAndStatusSaysWhy(t *testing.T) {
	t.Parallel()
	broker := sandboxtest.Redis(t)
	p := poolIn(t, sandboxtest.Shared(t), config{})
	p.Must(broker.Client.Set(t.Context(), "rq:suspended", 1, 0).Err())
	p.Must(broker.Client.RPush(t.Context(), "rq:queue:default", "a", "b").Err())
	p.Must(broker.Client.SAdd(t.Context(), "rq:queues", "rq:queue:default").Err())
	spec := p.spec()
	spec.MaxNodes, spec.Queues[0].RedisStream = 1, nil
	spec.Queues[0].RQ = &v1alpha1.RQ{Redis: v1alpha1.Redis{Connection: v1alpha1.Connection{URL: broker.URL() + "/0?socket_timeout=5"}}}
	p.apply()
	p.Eventually("status has the paused jobs", func() bool {
		queues := p.Status().Queues
		return len(queues) == 1 && queues[0].PausedJobs == 2
	})
	p.holds(0)
	p.ebbtide(0, "status", p.Name).has("jobs: 0 waiting, 0 running; 2 more held back, because RQ is suspended")

	p.Must(broker.Client.Del(t.Context(), "rq:suspended").Err())
	p.reaches(1)
}
