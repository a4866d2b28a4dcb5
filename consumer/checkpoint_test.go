package consumer

import (
	"context"
	"testing"

	"github.com/foghorn/foghorn/consumer/progress"
	"github.com/twmb/franz-go/pkg/kgo"
	"pgregory.net/rapid"
)

// A partition passes from owner to owner, each of which fetches and finishes a part
// of it and commits under any size limit. No commit may claim an unfinished record,
// and one that is whole may forget none that the owner knew to be finished.
func TestCommitsAreTrueFromOwnerToOwner(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var log []*kgo.Record
		for i, key := range rapid.SliceOfN(rapid.IntRange(0, 6), 1, 600).Draw(t, "keys") {
			r := &kgo.Record{Offset: int64(i + i/7)} // with gaps, as after compaction
			if key > 0 {
				r.Key = []byte{byte(key)}
			}
			log = append(log, r)
		}
		finished := map[int64]bool{}
		was := progress.Progress{}
		for range 4 {
			e := newEngine(Config{Order: rapid.SampledFrom([]Order{ByKey, ByKey, Unordered}).Draw(t, "order")}.withDefaults(1), handler{size: 1})
			e.workers = e.cfg.Concurrency // so that it starts none
			known := map[int64]bool{}
			var rest []*kgo.Record
			for _, r := range log {
				if known[r.Offset] = was.IsFinished(r.Offset, r.Key); r.Offset >= was.Offset {
					rest = append(rest, r)
				}
			}
			if len(rest) == 0 {
				return
			}
			p := newPartition(grant{parent: context.Background()}, commitment{offset: was.Offset}, &was)
			e.install(p)
			e.admit(p.topicPartition, &kgo.FetchPartition{Records: rest[:rapid.IntRange(1, len(rest)).Draw(t, "fetched")]})
			stuck := rapid.ByteRange(1, 6).Draw(t, "stuck key")
			for en := p.first; en != nil; {
				next, key := en.next, en.record.Key
				if en.lane.head == en && (key == nil || key[0] != stuck) && rapid.IntRange(0, 30).Draw(t, "luck") != 7 {
					finished[en.offset], known[en.offset] = true, true
					e.finish(p, en)
				}
				en = next
			}

			limit, sameOrder := rapid.IntRange(50, 200).Draw(t, "limit"), e.cfg.Order == ByKey && !mixed(log, known)
			c, whole := e.checkpoint(p).encode(limit)
			var err error
			if was, err = progress.Decode(c.metadata, c.offset, noID); err != nil || len(c.metadata) > limit {
				t.Fatalf("%d bytes: %v", len(c.metadata), err)
			}
			unfinished := int64(0)
			for _, r := range log {
				says := was.IsFinished(r.Offset, r.Key)
				if says && !finished[r.Offset] || !says && known[r.Offset] && whole && sameOrder {
					t.Fatalf("the commit says %v of offset %d", says, r.Offset)
				}
				if !says && r.Offset < was.End() {
					unfinished++
				}
			}
			if was.Finished() > was.End()-was.Offset-unfinished {
				t.Fatalf("the commit counts %d finished offsets in %+v", was.Finished(), was)
			}
		}
	})
}

// mixed reports whether an unordered owner finished a key's records out of order,
// which a named key cannot express.
func mixed(log []*kgo.Record, finished map[int64]bool) bool {
	open := map[string]bool{}
	for _, r := range log {
		if r.Key != nil && finished[r.Offset] && open[string(r.Key)] {
			return true
		}
		open[string(r.Key)] = open[string(r.Key)] || !finished[r.Offset]
	}
	return false
}
