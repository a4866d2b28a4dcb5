package sharelog

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/source/rawlog"
)

// A sample is a record that Kafka 4.4.0 wrote, and what its own ShareGroupStateMessageFormatter makes of it.
type sample struct {
	Key, Value []byte
	Formatted  struct {
		Key struct {
			Type int
			Data struct {
				GroupID, TopicID string
				Partition        int32
			}
		}
		Value *struct {
			Data struct {
				StateEpoch   int32
				StartOffset  int64
				StateBatches []struct {
					FirstOffset, LastOffset      int64
					DeliveryState, DeliveryCount int
				}
			}
		}
	}
}

func samples(t testing.TB) (all []sample) {
	t.Helper()
	f, err := os.Open("testdata/records.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	for lines := json.NewDecoder(f); lines.More(); {
		var s sample
		if err := lines.Decode(&s); err != nil {
			t.Fatal(err)
		}
		all = append(all, s)
	}
	return all
}

func (s *sample) want() *cluster.ShareState {
	key := s.Formatted.Key
	want := &cluster.ShareState{Kind: cluster.ShareDeleted, Group: key.Data.GroupID}
	want.Partition = key.Data.Partition
	if s.Value == nil {
		return want
	}
	value := s.Formatted.Value.Data
	want.Kind = []cluster.ShareKind{cluster.ShareSnapshot, cluster.ShareUpdate}[key.Type]
	want.Epoch, want.Start = value.StateEpoch, value.StartOffset
	for _, b := range value.StateBatches {
		state := []cluster.DeliveryState{cluster.Available, "", cluster.Acknowledged, cluster.Archiving, cluster.Archived}[b.DeliveryState]
		want.Ranges = append(want.Ranges, cluster.ShareRange{First: b.FirstOffset, Last: b.LastOffset, State: state, Deliveries: b.DeliveryCount})
	}
	return want
}

func TestDecodingAgreesWithKafka(t *testing.T) {
	kinds := make(map[cluster.ShareKind]bool)
	for _, s := range samples(t) {
		got, topic, err := decode(&rawlog.Record{Key: s.Key, Value: s.Value})
		if diff := cmp.Diff(s.want(), got); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
		if id := base64.RawURLEncoding.EncodeToString(topic[:]); id != s.Formatted.Key.Data.TopicID {
			t.Errorf("topic id %s, want %s", id, s.Formatted.Key.Data.TopicID)
		}
		kinds[got.Kind] = true
	}
	if len(kinds) != 3 {
		t.Errorf("the samples have only %v", kinds)
	}
}

func TestWhatIsNotUnderstood(t *testing.T) {
	s := samples(t)[0]
	if got, _, err := decode(&rawlog.Record{Key: []byte{0, 9, 1}, Value: s.Value}); got != nil || err != nil {
		t.Errorf("a new type of record gives %v, %v", got, err)
	}
	for name, r := range map[string]rawlog.Record{
		"a short key":     {Key: s.Key[:len(s.Key)-1], Value: s.Value},
		"a short value":   {Key: s.Key, Value: s.Value[:12]},
		"a later version": {Key: s.Key, Value: slices.Concat([]byte{0, 1}, s.Value[2:])},
	} {
		if got, _, err := decode(&r); got != nil || err == nil {
			t.Errorf("%s gives %v, %v", name, got, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, s := range samples(f) {
		f.Add(s.Key, s.Value)
	}
	f.Fuzz(func(t *testing.T, key, value []byte) {
		s, _, _ := decode(&rawlog.Record{Key: key, Value: value})
		if s != nil && slices.ContainsFunc(s.Ranges, func(r cluster.ShareRange) bool { return r.State == "" || r.Records() < 1 }) {
			t.Errorf("an impossible range: %+v", s.Ranges)
		}
	})
}
