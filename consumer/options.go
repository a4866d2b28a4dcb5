package consumer

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/foghorn/foghorn/consumer/progress"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// clientOptions returns our defaults, then the user's options, then what must hold.
func clientOptions(cfg Config) ([]kgo.Opt, error) {
	options := slices.Concat([]kgo.Opt{
		kgo.SeedBrokers(cfg.Brokers...),
		kgo.ConsumerGroup(cfg.Group),
		kgo.ClientID(progress.ClientID),
		kgo.WithLogger(clientLogger{cfg.Logger}),
		kgo.ConsumeStartOffset(kgo.NewOffset().AtStart()),
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		// Range lets a group move over from clients that know no other, member by member.
		kgo.Balancers(kgo.CooperativeStickyBalancer(), kgo.RangeBalancer()),
		kgo.RebalanceTimeout(cfg.DrainTimeout + 35*time.Second),
		// A partition that has room again waits for the fetch in flight.
		kgo.FetchMaxWait(250 * time.Millisecond),
		kgo.FetchMaxBytes(8 << 20),
		kgo.ProducerBatchMaxBytes(1048588), // the broker's default message.max.bytes
		kgo.DisableAutoCommit(),
	}, cfg.Client)
	if cfg.InstanceID != "" {
		options = append(options, kgo.InstanceID(cfg.InstanceID))
	}

	// Options are opaque, so ask a client for their effect. Without topics it
	// connects to nothing.
	probe, err := kgo.NewClient(options...)
	if err != nil {
		return nil, fmt.Errorf("consumer: Brokers or Client is not valid: %w", err)
	}
	defer probe.Close()
	if err := checkOptions(cfg, probe); err != nil {
		return nil, err
	}
	// franz-go uses the new group protocol only with its own balancers, unwrapped.
	if serverSide, _ := probe.OptValue(kgo.ServerSideBalancer).(bool); !serverSide {
		balancers, _ := probe.OptValue(kgo.Balancers).([]kgo.GroupBalancer)
		options = append(options, kgo.Balancers(marked(balancers)...))
	}
	// Without the markers, a commit could not pass the end of a transaction.
	return append(options, kgo.ConsumeTopics(cfg.Topics...), kgo.KeepControlRecords()), nil
}

func checkOptions(cfg Config, probe *kgo.Client) error {
	var faults []error
	refuse := func(name string) {
		faults = append(faults, fmt.Errorf("consumer: Client has %s, but the consumer manages the subscription, commits and rebalances: remove it", name))
	}
	for _, name := range []string{
		"ConsumeTopics", "ConsumePartitions", "ConsumeRegex", "BlockRebalanceOnPoll",
		"OnOffsetsFetched", "AdjustFetchOffsetsFn", "TransactionalID", "WithPools",
	} {
		v := reflect.ValueOf(probe.OptValue(name))
		if collection := v.Kind() == reflect.Slice || v.Kind() == reflect.Map; v.IsValid() && !v.IsZero() && (!collection || v.Len() > 0) {
			refuse("kgo." + name)
		}
	}
	if probe.OptValue(kgo.ConsumerGroup) != cfg.Group {
		refuse("kgo.ConsumerGroup")
	}
	// A group client fills in its own callbacks, so the probe cannot show the user's.
	// But they are not valid without a group.
	if len(faults) == 0 && kgo.ValidateOpts(append(slices.Clone(cfg.Client), kgo.ConsumerGroup(""))...) != nil {
		refuse("a rebalance callback or a commit option")
	}
	if timeout, _ := probe.OptValue(kgo.RebalanceTimeout).(time.Duration); timeout < cfg.DrainTimeout+2*cancelGrace {
		faults = append(faults, fmt.Errorf("consumer: the rebalance timeout of %v would evict a member that drains for %v: raise it to %v or more, or lower DrainTimeout",
			timeout, cfg.DrainTimeout, cfg.DrainTimeout+2*cancelGrace))
	}
	if acks, _ := probe.OptValue(kgo.RequiredAcks).(kgo.Acks); cfg.DeadLetterTopic != "" && acks == kgo.NoAck() {
		faults = append(faults, errors.New("consumer: Client has kgo.NoAck, so dead letters could be lost: remove it"))
	}
	return errors.Join(faults...)
}

// marked wraps the balancers whose user data other clients ignore or read only the
// start of, so that a monitor can recognise us whatever the client id.
func marked(balancers []kgo.GroupBalancer) []kgo.GroupBalancer {
	balancers = slices.Clone(balancers)
	for i, b := range balancers {
		switch b.ProtocolName() {
		case "cooperative-sticky", "range", "roundrobin":
			balancers[i] = markedBalancer{b}
		}
	}
	return balancers
}

type markedBalancer struct{ kgo.GroupBalancer }

func (b markedBalancer) JoinGroupMetadata(topics []string, owned map[string][]int32, generation int32) []byte {
	plain := b.GroupBalancer.JoinGroupMetadata(topics, owned, generation)
	var subscription kmsg.ConsumerMemberMetadata
	if subscription.ReadFrom(plain) != nil {
		return plain
	}
	subscription.UserData = slices.Concat(subscription.UserData, []byte(progress.Mark))
	return subscription.AppendTo(nil)
}
