package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ebbtide-io/ebbtide/internal/present/simulate"
	"github.com/ebbtide-io/ebbtide/internal/words"
)

// simulationReport is what simulate prints.
type simulationReport struct {
	// Either Trace is set, or Shape and Seed are.
	Trace           string    `json:"trace,omitempty"`
	Shape           string    `json:"shape,omitempty"`
	Seed            *uint64   `json:"seed,omitempty"`
	Start           time.Time `json:"start"`
	BootSeconds     float64   `json:"bootSeconds"`
	PodStartSeconds float64   `json:"podStartSeconds"`
	// UnfinishedJobs counts the rows that were left out of the trace.
	UnfinishedJobs int `json:"unfinishedJobs,omitempty"`

	simulate.Comparison
	Sizing *simulate.Sizing `json:"sizing,omitempty"`
}

func (s *simulateCommand) report(comparison simulate.Comparison) simulationReport {
	r := simulationReport{Trace: s.trace, Start: cmp.Or(s.start, aMonday), BootSeconds: s.boot.Seconds(), PodStartSeconds: s.podStart.Seconds(), Comparison: comparison}
	if r.UnfinishedJobs = s.unfinished; s.trace == "" {
		r.Shape, r.Seed = s.shape, &s.seed
	}
	return r
}

func (r simulationReport) describe() string {
	var text strings.Builder
	for _, line := range r.summary() {
		say(&text, plain(line))
	}
	say(&text, "\n"+table(r.rows()))
	for _, line := range r.notes() {
		say(&text, plain(line))
	}
	return text.String()
}

func (r simulationReport) summary() []string {
	source := inputName(r.Trace)
	switch {
	case r.Runs > 1:
		source = fmt.Sprintf("%s, the mean of %d seeds from %d", r.Shape, r.Runs, *r.Seed)
	case r.Seed != nil:
		source = fmt.Sprintf("%s, seed %d", r.Shape, *r.Seed)
	}
	return []string{
		fmt.Sprintf("Workload: %s (%s, %s hours of work).", source, words.Count(int(math.Round(r.Jobs)), "job"), hours(r.JobHours)),
		fmt.Sprintf("A node takes %s to boot, and a pod %s to start.", seconds(r.BootSeconds), seconds(r.PodStartSeconds)),
	}
}

func (r simulationReport) rows() [][]string {
	rows := [][]string{{"POOL", "COST", "NODE-HOURS", "MEDIAN WAIT", "P95 WAIT", "MAX WAIT", "LAUNCHES", "PEAK NODES", "INTERRUPTED"}}
	for _, pool := range r.Pools {
		rows = append(rows, figuresRow(pool))
	}
	if r.Sizing != nil {
		for _, size := range r.Sizing.Sizes {
			rows = append(rows, figuresRow(size))
		}
	}
	return append(rows, figuresRow(r.FixedFleet), []string{"no waste", "1.00", hours(r.NoWasteNodeHours), "-", "-", "-", "-", "-", "-"})
}

func figuresRow(f simulate.Figures) []string {
	return []string{
		f.Name, fmt.Sprintf("%.2f", f.Cost), hours(f.NodeHours),
		seconds(f.MedianWaitSeconds), seconds(f.P95WaitSeconds), seconds(f.MaxWaitSeconds),
		fmt.Sprintf("%.0f", f.Launches), fmt.Sprintf("%.0f", f.PeakNodes), strconv.Itoa(f.InterruptedJobs),
	}
}

func (r simulationReport) notes() []string {
	notes := []string{
		"Cost is the node-hours paid for each node-hour of work.",
		fmt.Sprintf("The fixed fleet is the smallest whose p95 wait is no longer than that of %s.", r.Pools[0].Name),
	}
	if r.UnfinishedJobs > 0 {
		notes = append(notes, fmt.Sprintf("Skipped %s with no start or no end.", words.Count(r.UnfinishedJobs, "job")))
	}
	noted := r.Pools
	if s := r.Sizing; s != nil {
		notes = append(notes, fmt.Sprintf("For %s the cheapest size is jobsPerNode %d, if a machine is priced by its slots plus %g. Each size's cost is at those prices, and its node-hours are of its own machines.",
			s.Pool, s.Cheapest, s.NodeOverhead))
		noted = slices.Concat(noted, s.Sizes)
	}
	for _, pool := range noted {
		for _, note := range pool.Notes {
			notes = append(notes, fmt.Sprintf("Note on %s: %s", pool.Name, note))
		}
		if pool.InterruptedJobs > 0 {
			notes = append(notes, fmt.Sprintf("Warning: in %s, %s outlasted the 30 days of an eviction and had to start anew.",
				pool.Name, words.Count(pool.InterruptedJobs, "job")))
		}
	}
	return notes
}

func hours(n float64) string {
	if n < 1 {
		return fmt.Sprintf("%.3f", n)
	}
	return fmt.Sprintf("%.1f", n)
}

// seconds keeps to one unit for as long as that is easy to read.
func seconds(n float64) string {
	switch {
	case n >= 2*60*60:
		return fmt.Sprintf("%.1fh", n/60/60)
	case n >= 10*60:
		return fmt.Sprintf("%.0fm", n/60)
	case n >= 10:
		return fmt.Sprintf("%.0fs", n)
	}
	return strconv.FormatFloat(math.Round(n*10)/10, 'f', -1, 64) + "s"
}
