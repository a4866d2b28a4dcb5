package consumer

import (
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
)

// headerOverhead is the size of a kgo.RecordHeader, which empty headers take too.
const headerOverhead = 40

// sizeOf is what a record counts towards MaxBytes.
func sizeOf(r *kgo.Record) int64 {
	size := len(r.Key) + len(r.Value)
	for _, h := range r.Headers {
		size += len(h.Key) + len(h.Value) + headerOverhead
	}
	return int64(size)
}

// detach copies a fetched record. The original points into a whole fetch response,
// which one slow record would keep in memory, outside any bound.
func detach(r *kgo.Record) *kgo.Record {
	size := len(r.Key) + len(r.Value)
	for _, h := range r.Headers {
		size += len(h.Value)
	}
	own, buffer := allocate(size)
	keep := func(b []byte) []byte {
		if b == nil {
			return nil
		}
		buffer = append(buffer, b...)
		return buffer[len(buffer)-len(b) : len(buffer) : len(buffer)]
	}
	*own = *r
	own.Key, own.Value, own.Headers = keep(r.Key), keep(r.Value), nil
	if len(r.Headers) > 0 {
		own.Headers = make([]kgo.RecordHeader, len(r.Headers))
		for i, h := range r.Headers {
			own.Headers[i] = kgo.RecordHeader{Key: strings.Clone(h.Key), Value: keep(h.Value)}
		}
	}
	return own
}

type recordWith[Bytes any] struct {
	record kgo.Record
	bytes  Bytes
}

// allocate returns a record and room for its bytes, in one allocation if they are few.
func allocate(size int) (*kgo.Record, []byte) {
	switch {
	case size <= 48:
		r := new(recordWith[[48]byte])
		return &r.record, r.bytes[:0]
	case size <= 128:
		r := new(recordWith[[128]byte])
		return &r.record, r.bytes[:0]
	case size <= 224:
		r := new(recordWith[[224]byte])
		return &r.record, r.bytes[:0]
	}
	return new(kgo.Record), make([]byte, 0, size)
}
