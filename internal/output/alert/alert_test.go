package alert

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/store/state"
	"github.com/foghorn/foghorn/internal/text/words"
)

// A rig is a sender in virtual time, with a receiver that notes what it gets.
type rig struct {
	*Sender
	t    *testing.T
	stop func()

	mu       sync.Mutex
	open     []finding.Finding
	down     bool
	got      []string
	messages []string
	kind     Kind
	refusal  error // of the next message
	since    map[string]time.Time
}

func inRig(t *testing.T, kind Kind, test func(r *rig, restart func())) {
	synctest.Test(t, func(t *testing.T) {
		file, err := state.Open(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		r := &rig{t: t, stop: func() {}, kind: kind, since: make(map[string]time.Time)}
		restart := func() {
			r.stop()
			r.Sender = &Sender{Views: r.views, State: file, Log: slog.New(slog.DiscardHandler), Link: func(*finding.Finding) string { return "" }}
			r.Register(prometheus.NewRegistry())
			r.reload(&Receiver{Name: "r", Kind: kind})
			r.stop = func() { r.reload() }
		}
		restart()
		defer func() { r.stop() }()
		test(r, restart)
	})
}

func (r *rig) reload(all ...*Receiver) {
	r.serve(all, func(_ *Receiver, ctx context.Context, a []Alert) error { return r.receive(ctx, a) })
}

func (r *rig) views() []*view.View {
	r.mu.Lock()
	defer r.mu.Unlock()
	return []*view.View{{Findings: r.open}}
}

func (r *rig) receive(_ context.Context, alerts []Alert) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.refusal; err != nil {
		r.refusal = nil
		return err
	}
	if r.down {
		return errors.New("down")
	}
	r.messages = append(r.messages, string(must(r.kind.message(alerts))))
	for _, a := range alerts {
		r.got = append(r.got, map[bool]string{true: "+", false: "-"}[a.firing()]+a.Group)
	}
	return nil
}

// during has these groups' findings open for a while. A group is named after its severity's initial. A ^ after that makes it critical, and a ! silences it.
func (r *rig) during(d time.Duration, groups ...string) {
	r.mu.Lock()
	r.open = nil
	for _, g := range groups {
		g, silenced := strings.CutSuffix(g, "!")
		severity := map[byte]finding.Severity{'c': finding.Critical, 'w': finding.Warning, 'n': finding.Notice}[g[0]]
		if name, worse := strings.CutSuffix(g, "^"); worse {
			g, severity = name, finding.Critical
		}
		r.open = append(r.open, finding.Finding{Code: rules.Evicted.Code, Severity: severity, Silenced: silenced, Group: g, Since: r.began(g), Opened: r.since[g]})
	}
	r.mu.Unlock()
	time.Sleep(d)
	synctest.Wait()
}

// began dates a group's cause. Those named with a dash are of one event, and the others far apart.
func (r *rig) began(group string) time.Time {
	if r.since[group].IsZero() {
		r.since[group] = time.Now()
	}
	if strings.Contains(group, "-") {
		return r.since[group]
	}
	return time.Unix(int64(crc32.ChecksumIEEE([]byte(group))%100_000)*3600, 0)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (r *rig) outage(down bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.down = down
}

func (r *rig) want(want string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if got := strings.Join(r.got, " "); got != want {
		r.t.Errorf("the receiver got %q, want %q", got, want)
	}
	r.got = nil
}

func TestEachFindingIsToldOnceAndClearedOnce(t *testing.T) {
	inRig(t, Slack, func(r *rig, _ func()) {
		r.during(10*time.Second, "c", "w", "w-brief", "n")
		r.want("+c")
		r.during(time.Hour, "c", "w", "n")
		r.want("+w")
		r.during(time.Hour)
		r.want("-c -w")
	})
}

func TestAFlappingFindingFallsQuiet(t *testing.T) {
	inRig(t, Slack, func(r *rig, _ func()) {
		for range 30 {
			r.during(time.Minute, "c")
			r.during(30 * time.Second)
		}
		r.want("+c")
		for range 30 {
			r.during(time.Minute, "c")
			r.during(3 * time.Minute)
		}
		r.want("-c +c -c +c")
		r.during(10 * time.Minute)
		r.want("-c")
	})
}

func TestAnOutageLosesNothingAndCausesNoStorm(t *testing.T) {
	inRig(t, Webhook, func(r *rig, _ func()) {
		r.during(time.Minute, "c1")
		r.want("+c1")
		r.outage(true)
		r.during(10*time.Minute, "c2", "c3")
		r.during(50*time.Minute, "c3")
		if failures := testutil.ToFloat64(r.failures); failures < 10 || failures > 70 || testutil.ToFloat64(r.waiting) != 3 {
			t.Errorf("%v failures in an hour, with %v waiting", failures, testutil.ToFloat64(r.waiting))
		}
		r.outage(false)
		r.during(2*time.Minute, "c3")
		r.want("-c1 +c2 -c2 +c3")
	})
}

func TestAFloodIsSentInParts(t *testing.T) {
	for kind, most := range map[Kind]int{Slack: 25, Webhook: 500} {
		inRig(t, kind, func(r *rig, _ func()) {
			groups := numbered("c", 600)
			r.during(tick, groups...)
			if waiting := testutil.ToFloat64(r.waiting); len(r.got) != most || int(waiting) != len(groups)-most {
				t.Errorf("%s: %d are sent, and %v are said to wait", kind, len(r.got), waiting)
			}
			r.during(time.Minute, groups...)
			slices.Sort(r.got)
			r.want("+" + strings.Join(groups, " +"))
		})
	}
}

func numbered(prefix string, n int) (groups []string) {
	for i := range n {
		groups = append(groups, fmt.Sprintf("%s%03d", prefix, i))
	}
	return groups
}

func TestOneEventIsOneMessage(t *testing.T) {
	for _, prefix := range []string{"w-", "c-"} {
		inRig(t, Slack, func(r *rig, _ func()) {
			groups := numbered(prefix, 300)
			for n := 100; n <= 300; n += 100 {
				r.during(5*time.Second, groups[:n]...)
			}
			r.during(10*time.Minute, groups...)
			for n := 200; n >= 0; n -= 100 {
				r.during(20*time.Second, groups[:n]...)
			}
			r.during(10 * time.Minute)
			if len(r.messages) != 2 || !strings.Contains(r.messages[0], "300 groups") || !strings.Contains(r.messages[1], "300 groups") || len(r.got) != 600 {
				t.Errorf("%d alerts in %d messages: %.400q", len(r.got), len(r.messages), r.messages)
			}
		})
	}
}

func TestAnIncidentNeitherDelaysNorHidesOtherTrouble(t *testing.T) {
	inRig(t, Slack, func(r *rig, _ func()) {
		open := func(code finding.Code, groups ...string) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.open = slices.Clone(r.open)
			for _, g := range groups {
				r.open = append(r.open, finding.Finding{
					Code: code, Severity: finding.Critical, Group: g, Summary: "About " + g + ".", Since: time.Now(), Opened: time.Now(), Reads: []string{"t"},
				})
			}
		}
		wait := func() { time.Sleep(forCritical.longest); synctest.Wait() }
		for _, group := range []string{"a", "b", "c"} { // too far apart for one moment
			time.Sleep(70 * time.Second)
			open(rules.EvictionLoop.Code, group)
		}
		wait()
		r.want("+a +b +c")
		open(rules.RecordsLost.Code, "d")
		open(rules.RestartLoop.Code, "e")
		wait()
		if last := r.messages[len(r.messages)-1]; !strings.Contains(last, "About d.") || !strings.Contains(last, "About e.") {
			t.Errorf("the last message is %s", last)
		}
	})
}

func TestOtherReceiversGetEachFindingOfAnEventAtOnce(t *testing.T) {
	inRig(t, Webhook, func(r *rig, _ func()) {
		r.during(tick, "c-1", "c-2", "c-3")
		r.want("+c-1 +c-2 +c-3")
	})
}

func TestAWarningIsSentThoughFoghornKeepsRestarting(t *testing.T) {
	inRig(t, Slack, func(r *rig, restart func()) {
		for range 10 {
			r.during(5*time.Second, "w")
			restart()
		}
		r.want("+w")
	})
}

func TestAlertmanagerHearsOfWhatItMissedAsFiring(t *testing.T) {
	inRig(t, Alertmanager, func(r *rig, _ func()) {
		r.outage(true)
		r.during(time.Minute, "c")
		r.during(10 * time.Minute)
		r.outage(false)
		r.during(70 * time.Second)
		r.want("+c")
		r.during(2 * time.Minute)
		r.want("-c")
	})
}

func TestABusyReceiverSaysWhenToTryAgain(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "300")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer server.Close()
	busy := (&Receiver{Kind: Slack, URL: server.URL}).Send(t.Context(), nil)
	inRig(t, Slack, func(r *rig, _ func()) {
		r.refusal = busy
		r.during(tick, "c")
		r.during(295*time.Second, "c")
		r.want("")
		r.during(10*time.Second, "c")
		r.want("+c")
	})
}

func TestARestartRepeatsNothing(t *testing.T) {
	inRig(t, Slack, func(r *rig, restart func()) {
		r.during(time.Minute, "c1", "c2")
		r.want("+c1 +c2")
		restart()
		r.during(2 * time.Minute) // the monitor is still reading history
		r.during(10*time.Minute, "c1", "c3")
		r.want("+c3 -c2")
	})
}

func TestAlertmanagersLeaseIsRenewed(t *testing.T) {
	inRig(t, Alertmanager, func(r *rig, _ func()) {
		r.during(150*time.Second, "c")
		r.want("+c +c +c")
	})
}

func TestMessages(t *testing.T) {
	var path, body, token string
	status := http.StatusOK
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		raw, _ := io.ReadAll(r.Body)
		path, body, token = r.URL.Path, string(raw), r.Header.Get("Authorization")
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
	}))
	a := madeUp("https://foghorn.example.com/group?name=g", time.Now())
	a.Group, a.Summary, a.Steps[0].Paste = "g", "Group `<!channel>` loops.", "max.poll.records=210"
	receiver := func(kind Kind) *Receiver {
		return &Receiver{Kind: kind, URL: server.URL + "/hunter2", Headers: map[string]string{"Authorization": "Bearer t"}}
	}
	for kind, wants := range map[Kind][]string{
		Alertmanager: {"/hunter2/api/v2/alerts", `"group":"g"`, `"generatorURL":"https://foghorn`},
		Slack:        {`\u0026lt;!channel\u0026gt;`, "|Open in Foghorn"},
		Webhook:      {`"status":"open"`, `"link":"https://foghorn`},
	} {
		err := receiver(kind).Send(t.Context(), []Alert{a})
		for _, want := range append(wants, "max.poll.records=210", "Bearer t") {
			if err != nil || !strings.Contains(path+body+token, want) {
				t.Errorf("%s: %v, and no %s in %s %s", kind, err, want, path, body)
			}
		}
	}
	if err := receiver(Slack).Send(t.Context(), slices.Repeat([]Alert{a}, 50)); err != nil || strings.Count(body, "loops.") != 50 {
		t.Errorf("Slack is told of %d alerts of 50: %v", strings.Count(body, "loops."), err)
	}
	for code, want := range map[int]string{302: "redirects to", 403: "login or token", 404: "Check the address", 503: "down or busy"} {
		status = code
		expectFailure(t, receiver(Slack), want)
	}
	server.Close()
	expectFailure(t, receiver(Slack), "cannot be reached")
}

func TestHugeAndUnprintableNamesMakeShortMessages(t *testing.T) {
	name := strings.Repeat("\x1b<\x00", 10_000)
	a := madeUp("", time.Now())
	a.Group, a.Summary, a.Steps[0].Paste = name, "Group "+words.Code(name)+" loops.", "kafka-configs.sh --entity-name "+words.Shell(name)
	for _, kind := range []Kind{Slack, Alertmanager} {
		if body, err := kind.message([]Alert{a}); err != nil || len(body) > 1500 || strings.Contains(string(body), `\u001b`) || !strings.Contains(string(body), "too long") {
			t.Errorf("%s gets %d bytes: %.2000s %v", kind, len(body), body, err)
		}
	}
	a.Link, a.Facts.Members = strings.Repeat("x", 1000), slices.Repeat([]string{name}, 10)
	for kind, size := range map[Kind]int{Slack: 16_000, Webhook: 1_000_000} {
		due := slices.Repeat([]*entry{{Alert: a}}, 25)
		n := len(kind.batch(due))
		fits, _ := kind.message(alertsOf(due[:n], kind))
		more, _ := kind.message(alertsOf(due[:n+1], kind))
		if len(fits) > size || len(more) <= size {
			t.Errorf("%s: %d alerts take %d bytes, and one more %d", kind, n, len(fits), len(more))
		}
	}
}

func expectFailure(t *testing.T, r *Receiver, want string) {
	t.Helper()
	if err := r.Send(t.Context(), nil); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v, want %q", err, want)
	}
}
