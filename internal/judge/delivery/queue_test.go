package delivery_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/judge"
	"github.com/foghorn/foghorn/internal/judge/delivery"
	"github.com/foghorn/foghorn/internal/judge/judgetest"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
)

const (
	refresh = 5 * time.Second
	lock    = 30 * time.Second
)

var jobs = cluster.TopicPartition{Topic: "jobs"}

// A queue is one share group on one partition, and a judge that watches it.
type queue struct {
	t    *testing.T
	feed judgetest.Feed
	name string

	now, refreshed time.Time
	settings       cluster.ShareSettings
	log            cluster.Coverage
	members        []cluster.Member
	joined         int
	start, end     int64
	history        []cluster.ShareState

	view   *view.View
	alerts []finding.Code // each warning or critical, as it opened
}

// newQueue returns a group with one member, that has been watched for a minute.
func newQueue(t *testing.T, change ...func(*queue)) *queue {
	q := &queue{t: t, feed: judgetest.NewFeed("test", nil), name: "workers", now: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC), log: judgetest.Read}
	q.settings = cluster.ShareSettings{Lock: lock, DeliveryLimit: 5}
	q.log.Shares = cluster.ShareCoverage{Partitions: 50, Current: 50}
	q.join()
	for _, c := range change {
		c(q)
	}
	q.refresh()
	q.writeState(cluster.ShareState{Kind: cluster.ShareSnapshot, Start: cluster.Unknown})
	q.pass(time.Minute)
	return q
}

func (q *queue) join() {
	q.joined++
	q.members = append(q.members, cluster.Member{ID: fmt.Sprint("m", q.joined), ClientID: "consumer-workers-1", Topics: []string{jobs.Topic}, Assigned: []cluster.TopicPartition{jobs}})
}

func (q *queue) replaceMembers() {
	q.members = nil
	q.join()
}

func (q *queue) refresh() {
	q.refreshed, q.settings.Group = q.now, q.name
	group := cluster.Group{Name: q.name, Type: cluster.Share, Protocol: "share", State: "Stable", Members: slices.Clone(q.members)}
	group.Offsets = []cluster.Offset{{TopicPartition: jobs, At: q.start, Remarks: &cluster.Remarks{ShareLag: q.end - q.start}}}
	log := cluster.Partition{Leader: 1, Replicas: []int32{1}, ISR: []int32{1}, End: q.end, Stable: cluster.Unknown, ReadAt: q.now}
	var before []finding.Finding
	if q.view != nil {
		before = q.view.Findings
	}
	q.view = q.feed.Refresh(&cluster.Snapshot{
		Time:          q.now,
		Brokers:       []cluster.Broker{{ID: 1, Address: "kafka:9092"}},
		Topics:        []cluster.Topic{{Name: jobs.Topic, Partitions: []cluster.Partition{log}}},
		Groups:        []cluster.Group{group},
		ShareSettings: []cluster.ShareSettings{q.settings},
	}, q.log)
	for _, f := range q.view.Findings {
		wasOpen := slices.ContainsFunc(before, func(b finding.Finding) bool { return b.Code == f.Code && b.Severity != finding.Notice })
		if f.Severity != finding.Notice && !wasOpen {
			q.alerts = append(q.alerts, f.Code)
		}
	}
}

func (q *queue) pass(d time.Duration) {
	until := q.now.Add(d)
	for next := q.refreshed.Add(refresh); !next.After(until); next = next.Add(refresh) {
		q.now = next
		q.refresh()
	}
	q.now = until
}

func (q *queue) writeState(s cluster.ShareState) {
	s.Group, s.TopicPartition, s.Time, s.LogOffset = q.name, jobs, q.now, int64(len(q.history))
	q.history = append(q.history, s)
	q.feed.Take(cluster.Observation{Share: &s})
}

// next returns the first n unfinished records, which it produces if need be, as a delivery left them.
func (q *queue) next(n int64, state cluster.DeliveryState, deliveries int) cluster.ShareRange {
	q.end = max(q.end, q.start+n)
	return cluster.ShareRange{First: q.start, Last: q.start + n - 1, State: state, Deliveries: deliveries}
}

// deliver ends a delivery of the first n unfinished records, and lets time pass.
func (q *queue) deliver(n int64, state cluster.DeliveryState, deliveries int, then time.Duration) {
	q.writeState(cluster.ShareState{Kind: cluster.ShareUpdate, Start: q.start, Ranges: []cluster.ShareRange{q.next(n, state, deliveries)}})
	if state != cluster.Available {
		q.start += n
	}
	q.pass(then)
}

// fail fails the first deliveries of n records, a cycle apart.
func (q *queue) fail(n int64, times int, cycle time.Duration) {
	for i := range times {
		q.deliver(n, cluster.Available, i+1, cycle)
	}
}

// exhaust fails all five.
func (q *queue) exhaust(n int64, cycle time.Duration) {
	q.fail(n, 4, cycle)
	q.deliver(n, cluster.Archived, 5, refresh)
}

// restart starts a new judge, which finds that history in the topic.
func (q *queue) restart(history []cluster.ShareState) {
	q.t.Helper()
	memory, found := q.feed.Learned(nil)[q.name]
	stored, err := json.Marshal(memory.Deliveries)
	memory.Deliveries = delivery.Memory{}
	if err != nil || json.Unmarshal(stored, &memory.Deliveries) != nil || !found {
		q.t.Fatalf("its memory was not saved: %v", err)
	}
	q.feed = judgetest.NewFeed("test", nil)
	q.feed.Resume(judge.Earlier{Ended: q.now, Open: q.view.Findings, Memory: func(string) (judge.Memory, bool) { return memory, true }})
	followed := q.log.Shares
	q.log.Shares = cluster.ShareCoverage{Replaying: true, Partitions: 50}
	q.pass(refresh)
	for _, s := range history {
		q.feed.Take(cluster.Observation{Share: &s})
	}
	q.log.Shares = followed
	q.pass(refresh)
}

// only returns the one open finding.
func (q *queue) only(code finding.Code, severity finding.Severity) finding.Finding {
	q.t.Helper()
	all := q.view.Findings
	if len(all) != 1 || all[0].Code != code || all[0].Severity != severity {
		q.t.Fatalf("want only %s at %s, got %+v", code, severity, all)
	}
	return all[0]
}

func (q *queue) wantAlerts(want ...finding.Code) {
	q.t.Helper()
	if !slices.Equal(q.alerts, want) {
		q.t.Errorf("alerts %v, want %v", q.alerts, want)
	}
}

func (q *queue) wantCheck(status finding.Status, text string) {
	q.t.Helper()
	if !slices.ContainsFunc(q.view.Checks, func(c finding.Check) bool { return c.Status == status && strings.Contains(c.Text, text) }) {
		q.t.Errorf("no %s check says %q: %+v", status, text, q.view.Checks)
	}
}

func says(t *testing.T, text any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(text), part) {
			t.Errorf("%q is not in: %v", part, text)
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}
