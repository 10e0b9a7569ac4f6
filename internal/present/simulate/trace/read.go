package trace

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	arrivalColumn  = "arrival_seconds"
	durationColumn = "duration_seconds"

	maxBytes = 64 << 20
	maxJobs  = 5_000_000
	// maxTitleLines is how far down the header may be.
	maxTitleLines = 50
	maxSpan       = 366 * day
	maxDuration   = 30 * day

	// Arrivals from 2001 to 2100 are Unix times.
	firstUnixTime = 1_000_000_000 * time.Second
	lastUnixTime  = 4_102_444_800 * time.Second
)

// Read reads a trace from CSV, as a program or a spreadsheet writes it. That has the
// columns arrival_seconds and duration_seconds, or else is a job table.
func Read(r io.Reader, columns Columns) (Trace, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return Trace{}, err
	}
	if len(data) > maxBytes {
		return Trace{}, fmt.Errorf("it is larger than the limit of %d MiB: leave out the other columns, or replay a part", maxBytes>>20)
	}
	t, err := findTable(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), columns)
	if err != nil {
		return Trace{}, err
	}
	jobs, err := t.jobs()
	if err == nil && t.times != nil {
		err = t.times.checkOrder(len(jobs))
	}
	if err != nil {
		return Trace{}, err
	}
	found := newTrace(jobs)
	found.Unfinished = t.unfinished
	return place(found)
}

// table is the rows below a header.
type table struct {
	rows *rows
	// width is that of the header.
	width             int
	arrival, duration int
	numbers

	// times is nil unless it is a job table. unfinished counts the rows that were left out of one.
	times      *timestamps
	unfinished int
}

// findTable passes over any titles. The header is what shows the separator. A
// file that begins with two numbers needs none.
func findTable(text string, columns Columns) (*table, error) {
	rest, titled := text, false
	for above := 0; above < maxTitleLines && rest != ""; above++ {
		line, below, _ := strings.Cut(rest, "\n")
		for _, separator := range ";\t|," {
			cells, err := newRows(line, separator, above).next()
			// Other errors pass, since a title need not be CSV.
			if errors.Is(err, errLongRow) {
				return nil, err
			}
			t := &table{width: len(cells), duration: 1, numbers: numbers{separator: separator}}
			switch {
			case columns == Columns{} && t.findColumns(cells):
				t.rows = newRows(below, separator, above+1)
				return t, t.checkHeader(cells)
			case t.findTimes(cells, columns):
				t.rows = newRows(below, separator, above+1)
				return t, nil
			case columns == Columns{} && !titled && len(cells) == 2 && isNumber(cells[0]) && isNumber(cells[1]) && !mentionsColumn(text):
				t.rows = newRows(rest, separator, above)
				return t, nil
			}
		}
		rest, titled = below, titled || !blank(line) && !strings.HasPrefix(line, "#")
	}
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if columns != (Columns{}) {
		return nil, fmt.Errorf("no header has all three columns (%s): check --columns against the file, which begins %.200q", columns, first)
	}
	return nil, fmt.Errorf("no header names the columns %s and %s, or those of when each job was created, started and ended, which --columns can name: "+
		"the file must be CSV or from sacct --parsable2, and begins %.60q", arrivalColumn, durationColumn, first)
}

func (t *table) findColumns(header []string) bool {
	arrival, duration := slices.IndexFunc(header, named(arrivalColumn)), slices.IndexFunc(header, named(durationColumn))
	if arrival < 0 || duration < 0 {
		return false
	}
	t.arrival, t.duration = arrival, duration
	return true
}

func (t *table) findTimes(header []string, columns Columns) bool {
	t.times = findTimestamps(header, columns)
	return t.times != nil
}

// needs is how many cells a job's row must have.
func (t *table) needs() int {
	if t.times != nil {
		return slices.Max(t.times.at[:]) + 1
	}
	return max(t.arrival, t.duration) + 1
}

func (t *table) checkHeader(header []string) error {
	if slices.ContainsFunc(header[t.arrival+1:], named(arrivalColumn)) || slices.ContainsFunc(header[t.duration+1:], named(durationColumn)) {
		return fmt.Errorf("line %d: name each of %s and %s only once", t.rows.above, arrivalColumn, durationColumn)
	}
	return nil
}

func named(column string) func(string) bool {
	return func(cell string) bool { return columnName(cell) == column }
}

// mentionsColumn reports whether the text may give its columns an order of its own.
func mentionsColumn(text string) bool {
	text = strings.ToLower(text)
	return strings.Contains(text, "arrival") || strings.Contains(text, "duration")
}

// columnName forgives case and spaces, as in "Arrival seconds", and the # that
// NumPy puts before a header.
func columnName(cell string) string {
	return strings.ToLower(strings.Join(strings.Fields(strings.TrimPrefix(cell, "#")), "_"))
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

func filled(text string) bool { return !blank(text) }

func (t *table) jobs() (jobs []Job, err error) {
	for {
		cells, err := t.rows.next()
		if errors.Is(err, io.EOF) {
			return jobs, t.ambiguity()
		}
		if err != nil {
			return nil, err
		}
		if t.skips(cells) {
			continue
		}
		if len(jobs) == maxJobs {
			return nil, fmt.Errorf("it has more than the limit of %d jobs: replay a part", maxJobs)
		}
		t.line = t.rows.line()
		switch job, err := t.job(cells); {
		case err == nil:
			jobs = append(jobs, job)
		case errors.Is(err, errUnfinished):
			t.unfinished++
		case !errors.Is(err, errStep):
			return nil, fmt.Errorf("line %d: %w", t.line, err)
		}
	}
}

// skips passes over an empty row or a comment, but not a job whose ID looks like one.
func (t *table) skips(cells []string) bool {
	if strings.HasPrefix(cells[0], "# ") {
		return len(cells) < t.needs() || t.times == nil && (!isNumber(cells[t.arrival]) || !isNumber(cells[t.duration]))
	}
	return !slices.ContainsFunc(cells, filled)
}

func (t *table) job(cells []string) (job Job, err error) {
	switch {
	case len(cells) < t.needs():
		return job, fmt.Errorf("it has %d of the %d columns: each row must be one job", len(cells), t.width)
	case len(cells) > t.width && slices.ContainsFunc(cells[t.width:], filled):
		return job, fmt.Errorf("it has %d columns, not %d: write numbers like 1234.5, and quote text that holds %q", len(cells), t.width, t.separator)
	case t.times != nil:
		return t.times.job(cells)
	}
	if job.Arrival, err = t.seconds(arrivalColumn, cells[t.arrival], lastUnixTime); err != nil {
		return job, err
	}
	if job.Arrival > maxSpan && job.Arrival < firstUnixTime {
		return job, fmt.Errorf("%s is %.40q, which is neither within %d days of the start nor a Unix time", arrivalColumn, cells[t.arrival], maxSpan/day)
	}
	if job.Arrival >= firstUnixTime {
		t.noteUnixTime(cells[t.arrival])
	}
	job.Duration, err = t.seconds(durationColumn, cells[t.duration], maxDuration)
	return job, err
}

// place checks the jobs as a whole, and has Unix times count from the first.
func place(t Trace) (Trace, error) {
	if t.Hours() == 0 {
		return Trace{}, errors.New("it has no job that has finished and taken any time")
	}
	first, last := t.Jobs[0].Arrival, t.Jobs[len(t.Jobs)-1].Arrival
	if last-first > maxSpan {
		return Trace{}, fmt.Errorf("the arrivals run from %.0f to %.0f seconds, and may span %d days at most", first.Seconds(), last.Seconds(), maxSpan/day)
	}
	if first >= firstUnixTime {
		t.Start = time.Unix(0, 0).Add(first).UTC()
		for i := range t.Jobs {
			t.Jobs[i].Arrival -= first
		}
	}
	return t, nil
}
