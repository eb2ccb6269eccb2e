//go:build clients

package clients_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const monitoring = docs + "/monitoring/"

func TestEachAlertFiresForAFailingNodeAndNoneForASoundOne(t *testing.T) {
	output(t, program(t, "promtool", "check", "rules", "--lint-fatal", monitoring+"alerts.yml"))
	output(t, program(t, "promtool", "test", "rules", "testdata/alerts_test.yml"))

	rules, err := os.ReadFile(monitoring + "alerts.yml")
	require.NoError(t, err)
	cases, err := os.ReadFile("testdata/alerts_test.yml")
	require.NoError(t, err)
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(string(rules), -1) {
		require.Contains(t, string(cases), `"`+alert[1]+`"`, "each alert needs a case")
	}
}

func TestTheDashboardsQueriesAreValid(t *testing.T) {
	text, err := os.ReadFile(monitoring + "dashboard.json")
	require.NoError(t, err)
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	require.NoError(t, json.Unmarshal(text, &dashboard))
	rules := "groups:\n- name: dashboard\n  rules:\n"
	for i, panel := range dashboard.Panels {
		for j, target := range panel.Targets {
			rules += fmt.Sprintf("  - {record: panel%d_%d, expr: %q}\n", i, j, strings.ReplaceAll(target.Expr, "$__rate_interval", "1m"))
		}
	}
	require.Contains(t, rules, "record")
	file := filepath.Join(t.TempDir(), "rules.yml")
	require.NoError(t, os.WriteFile(file, []byte(rules), 0o600))
	output(t, program(t, "promtool", "check", "rules", file))
}
