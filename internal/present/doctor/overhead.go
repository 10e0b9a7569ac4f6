package doctor

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ebbtide-io/ebbtide/internal/observe/fit"
	"github.com/ebbtide-io/ebbtide/internal/words"
)

// checkOverhead gives the --node-overhead of simulate and report, for the median node. It does not
// apply to workers that request nothing, since a slot then has no size.
func checkOverhead(f *facts) findings {
	all := fit.Overheads(f.memberNodes(), only(f.pods, func(pod *corev1.Pod) bool { return !f.workload.Owns(pod) }), f.specimen)
	if len(all) == 0 {
		return nil
	}
	slices.SortFunc(all, func(a, b fit.Overhead) int {
		return cmp.Or(cmp.Compare(a.Pods(), b.Pods()), cmp.Compare(a.Node, b.Node))
	})
	o := all[len(all)/2]
	return pass("use --node-overhead %.2f with simulate and report: on the median node, %s, the kubelet reserves %s of %s and DaemonSets request %s, where a worker of %s requests %s",
		o.Pods()*float64(f.workload.JobsEach()), o.Node, &o.Reserved, o.Resource, &o.Agents, words.Count(f.workload.JobsEach(), "slot"), &o.Each)
}
