package demo

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
)

const (
	second = time.Second
	slack  = 300 * time.Millisecond
)

func TestLoop(t *testing.T) {
	visitShop(t, func(v *visit) {
		v.until(55 * second)
		h := v.history(LoopingGroup)

		evictions := h.emptied()
		if len(evictions) != 3 || evictions[1] > 35*second {
			v.Fatalf("evicted at %v, want three times and twice within 35s", evictions)
		}
		if !near(evictions[0], calmBeforeLoop+10*second) {
			v.Errorf("first evicted at %v, want one limit after the burst", evictions[0])
		}
		ids := map[string]bool{}
		for i := 0; i < len(h.generations); i += 2 {
			joined, left := h.generations[i], h.generations[i+1]
			m := joined.Members[0]
			if ids[m.MemberID] || m.ClientID != "consumer-invoices-1" || m.ClientHost != "/127.0.0.1" || m.RebalanceTimeoutMillis != 10_000 {
				v.Errorf("generation %d has %+v, want the same client under a new id", joined.Generation, m)
			}
			ids[m.MemberID] = true
			if i > 0 && !near(left.at-joined.at, 10*second) {
				v.Errorf("generation %d lasted %v, want the limit", joined.Generation, left.at-joined.at)
			}
			if i > 2 && !near(joined.at-h.generations[i-2].at, 17*second) {
				v.Errorf("the loop took %v, want a batch of 14s and Kafka's delay of 3s", joined.at-h.generations[i-2].at)
			}
		}

		stuck := h.lastCommit()
		if len(h.commits) < 2 || stuck.at > calmBeforeLoop+slack {
			v.Errorf("commits are %v, want calm work and nothing after the burst", h.commits)
		}
		held, err := v.admin.FetchOffsets(v.Context(), LoopingGroup)
		v.must(err)
		if got := held["invoices"][0].At; got != stuck.offset {
			v.Errorf("the broker holds offset %d, the log %d", got, stuck.offset)
		}
	})
}

func TestBurstThenTune(t *testing.T) {
	for name, remedy := range map[string]struct {
		given, want settings
	}{
		"smaller batch": {settings{maxPollRecords: 125}, settings{125, 10 * second}},
		"longer limit":  {settings{pollLimit: 40 * second}, settings{500, 40 * second}},
	} {
		t.Run(name, func(t *testing.T) {
			visitShop(t, func(v *visit) {
				v.until(10 * second)
				v.must(v.shop.Burst(LatentGroup))
				v.until(45 * second)
				looping := v.history(LatentGroup)
				evictions, stuck := looping.emptied(), looping.lastCommit()
				if len(evictions) != 2 || !near(evictions[0], 20*second) || stuck.at > 10*second+slack {
					v.Fatalf("evicted at %v and last committed at %v, want a loop from the burst on", evictions, stuck.at)
				}

				v.must(v.shop.Tune(LatentGroup, remedy.given.maxPollRecords, remedy.given.pollLimit))
				if records, limit, _ := v.shop.Settings(LatentGroup); (settings{records, limit}) != remedy.want {
					v.Errorf("settings are %d and %v, want %v", records, limit, remedy.want)
				}
				v.until(125 * second)
				h := v.history(LatentGroup)
				if got := h.emptied(); !slices.Equal(got, evictions) {
					v.Errorf("evicted at %v, want none after the redeploy", got)
				}
				if got := h.lastGeneration().Members[0].RebalanceTimeoutMillis; int64(got) != remedy.want.pollLimit.Milliseconds() {
					v.Errorf("the member's rebalance timeout is %d ms, want %v", got, remedy.want.pollLimit)
				}
				if got := h.commits[len(looping.commits)].offset - stuck.offset; got != int64(remedy.want.maxPollRecords) {
					v.Errorf("the first commit moved by %d, want a full batch", got)
				}
				if lag := v.lag(LatentGroup); lag > 30 { // the largest clump
					v.Errorf("lag is still %d", lag)
				}
			})
		})
	}
}

func TestRedeployIsClean(t *testing.T) {
	visitShop(t, func(v *visit) {
		v.until(8 * second) // three seconds into the batch that would overrun
		v.must(v.shop.Tune(LoopingGroup, 100, 0))
		v.until(20 * second)
		v.must(v.shop.Tune(LoopingGroup, 100, 0))
		v.until(25 * second)

		h := v.history(LoopingGroup)
		if got := h.emptied(); len(got) != 1 || !near(got[0], 8*second) {
			v.Fatalf("the group emptied at %v, want only at the change of settings", got)
		}
		if !slices.ContainsFunc(h.commits, func(c commit) bool { return c.at == h.emptied()[0] }) {
			v.Error("the member left without committing what it had handled")
		}
	})
}

func TestOtherGroupsStaySettled(t *testing.T) {
	visitShop(t, func(v *visit) {
		v.until(30 * second)
		behind := v.lag(BehindGroup)
		v.until(90 * second)
		if lag := v.lag(BehindGroup); lag < behind+300 {
			v.Errorf("the lag of %s went from %d to %d in a minute, want clear growth", BehindGroup, behind, lag)
		}

		for _, g := range groups {
			if g.name == LoopingGroup {
				continue
			}
			h := v.history(g.name)
			if last := h.lastCommit(); last.at < 80*second {
				v.Errorf("%s last committed at %v", g.name, last.at)
			}
			reached := map[any]int64{}
			for _, c := range h.commits {
				if c.offset < reached[c.OffsetCommitKey] {
					v.Errorf("%s moved back: %+v", g.name, c)
				}
				reached[c.OffsetCommitKey] = c.offset
			}
			if g.kip848 {
				checkKIP848(v, g, h)
				continue
			}
			if last := h.lastGeneration(); last.at > 5*second || len(last.Members) != g.members || len(h.emptied()) > 0 {
				v.Errorf("%s has %d members since %v, want %d from the start", g.name, len(last.Members), last.at, g.members)
			}
			if lag := v.lag(g.name); g.name != BehindGroup && lag > 300 {
				v.Errorf("%s is %d behind", g.name, lag)
			}
		}
	})
}

func checkKIP848(v *visit, g group, h history) {
	described, err := v.admin.DescribeConsumerGroups(v.Context(), g.name)
	v.must(err)
	live := described[g.name]
	if len(live.Members) != g.members || len(h.others[5]) != g.members || len(h.generations) > 0 {
		v.Fatalf("%s has %d members, %d member records and %d generations", g.name, len(live.Members), len(h.others[5]), len(h.generations))
	}
	for _, m := range live.Members {
		var epoch int32
		for _, r := range h.others[8] {
			if r.Timestamp.Sub(v.opened) > 8*second {
				v.Errorf("%s was reassigned at %v", g.name, r.Timestamp.Sub(v.opened))
			}
			if strings.HasSuffix(string(r.Key), m.MemberID) {
				epoch = int32(r.Value[5]) // the low byte, after the version
			}
		}
		if epoch != m.MemberEpoch {
			v.Errorf("%s is at epoch %d, and logged at %d", m.ClientID, m.MemberEpoch, epoch)
		}
	}
}

func TestMembersLookLikeJava(t *testing.T) {
	visitShop(t, func(v *visit) {
		v.until(8 * second)
		described, err := v.admin.DescribeGroups(v.Context(), "fulfilment")
		v.must(err)
		live := described["fulfilment"]
		if live.Protocol != "range" || len(live.Members) != 3 {
			v.Fatalf("the group is %+v", live)
		}
		for _, m := range live.Members {
			subscription, _ := m.Join.AsConsumer()
			if !strings.HasPrefix(m.ClientID, "consumer-fulfilment-") || m.ClientHost != "/127.0.0.1" || subscription.UserData != nil || subscription.Rack != nil {
				v.Errorf("member %s at %s subscribes with %+v", m.ClientID, m.ClientHost, subscription)
			}
		}
	})
}

func TestAutoCommitSendsEveryPositionAtOnce(t *testing.T) {
	visitShop(t, func(v *visit) {
		v.until(27 * second)
		requests := map[time.Duration]int{}
		for _, c := range v.history("fraud-check").commits {
			if c.at > 12*second && c.Partition < 3 { // one member's
				requests[c.at]++
			}
		}
		if len(requests) != 3 {
			v.Errorf("commits in 15s: %v, want one request every 5s", requests)
		}
		for at, partitions := range requests {
			if partitions != 3 {
				v.Errorf("the request at %v has %d partitions, want 3", at, partitions)
			}
		}
	})
}

func TestCleaningKeepsWhatMatters(t *testing.T) {
	visitShop(t, func(v *visit) {
		v.until(20 * second)
		before := v.history("fulfilment")
		v.shop.cluster.Compact()
		after := v.history("fulfilment")
		if len(after.commits) > 20 || len(before.commits) < 60 {
			v.Errorf("compaction left %d of %d commits, want about one for each of 9 partitions", len(after.commits), len(before.commits))
		}
		if got, want := after.lastGeneration(), before.lastGeneration(); got.at != want.at || got.Generation != want.Generation {
			v.Errorf("the last generation is %+v, want %+v", got, want)
		}
	})
}

func TestRetentionOutlastsTheSick(t *testing.T) {
	for _, g := range groups {
		if !g.tunable {
			continue
		}
		read := topics[slices.IndexFunc(topics, func(t topic) bool { return t.name == g.topics[0] })]
		unread := 1.0 // the share of the elapsed time by which the group falls behind
		if g.name == BehindGroup {
			unread -= float64(g.members) / g.perRecord.Seconds() / read.rate
		}
		if hours := read.retention.Hours() / unread; hours < 7.9 {
			t.Errorf("%s loses records after %.1f hours", g.name, hours)
		}
	}
}

func TestControlsRefuse(t *testing.T) {
	visitShop(t, func(v *visit) {
		refused := func(err error, want string) {
			v.Helper()
			if err == nil || !strings.Contains(err.Error(), want) {
				v.Errorf("got %v, want an error with %q", err, want)
			}
		}
		refused(v.shop.Burst("nobody"), `no controls for group "nobody"; choose invoices, emails or analytics`)
		refused(v.shop.Tune("fulfilment", 10, 0), "no controls")
		refused(v.shop.Tune(LatentGroup, -1, 0), "max.poll.records must be from 1 to 10000")
		refused(v.shop.Tune(LatentGroup, 10_001, 0), "not 10001")
		refused(v.shop.Tune(LatentGroup, 10, 999*time.Millisecond), "max.poll.interval.ms must be from 1000 to 3600000")
		refused(v.shop.Tune(LatentGroup, 10, 2*time.Hour), "not 7200000")
		if records, limit, ok := v.shop.Settings(LatentGroup); records != 500 || limit != 10*second || !ok {
			v.Errorf("refusals left the settings at %d and %v", records, limit)
		}
		if _, _, ok := v.shop.Settings("fulfilment"); ok {
			v.Error("a healthy group offers its settings")
		}

		v.until(2 * second)
		clicks := make(chan error)
		for range 20 {
			go func() { clicks <- v.shop.Burst(LatentGroup) }()
		}
		for range 20 {
			if err := <-clicks; err != nil {
				refused(err, "records waiting")
			}
		}
		if lag := v.lag(LatentGroup); lag < burstRecords || lag >= 2*burstRecords {
			v.Errorf("twenty clicks left %d records waiting, want one burst", lag)
		}

		v.shop.Close()
		refused(v.shop.Burst(LatentGroup), "stopped")
		refused(v.shop.Tune(LatentGroup, 10, 0), "stopped")
	})
}

// synctest fails a test that leaves goroutines behind, which is most of what these two check.

func TestContextEndsTheShop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var network kfake.VirtualNetwork
		ctx, cancel := context.WithTimeout(t.Context(), 16*second) // just after an eviction
		defer cancel()
		shop, err := Start(ctx, Options{Listen: network.Listen, Dial: network.DialContext})
		if err != nil {
			t.Fatal(err)
		}
		time.Sleep(17 * second)
		if _, err := network.DialContext(t.Context(), "tcp", shop.Brokers()[0]); err == nil {
			t.Error("a broker still listens")
		}
	})
}

func TestStartFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var network kfake.VirtualNetwork
		errBusy := errors.New("no free port")
		busy := func(string, string) (net.Listener, error) { return nil, errBusy }
		if _, err := Start(t.Context(), Options{Listen: busy, Dial: network.DialContext}); !errors.Is(err, errBusy) {
			t.Errorf("without a port: %v", err)
		}
		if _, err := Start(t.Context(), Options{Listen: network.Listen}); err == nil {
			t.Error("started with Listen and no Dial")
		}
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := Start(ended, Options{Listen: network.Listen, Dial: network.DialContext}); !errors.Is(err, context.Canceled) {
			t.Errorf("with an ended context: %v", err)
		}
	})
}

func TestLoopback(t *testing.T) {
	shop, err := Start(t.Context(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer shop.Close()
	brokers := shop.Brokers()
	if len(brokers) != 3 || slices.ContainsFunc(brokers, func(b string) bool { return !strings.HasPrefix(b, "127.0.0.1:") }) {
		t.Errorf("brokers are %v, want three on loopback", brokers)
	}
}
