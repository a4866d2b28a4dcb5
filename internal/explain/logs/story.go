package logs

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
)

// Bounds on what is remembered. Past them, lines are counted and passed over.
const (
	maxTracked   = 20_000 // members and partitions together
	maxEvictions = 32     // of each group, in full
	maxName      = 512
)

// A Story is what some logs say of each group.
type Story struct {
	groups  map[groupKey]*group
	streams map[streamKey]*stream
	running map[string]*Running

	lines, tracked, passedOver int
	longLines                  tally
	workerTimeouts             tally
}

// NewStory returns a story with nothing in it.
func NewStory() *Story {
	return &Story{groups: make(map[groupKey]*group), streams: make(map[streamKey]*stream), running: make(map[string]*Running)}
}

// Groups returns how many groups the logs speak of.
func (s *Story) Groups() int { return len(s.named()) }

// A tally counts something, and keeps where it was first and last seen.
type tally struct {
	count       int
	first, last place
}

func (t *tally) add(p place) {
	if t.count++; t.count == 1 || t.first.after(p) {
		t.first = p
	}
	if t.count == 1 || p.after(t.last) {
		t.last = p
	}
}

// The clients' account of a group is kept apart from the brokers', so that an
// eviction that both have logged counts once.
type groupKey struct {
	name   string
	broker bool
	stream string // stands in for the name, where the client logs none
}

type group struct {
	groupKey
	client  client.Kind
	static  bool
	limit   time.Duration
	members map[memberKey]*member

	evictions  tally
	latest     []*eviction
	partitions map[cluster.TopicPartition]*partition

	sessions, unexplained, shutdowns, disturbances tally
	unheard                                        place
	blamed                                         bool // a commit failed with text that blames the poll interval
}

type streamKey struct {
	file   *file
	prefix string
}

// A stream is the output of one process.
type stream struct {
	member *member // the last that named itself; lines that name nobody are taken as its
	dump   *Running
}

type memberKey struct {
	stream streamKey
	client string
}

type member struct {
	group *group
	name  string
	id    string

	joined   place
	chatty   bool      // its log has INFO lines, so a return would show
	out      *eviction // its eviction, until it is back in the group
	previous *eviction
	dropped  bool  // it has been counted as out of the group, and has not rejoined
	leaving  place // it left without saying why
	clean    bool  // its last run ended in a clean shutdown
	fresh    bool  // it has started, and not yet been evicted or shut down
	holds    map[cluster.TopicPartition]int64
}

type eviction struct {
	place
	member   *member
	id       string
	tenure   time.Duration // from joining; 0 if unknown
	previous place         // the same member's eviction before
	overrun  time.Duration // beyond the limit; 0 if unknown
	late     time.Duration // how long after the limit the client noticed
	back     place
	held     map[cluster.TopicPartition]int64
}

// A partition is where its last owner started.
type partition struct {
	offset   int64 // or cluster.Unknown, if nothing was committed
	resumes  tally // at that offset
	restarts tally // those of them that followed a crash
	bad      int64 // the offset of a record that does not decode
	failures tally
}

func capture(pattern *regexp.Regexp, text string) string {
	if m := pattern.FindStringSubmatch(text); m != nil {
		return strings.Clone(strings.TrimSpace(m[1][:min(len(m[1]), maxName)]))
	}
	return ""
}

func millis(text string) time.Duration {
	n, _ := strconv.ParseInt(text, 10, 32)
	return time.Duration(n) * time.Millisecond
}

// room reports whether one more thing may be remembered.
func (s *Story) room() bool {
	if s.tracked == maxTracked {
		s.passedOver++
		return false
	}
	s.tracked++
	return true
}

// memberOf finds whom a line is about. It returns nil past the bounds.
func (s *Story) memberOf(l *line, from streamKey, st *stream) *member {
	name, kind := cmp.Or(l.fields["group"], capture(groupField, l.text)), capture(clientField, l.text)
	if name == "null" || len(name) > maxName || len(l.fields["member"]) > maxName {
		return nil // a consumer that assigns its own partitions
	}
	key, who := groupKey{name: name, broker: l.broker}, memberKey{from, kind}
	switch {
	case l.broker:
		who = memberKey{client: memberSuffix.ReplaceAllString(l.fields["member"], "")}
	case l.client == client.Librdkafka && (st.member == nil || st.member.group.client == client.Librdkafka):
		who.client = capture(rdkafkaHandle, l.text)
		key.name, key.stream = "", cmp.Or(from.prefix, from.file.name)
		if who.client == "" && st.member != nil {
			return st.member
		}
	case name == "" && st.member != nil:
		return st.member
	case name == "":
		key.stream = cmp.Or(from.prefix, from.file.name)
	}
	g := s.groups[key]
	if g == nil {
		if !s.room() {
			return nil
		}
		g = &group{groupKey: key, members: make(map[memberKey]*member), partitions: make(map[cluster.TopicPartition]*partition)}
		s.groups[key] = g
		// Python names its group only after its first lines, which may have been an eviction.
		if old := st.member; old != nil && old.group.name == "" && old.group.client != client.Librdkafka && !l.broker {
			delete(s.groups, old.group.groupKey)
			old.group.groupKey, s.groups[key], g = key, old.group, old.group
		}
	}
	m := g.members[who]
	if m == nil {
		if !s.room() {
			return nil
		}
		m = &member{group: g, name: who.client, clean: true}
		g.members[who] = m
	}
	if !l.broker {
		st.member = m
	}
	return m
}

func (s *Story) partitionOf(g *group, l *line) (cluster.TopicPartition, int64, *partition) {
	number, _ := strconv.ParseInt(l.fields["partition"], 10, 32)
	offset, err := strconv.ParseInt(l.fields["offset"], 10, 64)
	if err != nil {
		offset = cluster.Unknown
	}
	tp := cluster.TopicPartition{Topic: l.fields["topic"], Partition: int32(number)}
	if g.partitions[tp] == nil && len(tp.Topic) <= maxName && s.room() {
		g.partitions[tp] = &partition{}
	}
	return tp, offset, g.partitions[tp]
}
