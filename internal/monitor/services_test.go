package monitor

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/foghorn/foghorn/internal/judge"
	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/model/view"
)

// Each stand-in here does what that broker's source or docs say. docs/brokers.md names them.

// eventHubs lists only the groups that have members, and drops a connection on a request that it lacks.
func eventHubs(e *exchange) {
	switch reply := e.reply.(type) {
	case *kmsg.ListGroupsResponse:
		reply.Groups = slices.DeleteFunc(reply.Groups, func(g kmsg.ListGroupsResponseGroup) bool { return g.GroupState == "Empty" })
	case *kmsg.DescribeLogDirsResponse, *kmsg.DescribeConfigsResponse, *kmsg.DescribeProducersResponse:
		e.drop = true
	}
}

func TestAGroupThatAServiceNoLongerListsIsStillWatched(t *testing.T) {
	inScene(t, func(s *scene) {
		s.Topic("t", 1)
		s.standIn(eventHubs)
		member := s.Join("g", []string{"t"})
		member.Commit("t", 0, 0)
		s.after(3 * time.Minute)
		member.Close()
		s.Produce("t", 0, 100)
		v := s.after(3 * time.Minute)
		s.wantLag(v, "g", 100)
		s.wantCodes(v, rules.NoConsumers.Code)
		equal(t, "denials", len(v.Snapshot.Denials), 0)

		// A later run knows of it by its finding.
		m, err := New(Cluster{Name: "test", Kafka: s.options, Interval: refresh}, slog.New(slog.DiscardHandler))
		s.Must(err)
		m.resume(judge.Earlier{Ended: time.Now(), Open: v.Findings})
		s.wantLag(m.Check(s.t.Context(), CheckOptions{Deadline: time.Second}), "g", 100)
	})
}

func TestAServiceThatLacksRequestsIsNotBlamedOnTheLogin(t *testing.T) {
	versions := kversion.Stable()
	for _, key := range []kmsg.Key{kmsg.DescribeLogDirs, kmsg.DescribeProducers} {
		versions.SetMaxKeyVersion(int16(key), -1)
	}
	inScene(t, func(s *scene) {
		s.spread("g")
		v := s.next()
		s.wantLag(v, "g", 30)
		s.wantCodes(v)
		if missing := v.Figure(measure.RetainedBytes).Missing; !strings.Contains(missing, "do not report sizes") {
			t.Errorf("the remedy is %q", missing)
		}
	}, kfake.MaxVersions(versions))
}

func TestObserversAreNotBehind(t *testing.T) {
	inScene(t, func(s *scene) {
		s.Topic("t", 1)
		inSync := func(isr ...int32) func(*exchange) {
			return func(e *exchange) {
				e.setting("confluent.placement.constraints", `{"version":2,"replicas":[{"count":2,"constraints":{"rack":"west"}}],"observers":[{"count":1,"constraints":{"rack":"east"}}]}`)
				e.eachPartition("t", func(p *kmsg.MetadataResponseTopicPartition) { p.Replicas, p.ISR = []int32{0, 1, 2}, isr })
			}
		}
		f := s.standIn(inSync(0, 1))
		v := s.after(10 * time.Minute)
		s.wantCodes(v)
		equal(t, "under-replicated", v.Figure(measure.UnderReplicated).Maybe, cluster.Some(0.0))
		f.set(inSync(0))
		s.wantCodes(s.after(2*time.Minute), rules.UnderReplicated.Code)
	})
}

func TestMinISRByRelease(t *testing.T) {
	replicas := func(all []int32, isr ...int32) func(*exchange) {
		return func(e *exchange) {
			e.setting("min.insync.replicas", "2")
			e.eachPartition("t", func(p *kmsg.MetadataResponseTopicPartition) { p.Replicas, p.ISR = all, isr })
		}
	}
	for fetch, uncapped := range map[int16]bool{15: true, 16: false} { // as in Kafka 3.6 and 3.7
		release := kversion.Stable()
		release.SetMaxKeyVersion(int16(kmsg.Fetch), fetch)
		inScene(t, func(s *scene) {
			s.Topic(cluster.OffsetsTopic, 1)
			s.Topic("t", 1)
			s.Commit("g", "t", 0, 0)
			f := s.standIn(replicas([]int32{0}, 0))
			equal(t, "a lone replica refuses writes", has(s.after(time.Minute), rules.UnderMinISR.Code), uncapped)
			f.set(replicas([]int32{0, 1, 2}, 0))
			v := s.next()
			s.wantCodes(v, rules.UnderMinISR.Code)
			equal(t, "lag is known", s.group(v, "g").Lag.Records.Known, uncapped)
		}, kfake.MaxVersions(release))
	}
}

// redpandaGroup lays a group's record out as Redpanda does.
func redpandaGroup(generation int32, limit time.Duration, ids ...string) []byte {
	subscription := (&kmsg.ConsumerMemberMetadata{Topics: []string{"t"}}).AppendTo(nil)
	assignment := (&kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: "t", Partitions: []int32{0}}}}).AppendTo(nil)
	b := (&kmsg.GroupMetadataValue{Version: 3, ProtocolType: "consumer", Generation: generation, Protocol: new("range")}).AppendTo(nil)
	b = kbin.AppendArrayLen(b[:len(b)-4], len(ids))
	for _, id := range ids {
		b = kbin.AppendInt16(b, 3)
		b = kbin.AppendString(b, id)
		b = kbin.AppendNullableString(b, nil)
		b = kbin.AppendString(b, "consumer-billing-1")
		b = kbin.AppendString(b, "10.0.0.1")
		b = kbin.AppendInt32(b, int32(limit.Milliseconds()))
		b = kbin.AppendInt32(b, 10_000)
		b = kbin.AppendBytes(b, subscription)
		b = kbin.AppendBytes(b, assignment)
	}
	return b
}

// tell writes a group's record to the offsets topic.
func (s *scene) tell(group string, partition int32, value []byte) {
	key := (&kmsg.GroupMetadataKey{Version: 2, Group: group}).AppendTo(nil)
	s.Must(s.Admin().ProduceSync(s.t.Context(), &kgo.Record{Topic: cluster.OffsetsTopic, Partition: partition, Key: key, Value: value}).FirstErr())
}

func TestALoopOnRedpandaIsNamed(t *testing.T) {
	const partitions, limit = 16, time.Minute
	placed := (&cluster.Snapshot{Redpanda: true, OffsetsLog: &cluster.Topic{Partitions: make([]cluster.Partition, partitions)}}).LogPartition("billing")
	if placed == cluster.LogPartition("billing", partitions) {
		t.Fatal("Kafka places the group there too")
	}
	inScene(t, func(s *scene) {
		s.Topic(cluster.OffsetsTopic, partitions)
		s.Topic("t", 1)
		s.Produce("t", 0, 2000)
		s.Commit("billing", "t", 0, 0)
		for turn := range int32(3) {
			time.Sleep(15 * time.Second)
			s.tell("billing", placed, redpandaGroup(2*turn+1, limit, fmt.Sprint("member-", turn)))
			time.Sleep(limit)
			s.tell("billing", placed, redpandaGroup(2*turn+2, limit))
		}
		m, err := New(Cluster{Name: "test", Kafka: s.options, Interval: refresh, Only: []string{"billing"}}, slog.New(slog.DiscardHandler))
		s.Must(err)
		v := m.Check(s.t.Context(), CheckOptions{Deadline: time.Minute})
		equal(t, "evictions", s.wantCodes(v, rules.EvictionLoop.Code)[0].Facts.Evictions, 3)
		equal(t, "under-replicated is known", v.Figure(measure.UnderReplicated).Known, false)
		s.wantCheck(v, finding.Unchecked, "Redpanda lists every replica")
	}, kfake.ClusterID("redpanda.7c1f"))
}

func TestRecordsThatMakeNoSenseSendAGroupToSampling(t *testing.T) {
	for name, record := range map[string][]byte{"undecoded": {0, 3, 0xff}, "other members": redpandaGroup(1, time.Minute, "nobody")} {
		inScene(t, func(s *scene) {
			s.Topic(cluster.OffsetsTopic, 1)
			s.Topic("t", 1)
			s.Join("g", []string{"t"})
			s.tell("g", 0, record)
			v := s.after(time.Minute)
			equal(t, name, s.group(v, "g").Source, view.Sampling)
			wantUnchecked(t, v, "make no sense")
		})
	}
}

// tiered is a topic whose first records are only in an object store. It fails the test if a question would go there.
func tiered(t *testing.T, localStart int64, localSince time.Time) func(*exchange) {
	return func(e *exchange) {
		e.setting("remote.storage.enable", "true")
		e.setting("local.retention.ms", "3600000")
		e.setting("retention.bytes", "1050000")
		switch reply := e.reply.(type) {
		case *kmsg.ListOffsetsResponse:
			switch asked := e.request.(*kmsg.ListOffsetsRequest).Topics[0].Partitions[0].Timestamp; {
			case asked == -4:
				reply.Topics[0].Partitions[0].Offset = localStart
			case asked >= 0 && time.UnixMilli(asked).Before(localSince):
				t.Errorf("it asked about %s", time.UnixMilli(asked))
			}
		case *kmsg.DescribeLogDirsResponse:
			for _, dir := range reply.Dirs {
				for _, held := range dir.Topics {
					held.Partitions[0].Size = (1000 - localStart) * 1000
				}
			}
		}
	}
}

func TestTieredTopics(t *testing.T) {
	inScene(t, func(s *scene) {
		s.Topic("t", 1)
		s.ProduceSpread("t", 0, 1000, time.Now().Add(-1000*time.Minute), time.Minute)
		s.Commit("near", "t", 0, 980)
		s.Commit("far", "t", 0, 0)
		s.standIn(tiered(t, 940, time.Now().Add(-time.Hour)))
		v := s.next()
		near(t, "the age of a local backlog", s.group(v, "near").Lag.Age.Value, 20*time.Minute, 0.1)
		far := s.group(v, "far").Lag
		equal(t, "the age of a remote one is known", far.Age.Known, false)
		equal(t, "per cent of retention.bytes", int(far.Expiry.Used*100), 95)
	})
}

func TestARequestThatTheControllerHoldsUpBlamesNoBroker(t *testing.T) {
	inScene(t, func(s *scene) {
		s.Topic("short", 1)
		s.standIn(func(e *exchange) {
			e.eachPartition("short", func(p *kmsg.MetadataResponseTopicPartition) { p.Replicas = append(p.Replicas, p.Leader) })
			if _, held := e.reply.(*kmsg.ListPartitionReassignmentsResponse); held {
				e.delay = 50 * time.Second
			}
		})
		s.after(refresh)
		s.during(2*time.Minute, func(v *view.View) {
			if !v.Fresh() || v.Snapshot.Brokers[0].Problem != "" || v.Snapshot.Reassignment != nil {
				t.Fatalf("%q, %+v, %+v", v.Problem, v.Snapshot.Brokers, v.Snapshot.Reassignment)
			}
		})
	})
}

func TestAFencedBrokerWithNoReplicasIsListedAndPagesNobody(t *testing.T) {
	inScene(t, func(s *scene) {
		s.standIn(func(e *exchange) {
			if req, ok := e.request.(*kmsg.DescribeClusterRequest); ok && req.IncludeFencedBrokers {
				reply := e.reply.(*kmsg.DescribeClusterResponse)
				reply.Brokers = append(reply.Brokers, kmsg.DescribeClusterResponseBroker{NodeID: 9, Host: "retired", Port: 9092, IsFenced: true})
			}
		})
		s.spread("g")
		v := s.after(time.Minute)
		s.wantCodes(v)
		equal(t, "fenced", v.Figure(measure.FencedBrokers).Maybe, cluster.Some(1.0))
		equal(t, "address", v.Snapshot.Fenced.Brokers[0].Address, "retired:9092")
	})
}
