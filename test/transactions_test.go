//go:build real

package test

import (
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

// hang writes as a producer would that has lost its coordinator: into a transaction that none knows of.
func (l *lab) hang(topic string) {
	ctx, c := l.t.Context(), l.client(kgo.MaxVersions(kversion.V3_0_0()))
	id := must((&kmsg.InitProducerIDRequest{TransactionalID: new("lost"), TransactionTimeoutMillis: 60_000, ProducerID: -1, ProducerEpoch: -1}).RequestWith(ctx, c))
	const transactional, beforeLength, beforeChecked = 1 << 4, 12, 21
	now := time.Now().UnixMilli()
	batch := kmsg.RecordBatch{
		Magic: 2, Attributes: transactional, FirstTimestamp: now, MaxTimestamp: now, ProducerID: id.ProducerID, ProducerEpoch: id.ProducerEpoch,
		NumRecords: 1, Records: (&kmsg.Record{Length: 6}).AppendTo(nil),
	}
	raw := batch.AppendTo(nil)
	batch.Length, batch.CRC = int32(len(raw)-beforeLength), int32(crc32.Checksum(raw[beforeChecked:], crc32.MakeTable(crc32.Castagnoli)))
	reply := must((&kmsg.ProduceRequest{TransactionID: new("lost"), Acks: -1, TimeoutMillis: 5000, Topics: []kmsg.ProduceRequestTopic{
		{Topic: topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Records: batch.AppendTo(nil)}}},
	}}).RequestWith(ctx, c.Broker(1)))
	if code := reply.Topics[0].Partitions[0].ErrorCode; code != 0 {
		l.t.Fatal(kerr.ErrorForCode(code))
	}
}

func TestALongTransactionAndOneThatHangs(t *testing.T) {
	onlyIfLong(t)
	l := startLab(t, 29892, "--set", "transaction.partition.verification.enable=false")
	ctx := t.Context()
	must(l.admin().CreateTopics(ctx, 1, 1, nil, "long", "hung"))
	must(l.client().ProduceSync(ctx, &kgo.Record{Topic: "long"}, &kgo.Record{Topic: "hung"}).First())
	reader := l.client(kgo.ConsumerGroup("careful"), kgo.ConsumeTopics("long", "hung"), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.GreedyAutoCommit())
	go func() {
		for ctx.Err() == nil {
			reader.PollFetches(ctx)
		}
	}()
	slow := l.client(kgo.TransactionalID("slow-writer"), kgo.TransactionTimeout(10*time.Minute))
	if err := slow.BeginTransaction(); err != nil {
		t.Fatal(err)
	}
	must(slow.ProduceSync(ctx, &kgo.Record{Topic: "long"}).First())
	l.hang("hung")
	s := serve(t, foghorn(t, "serve", "--brokers", l.address))
	var abort string
	eventually(t, 4*time.Minute, func() error {
		found := s.findings()
		if text := fmt.Sprint(found); len(found) != 2 || !strings.Contains(found[0].Summary, "It is hanging") || !strings.Contains(text, "why `slow-writer` does not commit") {
			return errors.New(text)
		}
		abort = found[0].Steps[0].Paste
		return nil
	})
	if !strings.Contains(s.get("/topic?name=long"), "slow-writer") {
		t.Error("the topic's page does not name its producer")
	}
	l.run(append([]string{"tool", "TransactionsCommand"}, strings.Fields(abort)[1:]...)...)
	if err := slow.EndTransaction(ctx, kgo.TryCommit); err != nil {
		t.Fatal(err)
	}
	eventually(t, time.Minute, func() error { return wantNames(s.findings()) })
}
