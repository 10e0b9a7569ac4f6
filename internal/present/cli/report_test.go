package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/ebbtide-io/ebbtide/internal/present/report"
)

func TestReportRefusesBadFlagsBeforeItReadsACluster(t *testing.T) {
	for flags, want := range map[string]string{
		"--price NaN":              "--price must be",
		"--price 0":                "--price must be",
		"--since -1h":              "such as 3d",
		"--since 0d":               "such as 3d",
		"--p95-wait -1s":           "--p95-wait must be",
		"--sizes 0":                "--sizes takes",
		"--node-overhead -1":       "--node-overhead must be",
		"--html=":                  "need the name of a file",
		"--html a --trace-out ./a": "a file each",
	} {
		streams, _, _, errOut := genericiooptions.NewTestIOStreams()
		args := append([]string{"ebbtide", "report", "render", "--kubeconfig", filepath.Join(t.TempDir(), "none")}, strings.Fields(flags)...)
		if code := Main(t.Context(), args, streams); code != exitUsage || !strings.Contains(errOut.String(), want) {
			t.Errorf("%s: exit code %d, and want %q in: %s", flags, code, want, errOut)
		}
	}
}

func TestToChangeNothingIsRecommendedOnlyAfterReplays(t *testing.T) {
	made := report.Report{Recommendation: report.Recommendation{Baseless: true, Reason: "Why."}}
	if got := advice(made); got != "No recommendation. Why." {
		t.Errorf("with no replay, got %q", got)
	}
	if made.Recommendation.Baseless = false; advice(made) != "Recommended: no change. Why." {
		t.Errorf("with a replay, got %q", advice(made))
	}
}
