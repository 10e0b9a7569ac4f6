package shield

import (
	"os"
	"regexp"
	"slices"
	"testing"
)

func TestTheChartNamesTheSameWorkloadControllers(t *testing.T) {
	template, err := os.ReadFile("../../../deploy/chart/templates/shield.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if named := regexp.MustCompile(`system:[-a-z:]*controller[-a-z]*`).FindAllString(string(template), -1); !slices.Equal(named, workloadControllers) {
		t.Errorf("the chart names %q, and the shield %q", named, workloadControllers)
	}
}
