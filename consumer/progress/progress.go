// Package progress is the format of the metadata that package consumer stores
// with each committed offset: which later offsets are already finished, and
// which record is stuck. It needs only the standard library, so that a monitor
// can read it. The layout is described in docs/consumer.md.
package progress

import (
	"bytes"
	"cmp"
	"slices"
	"time"
)

// ClientID is the client id of a consumer whose user sets none.
const ClientID = "foghorn-consumer"

// Mark ends the user data of a consumer's subscription in a classic group.
const Mark = "\x00foghorn-consumer"

// Marked reports whether a subscription's user data is that of a consumer.
func Marked(userData []byte) bool { return bytes.HasSuffix(userData, []byte(Mark)) }

// Progress is what one commit says about one partition.
type Progress struct {
	// TopicID is zero on brokers that have no topic ids.
	TopicID [16]byte
	// Offset is the committed offset. Everything below it is finished.
	Offset int64
	// Epoch is the highest leader epoch among the records described, or -1. A
	// record of a later epoch at one of these offsets has replaced the finished one.
	Epoch int32
	// Done holds the finished offsets from Offset on, apart from the records of
	// Keys. The ranges ascend and do not touch.
	Done []Range
	// Keys are the exceptions to Done, in ascending order of hash.
	Keys []Key
	// Stuck is the record that has been in trouble for longest, or nil.
	Stuck *Stuck
}

// Range is the offsets from From up to, but not including, To.
type Range struct{ From, To int64 }

// Key says that a key's records are unfinished from an offset on, even where
// they lie in Done. It stands for any number of scattered holes.
type Key struct {
	Hash uint64 // see HashKey
	From int64
	// Count is no less than the number of this key's unfinished records in Done.
	Count int64
}

// Stuck is an unfinished record that has failed, or whose handler has run for a
// minute or more. One failure is often harmless, so judge it by Since.
type Stuck struct {
	Offset   int64
	Attempts int       // failed attempts; 0 while the first one still runs
	Since    time.Time // when the first attempt began, by the consumer's clock
}

// HashKey is the 64-bit FNV-1a hash by which a record's key is known.
func HashKey(key []byte) uint64 {
	hash := uint64(14695981039346656037)
	for _, b := range key {
		hash = (hash ^ uint64(b)) * 1099511628211
	}
	return hash
}

// Finished is how many offsets from Offset on need no more work, and so can be
// subtracted from lag. It is a lower bound where there are Keys.
func (p Progress) Finished() int64 {
	var n int64
	for _, r := range p.Done {
		n += r.To - r.From
	}
	for _, k := range p.Keys {
		n = max(0, n-k.Count)
	}
	return n
}

// End is the offset after the last one in Done, or Offset if there is none.
func (p Progress) End() int64 {
	if len(p.Done) == 0 {
		return p.Offset
	}
	return p.Done[len(p.Done)-1].To
}

// InDone reports whether the offset lies in one of the ranges of Done.
func (p Progress) InDone(offset int64) bool {
	i, _ := slices.BinarySearchFunc(p.Done, offset, func(r Range, offset int64) int {
		return cmp.Compare(r.To-1, offset)
	})
	return i < len(p.Done) && p.Done[i].From <= offset
}

// Exception returns the element of Keys that says that the record with this
// offset and key is unfinished, or nil.
func (p Progress) Exception(offset int64, key []byte) *Key {
	if key == nil || len(p.Keys) == 0 {
		return nil
	}
	i, found := slices.BinarySearchFunc(p.Keys, HashKey(key), func(k Key, hash uint64) int {
		return cmp.Compare(k.Hash, hash)
	})
	if !found || offset < p.Keys[i].From {
		return nil
	}
	return &p.Keys[i]
}

// IsFinished reports whether the record with this offset and key is finished.
func (p Progress) IsFinished(offset int64, key []byte) bool {
	return offset < p.Offset || p.InDone(offset) && p.Exception(offset, key) == nil
}
