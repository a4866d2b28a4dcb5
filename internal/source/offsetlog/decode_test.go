package offsetlog

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
)

type names struct{}

func (names) Topic(id cluster.TopicID) string { return map[byte]string{1: "orders"}[id[0]] }
func (names) Sources(_, subtopology string) []string {
	return map[string][]string{"0": {"a", "b"}}[subtopology]
}

// collect returns a decoder, and where its events go.
func collect() (*Decoder, *[]cluster.Event) {
	var events []cluster.Event
	return &Decoder{Names: names{}, Emit: func(e *cluster.Event) {
		kept := *e
		kept.Offsets = slices.Clone(e.Offsets)
		events = append(events, kept)
	}}, &events
}

func commit(group string, partition int32, offset int64, version int16, millis int64) Record {
	return Record{
		Key:      (&kmsg.OffsetCommitKey{Version: 1, Group: group, Topic: "t", Partition: partition}).AppendTo(nil),
		Value:    (&kmsg.OffsetCommitValue{Version: version, Offset: offset}).AppendTo(nil),
		Time:     time.UnixMilli(millis),
		Producer: -1,
	}
}

func offsetsOf(events []cluster.Event) (all [][]int64) {
	for _, e := range events {
		var offsets []int64
		for _, o := range e.Offsets {
			offsets = append(offsets, o.At)
		}
		all = append(all, offsets)
	}
	return all
}

func TestOneRequestIsOneEventInEveryVersion(t *testing.T) {
	for version := range int16(5) {
		d, events := collect()
		for _, r := range []Record{commit("g", 0, 5, version, 1), commit("g", 1, 6, version, 1), commit("g", 0, 7, version, 2), commit("h", 0, 8, version, 2)} {
			d.Decode(&r)
		}
		d.Flush()
		if diff := cmp.Diff([][]int64{{5, 6}, {7}, {8}}, offsetsOf(*events)); diff != "" {
			t.Errorf("version %d: %s", version, diff)
		}
	}
}

func TestTransactionalCommitsCountOnlyOnceCommitted(t *testing.T) {
	d, events := collect()
	within := func(producer, offset int64) {
		r := commit("g", 0, offset, 3, offset)
		r.Producer, r.Transactional = producer, true
		d.Decode(&r)
	}
	end := func(producer int64, marker byte) {
		d.Decode(&Record{Key: []byte{0, 0, 0, marker}, Producer: producer, Control: true, Time: time.UnixMilli(99)})
	}
	within(1, 10)
	within(2, 20)
	within(3, 30) // it stays open, and must hold up nobody
	d.Decode(new(commit("g", 1, 40, 3, 40)))
	end(2, 1)
	end(1, 0)
	if diff := cmp.Diff([][]int64{{40}, {20}}, offsetsOf(*events)); diff != "" {
		t.Error(diff)
	}
	if got := (*events)[1]; !got.Transactional || got.Time.UnixMilli() != 99 {
		t.Errorf("the commit took effect as %+v", got)
	}
}

func memberKey(kind int16) []byte {
	return kbin.AppendString(kbin.AppendString(kbin.AppendInt16(nil, kind), "g"), "m")
}

// unknownTag is a tagged field that a later Kafka might add.
var unknownTag = []byte{1, 9, 3, 'n', 'e', 'w'}

func assignment(epoch int32, lists ...[]byte) []byte {
	b := kbin.AppendInt8(kbin.AppendInt32(kbin.AppendInt32(kbin.AppendInt16(nil, 0), epoch), 0), 0)
	for _, list := range lists {
		if list == nil {
			list = []byte{1}
		}
		b = append(b, list...)
	}
	return append(b, unknownTag...)
}

// one is a list of one topic or subtopology, with one partition.
func one(id []byte, partition int32) []byte {
	return append(kbin.AppendInt32(append(append([]byte{2}, id...), 2), partition), unknownTag...)
}

func TestNewProtocolRecords(t *testing.T) {
	orders, subtopology := append([]byte{1}, make([]byte, 15)...), kbin.AppendCompactString(nil, "0")
	described := kbin.AppendCompactString(kbin.AppendCompactString([]byte{0, 0, 2, 'i', 0}, "client"), "/10.0.0.1")
	tp := func(topic string, n int32) cluster.TopicPartition {
		return cluster.TopicPartition{Topic: topic, Partition: n}
	}
	joined := cluster.Member{ID: "m", InstanceID: "i", ClientID: "client", Host: "10.0.0.1", RebalanceTimeout: time.Minute, Traits: client.Traits{Rack: client.Null}}
	consumer, streams := joined, joined
	consumer.Topics, streams.Traits.Assignor = []string{"t"}, "stream"

	for name, test := range map[string]struct {
		kind  int16
		value []byte
		event cluster.EventKind
		want  cluster.Member
	}{
		"a consumer joins": {consumerMember, slices.Concat(described, []byte{2, 2, 't', 0}, kbin.AppendInt32(nil, 60_000), []byte{0}, unknownTag), cluster.MemberJoined, consumer},
		"streams joins":    {streamsMember, slices.Concat(described, kbin.AppendInt32(nil, 60_000), make([]byte, 9)), cluster.MemberJoined, streams},
		"it is revoking":   {consumerAssignment, assignment(3, one(orders, 4), one(orders, 2)), cluster.MemberAssigned, cluster.Member{ID: "m", Assigned: []cluster.TopicPartition{tp("orders", 2), tp("orders", 4)}}},
		"it steps away":    {consumerAssignment, assignment(cluster.AwayEpoch, nil, nil), cluster.MemberAssigned, cluster.Member{ID: "m", Away: true}},
		"standbys are not owned": {
			streamsAssignment, assignment(1, one(subtopology, 1), one(subtopology, 7), nil, nil, nil, nil), cluster.MemberAssigned,
			cluster.Member{ID: "m", Assigned: []cluster.TopicPartition{tp("a", 1), tp("b", 1)}},
		},
		"it leaves": {streamsAssignment, nil, cluster.MemberLeft, cluster.Member{ID: "m"}},
	} {
		d, events := collect()
		d.Decode(&Record{Key: memberKey(test.kind), Value: test.value})
		if diff := cmp.Diff([]cluster.Event{{Kind: test.event, Group: "g", Members: []cluster.Member{test.want}}}, *events); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestUnknownTypesAreSkippedAndDamageIsCounted(t *testing.T) {
	d, events := collect()
	d.Decode(&Record{Key: memberKey(99), Value: []byte("anything")})
	d.Decode(&Record{})
	if d.Damaged != 0 {
		t.Error("an unknown type counted as damage")
	}
	d.Decode(&Record{Key: memberKey(consumerMember), Value: []byte{0, 0, 200}})
	d.Decode(&Record{Key: memberKey(classicGroup), Value: []byte{0, 3}})
	undecoded := cluster.Event{Kind: cluster.Undecoded, Group: "g"}
	if d.Flush(); d.Damaged != 2 || !cmp.Equal(*events, []cluster.Event{undecoded, undecoded}) {
		t.Errorf("%d damaged, with events %v", d.Damaged, *events)
	}
}

// batch encodes records at the given offsets, which compaction may have left with holes.
func batch(offsets []int64, records []Record) []byte {
	b := kmsg.RecordBatch{
		FirstOffset: offsets[0], Magic: 2, LastOffsetDelta: int32(offsets[len(offsets)-1] - offsets[0]), ProducerID: -1,
		FirstTimestamp: records[0].Time.UnixMilli(), MaxTimestamp: records[len(records)-1].Time.UnixMilli(), NumRecords: int32(len(records)),
	}
	for i, r := range records {
		record := kmsg.Record{TimestampDelta64: r.Time.UnixMilli() - b.FirstTimestamp, OffsetDelta: int32(offsets[i] - offsets[0]), Key: r.Key, Value: r.Value}
		record.Length = int32(len(record.AppendTo(nil)) - 1)
		b.Records = record.AppendTo(b.Records)
	}
	const bodyAt, checksumAt, checkedAt = 12, 17, 21
	b.Length = int32(len(b.AppendTo(nil)) - bodyAt)
	raw := b.AppendTo(nil)
	binary.BigEndian.PutUint32(raw[checksumAt:], crc32.Checksum(raw[checkedAt:], crc32.MakeTable(crc32.Castagnoli)))
	return raw
}

// However a log is cut into batches and fetches, each record is seen once, in order.
func TestFetchesSeeEachRecordOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var batches [][]byte
		var lasts []int64
		var want [][]int64
		next := int64(0)
		for range rapid.IntRange(1, 8).Draw(t, "batches") {
			var offsets []int64
			var records []Record
			for range rapid.IntRange(1, 4).Draw(t, "records") {
				next += rapid.Int64Range(1, 3).Draw(t, "hole")
				offsets, records, want = append(offsets, next), append(records, commit("g", 0, next, 4, next)), append(want, []int64{next})
			}
			batches, lasts = append(batches, batch(offsets, records)), append(lasts, next)
		}
		d, events := collect()
		cut := rapid.Int64Range(0, next+1).Draw(t, "cut")
		for _, part := range [][2]int64{{0, cut}, {cut, math.MaxInt64}} {
			for at := part[0]; at <= next && at < part[1]; {
				first, _ := slices.BinarySearch(lasts, at)
				data := slices.Concat(batches[first:]...)
				at, _ = d.decodeBatches(data[:rapid.IntRange(len(batches[first]), len(data)).Draw(t, "bytes")], at, part[1])
			}
		}
		if diff := cmp.Diff(want, offsetsOf(*events)); diff != "" || d.Damaged > 0 {
			t.Fatalf("%d damaged: %s", d.Damaged, diff)
		}
	})
}

func TestACorruptBatchIsPassedOver(t *testing.T) {
	bad := batch([]int64{0}, []Record{commit("g", 0, 1, 3, 1)})
	bad[len(bad)-3]++
	d, events := collect()
	next, _ := d.decodeBatches(append(bad, batch([]int64{1}, []Record{commit("g", 0, 2, 3, 2)})...), 0, math.MaxInt64)
	if diff := cmp.Diff([][]int64{{2}}, offsetsOf(*events)); diff != "" || next != 2 || d.Damaged != 1 {
		t.Errorf("next %d, %d damaged: %s", next, d.Damaged, diff)
	}
}

func FuzzDecode(f *testing.F) {
	r := commit("g", 0, 1, 4, 1)
	f.Add(r.Key, r.Value)
	f.Add(memberKey(consumerAssignment), assignment(1, one(make([]byte, 16), 1), nil))
	f.Add(memberKey(classicGroup), (&kmsg.GroupMetadataValue{Version: 3, ProtocolType: "consumer", Members: make([]kmsg.GroupMetadataValueMember, 1)}).AppendTo(nil))
	f.Add([]byte{}, batch([]int64{3}, []Record{r}))
	f.Fuzz(func(t *testing.T, key, value []byte) {
		d, events := collect()
		d.Decode(&Record{Key: key, Value: value})
		if next, _ := d.decodeBatches(value, 0, math.MaxInt64); next < 0 {
			t.Errorf("the next offset went back to %d", next)
		}
		for _, e := range *events {
			if single := e.Kind >= cluster.MemberJoined && e.Kind <= cluster.MemberLeft; single && len(e.Members) != 1 {
				t.Errorf("an event about one member has %d", len(e.Members))
			}
		}
	})
}

func BenchmarkDecodeCommits(b *testing.B) {
	offsets, records := make([]int64, 1000), make([]Record, 1000)
	for i := range records {
		offsets[i], records[i] = int64(i), commit("group", int32(i%20), int64(i), 4, int64(i/20))
	}
	data := batch(offsets, records)
	d := Decoder{Emit: func(*cluster.Event) {}}
	b.ReportAllocs()
	for b.Loop() {
		d.decodeBatches(data, 0, math.MaxInt64)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(records)), "ns/commit")
}

func TestMetadataIsReadInEveryVersion(t *testing.T) {
	for version := range int16(5) {
		value := (&kmsg.OffsetCommitValue{Version: version, Offset: 7, LeaderEpoch: 3, Metadata: "note"}).AppendTo(nil)
		if got := string(metadataOf(value)); got != "note" {
			t.Errorf("version %d has %q", version, got)
		}
		for n := range value {
			if got := string(metadataOf(value[:n])); got != "" && got != "note" {
				t.Errorf("version %d, cut at %d, has %q", version, n, got)
			}
		}
	}
}

func TestATransactionThatBeganUnseenIsMissed(t *testing.T) {
	for _, seen := range []bool{false, true} {
		d, _ := collect()
		if r := commit("g", 0, 5, 3, 1); seen {
			r.Producer, r.Transactional = 9, true
			d.Decode(&r)
		}
		d.Decode(&Record{Key: []byte{0, 0, 0, 1}, Producer: 9, Control: true})
		if d.missed == seen {
			t.Errorf("seen: %t, missed: %t", seen, d.missed)
		}
	}
}
