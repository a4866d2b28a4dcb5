package demo

import (
	"context"
	"encoding/binary"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A visit is a running shop in simulated time, seen over the Kafka protocol.
type visit struct {
	*testing.T
	shop    *Shop
	opened  time.Time
	network kfake.VirtualNetwork
	admin   *kadm.Client
}

func visitShop(t *testing.T, test func(v *visit)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		v := &visit{T: t, opened: time.Now()}
		var err error
		v.shop, err = Start(context.Background(), Options{Listen: v.network.Listen, Dial: v.network.DialContext})
		v.must(err)
		defer v.shop.Close()
		v.admin = kadm.NewClient(v.connect())
		defer v.admin.Close()
		test(v)
	})
}

func (v *visit) must(err error) {
	v.Helper()
	if err != nil {
		v.Fatal(err)
	}
}

func (v *visit) connect(opts ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(v.shop.Brokers()...), kgo.Dialer(v.network.DialContext))...)
	v.must(err)
	return client
}

// until lets the shop run until it is this old.
func (v *visit) until(age time.Duration) { time.Sleep(age - time.Since(v.opened)) }

func (v *visit) lag(group string) int64 {
	lags, err := v.admin.Lag(v.Context(), group)
	v.must(err)
	v.must(lags.Error())
	return lags[group].Lag.Total()
}

// A history is what __consumer_offsets holds of one group.
type history struct {
	commits     []commit
	generations []generation
	others      map[int16][]*kgo.Record // by type
}

type commit struct {
	at time.Duration // since the shop opened
	kmsg.OffsetCommitKey
	offset int64
}

type generation struct {
	at time.Duration
	kmsg.GroupMetadataValue
}

// history reads all that a group's partition holds of it.
func (v *visit) history(group string) history {
	partition := partitionOf(group)
	ends, err := v.admin.ListEndOffsets(v.Context(), offsetsTopic)
	v.must(err)
	client := v.connect(kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{offsetsTopic: {partition: kgo.NewOffset().AtStart()}}))
	defer client.Close()

	h := history{others: map[int16][]*kgo.Record{}}
	for next := int64(0); next < ends[offsetsTopic][partition].Offset; {
		fetches := client.PollFetches(v.Context())
		v.must(fetches.Err())
		for _, r := range fetches.Records() {
			next = r.Offset + 1
			if name := r.Key[4:][:binary.BigEndian.Uint16(r.Key[2:])]; string(name) == group {
				v.decode(r, &h)
			}
		}
	}
	return h
}

func (v *visit) decode(r *kgo.Record, h *history) {
	at := r.Timestamp.Sub(v.opened)
	switch recordType := int16(binary.BigEndian.Uint16(r.Key)); recordType {
	case 1:
		var key kmsg.OffsetCommitKey
		var value kmsg.OffsetCommitValue
		v.must(key.ReadFrom(r.Key))
		v.must(value.ReadFrom(r.Value))
		if value.CommitTimestamp != r.Timestamp.UnixMilli() {
			v.Errorf("a commit at %d is in a record stamped %d", value.CommitTimestamp, r.Timestamp.UnixMilli())
		}
		h.commits = append(h.commits, commit{at, key, value.Offset})
	case 2:
		g := generation{at: at}
		v.must(g.ReadFrom(r.Value))
		h.generations = append(h.generations, g)
	default:
		h.others[recordType] = append(h.others[recordType], r)
	}
}

// emptied returns the times at which the group lost its last member.
func (h history) emptied() (times []time.Duration) {
	for _, g := range h.generations {
		if len(g.Members) == 0 {
			times = append(times, g.at)
		}
	}
	return times
}

func (h history) lastCommit() commit         { return h.commits[len(h.commits)-1] }
func (h history) lastGeneration() generation { return h.generations[len(h.generations)-1] }

func near(got, want time.Duration) bool { return (got - want).Abs() <= slack }
