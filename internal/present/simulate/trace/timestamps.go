package trace

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/relvacode/iso8601"
)

// Columns names those of a job table. One that is empty is looked for under its usual names.
type Columns struct{ Created, Started, Ended string }

// The usual names begin with those of Slurm's sacct.
var (
	createdNames = []string{"submit", "created_at", "created", "enqueued_at", "submitted_at"}
	startedNames = []string{"start", "started_at", "started"}
	endedNames   = []string{"end", "ended_at", "ended", "finished_at", "finished", "completed_at"}

	// notYet is what databases, data frames and sacct write for a time that has not come.
	notYet = []string{"", "null", `\n`, "none", "nan", "nat", "unknown"}

	errUnfinished = errors.New("the job has not finished")
	errStep       = errors.New("the row is a step of a job")
)

// timestamps is a job table: when each job was created, started and ended.
type timestamps struct {
	names [3]string
	at    [3]int
	// id is the column of sacct's job IDs, or -1.
	id int
	// early counts the jobs that started before they were created.
	early int
}

// clockSkew is how far the clocks that wrote one row may differ.
const clockSkew = time.Minute

// findTimestamps returns nil unless the header has all three columns.
func findTimestamps(header []string, given Columns) *timestamps {
	t := &timestamps{id: slices.IndexFunc(header, named("jobid"))}
	for i, names := range given.candidates() {
		found := slices.IndexFunc(names, func(name string) bool { return slices.ContainsFunc(header, named(name)) })
		if found < 0 {
			return nil
		}
		t.names[i], t.at[i] = names[found], slices.IndexFunc(header, named(names[found]))
	}
	return t
}

// candidates are the names that each of the three columns may have.
func (c Columns) candidates() [3][]string {
	return [3][]string{orElse(c.Created, createdNames), orElse(c.Started, startedNames), orElse(c.Ended, endedNames)}
}

// String says what a header must have.
func (c Columns) String() string {
	var wanted []string
	for i, name := range []string{c.Created, c.Started, c.Ended} {
		if name == "" {
			wanted = append(wanted, "one such as "+c.candidates()[i][1])
		} else {
			wanted = append(wanted, fmt.Sprintf("%.40q", name))
		}
	}
	return strings.Join(wanted, ", ")
}

func orElse(given string, usual []string) []string {
	if given == "" {
		return usual
	}
	return []string{columnName(given)}
}

func (t *timestamps) job(cells []string) (Job, error) {
	if t.id >= 0 && t.id < len(cells) && t.names[0] == createdNames[0] && strings.Contains(cells[t.id], ".") {
		return Job{}, errStep
	}
	var times [3]time.Duration
	for i, at := range t.at {
		cell := strings.TrimSpace(cells[at])
		if i > 0 && slices.Contains(notYet, strings.ToLower(cell)) {
			return Job{}, errUnfinished
		}
		if times[i] = sinceEpoch(cell); times[i] < firstUnixTime || times[i] > lastUnixTime {
			return Job{}, fmt.Errorf("%s is %.40q: write a time from 2001 to 2100 as 2026-01-05T09:30:00Z, or in Unix seconds or milliseconds", t.names[i], cell)
		}
	}
	job := Job{Arrival: times[0], Duration: times[2] - times[1]}
	if job.Duration < 0 || job.Duration > maxDuration {
		return job, fmt.Errorf("from %s to %s is %s, and a job may take from 0 to %d days", t.names[1], t.names[2], job.Duration, maxDuration/day)
	}
	if times[0]-times[1] > clockSkew {
		t.early++
	}
	return job, nil
}

// checkOrder lets a few jobs start early, as one does whose creation was dated again by a retry.
func (t *timestamps) checkOrder(jobs int) error {
	if t.early > jobs/2 {
		return fmt.Errorf("in %d of %d jobs %s is before %s: check --columns, and the time zones", t.early, jobs, t.names[1], t.names[0])
	}
	return nil
}

// sinceEpoch returns zero for what is no time. One without a zone is UTC.
func sinceEpoch(cell string) time.Duration {
	// A spreadsheet's 1.77E+09 has lost its last digits.
	if n, err := strconv.ParseFloat(cell, 64); err == nil && !strings.ContainsAny(cell, "eEnN") && n <= float64(lastUnixTime.Milliseconds()) {
		if n > lastUnixTime.Seconds() {
			return scale(time.Millisecond, n).Round(time.Millisecond)
		}
		return scale(time.Second, max(n, 0)).Round(time.Millisecond)
	}
	// A bare date is valid ISO 8601 too, but says nothing of a job's length.
	if at, err := iso8601.ParseString(strings.TrimSuffix(cell, " UTC")); err == nil && strings.Contains(cell, ":") {
		return at.Sub(time.Unix(0, 0))
	}
	return 0
}
