// Package rawlog fetches the records of Kafka's own topics, without a consumer.
package rawlog

import (
	"encoding/binary"
	"hash/crc32"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Places and flags in a record batch's header.
const (
	lengthAt  = 8
	bodyAt    = 12
	magicAt   = 16
	checkedAt = 21 // the checksum covers everything from here

	codecBits        = 0x07
	appendTimeBit    = 0x08
	transactionalBit = 0x10
	controlBit       = 0x20
)

var (
	castagnoli   = crc32.MakeTable(crc32.Castagnoli)
	decompressor = kgo.DefaultDecompressor()
)

// A Record is one record of a topic. It and its bytes are used again after the call that it is given to.
type Record struct {
	Key, Value    []byte // a nil value is a tombstone
	Offset        int64
	Time          time.Time
	Producer      int64
	Transactional bool
	Control       bool
}

// Walk hands over the records in [from, to) of a fetched partition. It returns
// the offset to fetch next, the time of the last batch, and how many batches were damaged.
//
// The records are read in place. kgo's consumer would allocate each one, which
// costs several times as much as all that Foghorn then does with it.
func Walk(data []byte, from, to int64, take func(*Record)) (next int64, last time.Time, damaged int) {
	var record Record
	next = from
	for len(data) > magicAt && next < to {
		size := bodyAt + int(binary.BigEndian.Uint32(data[lengthAt:]))
		if size <= magicAt || size > len(data) {
			break // a fetch may end in the middle of a batch
		}
		raw := data[:size]
		data = data[size:]

		// A batch that cannot be read is passed over, or it would be fetched for ever.
		// Formats from before Kafka 0.11 end up here too.
		next = max(next, int64(binary.BigEndian.Uint64(raw))+1)
		var batch kmsg.RecordBatch
		if raw[magicAt] != 2 || batch.UnsafeReadFrom(raw) != nil || crc32.Checksum(raw[checkedAt:], castagnoli) != uint32(batch.CRC) {
			damaged++
			continue
		}
		if !walkBatch(&batch, from, to, &record, take) {
			damaged++
		}
		next, last = max(next, batch.FirstOffset+int64(batch.LastOffsetDelta)+1), time.UnixMilli(batch.MaxTimestamp)
	}
	return next, last, damaged
}

func walkBatch(batch *kmsg.RecordBatch, from, to int64, r *Record, take func(*Record)) bool {
	records := kbin.Reader{Src: batch.Records}
	if codec := kgo.CompressionCodecType(batch.Attributes & codecBits); codec != kgo.CodecNone {
		var err error
		if records.Src, err = decompressor.Decompress(batch.Records, codec); err != nil {
			return false
		}
	}
	*r = Record{
		Producer:      batch.ProducerID,
		Transactional: batch.Attributes&transactionalBit != 0,
		Control:       batch.Attributes&controlBit != 0,
	}
	for range batch.NumRecords {
		b := kbin.Reader{Src: records.Span(int(records.Varint()))}
		b.Int8() // attributes
		millis := batch.FirstTimestamp + b.Varlong()
		offset := batch.FirstOffset + int64(b.Varint())
		r.Key, r.Value = b.VarintBytes(), b.VarintBytes()
		if !b.Ok() {
			return false
		}
		if batch.Attributes&appendTimeBit != 0 {
			millis = batch.MaxTimestamp
		}
		if from <= offset && offset < to {
			r.Offset, r.Time = offset, time.UnixMilli(millis)
			take(r)
		}
	}
	return true
}
