package consumer_test

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/foghorn/foghorn/consumer"
	"github.com/foghorn/foghorn/consumer/progress"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A ledger knows every record, and fails the test when a promise is broken: a
// record runs early, beside its key or twice, or a commit covers unfinished work.
type ledger struct {
	t        testing.TB
	mu       sync.Mutex
	lines    []*line // by the number that each record's value begins with
	logs     map[logID][]*line
	ids      map[string][16]byte
	running  map[string]*member // by what must not overlap
	dead     map[*member]bool
	finished int
	repeats  int
}

type logID struct {
	topic     [16]byte
	partition int32
}

type line struct {
	log         logID
	offset      int64
	key         []byte
	before      *line // the last of its key
	predecessor *line // the last of its partition
	aborted     bool
	optional    bool // Kafka may have removed it, or it may be finished elsewhere
	offered     bool // a commit that was sent covers it
	mayRepeat   bool
	finishedBy  *member
	finishedAt  time.Time
}

func (l *line) open() bool { return l.finishedBy == nil && !l.aborted && !l.optional }

func (l *line) String() string {
	return fmt.Sprintf("partition %d offset %d (key %q)", l.log.partition, l.offset, l.key)
}

func newLedger(t testing.TB) *ledger {
	return &ledger{
		t: t, logs: map[logID][]*line{}, ids: map[string][16]byte{},
		running: map[string]*member{}, dead: map[*member]bool{},
	}
}

func (l *ledger) topicCreated(name string, id [16]byte) {
	old := l.ids[name]
	l.each(func(ln *line) { ln.optional = ln.optional || ln.log.topic == old })
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ids[name] = id
}

// expect numbers records that are about to be produced, by the only producer.
func (l *ledger) expect(rs []*kgo.Record, aborted bool, end func(*kgo.Record) int64) {
	next := map[logID]int64{}
	for _, r := range rs {
		id := logID{l.ids[r.Topic], r.Partition}
		if _, ok := next[id]; !ok {
			next[id] = end(r)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	lastOfKey := map[string]*line{}
	for id := range next {
		for _, ln := range l.logs[id] {
			lastOfKey[fmt.Sprint(id)+string(ln.key)] = ln
		}
	}
	for _, r := range rs {
		id := logID{l.ids[r.Topic], r.Partition}
		ln := &line{log: id, offset: next[id], key: r.Key, aborted: aborted}
		next[id]++
		if r.Key != nil {
			key := fmt.Sprint(id) + string(r.Key)
			ln.before, lastOfKey[key] = lastOfKey[key], ln
		}
		if log := l.logs[id]; len(log) > 0 {
			ln.predecessor = log[len(log)-1]
		}
		r.Value = append(binary.BigEndian.AppendUint32(nil, uint32(len(l.lines))), r.Value...)
		l.lines, l.logs[id] = append(l.lines, ln), append(l.logs[id], ln)
	}
}

func (l *ledger) each(f func(*line)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, ln := range l.lines {
		f(ln)
	}
}

func (l *ledger) allowRepeats() { l.each(func(ln *line) { ln.mayRepeat = true }) }

// excuse lets commits pass these offsets, although no handler finished them.
func (l *ledger) excuse(offsets ...int64) {
	l.each(func(ln *line) { ln.optional = ln.optional || slices.Contains(offsets, ln.offset) })
}

// died ignores the member from now on.
func (l *ledger) died(m *member) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.dead[m] = true
}

// watch wraps one call of a handler.
func (l *ledger) watch(m *member, order consumer.Order, rs []*kgo.Record, call func() error) error {
	lines, held, alive := l.begin(m, order, rs)
	if !alive {
		return errBroken
	}
	err := errBroken // in case of a panic
	defer func() { l.end(m, lines, held, err == nil) }()
	err = call()
	return err
}

func (l *ledger) begin(m *member, order consumer.Order, rs []*kgo.Record) (lines []*line, held []string, alive bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.dead[m] {
		return nil, nil, false
	}
	for _, r := range rs {
		ln := l.lines[binary.BigEndian.Uint32(r.Value)]
		if ln.aborted || ln.offset != r.Offset {
			l.t.Errorf("%v was handled at offset %d; aborted: %v", ln, r.Offset, ln.aborted)
		}
		if n := len(lines); n > 0 && (lines[n-1].log != ln.log || lines[n-1].offset >= ln.offset) {
			l.t.Errorf("a batch has %v after %v", ln, lines[n-1])
		}
		lines = append(lines, ln)
		earlier, name := func(ln *line) *line { return ln.before }, string(ln.key)
		if order == consumer.ByPartition {
			earlier, name = func(ln *line) *line { return ln.predecessor }, ""
		} else if order == consumer.Unordered || ln.key == nil {
			continue
		}
		for e := earlier(ln); e != nil && e.finishedBy == nil; e = earlier(e) {
			if e.open() && !slices.Contains(lines, e) {
				l.t.Errorf("%v started before %v was finished", ln, e)
			}
		}
		if name = string(ln.log.topic[:]) + string('a'+ln.log.partition) + name; !slices.Contains(held, name) {
			if other := l.running[name]; other != nil && !l.dead[other] {
				l.t.Errorf("member %d started %v while member %d ran its key", m.number, ln, other.number)
			}
			l.running[name], held = m, append(held, name)
		}
	}
	return lines, held, true
}

func (l *ledger) end(m *member, lines []*line, held []string, success bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, name := range held {
		if l.running[name] == m {
			delete(l.running, name)
		}
	}
	if !success {
		return
	}
	for _, ln := range lines {
		switch {
		case l.dead[m]:
			continue
		case ln.finishedBy == nil:
			l.finished++
		case ln.mayRepeat:
			l.repeats++
			ln.mayRepeat = false
		default:
			l.t.Errorf("%v was finished by member %d at %v, and again by member %d at %v",
				ln, ln.finishedBy.number, ln.finishedAt.Format(time.StampMilli), m.number, time.Now().Format(time.StampMilli))
		}
		ln.finishedBy, ln.finishedAt = m, time.Now()
	}
}

// auditCommit checks a member's commit, accepted or not.
func (l *ledger) auditCommit(req *kmsg.OffsetCommitRequest) {
	if req.MemberID == "" {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, t := range req.Topics {
		for _, c := range t.Partitions {
			p := progress.Progress{Offset: c.Offset}
			if metadata := *c.Metadata; progress.Is(metadata) {
				var err error
				if p, err = progress.Decode(metadata, c.Offset, t.TopicID); err != nil || len(metadata) > progress.DefaultLimit {
					l.t.Errorf("a commit has %d bytes of metadata: %v", len(metadata), err)
				}
			}
			unfinished := int64(0)
			for _, ln := range l.logs[logID{t.TopicID, c.Partition}] {
				if !ln.open() {
					ln.offered = ln.offered || p.IsFinished(ln.offset, ln.key)
					continue
				}
				if p.IsFinished(ln.offset, ln.key) {
					l.t.Errorf("the commit at %d covers %v, which is unfinished", c.Offset, ln)
					return
				}
				if ln.offset < p.End() {
					unfinished++
				}
			}
			if most := p.End() - p.Offset - unfinished; p.Finished() > most {
				l.t.Errorf("the commit at %d counts %d finished offsets, of at most %d", c.Offset, p.Finished(), most)
			}
		}
	}
}

func (l *ledger) finishedCount() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.finished
}

func (l *ledger) repeatCount() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.repeats
}

func (l *ledger) allFinished() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return !slices.ContainsFunc(l.lines, (*line).open)
}
