package kafka_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/foghorn/foghorn/internal/source/kafka/kafkatest"
)

func TestAStartIsReadAtOnceOnlyWhereAGroupIsBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const behind, caughtUp, fallsBehind = 0, 1, 2
		c := kafkatest.New(t)
		c.Topic("t", 3)
		for p, commit := range []int64{behind: 10, caughtUp: 100, fallsBehind: 100} {
			c.Produce("t", int32(p), 100)
			c.Commit("g", "t", int32(p), commit)
		}
		client := open(t, c.Options())
		startsAfter := func(wait time.Duration) (starts [3]int64) {
			time.Sleep(wait)
			s, err := client.Sample(t.Context())
			c.Must(err)
			for n, p := range s.Topic("t").Partitions {
				starts[n] = p.Start
			}
			return starts
		}
		want := func(got, want [3]int64) {
			t.Helper()
			if got != want {
				t.Errorf("starts %v, want %v", got, want)
			}
		}

		want(startsAfter(0), [3]int64{})
		c.Produce("t", fallsBehind, 100)
		for p := range int32(3) {
			c.Must(c.DeleteRecords("t", p, 50))
		}
		want(startsAfter(5*time.Second), [3]int64{behind: 50})
		startsAfter(5 * time.Second)
		want(startsAfter(5*time.Second), [3]int64{behind: 50, fallsBehind: 50})
		startsAfter(5 * time.Second)
		want(startsAfter(5*time.Second), [3]int64{behind: 50, fallsBehind: 50})
		want(startsAfter(5*time.Second), [3]int64{50, 50, 50})

		// It is also read where samples are far apart, and from a new leader.
		c.Must(c.DeleteRecords("t", caughtUp, 60))
		want(startsAfter(10*time.Second), [3]int64{50, 60, 50})
		c.Must(c.DeleteRecords("t", caughtUp, 70))
		c.Must(c.MoveTopicPartition("t", caughtUp, (c.LeaderFor("t", caughtUp)+1)%3))
		want(startsAfter(5*time.Second), [3]int64{50, 70, 50})

		// A burst counts at once.
		c.Produce("t", caughtUp, 1000)
		c.Must(c.DeleteRecords("t", caughtUp, 500))
		want(startsAfter(5*time.Second), [3]int64{50, 70, 50})
		want(startsAfter(time.Second), [3]int64{50, 500, 50})
	})
}
