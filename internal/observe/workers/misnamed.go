package workers

import (
	"fmt"
	"slices"

	"github.com/ebbtide-io/ebbtide/internal/observe/feeds"
)

// misnamed says why a queue's holders cannot be believed, if a user's query or
// sender gives its jobs to pods outside the workload and names no worker at all.
// Such a pod may be the exporter or the dispatcher that stands for the workers.
func misnamed(q feeds.State, holders placed) string {
	if q.HoldersFrom == "" || len(holders.ours) > 0 || slices.ContainsFunc(holders.others, func(h otherHolder) bool { return h.kind != outsider }) {
		return ""
	}
	suspect := slices.IndexFunc(holders.others, func(h otherHolder) bool { return h.Jobs > 0 && !h.ignored })
	if suspect < 0 {
		return ""
	}
	return fmt.Sprintf("in queue %s, %s names %.80q and none of the pool's workers, so any worker may be busy: "+
		"make it name the pod that runs each job, or list that holder in workers.busyFrom.queue.ignoreHolders if it runs the jobs itself",
		q.Name, q.HoldersFrom, holders.others[suspect].name)
}
