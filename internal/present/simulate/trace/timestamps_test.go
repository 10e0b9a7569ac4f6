package trace

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestJobTablesAreReadAsTheyAreExported(t *testing.T) {
	want := []Job{{0, 30 * time.Minute}, {time.Minute, 1500 * time.Millisecond}}
	for name, tt := range map[string]struct {
		text    string
		columns Columns
	}{
		"ISO 8601": {text: "id,created_at,started_at,finished_at\n1,2026-01-05T00:00:00Z,2026-01-05T01:00:10+01:00,2026-01-05T00:30:10Z\n" +
			"2,2026-01-05T00:01:00Z,2026-01-05T00:02:00Z,2026-01-05T00:02:01.5Z\n3,2026-01-05T00:03:00Z,,\n"},
		"PostgreSQL": {text: "Created At;Started At;Ended At\n2026-01-05 00:00:00+00;2026-01-05 00:00:10+00;2026-01-05 00:30:10+00\n" +
			"2026-01-05 00:01:00+00;2026-01-05 00:02;2026-01-05 05:32:01,5+0530\n2026-01-05 00:03:00+00;2026-01-05 00:03:00+00;NULL\n"},
		"BigQuery": {text: "created,started,ended\n2026-01-05 00:00:00 UTC,2026-01-05 00:00:10 UTC,2026-01-05 00:30:10 UTC\n" +
			"2026-01-05 00:01:00 UTC,2026-01-05 00:02:00 UTC,2026-01-05 00:02:01.5 UTC\n2026-01-05 00:03:00 UTC,,\n"},
		"Unix seconds and milliseconds": {
			text:    "end,queued,began,done\nx,1767571200,1767571210,1767573010\nx,1767571260000,1767571320000,1767571321500\nx,1767571380,NaN,NaN\n",
			columns: Columns{"Queued", "began", "done"},
		},
		"sacct": {text: "JobID|Submit|Start|End\n7|2026-01-05T00:00:00|2026-01-05T00:00:10|2026-01-05T00:30:10\n" +
			"7.batch|2026-01-05T00:00:10|2026-01-05T00:00:10|2026-01-05T00:30:10\n8_1|2026-01-05T00:01:00|2026-01-05T00:02:00|2026-01-05T00:02:01.5\n" +
			"9|2026-01-05T00:03:00|None|2026-01-05T00:04:00\n"},
	} {
		got, err := Read(strings.NewReader(tt.text), tt.columns)
		if err != nil || !slices.Equal(got.Jobs, want) || got.Unfinished != 1 || got.Start != time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestABadJobTableIsRefusedByLineAndCause(t *testing.T) {
	for row, want := range map[string]string{
		"05/01/2026 09:30,1767571200,1767571260": `line 2: created is "05/01/2026 09:30"`,
		"2026-01-05,2026-01-05,2026-01-06":       `created is "2026-01-05"`,
		"1.77E+09,1767571200,1767571260":         `created is "1.77E+09"`,
		",1767571200,1767571260":                 `created is ""`,
		"1767571200,1767571260,1767571200":       "from started to ended is -1m0s",
		"1767579200,1767571200,1767571260":       "in 1 of 1 jobs started is before created",
		"1767571200,1767571260":                  "2 of the 3 columns",
		"1767571200,1767571260,":                 "no job that has finished",
	} {
		if _, err := Read(strings.NewReader("created,started,ended\n"+row), Columns{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q in it", row, err, want)
		}
	}
}

func TestAMissingColumnIsShownBesideTheHeader(t *testing.T) {
	const want = `("queued", "begun", one such as ended_at): check --columns against the file, which begins "queued,began,end"`
	if _, err := Read(strings.NewReader("queued,began,end\n"), Columns{Created: "queued", Started: "begun"}); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s in it", err, want)
	}
}
