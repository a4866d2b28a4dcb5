package monitor

import (
	"cmp"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/source/offsetlog"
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

// A line is a record or a sample of a recording.
type line struct {
	Kind                   string
	Time                   int64
	Partition              int32
	Key, Value             []byte
	Producer               int64
	Transactional, Control bool
	Topics                 map[string]struct {
		ID   []byte
		Ends []int64
	}
	Groups map[string]struct {
		Type, State string
		Members     []string
	}
}

func load(t testing.TB, recording string) (lines []line) {
	t.Helper()
	if testing.Short() {
		t.Skip("replays are long, and have one goroutine")
	}
	f, err := os.Open(recordings + recording + ".jsonl.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	z, err := gzip.NewReader(f)
	if err != nil {
		t.Fatal(err)
	}
	for d := json.NewDecoder(z); d.More(); {
		var l line
		if err := d.Decode(&l); err != nil {
			t.Fatal(err)
		}
		lines = append(lines, l)
	}
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(a.Time, b.Time) })
	return lines
}

// A decoders holds a decoder for each partition of the offsets topic.
type decoders struct {
	names offsetlog.SnapshotNames
	emit  func(*cluster.Event)
	each  map[int32]*offsetlog.Decoder
}

func (ds *decoders) decode(l *line) {
	if ds.each == nil {
		ds.each = make(map[int32]*offsetlog.Decoder)
	}
	if ds.each[l.Partition] == nil {
		ds.each[l.Partition] = &offsetlog.Decoder{Names: &ds.names, Emit: ds.emit}
	}
	ds.each[l.Partition].Decode(&offsetlog.Record{
		Key: l.Key, Value: l.Value, Time: time.UnixMilli(l.Time), Producer: l.Producer, Transactional: l.Transactional, Control: l.Control,
	})
}

func (ds *decoders) flush() {
	for _, d := range ds.each {
		d.Flush()
	}
}

// A broker answers for the admin API. Samples name a group's members, and the
// records so far give their details and the committed offsets.
type broker struct {
	decoders
	offsets map[string]map[cluster.TopicPartition]int64
	members map[string]cluster.Member
}

func newBroker() *broker {
	b := &broker{offsets: make(map[string]map[cluster.TopicPartition]int64), members: make(map[string]cluster.Member)}
	b.emit = func(e *cluster.Event) {
		for _, o := range e.Offsets {
			if b.offsets[e.Group] == nil {
				b.offsets[e.Group] = make(map[cluster.TopicPartition]int64)
			}
			b.offsets[e.Group][o.TopicPartition] = o.At
		}
		for _, m := range e.Members {
			if e.Kind == cluster.MemberAssigned {
				known := b.members[m.ID]
				known.Assigned, known.Away = m.Assigned, m.Away
				m = known
			}
			m.RebalanceTimeout, m.SessionTimeout = 0, 0 // the admin API shows neither
			b.members[m.ID] = m
		}
	}
	return b
}

func (b *broker) snapshot(l *line) *cluster.Snapshot {
	b.flush()
	s := &cluster.Snapshot{Time: time.UnixMilli(l.Time), Brokers: []cluster.Broker{{ID: 1}}}
	for _, name := range slices.Sorted(maps.Keys(l.Topics)) {
		t := cluster.Topic{Name: name, ID: cluster.TopicID(l.Topics[name].ID)}
		for _, end := range l.Topics[name].Ends {
			t.Partitions = append(t.Partitions, cluster.Partition{Leader: 1, Replicas: []int32{1}, ISR: []int32{1}, End: end, Stable: cluster.Unknown, ReadAt: s.Time})
		}
		s.Topics = append(s.Topics, t)
	}
	for _, name := range slices.Sorted(maps.Keys(l.Groups)) {
		seen := l.Groups[name]
		g := cluster.Group{Name: name, Type: cluster.GroupType(seen.Type), State: seen.State}
		if len(seen.Members) > 0 || name != "manual-assignment" {
			g.Protocol = "consumer"
		}
		for _, id := range seen.Members {
			m := b.members[id]
			if m.ID = id; g.Type == cluster.Classic && g.State != "Stable" {
				m.Assigned, m.Topics, m.Traits = nil, nil, client.Traits{}
			}
			g.Members = append(g.Members, m)
		}
		for _, tp := range slices.SortedFunc(maps.Keys(b.offsets[name]), cluster.TopicPartition.Compare) {
			g.Offsets = append(g.Offsets, cluster.Offset{TopicPartition: tp, At: b.offsets[name][tp]})
		}
		s.Groups = append(s.Groups, g)
	}
	b.names.Use(s)
	return s
}

// The offsets topic, as the reader would report it.
var (
	logRead   = cluster.Coverage{Partitions: []cluster.PartitionCoverage{{Needed: true, Replayed: true, Recalled: true, Current: true}}}
	logDenied = cluster.Coverage{Problem: "denied", Denied: true}
)

// A playback says how to play a recording.
type playback struct {
	phase    int // which of every five samples to use
	adminAPI bool
	settings func(string) cluster.GroupSettings
}

// play feeds a recording to a state as `serve` would meet it, and returns every view.
func (p playback) play(lines []line) (views []*View) {
	state, b := NewState(Cluster{Name: "lab", Settings: p.settings}), newBroker()
	log := decoders{emit: state.Apply}
	var samples int
	for i := range lines {
		l := &lines[i]
		if l.Kind == "record" {
			if b.decode(l); !p.adminAPI {
				log.decode(l)
			}
			continue
		}
		s := b.snapshot(l)
		if samples++; samples%5 != p.phase {
			continue
		}
		log.flush()
		log.names.Use(s)
		state.Observe(s)
		if p.adminAPI {
			views = append(views, state.Judge(logDenied))
		} else {
			views = append(views, state.Judge(logRead))
		}
	}
	return views
}

// cold judges a recording as `check` would at one instant: one sample, and then
// the history. Records from before cut come afterwards, as older ones do.
func cold(lines []line, at, cut int64) *View {
	lines = lines[:slices.IndexFunc(append(slices.Clone(lines), line{Time: 1 << 62}), func(l line) bool { return l.Time > at })]
	b := newBroker()
	var s *cluster.Snapshot
	var samples []*line
	for i := range lines {
		if l := &lines[i]; l.Kind == "record" {
			b.decode(l)
		} else {
			s, samples = b.snapshot(l), append(samples, l)
		}
	}
	state := NewState(Cluster{Name: "lab"})
	state.Observe(s)
	state.Judge(cluster.Coverage{})

	recent, older := decoders{emit: state.Apply}, decoders{emit: state.Recall}
	for _, ds := range []*decoders{&recent, &older} {
		ds.names.Use(s)
		for i := range lines {
			if l := &lines[i]; l.Kind == "record" && l.Time <= s.Time.UnixMilli() && (l.Time >= cut) == (ds == &recent) {
				ds.decode(l)
			}
		}
		ds.flush()
	}

	for questions := state.book.Questions(); len(questions) > 0; questions = state.book.Questions() {
		var stamps []cluster.Stamp
		for tp, asked := range questions {
			stamps = append(stamps, stampFrom(samples, tp, asked))
		}
		state.Answer(&cluster.Dates{Asked: slices.Collect(maps.Keys(questions)), Stamps: stamps})
	}
	return state.Judge(logRead)
}

// stampFrom answers ListOffsets by time, taking each record to have been
// written half a second before the first sample that shows it.
func stampFrom(samples []*line, tp cluster.TopicPartition, asked time.Time) cluster.Stamp {
	var end int64
	for _, l := range samples {
		ends := l.Topics[tp.Topic].Ends
		if int(tp.Partition) >= len(ends) || ends[tp.Partition] <= end {
			continue
		}
		if written := time.UnixMilli(l.Time - 500); !written.Before(asked) {
			return cluster.Stamp{TopicPartition: tp, Asked: asked, Offset: end, Time: written}
		}
		end = ends[tp.Partition]
	}
	return cluster.Stamp{TopicPartition: tp, Asked: asked, Offset: cluster.Unknown}
}

// alarms returns a group's findings, apart from notices that predict nothing.
func alarms(v *View, group string) (findings []finding.Finding) {
	for _, f := range v.Findings {
		if f.Group == group && (f.Severity != finding.Notice || f.Code == finding.LatentOverrun) {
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
