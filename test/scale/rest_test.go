package scale

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ebbtide-io/ebbtide/test/sandbox/apiproxy"
	"github.com/ebbtide-io/ebbtide/test/sandbox/process"
	"github.com/ebbtide-io/ebbtide/test/sandbox/runner"
)

const (
	// warmUp lets a pool come to its longest pause, and the runtime give back what the first lists took.
	warmUp = 2 * time.Minute
	// window is long enough for the runtime's periodic garbage collection.
	window = 2 * time.Minute
	// heartbeat is how often a kubelet reports a status that has not changed.
	heartbeat = 5 * time.Minute
	mib       = 1 << 20
)

var profiles = flag.String("profiles", "", "a directory for the controller's profiles, which add to what BenchmarkAtRest measures")

// BenchmarkAtRest measures the leader of a cluster in which every slot has a job
// and nothing changes but the Nodes' heartbeats.
func BenchmarkAtRest(b *testing.B) {
	for _, size := range []struct{ nodes, pools int }{{1000, 1}, {500, 5}, {5000, 50}} {
		b.Run(fmt.Sprintf("nodes=%d/pools=%d", size.nodes, size.pools), func(b *testing.B) {
			f := newFleet(b, size.pools, size.nodes)
			ports, err := process.FreePorts(1)
			f.must(err)
			pprof := "0"
			if *profiles != "" {
				pprof = process.Loopback(ports[0])
			}
			controller, err := f.NewController(runner.Options{LeaderElect: true, Args: []string{"--pprof-bind-address", pprof}})
			f.must(err)
			f.must(controller.Start(b.Context()))
			f.awaitRest()
			time.Sleep(warmUp)
			profiled := make(chan error, 1)
			go func() { profiled <- f.profile(pprof, size.nodes) }()
			for b.Loop() {
				f.measure(controller)
			}
			f.must(<-profiled)
		})
	}
}

func (f *fleet) measure(controller *runner.Controller) {
	usage := func() process.Usage {
		used, err := controller.Usage()
		f.must(err)
		return used
	}
	before, written := usage(), len(f.Proxy.Writes(apiproxy.Everything))
	var resident, private uint64
	var nodes corev1.NodeList
	f.must(f.Client.List(f.b.Context(), &nodes))
	began, reported := time.Now(), 0
	for time.Since(began) < window {
		time.Sleep(100 * time.Millisecond)
		for ; reported < len(nodes.Items)*int(time.Since(began))/int(heartbeat); reported++ {
			f.beat(&nodes.Items[reported])
		}
		now := usage()
		resident, private = max(resident, now.Resident), max(private, now.Private)
	}
	after, reports, records := usage(), 0, 0
	for _, write := range f.Proxy.Writes(apiproxy.Everything)[written:] {
		switch {
		case apiproxy.On("workerpools/status")(write):
			reports++
		case apiproxy.On("configmaps").Writing("ebbtide.usage-")(write) && records < len(f.pools):
			// A pool's usage is stored every five minutes, and so once in the window at most.
			records++
		case !apiproxy.On("leases")(write):
			f.b.Errorf("a write at rest: %s", write)
		}
	}
	status, err := json.Marshal(f.pools[0].Status())
	f.must(err)

	f.b.ReportMetric(0, "ns/op")
	f.b.ReportMetric(float64(resident)/mib, "resident-MiB")
	f.b.ReportMetric(float64(private)/mib, "private-MiB")
	f.b.ReportMetric(float64(after.Peak)/mib, "peak-MiB")
	f.b.ReportMetric((after.CPU-before.CPU).Seconds()/window.Minutes(), "CPU-s/min")
	f.b.ReportMetric(float64(reports)/window.Minutes()/float64(len(f.pools)), "status-writes/min/pool")
	f.b.ReportMetric(float64(len(status))/1024, "status-KiB")
}

// profile covers one window, if profiles are asked for.
func (f *fleet) profile(address string, nodes int) error {
	if *profiles == "" {
		return nil
	}
	cpu := f.save(address, fmt.Sprintf("profile?seconds=%.0f", window.Seconds()), fmt.Sprintf("cpu-%d.pprof", nodes))
	return errors.Join(cpu, f.save(address, "heap?gc=1", fmt.Sprintf("heap-%d.pprof", nodes)))
}

func (f *fleet) save(address, profile, file string) error {
	request, err := http.NewRequestWithContext(f.b.Context(), http.MethodGet, "http://"+address+"/debug/pprof/"+profile, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return errors.Join(err, os.WriteFile(filepath.Join(*profiles, file), data, 0o600))
}

func (f *fleet) beat(node *corev1.Node) {
	for i := range node.Status.Conditions {
		node.Status.Conditions[i].LastHeartbeatTime = metav1.Now()
	}
	f.must(f.Client.Status().Update(f.b.Context(), node))
}
