// Package alert tells people when a finding opens and when it clears.
package alert

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/model/finding"
)

// Kind is the form that a receiver takes alerts in.
type Kind string

// The kinds of receiver.
const (
	Alertmanager Kind = "alertmanager"
	Slack        Kind = "slack"
	Webhook      Kind = "webhook"
	PagerDuty    Kind = "pagerduty"
	MSTeams      Kind = "msteams"
	Email        Kind = "email"
)

// forPeople reports whether its messages are read as they are, so that one incident should be one of them.
func (k Kind) forPeople() bool { return k == Slack || k == MSTeams || k == Email }

// message returns the body that tells a receiver of this kind about alerts.
func (k Kind) message(alerts []Alert) ([]byte, error) {
	switch k {
	case Alertmanager:
		return json.Marshal(alertmanagerMessage(alerts, time.Now()))
	case Slack:
		return json.Marshal(slackMessage(alerts))
	case MSTeams:
		return json.Marshal(teamsMessage(alerts))
	case Email:
		return []byte(emailText(alerts)), nil
	}
	return json.Marshal(webhookMessage(alerts))
}

// batch returns the first of what is due that one message holds, which is at least one. The rest follow in the next.
func (k Kind) batch(due []*entry) []*entry {
	most, size := 500, 1_000_000 // nginx takes 1 MiB by default
	switch k {
	case Slack:
		most, size = 25, 16_000 // Mattermost's posts hold 16,383 characters, and Slack's 40,000
	case MSTeams:
		most, size = 25, mostCard
	case Email:
		most = 100
	case PagerDuty:
		n := min(len(due), eventsPerTick)
		for len(alertsOf(due[:n], k)) > eventsPerTick { // one that was missed is two
			n--
		}
		return due[:n]
	}
	all := items(due, func(e *entry) *gathering { return e.gathering })
	more := sort.Search(min(len(all), most)-1, func(i int) bool {
		body, _ := k.message(alertsOf(slices.Concat(all[:i+2]...), k)) // Send reports an error
		return len(body) > size
	})
	return slices.Concat(all[:1+more]...)
}

// items puts together those of one gathering, in the place of the first.
func items[T any](all []T, gatheringOf func(T) *gathering) (items [][]T) {
	places := make(map[*gathering]int)
	for _, one := range all {
		g := gatheringOf(one)
		if place, found := places[g]; found && g != nil {
			items[place] = append(items[place], one)
		} else {
			places[g], items = len(items), append(items, []T{one})
		}
	}
	return items
}

// A busyError is the answer of a receiver that has said when to try again.
type busyError struct {
	error
	wait time.Duration
}

// A Receiver is somewhere to send alerts. Its URL and headers may be secret.
type Receiver struct {
	Name       string
	Kind       Kind
	URL        string
	Headers    map[string]string
	RoutingKey string // PagerDuty's
	Mail       Mail
	Route
}

// An Alert is a finding that has opened or cleared.
type Alert struct {
	finding.Finding
	Cleared time.Time `json:"cleared,omitzero"`
	Link    string    `json:"link,omitempty"`

	gathering *gathering // if it goes to people with others
	quiet     bool       // it is open, and is silenced or no longer this receiver's
}

func (a *Alert) firing() bool { return a.Cleared.IsZero() }

var client = &http.Client{
	Timeout: 15 * time.Second,
	// Following would turn the POST into a GET, which succeeds and delivers nothing.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Send delivers alerts. Its error holds no secret.
func (r *Receiver) Send(ctx context.Context, alerts []Alert) error {
	switch r.Kind {
	case Email:
		return r.Mail.send(ctx, alerts)
	case PagerDuty:
		return r.page(ctx, alerts)
	}
	body, err := r.Kind.message(alerts)
	if err != nil {
		return err
	}
	return r.post(ctx, body)
}

func (r *Receiver) post(ctx context.Context, body []byte) error {
	address, err := url.Parse(cmp.Or(r.URL, pagerDutyURL)) // no other kind has an address by default
	if err != nil {
		return errors.New("its address is not a URL")
	}
	if r.Kind == Alertmanager {
		const path = "/api/v2/alerts"
		address.Path = strings.TrimSuffix(strings.TrimSuffix(address.Path, "/"), path) + path
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(body))
	if err != nil {
		return errors.New("its address is not a URL")
	}
	req.Header.Set("Content-Type", "application/json")
	for name, value := range r.Headers {
		req.Header.Set(name, value)
	}
	resp, err := client.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("%s cannot be reached: %w", address.Host, failed.Err)
	} else if err != nil {
		return err
	}
	defer resp.Body.Close()
	_, _ = io.Copy(io.Discard, io.LimitReader(resp.Body, 1<<16)) // so that the connection can be used again
	err = statusError(address.Host, resp.StatusCode)
	if seconds, _ := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16); err != nil && seconds > 0 {
		return busyError{err, time.Duration(seconds) * time.Second}
	}
	return err
}

func statusError(host string, status int) error {
	var hint string
	switch {
	case status/100 == 2:
		return nil
	case status/100 == 3:
		hint = "Use the address that it redirects to"
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		hint = "Check the login or token"
	case status/100 == 4 && status != http.StatusTooManyRequests:
		hint = "Check the address, any key, and the kind of receiver"
	default:
		hint = "It is down or busy"
	}
	return fmt.Errorf("%s answered %d %s. %s", host, status, http.StatusText(status), hint)
}

// Test sends a made-up alert, for seeing that a receiver works.
func (r *Receiver) Test(ctx context.Context, link string) error {
	alerts := []Alert{madeUp(link, time.Now())}
	if r.Kind == PagerDuty { // or its incident would stay open, and escalate
		alerts = append(alerts, alerts[0])
		alerts[1].Cleared = time.Now()
	}
	return r.Send(ctx, alerts)
}

func madeUp(link string, now time.Time) Alert {
	return Alert{Link: link, Finding: finding.Finding{
		Code: "test", Severity: finding.Warning, Confidence: finding.Certain, Cluster: "test", Since: now,
		Summary: "This is a test alert from Foghorn. Nothing is wrong.",
		Steps:   []finding.Step{{Text: "Nothing. If you can read this, alerts reach you."}},
	}}
}
