package exporter

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/source/prometheus/dialect/dialecttest"
)

func TestTheGrafanaDashboardAndTheRulesUseRealMetrics(t *testing.T) {
	dashboard, _ := os.ReadFile("../../../deploy/grafana-dashboard.json")
	rules, _ := os.ReadFile("../../../deploy/prometheus-rules.yaml")
	for _, name := range regexp.MustCompile(`\b(foghorn|kafka)_\w+`).FindAllString(string(dashboard)+string(rules), -1) {
		ofProcess := strings.HasPrefix(name, "foghorn_alert") || name == "foghorn_config_reload_ok"
		if !ofProcess && !slices.ContainsFunc(families, func(f family) bool { return f.name == name }) {
			t.Errorf("%s is not exported", name)
		}
	}

	var decoded struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	if err := json.Unmarshal(dashboard, &decoded); err != nil || len(decoded.Panels) == 0 || len(rules) == 0 {
		t.Fatalf("%d panels: %v", len(decoded.Panels), err)
	}
	engine := dialecttest.Load(t)
	for _, panel := range decoded.Panels {
		for _, target := range panel.Targets {
			if _, err := engine.Query(t.Context(), target.Expr, time.Now()); err != nil {
				t.Errorf("%s: %v", target.Expr, err)
			}
		}
	}
}
