// Package sharelog follows __share_group_state. That topic shows what the admin
// API cannot: which records a share group was given again, and which Kafka gave up on.
package sharelog

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/source/rawlog"
)

// The record types, by the number that starts their key.
const (
	snapshotType = 0
	updateType   = 1
)

// states are those of Kafka's RecordState that are written.
var states = map[int8]cluster.DeliveryState{
	0: cluster.Available,
	2: cluster.Acknowledged,
	3: cluster.Archiving,
	4: cluster.Archived,
}

var errDamaged = errors.New("the record does not fit its schema")

// decode returns a record's state, which lacks the name of its topic, and that
// topic's id. The state is nil if the record is of a type that Foghorn does not know.
func decode(r *rawlog.Record) (*cluster.ShareState, cluster.TopicID, error) {
	key := kbin.Reader{Src: r.Key}
	kind := key.Int16()
	if r.Control || kind != snapshotType && kind != updateType {
		return nil, cluster.TopicID{}, nil
	}
	s := &cluster.ShareState{Kind: cluster.ShareDeleted, Time: r.Time, LogOffset: r.Offset}
	s.Group = key.String()
	topic := cluster.TopicID(key.Uuid())
	s.Partition = key.Int32()
	if !key.Ok() || r.Value != nil && !decodeValue(s, kind, r.Value) {
		return nil, topic, errDamaged
	}
	return s, topic, nil
}

// decodeValue reads version 0. Kafka adds to it only tagged fields, which come last.
func decodeValue(s *cluster.ShareState, kind int16, value []byte) bool {
	b := kbin.Reader{Src: value}
	if b.Int16() != 0 {
		return false
	}
	b.Int32() // snapshot epoch
	if kind == snapshotType {
		s.Kind, s.Epoch = cluster.ShareSnapshot, b.Int32()
		b.Int32() // leader epoch
		s.Start = b.Int64()
		b.Int64() // when it was made
		b.Int64() // when it was written
	} else {
		b.Int32() // leader epoch
		s.Kind, s.Start = cluster.ShareUpdate, b.Int64()
	}
	for range b.CompactArrayLen() {
		r := cluster.ShareRange{First: b.Int64(), Last: b.Int64(), State: states[b.Int8()], Deliveries: int(b.Int16())}
		skipTags(&b)
		if !b.Ok() || !r.Valid() {
			return false
		}
		if r.State != "" {
			s.Ranges = append(s.Ranges, r)
		}
	}
	return b.Ok()
}

func skipTags(b *kbin.Reader) {
	for tags := b.Uvarint(); tags > 0 && b.Ok(); tags-- {
		b.Uvarint()
		b.Span(int(b.Uvarint()))
	}
}
