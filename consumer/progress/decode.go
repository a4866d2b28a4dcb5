package progress

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"strings"
	"time"
)

// The reasons for which Decode refuses metadata.
var (
	ErrForeign    = errors.New("the metadata was written by another client")
	ErrVersion    = errors.New("the metadata was written in a later format: upgrade to read it")
	ErrDamaged    = errors.New("the metadata is damaged")
	ErrMoved      = errors.New("the metadata belongs to another offset: the group's offset was reset")
	ErrOtherTopic = errors.New("the commit belongs to an earlier topic of the same name")
)

// Is reports whether the metadata claims to be in this format, of any version.
// It looks only at the prefix.
func Is(metadata string) bool { return strings.HasPrefix(metadata, family) }

// Decode reads the metadata that was committed with offset. A zero topicID means
// that the caller does not know it, and like a zero one in the metadata is not
// compared. With an error the result is empty: nothing finished, nothing stuck.
func Decode(metadata string, offset int64, topicID [16]byte) (Progress, error) {
	if !Is(metadata) {
		return Progress{}, ErrForeign
	}
	encoded, ok := strings.CutPrefix(metadata, prefixV1)
	if !ok {
		return Progress{}, ErrVersion
	}
	if len(metadata) > maxLength {
		return Progress{}, ErrDamaged
	}
	raw, err := text.DecodeString(encoded)
	if err != nil || len(raw) < crc32.Size {
		return Progress{}, ErrDamaged
	}
	body, sum := raw[:len(raw)-crc32.Size], raw[len(raw)-crc32.Size:]
	if crc32.Checksum(body, castagnoli) != binary.BigEndian.Uint32(sum) {
		return Progress{}, ErrDamaged
	}
	r := reader{rest: body}
	p := r.header()
	p.Done = r.ranges(p.Offset)
	var unknown [16]byte
	switch {
	case r.bad:
		return Progress{}, ErrDamaged
	case p.Offset != offset:
		return Progress{}, ErrMoved
	case p.TopicID != topicID && topicID != unknown && p.TopicID != unknown:
		return Progress{}, ErrOtherTopic
	}
	return p, nil
}

// reader takes fields off a body. After a fault it gives zeros, and bad stays set.
type reader struct {
	rest []byte
	bit  int // how many bits of rest are read, once the ranges begin
	bad  bool
}

func (r *reader) header() Progress {
	var p Progress
	copy(p.TopicID[:], r.bytes(len(p.TopicID)))
	p.Offset = r.number(math.MaxInt64 - 1)
	p.Epoch = int32(r.number(math.MaxInt32+1) - 1)
	if at := r.number(math.MaxInt64 - p.Offset); at > 0 {
		p.Stuck = &Stuck{
			Offset:   p.Offset + at - 1,
			Attempts: int(r.number(math.MaxInt32)),
			Since:    time.UnixMilli(r.number(math.MaxInt64)).UTC(),
		}
	}
	for i := range r.number(int64(len(r.rest))) {
		key := Key{
			Hash:  binary.BigEndian.Uint64(r.bytes(8)),
			From:  p.Offset + r.number(math.MaxInt64-p.Offset),
			Count: r.number(math.MaxInt64),
		}
		if r.bad = r.bad || i > 0 && key.Hash <= p.Keys[i-1].Hash; r.bad {
			break
		}
		p.Keys = append(p.Keys, key)
	}
	return p
}

func (r *reader) bytes(n int) []byte {
	if len(r.rest) < n {
		r.bad = true
		return make([]byte, n)
	}
	b := r.rest[:n]
	r.rest = r.rest[n:]
	return b
}

func (r *reader) number(most int64) int64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 || n > uint64(most) {
		r.bad = true
		return 0
	}
	r.rest = r.rest[size:]
	return int64(n)
}

func (r *reader) ranges(at int64) []Range {
	var done []Range
	for !r.bad && !r.onlyPadding() {
		gap, length := r.gamma(), r.gamma()
		if done == nil {
			gap--
		}
		if r.bad = r.bad || gap > math.MaxInt64-at || length > math.MaxInt64-at-gap; r.bad {
			break
		}
		done = append(done, Range{at + gap, at + gap + length})
		at += gap + length
	}
	return done
}

func (r *reader) onlyPadding() bool {
	left := 8*len(r.rest) - r.bit
	return left == 0 || left < 8 && r.rest[len(r.rest)-1]&(1<<left-1) == 0
}

func (r *reader) gamma() int64 {
	zeros := 0
	for !r.bad && r.nextBit() == 0 {
		zeros++
	}
	if r.bad = r.bad || zeros > 62; r.bad {
		return 0
	}
	n := int64(1)
	for range zeros {
		n = n<<1 | r.nextBit()
	}
	return n
}

func (r *reader) nextBit() int64 {
	if r.bit == 8*len(r.rest) {
		r.bad = true
		return 0
	}
	bit := r.rest[r.bit/8] >> (7 - r.bit%8) & 1
	r.bit++
	return int64(bit)
}
