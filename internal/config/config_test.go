package config

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
)

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// savings returns text as various editors would save it.
func savings(text string) map[string]string {
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	return map[string]string{
		"plain": text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "BOM": "\ufeff" + text, "UTF-16": string(wide),
		"blank lines": "\n" + strings.ReplaceAll(text, "\n", "\n\n"), "no last newline": strings.TrimSpace(text),
	}
}

const sample = `interval: 10s
clusters:
  - name: eu
    brokers: a:1, SSL://b
    command_config: eu.properties
    filters: {groups: [app-.*, billing], exclude_groups: app-test}
    groups:
      billing: {client: Spring, max_poll_records: 210, max_poll_interval_ms: "600000", max_lag: 2m}
  - name: us
    prometheus: {url: "http://p:9090"}
`

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	for name, text := range savings(sample) {
		path := write(t, text)
		c, err := Load(Overrides{File: path})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		eu := &c.Clusters[0]
		watches := Filter(eu.Filters.Groups, eu.Filters.ExcludeGroups)
		want := cluster.GroupSettings{Client: client.Spring, MaxPollRecords: 210, PollLimit: 10 * time.Minute, MaxLag: 2 * time.Minute}
		if eu.Settings()["billing"] != want || !slices.Equal(eu.Brokers, Addresses{"a:1", "b:9092"}) || c.Interval != Duration(10*time.Second) ||
			eu.CommandConfig != filepath.Join(filepath.Dir(path), "eu.properties") || !watches("app-1") || watches("app-test") || watches("billing-2") {
			t.Errorf("%s: %+v", name, c)
		}
	}
}

func TestAllFaultsAreReportedWithTheirLines(t *testing.T) {
	_, err := Load(Overrides{File: write(t, `interval: 5
clusters:
  - name: a
    broker: x
    prometheus:
      password:hunter2: x
      headers: hunter2
    filters: {topics: "*"}
    groups:
      g: {max.poll.records: 5, client: ruby, max_poll_interval_ms: 5m}
  - name: a
`)})
	for _, want := range []string{
		"9 faults", "line 1: `5` is not a length of time", "line 4: `broker` is not a setting", "line 6: `password` needs a colon and a space",
		"line 7: `Name: value` pairs", "line 8: `*` is not a regular expression", "line 10: write `max.poll.records` as `max_poll_records`",
		"line 10: `ruby` is not a known client", "line 10: `5m` is not a whole number", "line 11: an earlier cluster",
	} {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("no %q in: %v", want, err)
		}
	}
}

func TestWhatWasPastedWithAFileIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"clusters:\n  - name: eu\n\u00a0\u00a0\u00a0\u00a0brokers: a:1\n": "no-break space, or one like it, at line 3",
		"clusters:\n  -\u00a0name: eu\n":                                  "no-break space, or one like it, at line 2",
		"interval:\u00a010s\n":                                            "no-break space, or one like it, at line 1",
		"interval: 10s\u00a0\r\n":                                         "no-break space, or one like it, at line 1",
		"\n```yaml\r\ninterval: 10s\r\n```\r\n":                           "Markdown fence at line 2",
	} {
		if _, err := Read(write(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: no %q in: %v", text, want, err)
		}
	}
	if _, err := Read(write(t, "# every\u00a010 s\u00a0\ninterval: 10s # or\u00a0so\u00a0\ndata_dir: \"a\u00a0b\"\n")); err != nil {
		t.Errorf("in a comment or a value, one may be meant: %v", err)
	}
}

func TestOverrides(t *testing.T) {
	file := write(t, sample)
	if c, err := Load(Overrides{File: file, Cluster: "eu", Brokers: "c:3", Interval: time.Second}); err != nil || len(c.Clusters) != 1 ||
		c.Clusters[0].Brokers[0] != "c:3" || c.Interval != Duration(time.Second) {
		t.Errorf("%+v, %v", c, err)
	}
	for want, o := range map[string]Overrides{
		"pick one with --cluster": {File: file, Brokers: "c:3"},
		"It has `eu` and `us`":    {File: file, Cluster: "asia"},
		"not a broker's address":  {Brokers: "host:port"},
		"takes no login":          {Brokers: "user:hunter2@host:9092"},
		"must be between":         {Brokers: "b", Interval: time.Millisecond},
		"too much for a settings": {File: write(t, strings.Repeat("#\n", 3<<20))},
		"is not YAML":             {File: write(t, "clusters:\n\t- name: a")},
	} {
		if _, err := Load(o); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("no %q in: %v", want, err)
		}
	}
	if _, err := Load(Overrides{}); !errors.Is(err, ErrNoCluster) {
		t.Errorf("with nothing named: %v", err)
	}
}

func TestThePrintedStatementIsAValidFileForAnyName(t *testing.T) {
	path := write(t, "")
	rapid.Check(t, func(t *rapid.T) {
		group := rapid.OneOf(rapid.StringN(1, 40, -1), rapid.SampledFrom([]string{"null", "a: b", "<<", "1e3", `"`, "#"})).Draw(t, "group")
		if err := os.WriteFile(path, []byte(finding.Statement("default", group, "max_poll_records", 7)), 0o600); err != nil {
			t.Fatal(err)
		}
		if c, err := Load(Overrides{File: path, Brokers: "b"}); err != nil || c.Clusters[0].Settings()[group].MaxPollRecords != 7 {
			t.Fatalf("%+v, %v", c, err)
		}
	})
}

func TestDotEnv(t *testing.T) {
	forms := savings("# Lighthouse\nPROMETHEUS_API=http://p:9090/\nKAFKA_BROKERS=file\n")
	forms["quoted"], forms["lower case"] = `export PROMETHEUS_API = "http://p:9090/" # ours`, "prometheus_api='http://p:9090/'"
	for name, text := range forms {
		t.Setenv("PROMETHEUS_API", "")
		t.Setenv("KAFKA_BROKERS", "environment")
		if err := LoadDotEnv(write(t, text)); err != nil || os.Getenv("PROMETHEUS_API") != "http://p:9090/" || os.Getenv("KAFKA_BROKERS") != "environment" {
			t.Errorf("%s: %q, %v", name, os.Getenv("PROMETHEUS_API"), err)
		}
	}
	if err := LoadDotEnv(write(t, "A=1\n\nB=\"hunter2\nC=3\n")); err == nil || !strings.Contains(err.Error(), "line 3") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("an open quote: %v", err)
	}
	if err := LoadDotEnv(t.TempDir()); err != nil {
		t.Errorf("a directory: %v", err)
	}
}

func TestMutesAndReceivers(t *testing.T) {
	t.Setenv("HOOK", "https://chat.example.com/a: b")
	c, err := Read(write(t, `
alerts: [{slack: "${env:HOOK}", min_severity: Critical}]
clusters:
  - mute: [{groups: batch-.*, codes: no-consumers}, {groups: [scratch]}, {codes: [disk-filling]}]
`))
	if err != nil || c.Alerts[0].Name != "slack" || c.Alerts[0].Slack.Parsed.Path != "/a: b" {
		t.Fatalf("%+v, %v", c, err)
	}
	for f, want := range map[finding.Key]bool{
		{Group: "batch-1", Code: rules.NoConsumers.Code}: true, {Group: "batch-1", Code: rules.EvictionLoop.Code}: false,
		{Group: "scratch", Code: rules.EvictionLoop.Code}: true, {Code: rules.DiskFilling.Code}: true, {Code: rules.PartitionOffline.Code}: false,
	} {
		if got := c.Clusters[0].Muted(f.Code, f.Group); got != want {
			t.Errorf("%+v: muted is %t", f, got)
		}
	}

	_, err = Read(write(t, "alerts:\n  - name: x\n  - slack: hunter2\n  - slack: ${env:NOT_THERE}\nclusters: [{mute: [{codes: loop}]}]"))
	for _, want := range []string{"line 2: a receiver needs exactly one", "line 3: an address", "line 4: the variable NOT_THERE", "line 5: `loop` is not"} {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("no %q in: %v", want, err)
		}
	}
}

func TestAnyValueMayBeAReference(t *testing.T) {
	t.Setenv("FLAG", "true")
	t.Setenv("PASSWORD", "null")
	c, err := Read(write(t, "clusters:\n  - prometheus:\n      holds_history: ${env:FLAG}\n      username: ${env:FLAG}\n      password: ${env:PASSWORD}\n"))
	if err != nil {
		t.Fatal(err)
	}
	if p := c.Clusters[0].Prometheus; !p.HoldsHistory || p.Username != "true" || p.Password != "null" {
		t.Errorf("%t, %q, %q", p.HoldsHistory, string(p.Username), string(p.Password))
	}
}

func TestAnUnsetVariableIsOneFault(t *testing.T) {
	_, err := Read(write(t, "interval: soon\nclusters:\n  - brokers: ${env:FOGHORN_TEST_UNSET}\n"))
	for _, want := range []string{"has 2 faults", "line 1: `soon` is not", "line 3: the variable FOGHORN_TEST_UNSET is not set"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAMuteThatNamesNothingIsAFault(t *testing.T) {
	for _, mute := range []string{"{}", `{groups: "", codes: []}`} {
		if _, err := Read(write(t, "clusters:\n  - mute: ["+mute+"]")); err == nil || !strings.Contains(err.Error(), "`groups`, `codes` or both") {
			t.Errorf("%s: %v", mute, err)
		}
	}
}

func TestTheDocsExamplesLoad(t *testing.T) {
	t.Setenv("SLACK_WEBHOOK", "https://chat.example.com/hook")
	for _, name := range []string{"TICKETS_TOKEN", "PAGERDUTY_KEY", "SMTP_PASSWORD", "PLATFORM_KEY", "CONNECT_PASSWORD"} {
		t.Setenv(name, strings.Repeat("a", 32))
	}
	t.Setenv("PAYMENTS_SLACK", "https://chat.example.com/payments")
	for _, page := range []string{"configuration", "alerts", "scale", "teams", "producers", "connect"} {
		doc, _ := os.ReadFile("../../docs/" + page + ".md")
		examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(doc, -1)
		for _, example := range examples {
			if _, err := Read(write(t, string(example[1]))); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
		if len(examples) == 0 {
			t.Errorf("%s has no example", page)
		}
	}
}

func TestReceiversCanBePassedOver(t *testing.T) {
	file := filepath.Join(t.TempDir(), "foghorn.yaml")
	if err := os.WriteFile(file, []byte("alerts:\n  - slack: ${env:FOGHORN_TEST_UNSET}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, skip := range []bool{false, true} {
		if _, err := Load(Overrides{File: file, Brokers: "b:9092", NoAlerts: skip}); (err == nil) != skip {
			t.Errorf("passed over %t: %v", skip, err)
		}
	}
}

func TestGroupRules(t *testing.T) {
	c, err := Load(Overrides{File: write(t, `clusters:
  - brokers: a
    groups: {pay-worker: {handler: Blocking}}
    group_rules:
      - {match: .*-worker, handler: detached}
      - {match: [pay-.*, flink], handler: blocking, commits_every: 10m}
`)})
	if err != nil {
		t.Fatal(err)
	}
	named, rules := c.Clusters[0].Settings(), cluster.GroupRules(c.Clusters[0].Rules())
	for group, want := range map[string]cluster.GroupSettings{
		"pay-worker":     {Handler: client.Blocking, CommitsEvery: 10 * time.Minute},
		"pay-old-worker": {Handler: client.Detached, CommitsEvery: 10 * time.Minute},
		"mail-worker":    {Handler: client.Detached},
		"flink-2":        {},
	} {
		if got := named[group].Or(rules.Of(group)); got != want {
			t.Errorf("%s: got %+v, want %+v", group, got, want)
		}
	}

	for rule, want := range map[string]string{
		"{handler: detached}":          "needs `match`",
		"{match: a}":                   "and a setting",
		"{match: a, handler: async}":   "line 1: `async` is not a kind of handler",
		"{match: a, commits_every: 5}": "not a length of time",
		"{match: a, commit_every: 5m}": "commits_every",
	} {
		_, err := Load(Overrides{File: write(t, "clusters: [{brokers: a, group_rules: ["+rule+"]}]")})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", rule, err, want)
		}
	}
}

func TestWhatWouldMatchNobodyIsRefused(t *testing.T) {
	const oidc = "access:\n  oidc:\n    client_id: f\n"
	for text, want := range map[string]string{
		"teams:\n  - name: a\n    groups: pay-*":                          "line 3: in `pay-*`, `*` only repeats",
		"teams:\n  - name: a\n    topics: orders, refunds":                "line 3: `orders, refunds` matches only a name with a comma",
		"clusters: [{topic_rules: [{match: [a, b_*], max_silence: 5m}]}]": "line 1: in `b_*`",
		oidc + "    issuer: https://i\n    viewers: staff, ops":           "line 5: write several names as a list",
		oidc + "    viewers: a\n    issuer: https://i" + discoveryPath:    "off its end",
	} {
		if _, err := Read(write(t, text)); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "has 1 fault") {
			t.Errorf("%q: no %q alone in: %v", text, want, err)
		}
	}
	if _, err := Read(write(t, oidc+"    issuer: https://i\n    viewers: ['CN=staff,DC=example']")); err != nil {
		t.Error(err)
	}
}
