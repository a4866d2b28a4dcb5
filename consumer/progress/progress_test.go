package progress

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"hash/fnv"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// A fixture is metadata as a release wrote it. Brokers keep such strings, so add
// fixtures but never change one.
type fixture struct {
	Name, Metadata string
	Finished       int64
	Progress       Progress
}

func fixtures(t testing.TB) []fixture {
	var all []fixture
	raw, err := os.ReadFile("testdata/v1.json")
	if err == nil {
		err = json.Unmarshal(raw, &all)
	}
	if err != nil || len(all) == 0 {
		t.Fatal("no fixtures:", err)
	}
	return all
}

func TestVersion1Fixtures(t *testing.T) {
	for _, f := range fixtures(t) {
		got, err := Decode(f.Metadata, f.Progress.Offset, f.Progress.TopicID)
		if err != nil || !reflect.DeepEqual(got, f.Progress) || got.Finished() != f.Finished {
			t.Errorf("%s: decoded %+v with %d finished: %v", f.Name, got, got.Finished(), err)
		}
		if metadata, _ := f.Progress.Encode(DefaultLimit); metadata != f.Metadata {
			t.Errorf("%s: encoded %s", f.Name, metadata)
		}
	}
}

func TestRefusals(t *testing.T) {
	id := [16]byte{1}
	good, _ := Progress{TopicID: id, Offset: 5, Done: []Range{{6, 9}}}.Encode(DefaultLimit)
	for _, c := range []struct {
		metadata string
		offset   int64
		id       [16]byte
		want     error
	}{
		{good, 5, id, nil},
		{good, 5, [16]byte{}, nil},
		{good, 5, [16]byte{2}, ErrOtherTopic},
		{good, 4, id, ErrMoved},
		{good, 4, [16]byte{2}, ErrMoved}, // as after a copy to another cluster, which translates offsets
		{"", 5, id, ErrForeign},
		{ClientID + "-0b5c6f0e", 5, id, ErrForeign},
		{"foghorn:2:AAAA", 5, id, ErrVersion},
		{prefixV1 + strings.Repeat("A", maxLength), 5, id, ErrDamaged},
	} {
		p, err := Decode(c.metadata, c.offset, c.id)
		if !errors.Is(err, c.want) || (p.Finished() == 3) != (err == nil) || Is(c.metadata) == errors.Is(err, ErrForeign) {
			t.Errorf("%.40q at %d: got %v, want %v", c.metadata, c.offset, err, c.want)
		}
	}
	for i := len(prefixV1); i < len(good); i++ {
		for _, damaged := range []string{good[:i], good[:i] + "z" + good[i+1:]} {
			if p, err := Decode(damaged, 5, id); err == nil && !slices.Equal(p.Done, []Range{{6, 9}}) {
				t.Errorf("%q was read as %+v", damaged, p)
			}
		}
	}
}

func TestHashKeyIsFNV1a(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key, h := rapid.SliceOf(rapid.Byte()).Draw(t, "key"), fnv.New64a()
		h.Write(key)
		if HashKey(key) != h.Sum64() {
			t.Fatal("the hash differs")
		}
	})
}

func TestKeysAreExceptions(t *testing.T) {
	hot := []byte("hot")
	p := Progress{Offset: 10, Done: []Range{{10, 20}}, Keys: []Key{{HashKey(hot), 12, 3}}}
	got := []bool{p.IsFinished(9, hot), p.IsFinished(11, hot), p.IsFinished(12, hot), p.IsFinished(19, hot), p.IsFinished(19, []byte("cold")), p.IsFinished(19, nil), p.IsFinished(20, nil)}
	if want := []bool{true, true, false, false, true, true, false}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEncodingKeepsAPrefixWithinAnyLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := Progress{Offset: rapid.Int64Range(0, 1<<60).Draw(t, "offset"), Epoch: rapid.Int32Range(-1, math.MaxInt32).Draw(t, "epoch")}
		at := p.Offset - 1
		for _, n := range rapid.SliceOfN(rapid.Int64Range(1, 1<<40), 0, 300).Draw(t, "runs") {
			p.Done = append(p.Done, Range{at + 1 + n%5, at + 1 + n%5 + n})
			at = p.End()
		}
		for i := range rapid.IntRange(0, 20).Draw(t, "keys") {
			p.Keys = append(p.Keys, Key{uint64(i) << 58, p.Offset + int64(i), int64(i)})
		}
		if rapid.Bool().Draw(t, "stuck") {
			p.Stuck = &Stuck{p.Offset + 3, 9, time.UnixMilli(1_800_000_000_000).UTC()}
		}
		limit := rapid.IntRange(-1, 5000).Draw(t, "limit")
		metadata, reach := p.Encode(limit)
		if metadata == "" && limit < 72 && reach == p.Offset {
			return
		}
		got, err := Decode(metadata, p.Offset, p.TopicID)
		if err != nil || len(metadata) > limit || got.End() != reach || !reflect.DeepEqual(got.Stuck, p.Stuck) || got.Epoch != p.Epoch ||
			!slices.Equal(got.Done, p.Done[:len(got.Done)]) || len(got.Done) > 0 && !slices.Equal(got.Keys, p.Keys) {
			t.Fatalf("%d bytes gave %+v: %v", len(metadata), got, err)
		}
		if len(got.Done) < len(p.Done) && len(got.Keys) == len(p.Keys) && len(metadata) < limit-20 {
			t.Fatalf("cut at %d bytes of %d", len(metadata), limit)
		}
	})
}

func TestWorstPatternFitsSixteenThousandOffsets(t *testing.T) {
	var p Progress
	for at := int64(2); at < 16_000; at += 4 {
		p.Done = append(p.Done, Range{at, at + 2})
	}
	if _, reach := p.Encode(DefaultLimit); reach != 16_000 {
		t.Errorf("it reaches %d", reach)
	}
}

// FuzzDecode also gives each input a right checksum, so as to get past that.
func FuzzDecode(f *testing.F) {
	for _, fixture := range fixtures(f) {
		raw, _ := text.DecodeString(strings.TrimPrefix(fixture.Metadata, prefixV1))
		f.Add(raw[:len(raw)-crc32.Size])
		f.Add([]byte(fixture.Metadata))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		_, _ = Decode(string(body), 0, [16]byte{})
		offset, _ := binary.Uvarint(body[min(16, len(body)):])
		metadata := prefixV1 + text.EncodeToString(binary.BigEndian.AppendUint32(slices.Clone(body), crc32.Checksum(body, castagnoli)))
		p, err := Decode(metadata, int64(offset), [16]byte{})
		if err != nil {
			return
		}
		if n := p.Finished(); n < 0 || n > p.End()-p.Offset || p.Stuck != nil && (p.Stuck.Offset < p.Offset || p.Stuck.Attempts < 0) {
			t.Fatalf("%d finished in %+v", n, p)
		}
		again, _ := p.Encode(maxLength)
		if q, err := Decode(again, p.Offset, p.TopicID); err != nil || !reflect.DeepEqual(p, q) {
			t.Fatalf("%+v came back as %+v: %v", p, q, err)
		}
	})
}
