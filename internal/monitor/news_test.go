package monitor

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

const logPartitions = 3

// commitAndLog commits, and writes the record that a real coordinator would.
func (s *scene) commitAndLog(group string, offset int64) {
	s.Commit(group, "t", 0, offset)
	s.logCommit(group, commitValue(offset))
}

func (s *scene) logCommit(group string, value []byte) {
	key := kmsg.OffsetCommitKey{Version: 1, Group: group, Topic: "t"}
	s.log(group, key.AppendTo(nil), value)
}

func (s *scene) log(group string, key, value []byte) {
	s.Must(s.Admin().ProduceSync(context.Background(), &kgo.Record{
		Topic: cluster.OffsetsTopic, Partition: cluster.LogPartition(group, logPartitions), Key: key, Value: value,
	}).FirstErr())
}

func inSceneWithLog(t *testing.T, test func(s *scene)) {
	inScene(t, func(s *scene) {
		s.Topic(cluster.OffsetsTopic, logPartitions)
		s.Topic("t", 1)
		s.Produce("t", 0, 1000)
		test(s)
	})
}

func TestAnIdleGroupIsAskedAboutEveryFiveMinutes(t *testing.T) {
	inSceneWithLog(t, func(s *scene) {
		for g := range 10 {
			s.commitAndLog(fmt.Sprint("g", g), 400)
		}
		s.after(time.Minute + time.Second)
		asked := s.countAsked(kmsg.OffsetFetch)
		s.wantLag(s.after(20*time.Minute), "g7", 600)
		if n := asked.Load(); n < 10*3 || n > 10*5 {
			t.Errorf("ten groups were asked about %d times in twenty minutes", n)
		}
	})
}

func TestAnIdleGroupsLagIsAlwaysTheTrueOne(t *testing.T) {
	for seed := range uint64(3) {
		inSceneWithLog(t, func(s *scene) {
			random := rand.New(rand.NewPCG(seed, 0))
			end, at := int64(1000), make([]int64, 5)
			for g := range at {
				s.commitAndLog(fmt.Sprint("g", g), 0)
			}
			s.after(time.Second)
			for range 150 {
				switch g := random.IntN(len(at)); random.IntN(6) {
				case 0:
					at[g] = random.Int64N(end)
					s.commitAndLog(fmt.Sprint("g", g), at[g])
				case 1:
					s.Produce("t", 0, 3)
					end += 3
				}
				v := s.next()
				for g := range at {
					s.wantLag(v, fmt.Sprint("g", g), end-at[g])
				}
			}
		})
	}
}

func TestALogThatCannotBeTrustedSavesNoRequest(t *testing.T) {
	for name, spoil := range map[string]func(*scene){
		"it is left empty": func(s *scene) { s.Commit("g", "t", 0, 1) },
		"a record is damaged": func(s *scene) {
			s.commitAndLog("g", 1)
			s.logCommit("g", []byte{0})
		},
		"fetches have stopped": func(s *scene) {
			s.commitAndLog("g", 1)
			s.after(time.Minute)
			s.ControlKey(int16(kmsg.Fetch), func(kmsg.Request) (kmsg.Response, error, bool) {
				s.KeepControl()
				return nil, io.EOF, true
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			inSceneWithLog(t, func(s *scene) {
				spoil(s)
				for offset := int64(10); offset < 50; offset += 10 {
					s.after(4*refresh + time.Millisecond)
					s.Commit("g", "t", 0, offset)
					s.wantLag(s.next(), "g", 1000-offset)
				}
			})
		})
	}
}

func TestACommitThatTheLogMissedShowsInMinutes(t *testing.T) {
	inSceneWithLog(t, func(s *scene) {
		s.commitAndLog("g", 1)
		s.after(time.Minute)
		s.Commit("g", "t", 0, 900)
		s.wantLag(s.after(5*time.Minute+2*refresh), "g", 100)
	})
}

func TestRecordsDeletedUnderAnIdleGroupShowAtOnce(t *testing.T) {
	inSceneWithLog(t, func(s *scene) {
		s.commitAndLog("g", 100)
		s.after(time.Minute + time.Second)
		s.Must(s.DeleteRecords("t", 0, 300))
		equal(t, "lost", s.group(s.next(), "g").Lag.Lost, 200)
	})
}

func TestAGroupThatHadKeptUpShowsALossAtOnce(t *testing.T) {
	inSceneWithLog(t, func(s *scene) {
		s.commitAndLog("g", 1000)
		s.after(time.Minute + 11*time.Second)
		s.Produce("t", 0, 100)
		s.Must(s.DeleteRecords("t", 0, 1050))
		equal(t, "lost", s.group(s.next(), "g").Lag.Lost, 50)
	})
}

func TestAPurgeAfterACommitIsNoLoss(t *testing.T) {
	inSceneWithLog(t, func(s *scene) {
		s.commitAndLog("g", 100)
		s.after(time.Minute + time.Second)
		s.Commit("g", "t", 0, 300) // of which the log has yet to tell
		s.Must(s.DeleteRecords("t", 0, 300))
		equal(t, "lost", s.group(s.next(), "g").Lag.Lost, 0)
	})
}

// countAsked counts the groups that coordinators are asked about from now on, with one kind of request.
func (s *scene) countAsked(key kmsg.Key) *atomic.Int64 {
	var asked atomic.Int64
	s.ControlKey(int16(key), func(req kmsg.Request) (kmsg.Response, error, bool) {
		switch req := req.(type) {
		case *kmsg.OffsetFetchRequest:
			asked.Add(int64(len(req.Groups)))
		case *kmsg.DescribeGroupsRequest:
			asked.Add(int64(len(slices.DeleteFunc(slices.Clone(req.Groups), func(name string) bool { return name != "g" }))))
		}
		return nil, nil, false
	})
	return &asked
}

func commitValue(offset int64) []byte {
	return (&kmsg.OffsetCommitValue{Version: 3, Offset: offset}).AppendTo(nil)
}

func TestABusyGroupIsFollowedWithoutRequests(t *testing.T) {
	inSceneWithLog(t, func(s *scene) {
		member := s.Join("g", []string{"t"})
		work := func(from, to int64) {
			for at := from; at < to; at++ {
				time.Sleep(refresh - 2*time.Millisecond) // so the reader is in its pause
				s.logCommit("g", commitValue(at-1))
				time.Sleep(time.Millisecond / 2)
				member.Commit("t", 0, at)
				s.logCommit("g", commitValue(at))
				v := s.after(3 * time.Millisecond / 2)
				s.wantLag(v, "g", 1000-at)
				equal(t, "members", len(s.group(v, "g").Members), 1)
			}
		}
		s.after(time.Millisecond)
		work(1, 6)
		fetched, described := s.countAsked(kmsg.OffsetFetch), s.countAsked(kmsg.DescribeGroups)
		work(6, 66)
		equal(t, "commits asked for in five minutes", fetched.Load(), 1)
		equal(t, "members asked for", described.Load(), 1)
	})
}

func TestMembersThatTheLogIsSilentAboutAreNoStall(t *testing.T) {
	inSceneWithLog(t, func(s *scene) {
		member := s.Join("g", []string{"t"})
		member.Commit("t", 0, 1)
		s.logCommit("g", commitValue(1))
		s.after(time.Minute + time.Second)
		for at := int64(2); at < 30; at++ {
			member.Commit("t", 0, at)
			if v := s.next(); at > 5 {
				s.wantLag(v, "g", 1000-at)
			}
		}
	})
}

func TestARecordAboutMembersHasThemDescribedAtOnce(t *testing.T) {
	inSceneWithLog(t, func(s *scene) {
		s.Join("g", []string{"t"}).Commit("t", 0, 1)
		s.after(time.Second)
		for range 5 {
			s.logCommit("g", commitValue(1))
			s.next()
		}
		described := s.countAsked(kmsg.DescribeGroups)
		s.log("g", (&kmsg.GroupMetadataKey{Version: 2, Group: "g"}).AppendTo(nil), (&kmsg.GroupMetadataValue{Version: 3}).AppendTo(nil))
		s.next()
		equal(t, "described", described.Load(), 1)
	})
}

func TestCommitsFromTheLogAreTheCoordinatorsOwn(t *testing.T) {
	for seed := range uint64(4) {
		inSceneWithLog(t, func(s *scene) {
			s.Topic("t2", 4)
			s.Topic("hidden", 1)
			s.options.Topics = func(name string) bool { return name != "hidden" }
			random := rand.New(rand.NewPCG(seed, 1))
			s.commitAndLog("g", 0)
			want, filtered := map[cluster.TopicPartition]int64{{Topic: "t"}: 0}, false
			s.after(time.Second)
			for range 100 {
				for range random.IntN(4) {
					tp, at := cluster.TopicPartition{Topic: "t2", Partition: random.Int32N(4)}, random.Int64N(1000)
					if random.IntN(60) == 0 {
						tp, filtered = cluster.TopicPartition{Topic: "hidden"}, true
					} else {
						want[tp] = at
					}
					s.Commit("g", tp.Topic, tp.Partition, at)
					s.log("g", (&kmsg.OffsetCommitKey{Version: 1, Group: "g", Topic: tp.Topic, Partition: tp.Partition}).AppendTo(nil), commitValue(at))
				}
				if random.IntN(10) == 0 {
					s.Must(s.MoveTopicPartition(cluster.OffsetsTopic, cluster.LogPartition("g", logPartitions), random.Int32N(3)))
				}
				g := s.group(s.next(), "g")
				got := make(map[cluster.TopicPartition]int64)
				for _, o := range g.Offsets {
					got[o.TopicPartition] = o.At
				}
				if !maps.Equal(got, want) || len(g.Offsets) != len(want) || g.Filtered != filtered {
					t.Fatalf("seed %d: commits %v, filtered %t; want %v, %t", seed, g.Offsets, g.Filtered, want, filtered)
				}
			}
		})
	}
}
