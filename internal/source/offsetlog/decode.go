// Package offsetlog turns __consumer_offsets into events. That topic shows what
// the admin API cannot: when each commit and departure happened, and each
// member's poll limit.
package offsetlog

import (
	"encoding/binary"
	"slices"
	"time"
	"unique"

	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/source/rawlog"
)

// The record types that matter, by the number that starts their key.
const (
	legacyCommit       = 0
	offsetCommit       = 1
	classicGroup       = 2
	consumerGroup      = 3
	consumerMember     = 5
	consumerAssignment = 8
	streamsGroup       = 17
	streamsMember      = 19
	streamsAssignment  = 22
)

const (
	maxHeld  = 100_000 // offsets of one partition that wait for their transaction's end
	maxNames = 20_000  // names that one partition's decoder remembers
)

// A Record is one record of the topic.
type Record = rawlog.Record

// Names resolves what the new protocols' records give only by id.
type Names interface {
	Topic(id cluster.TopicID) string
	Sources(group, subtopology string) []string
}

// A Decoder turns the records of one partition, in order, into events. It
// skips what it does not understand, as a broker does.
type Decoder struct {
	Names Names
	Emit  func(*cluster.Event)

	// Damaged counts records of a known type that did not parse.
	Damaged int

	readsMetadata bool
	missed        bool // a transaction has ended whose commits were not all seen

	commit     cluster.Event // the request whose records are being gathered
	producer   int64
	held       map[int64][]cluster.Event // by producer
	heldSize   int
	overflowed bool                             // some that should be held are not
	names      map[string]unique.Handle[string] // which keep them [cluster.Shared]
}

// decodeBatches decodes the records in [from, to) of a fetched partition. It
// returns the offset to fetch next and the time of the last batch.
func (d *Decoder) decodeBatches(data []byte, from, to int64) (next int64, last time.Time) {
	next, last, damaged := rawlog.Walk(data, from, to, d.Decode)
	d.Damaged += damaged
	d.Flush()
	return next, last
}

// Decode takes the next record. Call Flush after the last one that is at hand.
func (d *Decoder) Decode(r *Record) {
	if r.Control {
		d.Flush()
		d.endTransaction(r)
		return
	}
	key := kbin.Reader{Src: r.Key}
	kind := key.Int16()
	if !key.Ok() {
		return
	}
	if kind == legacyCommit || kind == offsetCommit {
		d.decodeCommit(&key, r)
		return
	}
	d.Flush()
	if event, ok := d.decodeMembership(kind, &key, r); ok {
		d.Emit(&event)
	}
}

// decodeCommit gathers one request's records into one event. The broker stamps
// them all with the same time. This is the hot path, and does not allocate.
func (d *Decoder) decodeCommit(key *kbin.Reader, r *Record) {
	group, topic := key.UnsafeString(), key.UnsafeString()
	partition := key.Int32()
	kind, offset := cluster.OffsetsDeleted, int64(cluster.Unknown)
	if r.Value != nil {
		if len(r.Value) < 10 {
			d.Damaged++
			d.Flush()
			if key.Ok() {
				d.Emit(&cluster.Event{Kind: cluster.Undecoded, Group: d.intern(group, ""), Time: r.Time})
			}
			return
		}
		// Every version starts with the offset.
		kind, offset = cluster.Committed, int64(binary.BigEndian.Uint64(r.Value[2:]))
	}
	if !key.Ok() {
		d.Damaged++
		return
	}

	c := &d.commit
	if c.Kind != kind || c.Group != group || !c.Time.Equal(r.Time) || d.producer != r.Producer {
		d.Flush()
		c.Kind, c.Group, c.Time, c.Transactional = kind, d.intern(group, c.Group), r.Time, r.Transactional
		d.producer = r.Producer
	}
	var previous string
	if n := len(c.Offsets); n > 0 {
		previous = c.Offsets[n-1].Topic
	}
	tp := cluster.TopicPartition{Topic: d.intern(topic, previous), Partition: partition}
	c.Offsets = append(c.Offsets, cluster.Offset{TopicPartition: tp, At: offset})
	if d.readsMetadata && r.Value != nil {
		if metadata := metadataOf(r.Value); len(metadata) > 0 {
			c.Offsets[len(c.Offsets)-1].SetMetadata(string(metadata))
		}
	}
}

// metadataOf returns the metadata in a commit's value.
func metadataOf(value []byte) []byte {
	const withEpoch, flexible = 3, 4 // versions
	b := kbin.Reader{Src: value}
	version := b.Int16()
	b.Int64() // offset
	if version >= withEpoch {
		b.Int32()
	}
	if version >= flexible {
		return b.Span(int(b.Uvarint()) - 1)
	}
	return b.Span(int(b.Int16()))
}

// intern returns a lasting copy of a name that points into a fetch's buffer.
func (d *Decoder) intern(name, likely string) string {
	if name == likely {
		return likely
	}
	if known, ok := d.names[name]; ok {
		return known.Value()
	}
	if d.names == nil || len(d.names) >= maxNames {
		d.names = make(map[string]unique.Handle[string])
	}
	shared := unique.Make(name) // which copies it
	d.names[shared.Value()] = shared
	return shared.Value()
}

// Flush emits the commit that is being gathered.
func (d *Decoder) Flush() {
	c := &d.commit
	switch {
	case len(c.Offsets) == 0:
	case !c.Transactional:
		d.Emit(c)
	case d.heldSize+len(c.Offsets) <= maxHeld:
		if d.held == nil {
			d.held = make(map[int64][]cluster.Event)
		}
		held := *c
		held.Offsets = slices.Clone(c.Offsets)
		d.held[d.producer] = append(d.held[d.producer], held)
		d.heldSize += len(held.Offsets)
	default:
		d.overflowed = true
	}
	c.Kind, c.Offsets = "", c.Offsets[:0]
}

// endTransaction releases a producer's offsets if it committed. Reading the
// topic as read_committed would stall every group behind one open transaction.
func (d *Decoder) endTransaction(r *Record) {
	const commitMarker = 1
	committed := len(r.Key) >= 4 && binary.BigEndian.Uint16(r.Key[2:]) == commitMarker
	d.missed = d.missed || committed && (d.overflowed || d.held[r.Producer] == nil)
	for _, event := range d.held[r.Producer] {
		d.heldSize -= len(event.Offsets)
		if committed {
			event.Time = r.Time
			d.Emit(&event)
		}
	}
	delete(d.held, r.Producer)
	d.overflowed = d.overflowed && len(d.held) > 0
}
