package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ebbtide-io/ebbtide/internal/present/report"
	"github.com/ebbtide-io/ebbtide/internal/words"
)

func describeUsage(r report.Report) string {
	paragraph := func(lines ...string) string {
		var text strings.Builder
		for _, line := range lines {
			say(&text, plain(line))
		}
		return text.String()
	}
	return strings.Join([]string{paragraph(usageSummary(r)...), table(usageRows(r)), paragraph(advice(r)), paragraph(usageNotes(r)...)}, "\n")
}

func usageSummary(r report.Report) []string {
	span, m := fmt.Sprintf("Pool %s, from %s to %s", r.Pool, date(r.From), date(r.Until)), r.Measured
	if r.GapHours > 0 {
		span += ", less " + seconds(r.GapHours*60*60) + " with no record"
	}
	lines := []string{span + ".", fmt.Sprintf("Paid for %s. Jobs used %s: about %s.", amount(m.Paid), amount(m.Used), words.Count(r.Inferred.Jobs, "job"))}
	if p := r.Active; p != nil && p.SavedShare != nil {
		lines = append(lines, fmt.Sprintf("Active for %s, ebbtide paid %s. That is %s than the %s of a fixed fleet of %s.",
			seconds(p.Hours*60*60), amount(p.Paid), lessOrMore(*p.SavedShare), amount(*p.WouldPay), words.Count(p.FixedNodes, "node")))
	}
	if p := r.NotActive; p != nil {
		line := fmt.Sprintf("Not Active for %s, ebbtide saved nothing, and %s were paid.", seconds(p.Hours*60*60), amount(p.Paid))
		if p.WouldPay != nil {
			line += " It would have paid about " + amount(*p.WouldPay)
			if p.SavedShare != nil {
				line += ", or " + lessOrMore(*p.SavedShare)
			}
			line += "."
		}
		lines = append(lines, line)
	}
	return lines
}

// usageRows has the column MONEY only if there is a price.
func usageRows(r report.Report) [][]string {
	const moneyColumn = 3
	row := func(name string, paid report.Amount, ifAlike string, w report.Waits) []string {
		cost := "-"
		if used := r.Measured.Used.NodeHours; used > 0 {
			cost = fmt.Sprintf("%.2f", paid.NodeHours/used)
		}
		return []string{name, hours(paid.NodeHours), ifAlike, fmt.Sprintf("%.2f", paid.NodeHours*r.Price), cost, seconds(w.MedianSeconds), seconds(w.P95Seconds), seconds(w.MaxSeconds)}
	}
	rows := [][]string{
		{"", "NODE-HOURS", "IF ALIKE", "MONEY", "COST", "MEDIAN WAIT", "P95 WAIT", "MAX WAIT"},
		row("as recorded", r.Measured.Paid, "-", r.Inferred.Waits),
	}
	for _, replay := range r.Replays {
		if replay.Error == "" {
			rows = append(rows, row(replayName(replay), replay.Amount, hours(replay.IfJobsAreAlike.NodeHours), replay.Waits))
		}
	}
	if r.Price == 0 {
		for i := range rows {
			rows[i] = slices.Delete(rows[i], moneyColumn, moneyColumn+1)
		}
	}
	return rows
}

func replayName(r report.Replay) string {
	if r.Change == "" {
		return "replayed, Active"
	}
	return "with " + r.Change
}

func usageNotes(r report.Report) []string {
	notes := append([]string{"Cost is the node-hours paid for each node-hour of work."}, r.Notes...)
	for _, replay := range r.Replays {
		if replay.Error != "" && r.Replays[0].Error == "" {
			notes = append(notes, fmt.Sprintf("The replay %s failed: %s.", replayName(replay), replay.Error))
		}
	}
	return notes
}

// advice recommends to change nothing only if changes were tried.
func advice(r report.Report) string {
	if r.Recommendation.Baseless {
		return "No recommendation. " + r.Recommendation.Reason
	}
	return fmt.Sprintf("Recommended: %s. %s", cmp.Or(r.Recommendation.Change, "no change"), r.Recommendation.Reason)
}

func amount(a report.Amount) string {
	if a.Money == nil {
		return hours(a.NodeHours) + " node-hours"
	}
	return fmt.Sprintf("%s node-hours (%.2f)", hours(a.NodeHours), *a.Money)
}

func lessOrMore(saved float64) string {
	if saved < 0 {
		return fmt.Sprintf("%.0f%% more", 100*math.Abs(saved))
	}
	return fmt.Sprintf("%.0f%% less", 100*saved)
}

func date(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }
