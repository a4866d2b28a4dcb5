//go:build real

package test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/finding"
)

// await returns a group's finding of one code, once it says something.
func (s *server) await(group string, code finding.Code, says string) (f finding.Finding) {
	s.t.Helper()
	eventually(s.t, 2*time.Minute, func() (err error) {
		if f, err = open(s, group, code); err == nil && !strings.Contains(fmt.Sprint(f.Summary, f.Steps), says) {
			return fmt.Errorf("%s does not say %q: %s %v", code, says, f.Summary, f.Steps)
		}
		return err
	})
	return f
}

func advisedBatch(f finding.Finding) (records int) {
	_, _ = fmt.Sscanf(pasted(f, "max.poll.records="), "max.poll.records=%d", &records)
	return records
}

func TestACureARestartAndARollback(t *testing.T) {
	t.Parallel()
	l, data, capture := startLab(t, 22092), t.TempDir(), filepath.Join(t.TempDir(), "incident.capture")
	start := func() *server {
		return serve(t, foghorn(t, "serve", "--brokers", l.address, "--data-dir", data, "--interval", "1s"))
	}
	release := func(settings string) play {
		return l.play(write(t, "release.toml", adviceDefaults+"[orders]\nrecord_ms = 40\nrate = 8\n"+settings))
	}
	s := start()
	stopRecording := background(t, foghorn(t, "record", "--brokers", l.address, "--interval", "1s", capture))

	first := release("calm = 20\nburst = 1000\n")
	loop := s.await("orders", rules.EvictionLoop.Code, "a batch takes")
	first.stop()
	advised := advisedBatch(loop)

	cure := release(fmt.Sprintf(`props = { "max.poll.records" = %d }`, advised))
	cured := s.await("orders", rules.Evicted.Code, "the fix holds")
	timeline := func() int { return strings.Count(s.get("/group?name=orders&range=15m"), "victed at ") }
	drawn := timeline()
	s.quit()
	s = start()
	again := s.await("orders", rules.Evicted.Code, "the fix holds")
	if again.Facts.Evictions != cured.Facts.Evictions || timeline() != drawn || drawn != cured.Facts.Evictions {
		t.Errorf("%d evictions, with %d drawn; after a restart, %d and %d", cured.Facts.Evictions, drawn, again.Facts.Evictions, timeline())
	}

	eventually(t, 2*time.Minute, func() error {
		if r, _ := check(t, "--brokers", l.address); r.Groups[0].Lag == nil || *r.Groups[0].Lag > 50 {
			return errors.New("it has not caught up")
		}
		return nil
	})
	if r, _ := check(t, "--brokers", l.address); len(about(r.Findings, "orders")) != 1 || about(r.Findings, "orders")[0].Facts.Evictions != cured.Facts.Evictions {
		t.Errorf("a cold check finds %+v", about(r.Findings, "orders"))
	}

	cure.stop()
	release("calm = 20\nburst = 1000\n")
	predicted := s.await("orders", rules.LatentOverrun.Code, "is back at 500")
	second := s.await("orders", rules.EvictionLoop.Code, "a batch takes")
	// On a busy machine, slow commits inflate the first pace, and its advice errs low. It may then rise to what is right.
	const right = 125 // records of 40 ms, in half of the limit
	for _, f := range []finding.Finding{predicted, second} {
		t.Logf("%s advises %d, and the first loop %d", f.Code, advisedBatch(f), advised)
		if now := advisedBatch(f); now < advised*4/5 || now > right {
			t.Error("the advice has changed")
		}
	}

	replayed := func() error {
		r, _ := check(t, "--replay", capture)
		if found := about(r.Findings, "orders"); len(found) != 1 || found[0].Facts.Evictions < second.Facts.Evictions {
			return fmt.Errorf("the capture shows %+v", found)
		}
		return nil
	}
	eventually(t, time.Minute, replayed) // while it is still being written
	stopRecording()
	if err := replayed(); err != nil {
		t.Error(err)
	}
}
