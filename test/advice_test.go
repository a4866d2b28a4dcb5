//go:build real

package test

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/finding"
)

const adviceDefaults = `
[defaults]
client = "java"
commit = "batch"
members = 1
partitions = 1
record_ms = 32
jitter = 0.1
backlog = 0
rate = 2
calm = 0
burst = 0
base = { "max.poll.interval.ms" = 10000, "session.timeout.ms" = 6000, "heartbeat.interval.ms" = 2000 }
`

// pasted returns what a finding says to paste, from the first line that starts as given.
func pasted(f finding.Finding, start string) string {
	for _, step := range f.Steps {
		if _, rest, has := strings.Cut("\n"+step.Paste, "\n"+start); has {
			return start + rest
		}
	}
	return ""
}

// open returns a group's finding of one code.
func open(s *server, group string, code finding.Code) (finding.Finding, error) {
	found := about(s.findings(), group)
	if i := slices.IndexFunc(found, func(f finding.Finding) bool { return f.Code == code }); i >= 0 {
		return found[i], nil
	}
	return finding.Finding{}, fmt.Errorf("%s has no %s, but %v", group, code, found)
}

func TestAdviceWorks(t *testing.T) {
	t.Parallel()
	l, data := startLab(t, 19692), t.TempDir()
	start := func(args ...string) *server {
		s := serve(t, foghorn(t, append([]string{"serve", "--brokers", l.address, "--data-dir", data, "--interval", "2s"}, args...)...))
		eventually(t, 30*time.Second, func() error {
			if !strings.Contains(s.get("/metrics"), `foghorn_up{cluster_name="default"} 1`) {
				return fmt.Errorf("serve has not reached the cluster")
			}
			return nil
		})
		return s
	}
	alerts := startAlertmanager(t, alertmanager)
	s := start("--config", write(t, "foghorn.yaml", "alerts: [{alertmanager: 'http://"+alertmanager+"'}]"))
	l.play(write(t, "calm.toml", adviceDefaults+"[calm]\nrecord_ms = 300\nrate = 1\n"))
	looping := l.play(write(t, "loop.toml", adviceDefaults+"[fewer]\nbacklog = 1500\n[longer]\nbacklog = 1500\n"))

	cured := adviceDefaults
	for group, setting := range map[string]string{"fewer": "max.poll.records", "longer": "max.poll.interval.ms"} {
		var f finding.Finding
		eventually(t, 2*time.Minute, func() (err error) { f, err = open(s, group, rules.EvictionLoop.Code); return err })
		line, _, _ := strings.Cut(pasted(f, setting), "\n")
		t.Logf("%s: %s", group, line)
		cured += fmt.Sprintf("[%s]\nprops = { %q = %s }\n", group, setting, strings.TrimPrefix(line, setting+"="))
	}
	alerts.await("firing eviction-loop fewer")
	looping.stop()
	after := l.play(write(t, "cured.toml", cured))
	for _, group := range []string{"fewer", "longer"} {
		eventually(t, 3*time.Minute, func() error {
			var data struct {
				Cluster struct {
					Group struct{ Lag struct{ Records *int } }
				}
			}
			s.query(`{cluster{group(name:"`+group+`"){lag{records}}}}`, &data)
			if _, err := open(s, group, rules.EvictionLoop.Code); err == nil || data.Cluster.Group.Lag.Records == nil || *data.Cluster.Group.Lag.Records > 100 {
				return fmt.Errorf("%s has not caught up", group)
			}
			return nil
		})
		if n := after.evictions(group); n > 0 {
			t.Errorf("%s was evicted %d more times", group, n)
		}
	}

	alerts.await("resolved eviction-loop fewer")

	// What was learned of the calm group outlives a kill, and no eviction is counted twice.
	var prediction finding.Finding
	eventually(t, time.Minute, func() (err error) { prediction, err = open(s, "calm", rules.LatentOverrun.Code); return err })
	evictions := func() (lines []string) {
		for line := range strings.Lines(s.get("/metrics")) {
			if strings.HasPrefix(line, "foghorn_group_evictions_total") {
				lines = append(lines, line)
			}
		}
		return lines
	}
	restart := func(args ...string) {
		before := evictions()
		_ = s.cmd.Process.Kill()
		_ = s.cmd.Wait()
		s = start(args...)
		eventually(t, 30*time.Second, func() error { // which is also when the history has been judged
			if now := evictions(); !slices.Equal(now, before) {
				return fmt.Errorf("counted %v, and before %v", now, before)
			}
			return nil
		})
	}
	restart()
	if _, err := open(s, "calm", rules.LatentOverrun.Code); err != nil {
		t.Error(err)
	}
	restart("--config", write(t, "foghorn.yaml", pasted(prediction, "clusters:")))
	if f, err := open(s, "calm", rules.LatentOverrun.Code); err == nil {
		t.Errorf("the printed configuration left: %s", f.Summary)
	}

	checkMetrics(t, l, s)
}

// checkMetrics gives promtool a scrape that has a hostile name in it.
func checkMetrics(t *testing.T, l *lab, s *server) {
	var offsets kadm.Offsets
	offsets.AddOffset("calm", 0, 0, -1)
	if err := l.admin().CommitAllOffsets(t.Context(), "a\"} 1\n# TYPE x \\ \u202e", offsets); err != nil {
		t.Fatal(err)
	}
	var scrape string
	eventually(t, 30*time.Second, func() error {
		if scrape = s.get("/metrics"); !strings.Contains(scrape, "TYPE x") {
			return errors.New("the hostile group is not exported")
		}
		return nil
	})
	lint := exec.Command("promtool", "check", "metrics")
	lint.Stdin = strings.NewReader(scrape)
	out, err := lint.CombinedOutput()
	var objections []string
	for line := range strings.Lines(string(out)) {
		name, _, _ := strings.Cut(line, " ")
		objections = append(objections, name)
	}
	// kafka_exporter fixed these two names.
	if !slices.Equal(objections, []string{"kafka_consumergroup_current_offset_sum", "kafka_consumergroup_lag_sum"}) {
		t.Errorf("promtool: %v\n%s", err, out)
	}
}
