package demo

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

func TestPartitionOf(t *testing.T) {
	for s, want := range map[string]int32{"": 0, "hello": 99162322, "polygenelubricants": -1 << 31, "😀": 31*0xD83D + 0xDE00} {
		if got := javaHash(s); got != want {
			t.Errorf("javaHash(%q) = %d, want %d", s, got, want)
		}
	}
	// All but the last are where Kafka 4.4 put these groups.
	for group, want := range map[string]int32{
		"invoices": 38, "invoices-static": 7, "latent-spring": 34, "latent-auto": 26, "long-limit": 42, "small-batches": 30,
		"polygenelubricants": 0,
	} {
		if got := partitionOf(group); got != want {
			t.Errorf("partitionOf(%q) = %d, want %d", group, got, want)
		}
	}
}

// The expected bytes are what Kafka 4.4 wrote for Java members, less its tagged
// fields, and with the demo's session timeout and server assignor.
func TestRecordsMatchKafka(t *testing.T) {
	const classicID = "consumer-invoices-1-750bb918-9a02-4372-8269-753312dc78f3"
	classic := &kfake.GroupInfo{Group: "invoices", Epoch: 1, Members: []kfake.GroupMember{{
		MemberID: classicID, ClientID: "consumer-invoices-1", ClientHost: "/127.0.0.1",
		SubscribedTopics: []string{"invoices"}, Assignment: map[string][]int32{"invoices": {0}},
	}}}
	next := kfake.GroupMember{
		MemberID: "2rWvhgiFRB2GrOOsLQo8Mg", ClientID: "consumer-latent-next-1", ClientHost: "/127.0.0.1",
		SubscribedTopics: []string{"latent-next"}, Assignment: map[string][]int32{"latent-next": {0, 1, 2, 3}},
	}
	const topicID = "\xa8\xd2/_\xc5ZJ\xe6\xae\xaa\xc4 \x04\xec\xdc\xc9"

	for name, c := range map[string]struct {
		got        *kgo.Record
		key, value string
	}{
		"generation": {
			generationRecord(classic, classicID, 5*time.Minute, time.UnixMilli(0x1a2cb0b20d1)),
			"\x00\x02\x00\x08invoices",
			"\x00\x03\x00\x08consumer\x00\x00\x00\x01\x00\x05range\x008" + classicID + "\x00\x00\x01\xa2\xcb\x0b \xd1\x00\x00\x00\x01" +
				"\x008" + classicID + "\xff\xff\x00\x13consumer-invoices-1\x00\n/127.0.0.1\x00\x04\x93\xe0\x00\x00\x17\x70" +
				"\x00\x00\x00\x1e\x00\x03\x00\x00\x00\x01\x00\x08invoices\xff\xff\xff\xff\x00\x00\x00\x00\xff\xff\xff\xff\xff\xff" +
				"\x00\x00\x00\x1c\x00\x03\x00\x00\x00\x01\x00\x08invoices\x00\x00\x00\x01\x00\x00\x00\x00\xff\xff\xff\xff",
		},
		"empty generation": {
			generationRecord(&kfake.GroupInfo{Group: "invoices", Epoch: 2}, classicID, 5*time.Minute, time.UnixMilli(0x1a2cb140d18)),
			"\x00\x02\x00\x08invoices",
			"\x00\x03\x00\x08consumer\x00\x00\x00\x02\xff\xff\xff\xff\x00\x00\x01\xa2\xcb\x14\r\x18\x00\x00\x00\x00",
		},
		"epoch": {epochRecord("latent-next", 2), "\x00\x03\x00\x0blatent-next", "\x00\x00\x00\x00\x00\x02\x00"},
		"member": {
			memberRecord("latent-next", next, 5*time.Minute),
			"\x00\x05\x00\x0blatent-next\x00\x162rWvhgiFRB2GrOOsLQo8Mg",
			"\x00\x00\x00\x00\x17consumer-latent-next-1\x0b/127.0.0.1\x02\x0clatent-next\x01\x00\x04\x93\xe0\x06range\x00",
		},
		"assignment": {
			assignmentRecord("latent-next", next, 2, 0, map[string][16]byte{"latent-next": [16]byte([]byte(topicID))}),
			"\x00\x08\x00\x0blatent-next\x00\x162rWvhgiFRB2GrOOsLQo8Mg",
			"\x00\x00\x00\x00\x00\x02\x00\x00\x00\x00\x00\x02" + topicID + "\x05\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x02\x00\x00\x00\x03\x00\x01\x00",
		},
	} {
		if string(c.got.Key) != c.key || string(c.got.Value) != c.value {
			t.Errorf("%s:\n got %q %q\nwant %q %q", name, c.got.Key, c.got.Value, c.key, c.value)
		}
	}
}

func TestKIP848DepartureLeavesTombstones(t *testing.T) {
	g := &loggedGroup{name: "g", epoch: 1, members: map[string]int32{"m": 1}}
	records := g.kip848Changes(&kfake.GroupInfo{State: "Empty", Epoch: 2}, nil)
	if len(records) != 3 {
		t.Fatalf("got %d records, want 3", len(records))
	}
	for i, want := range []byte{8, 5, 3} {
		if r := records[i]; r.Key[1] != want || (r.Value == nil) != (want != 3) {
			t.Errorf("record %d is %q %q, want type %d", i, r.Key, r.Value, want)
		}
	}
}
