//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// A receiver counts the alerts that it is sent.
func countingReceiver(t *testing.T) (address string, got chan string) {
	got = make(chan string, 1000)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var message struct {
			Alerts []struct{ Status, Code string }
		}
		_ = json.NewDecoder(r.Body).Decode(&message)
		for _, a := range message.Alerts {
			got <- a.Status + " " + a.Code
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, got
}

func hangUp(t *testing.T, log logLines, outcome string) {
	t.Helper()
	if err := syscall.Kill(os.Getpid(), syscall.SIGHUP); err != nil {
		t.Fatal(err)
	}
	log.await(t, outcome)
}

// mount replaces the file as Kubernetes does a ConfigMap's: by turning a link to a new directory.
func mount(t *testing.T, text string) {
	dir := t.TempDir()
	save(t, dir+"/foghorn.yaml", text)
	if err := errors.Join(os.Symlink(dir, "next"), os.Rename("next", "mounted")); err != nil {
		t.Fatal(err)
	}
}

// ownGoroutines counts those that run Foghorn's code or a Kafka client's, apart from requests.
func ownGoroutines() (n int) {
	stacks := make([]byte, 8<<20)
	for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
		if !strings.Contains(stack, "net/http") && !strings.Contains(stack, "kfake") {
			n++
		}
	}
	return n
}

func TestAHundredReloadsLoseNothing(t *testing.T) {
	alone(t)
	hook, alerts := countingReceiver(t)
	broker := fake(t, 1)
	gone := refusing(t)
	// Each reload changes a team, a rule and a receiver. Every other one adds a cluster, and every tenth changes how one is reached.
	version := func(n int) string {
		text := fmt.Sprintf(`
interval: 1s
teams: [{name: t%[1]d, groups: g%[1]d}]
alerts: [{name: hook, webhook: "%[2]s", clusters: down}, {name: r%[1]d, webhook: "%[2]s", codes: rewound}]
clusters:
  - {name: down, brokers: "%[4]s", filters: {groups: v%[5]d}}
  - {name: up, brokers: "%[3]s", group_rules: [{match: g%[1]d, handler: detached}]}
`, n, hook, broker, gone, n/10)
		if n%2 == 1 {
			text += "  - {name: extra, brokers: " + broker + "}\n"
		}
		return text
	}
	mount(t, version(0))
	log := make(logLines, 10_000)
	address := serving(t, log, "serve", "--config", "mounted/foghorn.yaml", "--data-dir", "data")
	if got := <-alerts; got != "open broker-unreachable" {
		t.Fatal(got)
	}
	findings := address + "/api/graphql?query=" + url.QueryEscape(`{cluster(name:"down"){findings{nodes{id code}} pastFindings{totalCount}}}`)
	_, first := get(t, findings)
	before := ownGoroutines()

	ctx, stop := context.WithCancel(t.Context())
	var load sync.WaitGroup
	for path, want := range map[string]string{findings: first, address + "/clusters": "All clusters", address + "/metrics": `code="broker-unreachable"`} {
		load.Go(func() {
			for ctx.Err() == nil && !t.Failed() {
				wantServed(t, path, want)
			}
		})
	}
	for n := 1; n <= 100; n++ {
		mount(t, version(n))
		hangUp(t, log, "was reloaded")
	}
	stop()
	load.Wait()

	// These need no signal. Each takes seconds, in which any alert would have been sent.
	mount(t, version(100)+"intervall: 5s\n")
	if line := log.await(t, "was not reloaded"); !strings.Contains(line, "line 8") {
		t.Error(line)
	}
	wantServed(t, address+"/metrics", "foghorn_config_reload_ok 0")
	mount(t, "")
	log.await(t, "is empty")
	mount(t, version(100)+"listen: 127.0.0.1:1\nhistory: {max_age: 1d}\n")
	log.await(t, "only at a restart")
	log.await(t, "was reloaded")
	wantServed(t, address+"/metrics", "foghorn_config_reload_ok 1")
	wantServed(t, address+"/?team=t100", "Overview")
	wantServed(t, findings, first)
	if len(alerts) > 0 {
		t.Errorf("an alert was repeated, or cleared: %s", <-alerts)
	}
	mount(t, strings.Replace(version(100), "name: down,", "name: down, mute: [{codes: broker-unreachable}],", 1))
	hangUp(t, log, "was reloaded")
	wantServed(t, findings, `"nodes":[]`) // without waiting for a refresh
	const inPassing = 15                  // a refresh has some of its own, and one for each reload would be a hundred
	// A leak stays, while the refreshes that are under way end.
	for deadline := time.Now().Add(time.Minute); ownGoroutines() > before+inPassing; runtime.Gosched() {
		if time.Now().After(deadline) {
			t.Fatalf("%d goroutines became %d", before, ownGoroutines())
		}
	}
}

func TestAReloadNeverTurnsALoginOff(t *testing.T) {
	alone(t)
	save(t, "foghorn.yaml", "access: {tokens: [{name: a, token: "+operatorToken+"}]}")
	log := make(logLines, 100)
	address := serving(t, log, "serve", "--brokers", fake(t, 1), "--data-dir", "data")
	save(t, "foghorn.yaml", "interval: 5s")
	hangUp(t, log, "no longer has a login")
	if status, _ := get(t, address+"/metrics"); status != http.StatusUnauthorized {
		t.Errorf("a stranger gets %d", status)
	}
}

func TestASecretThatComesLateOrIsRenewedNeedsNoSignal(t *testing.T) {
	alone(t)
	save(t, "foghorn.yaml", "access: {tokens: [{name: a, token: "+operatorToken+"}]}")
	log := make(logLines, 100)
	address := serving(t, log, "serve", "--brokers", fake(t, 1), "--data-dir", "data")
	save(t, "foghorn.yaml", `access: {tokens: [{name: a, token: "${file:token}"}]}`)
	hangUp(t, log, "was not reloaded")
	for _, token := range []string{"late-" + operatorToken, "renewed-" + operatorToken} {
		save(t, "token", token)
		log.await(t, "was reloaded")
		t.Setenv(tokenVariable, token)
		if code, out := foghorn(t, "silence", "list", "--url", address); code != 0 {
			t.Error(out)
		}
	}
}

func TestAConfigurationFromAPipeIsReadOnce(t *testing.T) {
	alone(t)
	piped := func(text string) string {
		out, in, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { out.Close() })
		fmt.Fprint(in, text)
		in.Close()
		return fmt.Sprint("/dev/fd/", out.Fd())
	}
	file := piped(`access: {tokens: [{name: a, token: "${file:` + piped(operatorToken) + `}"}]}`)
	log := make(logLines, 100)
	address := serving(t, log, "serve", "--config", file, "--brokers", fake(t, 1), "--data-dir", "data")
	hangUp(t, log, "cannot be read again")
	if status, _ := get(t, address+"/metrics"); status != http.StatusUnauthorized {
		t.Errorf("a stranger gets %d", status)
	}
}

func TestAHangupWithoutAFileEndsNothing(t *testing.T) {
	alone(t)
	log := make(logLines, 100)
	address := serving(t, log, "serve", "--brokers", fake(t, 1), "--data-dir", "data")
	hangUp(t, log, "was reloaded")
	wantServed(t, address+"/metrics", `foghorn_storage_up{cluster_name="default"} 1`)
}
