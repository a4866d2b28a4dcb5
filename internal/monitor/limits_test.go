package monitor

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/source/kafka"
)

func TestNoRefreshSendsABrokerMoreThanTenRequests(t *testing.T) {
	inScene(t, func(s *scene) {
		s.Topic("t", 3)
		s.ProduceSpread("t", 0, 600, time.Now().Add(-10*time.Hour), time.Minute)
		s.Join("classic", []string{"t"}).Commit("t", 0, 0)
		s.Join("next", []string{"t"}, kgo.ServerSideBalancer(), kgo.Balancers(kgo.StickyBalancer()))
		s.Client(kgo.ShareGroup("queue"), kgo.ConsumeTopics("t"))
		s.after(refresh + time.Second)

		var mu sync.Mutex
		var sent int
		admin := []kmsg.Key{
			kmsg.Metadata, kmsg.ListOffsets, kmsg.ListGroups, kmsg.DescribeGroups, kmsg.ConsumerGroupDescribe, kmsg.ShareGroupDescribe,
			kmsg.OffsetFetch, kmsg.DescribeShareGroupOffsets, kmsg.DescribeLogDirs, kmsg.DescribeConfigs,
		}
		s.Control(func(req kmsg.Request) (kmsg.Response, error, bool) {
			mu.Lock()
			defer mu.Unlock()
			if m, ok := req.(*kmsg.MetadataRequest); ok && len(m.Topics) > 0 && (m.Topics[0].Topic == nil || *m.Topics[0].Topic == "t") {
				return nil, nil, false // a member's
			}
			if slices.Contains(admin, kmsg.Key(req.Key())) {
				sent++
			}
			return nil, nil, false
		})
		for i := range 12 {
			// A new topic needs its settings read, and a new backlog its age.
			s.Must(s.CreateTopic(fmt.Sprint("new-", i), 1, nil))
			s.Commit("mover", "t", 0, int64(7+40*i))
			mu.Lock()
			sent = 0
			mu.Unlock()
			v := s.next()
			mu.Lock()
			if sent > 10 || sent < 9 {
				t.Errorf("refresh %d sent %d requests", i, sent)
			}
			mu.Unlock()
			equal(t, "start", v.Topic("t").Partitions[0].Start, 0)
		}
		v := s.after(2 * time.Minute)
		equal(t, "settings were read", v.Topic("new-11").Config != nil, true)
		near(t, "age", s.group(v, "mover").Lag.Age.Value, (600-447+3)*time.Minute, 0.05)
	}, kfake.NumBrokers(1), kfake.Ports(9092))
}

func TestAQuotaOnFetchesDoesNotHoldUpSamples(t *testing.T) {
	inSceneWithLog(t, func(s *scene) {
		s.commitAndLog("g", 400)
		s.next()
		s.ControlKey(int16(kmsg.Fetch), func(req kmsg.Request) (kmsg.Response, error, bool) {
			s.KeepControl()
			reply := req.ResponseKind().(*kmsg.FetchResponse)
			reply.ThrottleMillis = 40_000
			return reply, nil, true
		})
		for range 20 {
			v := s.next()
			equal(t, "problem", v.Problem, "")
			equal(t, "the sample is new", time.Since(v.Snapshot.Time) <= refresh, true)
		}
	})
}

func names(v *view.View) (groups []string) {
	for _, g := range v.Groups {
		groups = append(groups, g.Name)
	}
	return groups
}

func TestPastItsLimitsItKeepsLiveGroupsAndSaysWhatItLeavesOut(t *testing.T) {
	for name, limits := range map[string]kafka.Limits{
		"groups": {Partitions: 100, Groups: 2, Lags: 100},
		"lags":   {Partitions: 100, Groups: 100, Lags: 2},
	} {
		t.Run(name, func(t *testing.T) {
			inScene(t, func(s *scene) {
				s.options.Limits = limits
				s.Topic("t", 1)
				s.Produce("t", 0, 5)
				for _, group := range []string{"a", "b", "c"} {
					s.Commit(group, "t", 0, 5)
				}
				live := s.Join("z", []string{"t"})
				live.Commit("t", 0, 5)
				for range 3 {
					v := s.next()
					equal(t, "watched", fmt.Sprint(names(v), v.Snapshot.ShedGroups), "[a z] [b c]")
					s.wantCodes(v, rules.Overloaded.Code)
					equal(t, "the total is partial", v.Figure(measure.Lag).Partial, true)
				}
				live.Close()
				equal(t, "watched once it is empty", fmt.Sprint(names(s.next())), "[a z]")

				_, err := kadm.NewClient(s.Admin()).DeleteGroups(context.Background(), "a", "b")
				s.Must(err)
				v := s.next()
				equal(t, "watched once there is room", fmt.Sprint(names(v)), "[c z]")
				s.wantCodes(v)
			})
		})
	}
}

func TestTopicsPastTheLimitAreNotFoundFine(t *testing.T) {
	inScene(t, func(s *scene) {
		s.options.Limits = kafka.Limits{Partitions: 4, Groups: 100, Lags: 100}
		s.Topic("a", 3)
		s.Topic("b", 3)
		s.Produce("b", 0, 5)
		s.Commit("stopped", "a", 0, 0)
		s.Commit("stopped", "b", 0, 0)
		s.Join("g", []string{"b"})
		v := s.next()
		s.wantCodes(v, rules.Overloaded.Code)
		equal(t, "left out", fmt.Sprint(v.Snapshot.ShedTopics), "[b]")
		equal(t, "partitions that its lag lacks", s.group(v, "stopped").Lag.Unread, 1)
		equal(t, "the group is marked", s.group(v, "g").Filtered, true)
		equal(t, "the total is partial", v.Figure(measure.Partitions).Partial, true)
	})
}
