package consumer_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/foghorn/foghorn/consumer"
)

var staticOnNewProtocol = consumer.Config{InstanceID: "a", Client: []kgo.Opt{kgo.ServerSideBalancer()}}

func (m *member) returned() bool {
	select {
	case <-m.done:
		return true
	default:
		return false
	}
}

func (w *world) wantRefusal(m *member, code error, advice string) {
	w.Helper()
	w.until("Run returns", m.returned)
	if !errors.Is(m.err, code) || !strings.Contains(m.err.Error(), advice) {
		w.Errorf("Run returned %v", m.err)
	}
}

func TestDuplicateInstanceIDEndsRunOnTheNewProtocol(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		first := w.start(staticOnNewProtocol, takes(0))
		time.Sleep(time.Second)
		w.wantRefusal(w.start(staticOnNewProtocol, takes(0)), kerr.UnreleasedInstanceID, "give each its own")
		w.produce(records(0, 5, ownKey)...)
		w.untilCaughtUp()
		equal(w, "handled by the first", first.Stats().Handled, 5)
	})
}

func TestStaticMemberRestartsOnTheNewProtocol(t *testing.T) {
	for name, end := range map[string]func(*world, *member){
		"after a stop":  func(w *world, m *member) { w.must(m.stop()) },
		"after a crash": (*world).kill,
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, 1, func(w *world) {
				m := w.start(staticOnNewProtocol, takes(0))
				time.Sleep(time.Second)
				end(w, m)
				w.produce(records(0, 5, ownKey)...)
				m = w.start(staticOnNewProtocol, takes(0))
				w.untilCaughtUp()
				time.Sleep(2 * time.Minute)
				equal(w, "Run returned", m.returned(), false)
			})
		})
	}
}

func TestUnknownAssignorEndsRunOnTheNewProtocol(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		w.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ConsumerGroupHeartbeat}, Err: kerr.UnsupportedAssignor, Count: -1})
		w.wantRefusal(w.start(staticOnNewProtocol, takes(0)), kerr.UnsupportedAssignor, "group.consumer.assignors")
	})
}

func TestRefusalIsHeardWhileMemoryIsFull(t *testing.T) {
	inWorld(t, manyPartitions, func(w *world) {
		w.fillLarge(0, manyPartitions, 1, ownKey)
		m := w.start(consumer.Config{InstanceID: "a", MaxBytes: tightBound}, takes(time.Hour))
		time.Sleep(5 * time.Second)
		w.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Heartbeat}, Err: kerr.FencedInstanceID})
		w.wantRefusal(m, kerr.FencedInstanceID, "give each its own")
	})
}
