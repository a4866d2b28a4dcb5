package monitor

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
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
	s.logCommit(group, (&kmsg.OffsetCommitValue{Version: 3, Offset: offset}).AppendTo(nil))
}

func (s *scene) logCommit(group string, value []byte) {
	key := kmsg.OffsetCommitKey{Version: 1, Group: group, Topic: "t"}
	s.Must(s.Admin().ProduceSync(context.Background(), &kgo.Record{
		Topic: cluster.OffsetsTopic, Partition: cluster.LogPartition(group, logPartitions), Key: key.AppendTo(nil), Value: value,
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

func TestARestingGroupIsAskedAboutEveryFiveMinutes(t *testing.T) {
	inSceneWithLog(t, func(s *scene) {
		for g := range 10 {
			s.commitAndLog(fmt.Sprint("g", g), 400)
		}
		s.after(time.Minute + time.Second)
		var asked atomic.Int64
		s.ControlKey(int16(kmsg.OffsetFetch), func(req kmsg.Request) (kmsg.Response, error, bool) {
			asked.Add(int64(len(req.(*kmsg.OffsetFetchRequest).Groups)))
			return nil, nil, false
		})
		s.wantLag(s.after(20*time.Minute), "g7", 600)
		if n := asked.Load(); n < 10*3 || n > 10*5 {
			t.Errorf("ten groups were asked about %d times in twenty minutes", n)
		}
	})
}

func TestARestingGroupsLagIsAlwaysTheTrueOne(t *testing.T) {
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

func TestRecordsDeletedUnderARestingGroupShowAtOnce(t *testing.T) {
	inSceneWithLog(t, func(s *scene) {
		s.commitAndLog("g", 100)
		s.after(time.Minute + time.Second)
		s.Must(s.DeleteRecords("t", 0, 300))
		equal(t, "lost", s.group(s.next(), "g").Lag.Lost, 200)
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
