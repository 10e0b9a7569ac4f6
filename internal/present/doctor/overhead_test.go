package doctor

import "testing"

func TestTheOverheadIsThatOfTheScarcestResource(t *testing.T) {
	machine := func(more func(*scene)) func(*scene) {
		return func(s *scene) {
			set(s.node, `{status: {capacity: {cpu: 4500m, memory: 18Gi, pods: 110}}}`)
			s.addAgent("logs", `{containers: [{name: agent, resources: {requests: {cpu: 100m, memory: 1Gi}}}]}`)
			more(s)
		}
	}
	try(t, "overhead",
		scenario{"CPU", machine(func(*scene) {}), Pass, "--node-overhead 0.30 with simulate and report: on the median node, n1, the kubelet reserves 500m of cpu and DaemonSets request 100m"},
		scenario{"memory", machine(func(s *scene) { set(&s.pod.Containers[0], `{resources: {requests: {cpu: 100m}}}`) }), Pass, "--node-overhead 0.75 "},
		scenario{"two jobs a worker", machine(func(s *scene) { s.pool.Spec.Workers.JobsPerWorker = new(int32(2)) }), Pass, "--node-overhead 0.60 "},
	)
}
