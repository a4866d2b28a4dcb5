package judge_test

import (
	"encoding/csv"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/judge"
	"github.com/foghorn/foghorn/internal/judge/judgetest"
	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/source/capture"
)

const recordings = "../../lab/recordings/"

// A truth is one row of truth.tsv.
type truth struct {
	group     string
	expect    finding.Code
	evictions int
	limit     time.Duration
	record    time.Duration
}

func truths(t *testing.T, recording string) (rows []truth) {
	t.Helper()
	f, err := os.Open(recordings + "truth.tsv")
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	r := csv.NewReader(f)
	r.Comma = '\t'
	all, err := r.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	number := func(s string) int { n, _ := strconv.Atoi(s); return n }
	for _, row := range all[1:] {
		if row[0] == recording {
			rows = append(rows, truth{row[1], finding.Code(row[2]), number(row[3]), time.Duration(number(row[4])) * time.Millisecond, time.Duration(number(row[5])) * time.Millisecond})
		}
	}
	if len(rows) == 0 {
		t.Fatalf("truth.tsv has no rows for %s", recording)
	}
	return rows
}

// load reads one of the lab's captures.
func load(t testing.TB, name string) (setup cluster.Setup, all []cluster.Observation) {
	t.Helper()
	if testing.Short() {
		t.Skip("replays are long, and have one goroutine")
	}
	f := must(os.Open(recordings + name + ".capture"))
	defer f.Close()
	return readCapture(t, f)
}

func readCapture(t testing.TB, from io.Reader) (setup cluster.Setup, all []cluster.Observation) {
	r := must(capture.NewReader(from))
	defer r.Close()
	for {
		o, err := r.Next()
		if errors.Is(err, io.EOF) {
			return r.Setup, all
		} else if err != nil {
			t.Fatal(err)
		}
		all = append(all, o)
	}
}

// replay returns every view of some observations.
func replay(setup cluster.Setup, all []cluster.Observation) (views []*view.View) {
	j := judge.New(setup)
	for _, o := range all {
		if v := j.Take(o); v != nil {
			views = append(views, v)
		}
	}
	return views
}

var (
	logRead   = judgetest.Read
	logDenied = cluster.Coverage{Problem: "denied", Denied: true}
)

// A playback says how to play a capture that has a snapshot every second.
type playback struct {
	phase    int // which of every five snapshots to use
	adminAPI bool
	settings map[string]cluster.GroupSettings
}

// play returns every view, as `serve` would have had them.
func (p playback) play(all []cluster.Observation) []*view.View {
	var kept []cluster.Observation
	snapshots := 0
	for _, o := range all {
		if o.Snapshot != nil {
			snapshots++
		}
		if o.Coverage != nil && p.adminAPI {
			o.Coverage = &logDenied
		}
		if o.Event != nil && !p.adminAPI || o.Event == nil && snapshots%5 == p.phase {
			kept = append(kept, o)
		}
	}
	return replay(cluster.Setup{Name: "lab", Brokers: true, Groups: p.settings}, kept)
}

func snapshotsOf(all []cluster.Observation) (snapshots []*cluster.Snapshot) {
	for _, o := range all {
		if o.Snapshot != nil {
			snapshots = append(snapshots, o.Snapshot)
		}
	}
	return snapshots
}

// cold judges a capture as `check` would at one instant: one snapshot, and then
// the history. Events from before cut come afterwards, as older ones do.
func cold(all []cluster.Observation, at, cut time.Time) *view.View {
	return startCold(judge.New(cluster.Setup{Name: "lab", Brokers: true}), all, at, cut)
}

func startCold(j *judge.Judge, all []cluster.Observation, at, cut time.Time) *view.View {
	snapshots := slices.DeleteFunc(snapshotsOf(all), func(s *cluster.Snapshot) bool { return s.Time.After(at) })
	last := snapshots[len(snapshots)-1]
	var recent, older []cluster.Observation
	for _, o := range all {
		switch {
		case o.Event == nil || o.Event.Time.After(last.Time):
		case o.Event.Time.Before(cut):
			older = append(older, cluster.Observation{Older: o.Event})
		default:
			recent = append(recent, o)
		}
	}
	read := cluster.Coverage{Partitions: slices.Repeat(logRead.Partitions, 50)}
	if len(older) > 0 {
		read.Since = cut
	}
	answer := func(tp cluster.TopicPartition, asked time.Time) cluster.Stamp { return stampFrom(snapshots, tp, asked) }
	return start(j.Take, j.Questions, answer, last, append(recent, older...), read)
}

// start takes a judge through the steps with which the monitor starts, and returns the view then.
func start(take func(cluster.Observation) *view.View, questions func() map[cluster.TopicPartition]time.Time,
	answer func(cluster.TopicPartition, time.Time) cluster.Stamp, first *cluster.Snapshot, history []cluster.Observation, log cluster.Coverage,
) *view.View {
	take(cluster.Observation{Snapshot: first})
	take(cluster.Observation{Coverage: &cluster.Coverage{}})
	date(take, questions, answer, 48)
	for _, o := range history {
		take(o)
	}
	take(cluster.Observation{Coverage: &log})
	date(take, questions, answer, 48)
	return take(cluster.Observation{Coverage: &log})
}

func date(take func(cluster.Observation) *view.View, questions func() map[cluster.TopicPartition]time.Time,
	answer func(cluster.TopicPartition, time.Time) cluster.Stamp, rounds int,
) {
	for range rounds {
		asked := questions()
		if len(asked) == 0 {
			return
		}
		dates := cluster.Dates{Asked: slices.SortedFunc(maps.Keys(asked), cluster.TopicPartition.Compare)}
		for _, tp := range dates.Asked {
			dates.Stamps = append(dates.Stamps, answer(tp, asked[tp]))
		}
		take(cluster.Observation{Dates: &dates})
	}
}

// stampFrom answers ListOffsets by time, taking each record to have been
// written half a second before the first snapshot that shows it.
func stampFrom(snapshots []*cluster.Snapshot, tp cluster.TopicPartition, asked time.Time) cluster.Stamp {
	var end int64
	for _, s := range snapshots {
		p := s.Topic(tp.Topic).Partition(tp.Partition)
		if p == nil || p.End <= end {
			continue
		}
		if written := s.Time.Add(-500 * time.Millisecond); !written.Before(asked) {
			return cluster.Stamp{TopicPartition: tp, Asked: asked, Offset: end, Time: written}
		}
		end = p.End
	}
	return cluster.Stamp{TopicPartition: tp, Asked: asked, Offset: cluster.Unknown}
}

// alarms returns a group's findings, apart from notices that predict nothing.
func alarms(v *view.View, group string) (findings []finding.Finding) {
	for _, f := range v.Findings {
		if f.Group == group && (f.Severity != finding.Notice || f.Code == rules.LatentOverrun.Code) {
			findings = append(findings, f)
		}
	}
	return findings
}

func codesOf(findings []finding.Finding) (codes []finding.Code) {
	for _, f := range findings {
		codes = append(codes, f.Code)
	}
	return codes
}
