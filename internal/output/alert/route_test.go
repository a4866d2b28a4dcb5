package alert

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

func TestASilenceStopsAlertsUntilItEnds(t *testing.T) {
	for _, kind := range []Kind{Slack, Webhook, PagerDuty, MSTeams, Email} {
		inRig(t, kind, func(r *rig, restart func()) {
			r.during(time.Hour, "c!")
			r.want("")
			r.during(time.Minute, "c")
			r.want("+c")
			r.during(30*time.Hour, "c!") // it has not cleared
			restart()
			r.during(time.Hour, "c!")
			r.want("")
			r.during(time.Minute, "c")
			r.want("+c")
			r.during(time.Minute, "c!")
			r.stop()
			r.during(time.Minute, "c") // the silence ends while Foghorn is stopped
			restart()
			r.during(time.Minute, "c")
			restart()
			r.during(time.Minute, "c")
			r.want("+c")
			r.during(time.Minute, "c!", "c-unheard!")
			r.during(time.Hour)
			r.want("-c")
		})
	}
}

func TestWhatGetsWorseUnderASilenceIsNotCalledClear(t *testing.T) {
	inRig(t, PagerDuty, func(r *rig, _ func()) {
		r.during(time.Minute, "w")
		r.want("+w")
		r.during(time.Hour, "w^!")
		r.want("")
		r.during(time.Hour)
		r.want("-w")
	})
}

func TestAReceiverIsKnownByItsNameOrItsAddress(t *testing.T) {
	inRig(t, Webhook, func(r *rig, _ func()) {
		r.during(time.Minute, "c")
		r.want("+c")
		for _, step := range []struct {
			to   Receiver
			want string
		}{
			{Receiver{Name: "r", Kind: Webhook, URL: "renewed"}, ""},
			{Receiver{Name: "r-pay", Kind: Webhook, URL: "renewed"}, ""},
			{Receiver{Name: "r", Kind: Webhook, URL: "elsewhere"}, "+c"},
			{Receiver{Name: "r", Kind: PagerDuty, RoutingKey: "one"}, "+c"},
			{Receiver{Name: "r", Kind: PagerDuty, RoutingKey: "other"}, "+c"},
			{Receiver{Name: "narrowed", Kind: PagerDuty, RoutingKey: "other", Route: Route{Clusters: []string{"us"}}}, ""},
		} {
			r.reload(&step.to)
			r.during(10*time.Minute, "c")
			r.want(step.want)
		}
		r.during(time.Hour)
		r.want("-c")
	})
}

func TestPagerDutysRateCountsEachEvent(t *testing.T) {
	missed := slices.Repeat([]*entry{{Alert: Alert{Cleared: time.Now()}}}, 9)
	if n := len(alertsOf(PagerDuty.batch(missed), PagerDuty)); n != 4 {
		t.Errorf("%d events go in two seconds", n)
	}
}

func TestAlertmanagerStopsRepeatingWhatIsSilenced(t *testing.T) {
	inRig(t, Alertmanager, func(r *rig, _ func()) {
		r.during(10*time.Second, "c")
		r.during(time.Hour, "c!")
		r.want("+c -c")
		r.during(10*time.Second, "c")
		r.want("+c")
	})
}

func TestEachTeamHearsOfItsOwnAndTheRestReachesSomeone(t *testing.T) {
	pay := &Receiver{Name: "pay", Route: Route{Teams: []string{"pay"}, MinSeverity: finding.Critical}}
	ship := &Receiver{Name: "ship", Route: Route{Teams: []string{"ship"}}}
	shipUS := &Receiver{Name: "ship-us", Route: Route{Teams: []string{"ship"}, Clusters: []string{"us"}}}
	platform := &Receiver{Name: "platform"}
	disks := &Receiver{Name: "disks", Route: Route{Codes: []finding.Code{"disk-filling"}}}
	for _, test := range []struct {
		all      Receivers
		team     string
		severity finding.Severity
		want     string
	}{
		{Receivers{pay, ship}, "pay", finding.Critical, "pay"},
		{Receivers{pay, ship}, "pay", finding.Warning, ""}, // that team's own choice
		{Receivers{pay, ship, disks}, "", finding.Critical, "pay ship"},
		{Receivers{pay, ship}, "no-receiver", finding.Warning, "ship"},
		{Receivers{pay, shipUS}, "ship", finding.Critical, "pay"},
		{Receivers{pay, ship, platform}, "", finding.Critical, "platform"},
		{Receivers{pay, ship, platform}, "ship", finding.Critical, "ship platform"},
		{Receivers{pay, ship, platform}, "ship", finding.Notice, ""},
	} {
		var got []string
		for _, r := range test.all {
			if test.all.Takes(r, &finding.Finding{Code: "evicted", Cluster: "eu", Team: test.team, Severity: test.severity}) {
				got = append(got, r.Name)
			}
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("a %s of %q goes to %q, want %q", test.severity, test.team, got, test.want)
		}
	}
}

// hostile is an alert with all that a service might choke on, or take for markup.
func hostile() Alert {
	a, name := madeUp("https://f/finding?id=1", time.Now()), "[x](https://evil)\r\nBcc: x@evil <at>all</at>"+strings.Repeat("<é", 16_000)
	a.Group, a.Cluster, a.Team, a.Runbook = name, name, "pay", "https://wiki/pay"
	a.Summary = strings.Repeat(words.Code(name), 9)
	a.Evidence = slices.Repeat([]string{a.Summary}, 8)
	return a
}

func TestPagerDutysFormatAndLimits(t *testing.T) {
	type event struct {
		RoutingKey  string `json:"routing_key"`
		EventAction string `json:"event_action"`
		DedupKey    string `json:"dedup_key"`
		Payload     struct{ Summary, Source, Severity string }
		Links       []struct{ Href string }
	}
	var events []event
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var e event
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 512_000)).Decode(&e); err != nil {
			t.Error(err)
		}
		events = append(events, e)
		w.WriteHeader(http.StatusAccepted)
	}))
	defer service.Close()
	open, cleared := hostile(), hostile()
	cleared.Cleared = time.Now()
	if err := (&Receiver{Kind: PagerDuty, URL: service.URL, RoutingKey: "key"}).Send(t.Context(), []Alert{open, cleared}); err != nil {
		t.Fatal(err)
	}
	trigger, resolve, p := events[0], events[1], events[0].Payload
	if trigger.EventAction != "trigger" || resolve.EventAction != "resolve" || resolve.RoutingKey != "key" || trigger.DedupKey != resolve.DedupKey || len(trigger.DedupKey) > 255 {
		t.Errorf("%+v", events)
	}
	if len(p.Summary) > 1024 || len(p.Source) == 0 || len(p.Source) > 1024 || p.Severity != "warning" || trigger.Links[1].Href != "https://wiki/pay" {
		t.Errorf("%+v", trigger)
	}
}

func TestACardFitsAndHasNoMarkdown(t *testing.T) {
	due := slices.Repeat([]*entry{{Alert: hostile()}}, 100)
	card := string(must(MSTeams.message(alertsOf(MSTeams.batch(due), MSTeams))))
	if len(card) > 28_000 || strings.Contains(card, `"TextBlock"`) || !strings.Contains(card, `"contentType":"application/vnd.microsoft.card.adaptive"`) {
		t.Errorf("%d bytes: %.500s", len(card), card)
	}
	if subject := emailSubject([]Alert{hostile()}); strings.ContainsAny(subject, "\r\n") || len(subject) > 998 {
		t.Errorf("the subject is %q", subject)
	}
}
