package progress

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"math/bits"
)

const (
	family   = "foghorn:"
	prefixV1 = family + "1:"

	// DefaultLimit is the default of the broker's offset.metadata.max.bytes.
	DefaultLimit = 4096
	// maxLength is the longest string that Kafka's protocol carries.
	maxLength = 1<<15 - 1
)

var (
	text       = base64.RawStdEncoding
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// Encode returns the metadata in at most limit bytes, and the offset up to which
// it describes Done. That is End, unless ranges had to be left off the far end.
// The metadata is empty if the limit has no room even for the header.
func (p Progress) Encode(limit int) (metadata string, reach int64) {
	room := text.DecodedLen(max(0, min(limit, maxLength)-len(prefixV1))) - crc32.Size
	body := p.appendHeader(nil)
	if len(body) > room {
		// Done would claim too much without its exceptions.
		p.Keys, p.Done = nil, nil
		if body = p.appendHeader(nil); len(body) > room {
			return "", p.Offset
		}
	}
	w := bitWriter{bytes: body, used: 8 * len(body)}
	reach = p.Offset
	for i, r := range p.Done {
		gap, length := uint64(r.From-reach), uint64(r.To-r.From)
		if i == 0 {
			gap++ // only the first gap can be zero, which has no code
		}
		if w.used+gammaBits(gap)+gammaBits(length) > 8*room {
			break
		}
		w.gamma(gap)
		w.gamma(length)
		reach = r.To
	}
	body = binary.BigEndian.AppendUint32(w.bytes, crc32.Checksum(w.bytes, castagnoli))
	return prefixV1 + text.EncodeToString(body), reach
}

func (p Progress) appendHeader(b []byte) []byte {
	number := func(n int64) { b = binary.AppendUvarint(b, uint64(n)) }
	b = append(b, p.TopicID[:]...)
	number(p.Offset)
	number(int64(max(p.Epoch, -1)) + 1)
	if p.Stuck == nil {
		number(0)
	} else {
		number(p.Stuck.Offset - p.Offset + 1)
		number(int64(p.Stuck.Attempts))
		number(max(0, p.Stuck.Since.UnixMilli()))
	}
	number(int64(len(p.Keys)))
	for _, k := range p.Keys {
		b = binary.BigEndian.AppendUint64(b, k.Hash)
		number(k.From - p.Offset)
		number(k.Count)
	}
	return b
}

// bitWriter appends Elias gamma codes, which suit both dense and sparse holes:
// no pattern costs more than a bit and a half for each offset.
type bitWriter struct {
	bytes []byte
	used  int // in bits
}

func gammaBits(n uint64) int { return 2*bits.Len64(n) - 1 }

func (w *bitWriter) gamma(n uint64) {
	for i := gammaBits(n) - 1; i >= 0; i-- {
		if w.used%8 == 0 {
			w.bytes = append(w.bytes, 0)
		}
		w.bytes[w.used/8] |= byte(n>>i&1) << (7 - w.used%8)
		w.used++
	}
}
