package workers

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/ebbtide-io/ebbtide/internal/observe/pods"
	"github.com/ebbtide-io/ebbtide/queue"
)

// maxHolderWords bounds the work of matching. A longer holder matches nothing.
const maxHolderWords = 32

// holderKind is what a broker's name for a job's holder turns out to mean.
type holderKind int

const (
	// stranger could be any worker, under a name that ebbtide cannot place.
	stranger holderKind = iota
	// worker is a live pod of the workload.
	worker
	// outsider is somebody else's consumer of the same queue.
	outsider
	// dead was a pod of the workload, so its jobs will be handed out again.
	dead
)

// Outside reports whether a pod that is no worker goes by this name or IP.
type Outside func(nameOrIP string) bool

// matcher places holders. A wrong "outsider" or "dead" would make a busy worker
// look idle, so those two are matched strictly, and workers loosely and first.
type matcher struct {
	workers  workerIndex
	outside  Outside
	ignored  *regexp.Regexp
	formerly *regexp.Regexp
}

// workerIndex has the workers that have not finished, by name and by IP.
type workerIndex map[string][]*corev1.Pod

func indexWorkers(workers []*corev1.Pod) workerIndex {
	index := make(workerIndex, 2*len(workers))
	for i, pod := range workers {
		if pods.Finished(pod) {
			continue
		}
		add := func(key string) {
			if index[key] == nil {
				// Nearly every key has one worker, and this allocates nothing.
				index[key] = workers[i : i+1 : i+1]
			} else {
				index[key] = append(index[key], pod)
			}
		}
		add(pod.Name)
		for _, ip := range pod.Status.PodIPs {
			add(ip.IP)
		}
	}
	return index
}

// namedBy returns the workers that a holder names, if any.
func (index workerIndex) namedBy(holder string) (named []*corev1.Pod) {
	if exact := index[holder]; exact != nil {
		return exact
	}
	for _, part := range parts(holder, isAlphanumeric) {
		for _, pod := range index[part] {
			if !slices.Contains(named, pod) {
				named = append(named, pod)
			}
		}
	}
	return named
}

// IsOutsider reports whether a holder that goes by this name or IP is sure to be
// the pod, and not a worker. A name that a person chose, such as worker-0, may be
// in use in any other namespace, and by the workers themselves.
func (w Workload) IsOutsider(pod *corev1.Pod, nameOrIP string) bool {
	_, ofStatefulSet := pods.Controller(pod, "StatefulSet")
	randomName := pod.GenerateName != "" && !ofStatefulSet
	return !w.Owns(pod) && (nameOrIP != pod.Name || randomName || pod.Namespace == w.Namespace)
}

func (w Workload) goesByHolders() bool { return w.BusyFrom != nil && w.BusyFrom.Queue != nil }

func newMatcher(w Workload, workers []*corev1.Pod, outside Outside) *matcher {
	m := &matcher{workers: indexWorkers(workers), outside: outside, formerly: w.PodNames()}
	if w.goesByHolders() && len(w.BusyFrom.Queue.IgnoreHolders) > 0 {
		ignore := w.BusyFrom.Queue.IgnoreHolders
		patterns := make([]string, len(ignore))
		for i, glob := range ignore {
			patterns[i] = strings.ReplaceAll(regexp.QuoteMeta(glob), `\*`, ".*")
		}
		m.ignored = regexp.MustCompile("^(?s:" + strings.Join(patterns, "|") + ")$")
	}
	return m
}

// placed is the holders of one reading.
type placed struct {
	ours []workerHolding
	// others are in order, so that the same holder is named each time.
	others []otherHolder
}

// workerHolding is that of a holder which names these workers.
type workerHolding struct {
	queue.Holding
	named []*corev1.Pod
}

// otherHolder names no live worker.
type otherHolder struct {
	queue.Holding
	name string
	kind holderKind
	// ignored says that the user has listed it as none of the workers.
	ignored bool
}

func (m *matcher) place(holders map[string]queue.Holding) placed {
	all := placed{ours: make([]workerHolding, 0, len(holders))}
	for name, holding := range holders {
		holding.Jobs = min(holding.Jobs, maxJobs)
		if kind, named := m.match(name); kind == worker {
			all.ours = append(all.ours, workerHolding{holding, named})
		} else {
			all.others = append(all.others, otherHolder{holding, name, kind, m.ignores(name)})
		}
	}
	slices.SortFunc(all.others, func(a, b otherHolder) int { return strings.Compare(a.name, b.name) })
	return all
}

func (m *matcher) ignores(holder string) bool {
	return m.ignored != nil && m.ignored.MatchString(holder)
}

// match returns what the holder is, and the workers that it names, if any.
func (m *matcher) match(holder string) (holderKind, []*corev1.Pod) {
	switch named := m.workers.namedBy(holder); {
	case named != nil:
		return worker, named
	case m.ignores(holder):
		return outsider, nil
	case parts(holder, isAlphanumeric) == nil:
		return stranger, nil
	default:
		return m.notAWorker(holder), nil
	}
}

// notAWorker places a holder that names no live worker. Where it has a name
// like a worker's, only that name counts: the same Deployment may run in
// another namespace, but a pod named "celery" says nothing of "celery@NAME".
func (m *matcher) notAWorker(holder string) holderKind {
	var likeWorker string
	if m.formerly != nil {
		if found := m.formerly.FindStringSubmatch(holder); found != nil {
			likeWorker = found[1]
		}
	}
	outside := func(part string) bool { return strings.Contains(part, likeWorker) && m.outside(part) }
	switch {
	case slices.ContainsFunc(parts(holder, isNameCharacter), outside):
		return outsider
	case likeWorker != "":
		return dead
	default:
		return stranger
	}
}

// parts returns each run of whole words in s, with the separators inside it.
func parts(s string, inWord func(byte) bool) []string {
	var starts, ends []int
	for i := range len(s) {
		if !inWord(s[i]) {
			continue
		}
		if i == 0 || !inWord(s[i-1]) {
			starts = append(starts, i)
		}
		if i == len(s)-1 || !inWord(s[i+1]) {
			ends = append(ends, i+1)
		}
	}
	if len(starts) > maxHolderWords {
		return nil
	}
	var all []string
	for i, start := range starts {
		for _, end := range ends[i:] {
			all = append(all, s[start:end])
		}
	}
	return all
}

func isAlphanumeric(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}

func isNameCharacter(c byte) bool {
	return isAlphanumeric(c) || c == '-'
}
