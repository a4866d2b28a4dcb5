package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"time"

	"github.com/foghorn/foghorn/internal/output/report"
)

// browse returns the seconds that the slowest of Foghorn's main pages takes, or of some more.
func (t *trial) browse(ctx context.Context, more ...string) (slowest float64, err error) {
	pages := []string{"/", "/groups", "/groups?q=7&sort=lag", "/group?name=" + groupName(1), "/topics", "/topic?name=" + topicName(1), "/brokers", "/findings"}
	for _, path := range append(pages, more...) {
		_, took, err := t.get(ctx, path)
		if err != nil {
			return 0, err
		}
		say("%8.4f s  %s", took.Seconds(), path)
		slowest = max(slowest, took.Seconds())
	}
	return slowest, nil
}

// queries are the kinds that docs/graphql.md shows.
var queries = []string{
	`{cluster {findings {nodes {code group summary damage steps {text paste} changes {at text} timeline {clientId left verdict}}}}}`,
	`{cluster {incidents(first: 5) {summary totalCount findingIds}}}`,
	`{cluster {groups(first: 100) {nodes {name lag {records seconds} forecast {outlook} pace {recordSeconds limitUsed} members(first: 5) {clientId}}}}}`,
	`{cluster {series(measure: LAG, stepSeconds: 60) {lines {points {time value}}}}}`,
	`{cluster {brokers {id disks {freeBytes fullInSeconds}} topics(first: 100) {nodes {name recordsInPerSecond readers(first: 5)}}}}`,
}

// query returns the seconds that the slowest of those takes.
func (t *trial) query(ctx context.Context) (slowest float64, err error) {
	for _, q := range queries {
		reply, took, err := t.get(ctx, "/api/graphql?query="+url.QueryEscape(q))
		if err != nil || bytes.Contains(reply, []byte(`"errors"`)) {
			return 0, errors.Join(fmt.Errorf("%s is answered with %s", q, reply), err)
		}
		say("%8.4f s  %.40s", took.Seconds(), q)
		slowest = max(slowest, took.Seconds())
	}
	return slowest, nil
}

// report runs `foghorn check`.
func (t *trial) report(ctx context.Context) (r report.Report, text []byte, seconds float64, err error) {
	cmd := exec.CommandContext(ctx, t.binary, "check", "--json", "--brokers", t.brokers)
	cmd.Dir, cmd.Env = t.scratch, []string{}
	began := time.Now()
	text, exit := cmd.Output() // its exit code is a verdict
	seconds = time.Since(began).Seconds()
	if err := json.Unmarshal(text, &r); err != nil || len(r.Groups) < t.groups {
		return r, nil, 0, errors.Join(fmt.Errorf("check reports %d groups out of %d", len(r.Groups), t.groups), err, exit)
	}
	return r, text, seconds, nil
}
