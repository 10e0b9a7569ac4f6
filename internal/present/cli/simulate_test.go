package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"
)

const renderPool = `
apiVersion: ebbtide.io/v1alpha1
kind: WorkerPool
metadata: {name: render}
spec:
  nodeGroups: [{aws: {autoScalingGroup: render, region: us-east-1}}]
  jobsPerNode: 4
  queues: [{name: jobs, redisStream: {url: "redis://redis:6379", stream: jobs, group: workers}, pollInterval: 5s}]
  workers: {deployment: render, busyFrom: {queue: {}}, jobsAreRetried: true}
  maxNodes: `

func simulateWith(t *testing.T, stdin string, args ...string) (code int, out, errOut string) {
	t.Helper()
	streams, in, stdout, stderr := genericiooptions.NewTestIOStreams()
	in.WriteString(stdin)
	code = Main(t.Context(), append([]string{"ebbtide", "simulate", "--kubeconfig", filepath.Join(t.TempDir(), "none")}, args...), streams)
	return code, stdout.String(), stderr.String()
}

func poolFile(t *testing.T, name, rest string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(renderPool+rest), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSimulateNeedsNoFlagAndNoCluster(t *testing.T) {
	code, out, errOut := simulateWith(t, "")
	for _, want := range []string{"bursts, seed 1", "\nwind-down ", "\nidle-only ", "\nfixed fleet ", "\nno waste "} {
		if code != exitDone || !strings.Contains(out, want) {
			t.Fatalf("exit code %d, and want %q in:\n%s%s", code, want, out, errOut)
		}
	}
}

func TestSimulateComparesPoolFilesOnATrace(t *testing.T) {
	cold, warm, page := poolFile(t, "cold.yaml", "2"), poolFile(t, "<b>.yaml", "2\n  minNodes: 1"), filepath.Join(t.TempDir(), "chart.html")
	code, out, errOut := simulateWith(t, "arrival_seconds,duration_seconds\n0,3600\n", "-f", cold, "-f", warm, "--trace", "-", "--boot", "1m", "-o", "json", "--html", page)
	var report struct {
		Jobs  int
		Pools []struct {
			Name                 string
			Cost, P95WaitSeconds float64
			Launches             int
		}
	}
	if err := json.Unmarshal([]byte(out), &report); err != nil || code != exitDone || report.Jobs != 1 || len(report.Pools) != 2 {
		t.Fatalf("exit code %d, %v:\n%s%s", code, err, out, errOut)
	}
	if got := report.Pools[0]; got.Name != "render ("+cold+")" || got.P95WaitSeconds != 5+60+10 || got.Launches != 1 {
		t.Errorf("from zero: %+v", got)
	}
	if got := report.Pools[1]; got.Cost != 4 || got.P95WaitSeconds != 0 || got.Launches != 0 {
		t.Errorf("with minNodes: %+v", got)
	}
	if chart, err := os.ReadFile(page); err != nil || strings.Count(string(chart), "<svg") != 2 || strings.Contains(string(chart), "<b>") {
		t.Errorf("the chart is wrong: %v\n%.3000s", err, chart)
	}
}

func TestAPoolThatFailsDoesNotEndAComparison(t *testing.T) {
	code, out, errOut := simulateWith(t, "", "-f", poolFile(t, "none.yaml", "0"), "-f", poolFile(t, "some.yaml", "30"))
	if code == exitDone || !strings.Contains(out, "some.yaml)  1.") || !strings.Contains(errOut, "none.yaml") {
		t.Errorf("exit code %d:\n%s%s", code, out, errOut)
	}
}

func TestTheCheapestSizeDependsOnTheOverhead(t *testing.T) {
	for overhead, want := range map[string]string{"0.1": "is jobsPerNode 1,", "2": "is jobsPerNode 8,"} {
		if code, out, errOut := simulateWith(t, "", "--sizes", "1,8", "--node-overhead", overhead); code != exitDone || !strings.Contains(out, want) {
			t.Errorf("exit code %d, and want %q in:\n%s%s", code, want, out, errOut)
		}
	}
}

func TestASizeThatGainsSlotsByRoundingIsNamed(t *testing.T) {
	for maxNodes, want := range map[string]bool{"5": true, "6": false, "301": false} {
		pool := poolFile(t, "pool.yaml", maxNodes)
		if _, out, errOut := simulateWith(t, "", "-f", pool, "--sizes", "4,8", "--node-overhead", "0.5"); strings.Contains(out, "Note on jobsPerNode 8: It used more") != want {
			t.Errorf("with maxNodes %s, want a note: %t, in:\n%s%s", maxNodes, want, out, errOut)
		}
	}
}

func TestSimulateSaysHowThePoolDiffersFromItsFile(t *testing.T) {
	code, out, errOut := simulateWith(t, "", "-f", poolFile(t, "pool.yaml", "30\n  mode: DryRun"))
	for _, want := range []string{"Note on render: Its mode is DryRun, and it is simulated as Active.", "(jobsAreRetried)"} {
		if code != exitDone || !strings.Contains(out, want) {
			t.Errorf("exit code %d, and want %q in:\n%s%s", code, want, out, errOut)
		}
	}
	if _, out, _ := simulateWith(t, ""); strings.Contains(out, "Note on") {
		t.Errorf("the built-in pools need no note:\n%s", out)
	}
}

func TestSimulateRefusesWhatTheAPIServerWould(t *testing.T) {
	edit := func(from, to string) string { return strings.Replace(renderPool, from, to, 1) + "30" }
	for want, pool := range map[string]string{
		"must say how a worker is stopped": edit("jobsAreRetried: true", "jobsAreRetried: false"),
		"exactly one of deployment":        edit("deployment:", "daemonSet: a, deployment:"),
		"WindDown must be able to stop":    renderPool + "30\n  scaleDown: {policy: WindDown}",
		"minNodes must not exceed":         renderPool + "30\n  minNodes: 31",
		"from 0s to 720h":                  renderPool + "30\n  scaleDown: {after: -1s}",
	} {
		if code, out, errOut := simulateWith(t, pool, "-f", "-"); code != exitFailed || out != "" || !strings.Contains(errOut, want) {
			t.Errorf("exit code %d, want %q in: %s%s", code, want, out, errOut)
		}
	}
}

func TestSimulateTakesADryRunPoolWithNoWayToStop(t *testing.T) {
	pool := strings.Replace(renderPool, "jobsAreRetried: true", "jobsAreRetried: false", 1) + "30\n  mode: DryRun"
	code, out, errOut := simulateWith(t, pool, "-f", "-")
	_, retried, _ := simulateWith(t, renderPool+"30", "-f", "-")
	figures, _, _ := strings.Cut(retried, "Note on")
	if code != exitDone || !strings.HasPrefix(out, figures) || !strings.Contains(out, "as if it had workers.jobsAreRetried") {
		t.Errorf("exit code %d, want a note and the figures of\n%s\nin:\n%s%s", code, figures, out, errOut)
	}
}

func TestSimulateRefusesBadInput(t *testing.T) {
	file := poolFile(t, "pool.yaml", "0")
	for want, tt := range map[string]struct {
		args []string
		code int
	}{
		"render: the pool can never run these jobs": {[]string{"-f", file}, exitFailed},
		"standard input: line 2: duration_seconds":  {[]string{"--trace", "-"}, exitFailed},
		"one of bursts, trickle":                    {[]string{"--shape", "square"}, exitUsage},
		"leave them out with --trace":               {[]string{"--trace", "-", "--seed", "2"}, exitUsage},
		"read only once":                            {[]string{"--trace", "-", "-f", "-"}, exitUsage},
		"--runs must be":                            {[]string{"--runs", "0"}, exitUsage},
		"--boot and --pod-start must be":            {[]string{"--boot", "-1s"}, exitUsage},
		"would overwrite":                           {[]string{"-f", file, "--html", file}, exitUsage},
	} {
		if code, out, errOut := simulateWith(t, "0,1\n2,long\n", tt.args...); code != tt.code || out != "" || !strings.Contains(errOut, want) {
			t.Errorf("%q: exit code %d, want %d and %q in: %s%s", tt.args, code, tt.code, want, out, errOut)
		}
	}
}
