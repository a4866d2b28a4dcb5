//go:build real

package test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

// A postbag is all that each receiver has been sent.
type postbag struct {
	mu   sync.Mutex
	text map[string]string
}

func (p *postbag) add(receiver, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.text[receiver] += text
}

func (p *postbag) of(receiver string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.text[receiver]
}

// mailServer is Python's own SMTP server, which prints what it is sent.
func (p *postbag) mailServer(t *testing.T, receiver, address string) {
	cmd := exec.Command("python3", "-u", "-W", "ignore", "-m", "smtpd", "--nosetuid", "--class", "DebuggingServer", address)
	lines := bufio.NewScanner(must(cmd.StdoutPipe()))
	background(t, cmd)
	go func() {
		for lines.Scan() {
			p.add(receiver, lines.Text())
		}
	}()
}

func TestTwoTeamsEachHearOnlyOfTheirOwnLoop(t *testing.T) {
	t.Parallel()
	l := startLab(t, 30292)
	got := &postbag{text: make(map[string]string)}
	standIn := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		got.add(r.URL.Path, string(must(io.ReadAll(r.Body))))
	}))
	defer standIn.Close()
	groups := map[string]string{"pay": "java-auto", "ship": "java-never-committed"}
	alertmanagers := make(map[string]*notified)
	config := "teams: [{name: pay, groups: java-auto, runbook: 'https://wiki.example.com/pay'}, {name: ship, groups: java-never-.*}]\nalerts:\n"
	for n, team := range []string{"pay", "ship"} {
		manager, mail := fmt.Sprint("127.0.0.1:", 30595+n), fmt.Sprint("127.0.0.1:", 30597+n)
		alertmanagers[team] = startAlertmanager(t, manager)
		got.mailServer(t, "/"+team+"/email", mail)
		config += strings.NewReplacer("TEAM", team, "URL", standIn.URL+"/"+team, "MANAGER", manager, "MAIL", mail).Replace(`
  - {teams: TEAM, alertmanager: "http://MANAGER"}
  - {teams: TEAM, email: {server: "MAIL", from: foghorn@example.com, to: TEAM@example.com, insecure: true}}
  - {teams: TEAM, pagerduty: "0123456789abcdef0123456789abcdef", pagerduty_url: "URL/pagerduty"}
  - {teams: TEAM, msteams: "URL/msteams"}
  - {teams: TEAM, slack: "URL/slack"}
  - {teams: TEAM, webhook: "URL/webhook"}
`)
	}
	kinds := []string{"email", "pagerduty", "msteams", "slack", "webhook"}
	s := serve(t, foghorn(t, "serve", "--brokers", l.address, "--interval", "2s", "--config", write(t, "foghorn.yaml", config)))
	silence := func(length string) string {
		return strings.TrimSpace(string(must(foghorn(t, "silence", "add", "--for", length, "--group", "java-never-.*", "--comment", "a deploy", "--url", s.url).Output())))
	}
	id := silence("1h")
	l.play("../lab/scenarios.toml", groups["pay"], groups["ship"])
	hears := func(team string) {
		t.Helper()
		alertmanagers[team].await("firing eviction-loop " + groups[team])
		eventually(t, time.Minute, func() error {
			for _, kind := range kinds {
				if text := got.of("/" + team + "/" + kind); !strings.Contains(text, "eviction-loop") || !strings.Contains(text, groups[team]) {
					return fmt.Errorf("%s of %s has only %q", kind, team, text)
				}
			}
			return nil
		})
	}
	hears("pay")
	eventually(t, time.Minute, func() error {
		if want := `foghorn_finding_silenced{cluster_name="default",code="eviction-loop",severity="critical",group="java-never-committed",team="ship"}`; !strings.Contains(s.get("/metrics"), want) {
			return errors.New("no " + want)
		}
		return nil
	})
	earliestEnd := time.Now().Add(10 * time.Second)
	silence("10s")
	must(foghorn(t, "silence", "expire", id, "--url", s.url).Output())
	throughout(6*time.Second, func() {
		for _, kind := range kinds {
			if text := got.of("/ship/" + kind); text != "" && time.Now().Before(earliestEnd) {
				t.Fatalf("%s was sent this in spite of the silence: %s", kind, text)
			}
		}
	})
	hears("ship")

	for team, other := range map[string]string{"pay": groups["ship"], "ship": groups["pay"]} {
		for _, kind := range kinds {
			if text := got.of("/" + team + "/" + kind); strings.Contains(text, other) {
				t.Errorf("%s of %s has heard of %s: %s", kind, team, other, text)
			}
		}
		for alert, label := range alertmanagers[team].seen.Range {
			if label != team {
				t.Errorf("the Alertmanager of %s has %s, of team %q", team, alert, label)
			}
		}
		for _, page := range []string{"/", "/groups", "/topics", "/findings", "/clusters"} {
			if text := s.get(page + "?team=" + team); strings.Contains(text, other) || !strings.Contains(text, groups[team]) {
				t.Errorf("%s is not narrowed to %s: %s", page, team, text)
			}
		}
	}
}
