package logs

import (
	"cmp"
	"strconv"
	"time"

	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// Bounds on what is remembered. Past them, lines are counted and passed over.
const (
	maxTracked   = 20_000 // members and partitions together
	maxEvictions = 32     // of each group, in full
	maxQuoted    = 2000   // lines kept to be shown
	maxName      = 512
)

// A Story is what some logs say of each group.
type Story struct {
	groups  map[groupKey]*group
	streams map[streamKey]*stream
	ordered []*stream
	running map[string]*Running

	logs, lines, tracked, quoted int
	skipped                      [gaps]tally
	workerTimeouts               tally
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

// A rhythm counts a mishap, and keeps how long the member had been at work before the last two.
type rhythm struct {
	tally
	work, workBefore time.Duration
	member           *member
}

func (r *rhythm) add(m *member, at place, work time.Duration) {
	if r.tally.add(at); r.last == at {
		r.work, r.workBefore, r.member = work, r.work, m
	}
}

// steady reports whether the last two came after as much work, as they do when the work is the same.
func (r *rhythm) steady() bool {
	return r.workBefore > 0 && (r.work-r.workBefore).Abs() < r.work/4
}

// frequent reports whether the last three came within one episode, however unevenly.
func (r *rhythm) frequent() bool {
	return r.workBefore > 0 && max(r.work, r.workBefore) < view.Recent(0)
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
	client    client.Kind // the library
	framework client.Kind // what is built on it, if that shows
	static    bool
	limit     time.Duration
	members   map[memberKey]*member

	evictions  tally
	latest     []*eviction
	partitions map[cluster.TopicPartition]*partition

	present                          place // the last sign of a member at work
	sessions, fencings, lostLocks    rhythm
	unheard, shutdowns, disturbances tally
	storm                            tally
	provenSession                    bool  // a line says that it was the session timeout
	blamed                           bool  // a commit failed with text that blames the poll interval
	failing, lagging                 place // the last failure of its handler, and the last time that it fell behind its fetches

	unexplained, stops, setAside, resets quotations
	refused                              map[string]*refusal // by topic
	afterOutage                          bool                // a member was dropped just after failures to connect
	troubles
}

// kind is the profile that fits the group best.
func (g *group) kind() client.Kind { return cmp.Or(g.framework, g.client) }

// troubles are the errors and warnings that say nothing of a member's place in its group.
type troubles struct {
	strays      quotations // that are not known
	pending     quotations // that are known to pass, and have not yet
	unreachable bool       // one of those is a failure to connect
	lastFailure place      // the last failure to connect, even if it has passed
	passed      int
}

func (t *troubles) pass() {
	t.passed, t.pending, t.unreachable = t.passed+t.pending.count, quotations{}, false
}

type streamKey struct {
	file   *file
	prefix string
}

func (k streamKey) name() string { return cmp.Or(k.prefix, k.file.name) }

// A stream is the output of one process.
type stream struct {
	streamKey
	member  *member // the last that named itself; lines that name nobody are taken as its
	several bool    // it has members of more than one group
	clients map[string]*member
	readers map[string]*member // of each topic
	dump    *Running

	troubles // that name no consumer
	worker   workerTroubles

	head   int        // the line of the last error that was taken in, which covers its stack trace
	quote  *quotation // and its words, if they were kept
	benign int        // the line of the last harmless error
	epoch  time.Time  // of librdkafka's last line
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
	aborted  place // its transaction was fenced
	stopped  place // an error ended it, and it has not joined since
	clean    bool  // its last run ended in a clean shutdown
	closed   bool  // and it has not joined since
	fresh    bool  // it has started, and not yet been evicted or shut down
	holds    map[cluster.TopicPartition]int64

	revoked    place // and it has been given nothing since
	raised     place // likewise, its process printed a traceback
	rejoining  place
	rebalances tally // within one window
	hasty      bool  // the last came soon after the one before
	spent      time.Duration
}

type eviction struct {
	place
	member     *member
	id         string
	tenure     time.Duration // from joining; 0 if unknown
	previous   place         // the same member's eviction before
	overrun    time.Duration // beyond the limit; 0 if unknown
	late       time.Duration // how long after the limit the client noticed
	back       place
	reported   bool // the application has logged librdkafka's error for it
	lostCommit bool
	held       map[cluster.TopicPartition]int64
}

// A partition is where its last owner started, and the record that holds it up.
type partition struct {
	offset   int64 // or cluster.Unknown, if nothing was committed
	resumes  tally // at that offset
	restarts tally // those of them that followed a crash
	bad      int64 // the offset of a record that does not decode
	failures tally
	stall    *stall
}

// A stall is a record that a consumer goes back to, or that waits to be acknowledged.
type stall struct {
	tally
	offset       int64
	gap          time.Duration // between the last two tries
	waited, most time.Duration // for an acknowledgement
}

func millis(text string) time.Duration {
	n, _ := strconv.ParseInt(text, 10, 32)
	return time.Duration(n) * time.Millisecond
}

// room reports whether one more thing may be remembered.
func (s *Story) room(at place) bool {
	if s.tracked == maxTracked {
		s.skip(crowded, at)
		return false
	}
	s.tracked++
	return true
}

// partitionOf finds the partition that a line names. It returns nil past the bounds.
func (s *Story) partitionOf(g *group, l *line) (cluster.TopicPartition, int64, *partition) {
	number, _ := strconv.ParseInt(l.partition, 10, 32)
	offset, err := strconv.ParseInt(l.offset, 10, 64)
	if err != nil {
		offset = cluster.Unknown
	}
	tp := cluster.TopicPartition{Topic: l.topic, Partition: int32(number)}
	if g.partitions[tp] == nil && s.room(l.place) {
		g.partitions[tp] = &partition{}
	}
	return tp, offset, g.partitions[tp]
}
