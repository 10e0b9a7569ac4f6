package roles

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
)

// The reasons that a rule is not in full effect.
const (
	reasonPending      = "Pending"
	reasonUnreadable   = "GroupUnreadable"
	reasonControlPlane = "ControlPlaneRoleNotAllowed"
	reasonClash        = "Clash"
	reasonReverted     = "Reverted"
	reasonWaiting      = "WaitingForIdle"
	reasonWriteFailed  = "WriteFailed"
	reasonTaintKept    = string(v1alpha1.ReasonStartupTaintKept)
)

// problem is the reason and message of a condition. The zero value is no problem.
type problem struct{ reason, message string }

func (p problem) none() bool { return p.reason == "" }

// finding is how one rule stands with one Node.
type finding struct {
	covered bool
	problem problem
}

// nodeFindings are one Node's, by rule.
type nodeFindings map[string]finding

type ruleFinding struct {
	rule string
	finding
}

// findings carries what the passes over Nodes saw to the rules' status. It is
// safe for concurrent use.
type findings struct {
	mu sync.Mutex
	// byNode has slices, since a map for each of thousands of Nodes would take megabytes.
	byNode map[string][]ruleFinding
	// summaries spare a pool's every pass a walk over the whole cluster's Nodes.
	summaries map[string]summary
	// changed is told of each rule whose findings are different.
	changed func(rule string)
}

func (f *findings) subscribe(changed func(rule string)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.changed = changed
}

func (f *findings) replace(node string, after nodeFindings) {
	f.mu.Lock()
	defer f.mu.Unlock()
	before := nodeFindings{}
	for _, found := range f.byNode[node] {
		before[found.rule] = found.finding
	}
	delete(f.byNode, node)
	for rule, found := range after {
		f.byNode[node] = append(f.byNode[node], ruleFinding{rule, found})
	}
	for _, side := range []nodeFindings{before, after} {
		for rule := range side {
			if before[rule] == after[rule] {
				continue
			}
			delete(f.summaries, rule)
			if f.changed != nil {
				f.changed(rule)
			}
		}
	}
}

// summary is how one rule stands with all Nodes.
type summary struct {
	nodes int32
	// problem is one of all its problems, and clash one of its clashes.
	problem, clash problem
}

func (f *findings) of(rule string) summary {
	f.mu.Lock()
	defer f.mu.Unlock()
	s, known := f.summaries[rule]
	if !known {
		// Nothing would ever remove the entry of a rule that has no findings.
		if s = f.summarize(rule); s != (summary{}) {
			f.summaries[rule] = s
		}
	}
	return s
}

func (f *findings) summarize(rule string) (s summary) {
	troubled := 0
	for _, node := range f.byNode {
		i := slices.IndexFunc(node, func(found ruleFinding) bool { return found.rule == rule })
		if i < 0 {
			continue
		}
		found := node[i]
		if found.covered {
			s.nodes++
		}
		if !found.problem.none() {
			troubled++
			s.problem = earlier(s.problem, found.problem)
		}
		if found.problem.reason == reasonClash {
			s.clash = earlier(s.clash, found.problem)
		}
	}
	if troubled > 1 {
		s.problem.message += fmt.Sprintf(" (%d nodes have a problem)", troubled)
	}
	return s
}

// earlier picks the same one of many problems each time, so that status is steady.
func earlier(chosen, next problem) problem {
	if chosen.none() || cmp.Less(next.message, chosen.message) {
		return next
	}
	return chosen
}
