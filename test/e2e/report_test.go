package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/test/sandbox/sandboxtest"
)

type usageReport struct {
	From, Until time.Time
	Measured    struct {
		Paid, Used amount
		PeakNodes  int
	}
	Inferred          struct{ Jobs int }
	Active, NotActive *struct {
		Hours          float64
		Paid, WouldPay amount
	}
	Recommendation struct{ Reason string }
}

type amount struct{ NodeHours, Money float64 }

func TestAReportComparesADryRunAndOutlastsARestart(t *testing.T) {
	p := newLonePool(t, config{Nodes: 3})
	p.spec().Mode, p.spec().MinNodes = v1alpha1.ModeDryRun, 1
	p.apply()
	p.occupy(1)
	if early := sandboxtest.Run(t, p.Sandbox, "report", p.Name); early.ExitCode != 1 || !strings.Contains(early.Stderr, "no record yet") {
		t.Errorf("with no record: %s", early)
	}

	m := monitor(p)
	m.has(`max_over_time(ebbtide_nodes{pool="$pool", state="Busy"}[10m:]) == 1`, "absent("+m.panels["Saved while Active"][0]+")")
	m.plots("Time Active", "== 0")
	p.recordAndStop(3)
	dry := p.report("--price", "3600")
	if dry.Active != nil || dry.NotActive == nil || dry.Measured.PeakNodes != 3 || dry.Inferred.Jobs != 1 || !strings.Contains(dry.Recommendation.Reason, "shorter than an hour") {
		t.Fatalf("in DryRun: %+v", dry)
	}
	// At this price, money counts node-seconds.
	if paid, would := dry.NotActive.Paid.Money, dry.NotActive.WouldPay.Money; paid != 3*dry.Measured.Used.Money || paid != 3*would {
		t.Errorf("three nodes with one job paid %g, and ebbtide would have paid %g", paid, would)
	}

	p.edit(func(s *v1alpha1.WorkerPoolSpec) { s.Mode = v1alpha1.ModeActive })
	// This one holds the Lease, and must store its record before it lets go.
	p.Must(p.Sandbox.StartLeader(t.Context()))
	p.recordAndStop(1)
	page, jobs := filepath.Join(t.TempDir(), "report.html"), filepath.Join(t.TempDir(), "jobs.csv")
	both := p.report("--price", "3600", "--html", page, "--trace-out", jobs)
	if both.Active == nil || both.From != dry.From || both.NotActive.Paid != dry.NotActive.Paid || both.Inferred.Jobs != 1 {
		t.Errorf("after a restart: %+v", both)
	}
	if html, err := os.ReadFile(page); err != nil || !strings.Contains(string(html), "<title>"+both.From.Format(time.DateTime)) {
		t.Errorf("the chart does not begin at %s: %v", both.From, err)
	}
	if replay := sandboxtest.Run(t, p.Sandbox, "simulate", "--trace", jobs); replay.ExitCode != 0 || !strings.Contains(replay.Stdout, "(1 job, ") {
		t.Errorf("its trace: %s", replay)
	}
	if text := sandboxtest.Run(t, p.Sandbox, "report", p.Name); !strings.Contains(text.Stdout, "ebbtide saved nothing") || !strings.Contains(text.Stdout, "are inferred") {
		t.Errorf("for a person: %s", text)
	}
}

// recordAndStop waits until the controller has seen one job on so many nodes in two different seconds. It stores its record as it stops.
func (p pool) recordAndStop(nodes int) {
	p.t.Helper()
	p.reaches(nodes)
	p.says(1, "running 1 job")
	// Each edit is answered by a pass.
	pass := func() { p.editAndWait(func(s *v1alpha1.WorkerPoolSpec) { s.MaxNodes++ }) }
	pass()
	first := time.Now().Unix()
	p.Eventually("the next second begins", func() bool { return time.Now().Unix() > first })
	pass()
	p.Must(p.Sandbox.Controller.Stop())
}

func (p pool) report(args ...string) (report usageReport) {
	p.t.Helper()
	result := sandboxtest.Run(p.t, p.Sandbox, append([]string{"report", p.Name, "-o", "json"}, args...)...)
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || result.ExitCode != 0 {
		p.t.Fatalf("%v: %s", err, result)
	}
	return report
}
