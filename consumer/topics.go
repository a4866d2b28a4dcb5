package consumer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

type topicInfo struct {
	name       string
	id         [16]byte // noID before Kafka 2.8
	partitions int
}

var noID [16]byte

const topicsInterval = 30 * time.Second

// topicsLoop notices topics that are missing or were recreated. franz-go waits in
// silence for the one, and stops fetching the other.
func (s *session) topicsLoop(ctx context.Context) {
	for {
		if err := s.lookUpTopics(ctx); err != nil && ctx.Err() == nil {
			s.report("a topic cannot be read", err)
		}
		if !sleep(ctx, time.Second) {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-s.checkTopics:
		case <-time.After(topicsInterval):
		}
	}
}

func (s *session) suspectTopics() {
	select {
	case s.checkTopics <- struct{}{}:
	default:
	}
}

func (s *session) lookUpTopics(ctx context.Context) error {
	req := kmsg.NewPtrMetadataRequest()
	for _, name := range s.cfg.Topics {
		req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	resp, err := req.RequestWith(ctx, s.client)
	if err != nil {
		return fmt.Errorf("no answer from Kafka (check Brokers, TLS and SASL): %w", err)
	}
	var faults []error
	for _, t := range resp.Topics {
		switch err := kerr.ErrorForCode(t.ErrorCode); {
		case t.Topic == nil:
		case err != nil:
			faults = append(faults, fmt.Errorf("topic %s (check its name, and the right to read it): %w", *t.Topic, err))
		case s.sameTopic(*t.Topic, t.TopicID):
			s.topicsMu.Lock()
			s.topics[*t.Topic] = topicInfo{*t.Topic, t.TopicID, len(t.Partitions)}
			s.topicsMu.Unlock()
		}
	}
	return errors.Join(faults...)
}

// sameTopic reports whether id fits what the session knows of the topic. If not,
// the topic was recreated: its partitions are dropped and the session ends.
func (s *session) sameTopic(name string, id [16]byte) bool {
	s.topicsMu.Lock()
	known := s.topics[name].id
	s.topicsMu.Unlock()
	if known == id || known == noID || id == noID {
		return true
	}
	s.locked(func() {
		s.closing = true
		for _, p := range s.partitions {
			if p.topic == name {
				p.deleted = true
				s.drop(p)
			}
		}
	})
	s.end(restart{fmt.Errorf("topic %s was deleted and created again", name)})
	return false
}

// identify returns the name and id of each topic in an offset reply, which has only
// one of the two.
func (s *session) identify(ctx context.Context, fetched []kmsg.OffsetFetchResponseGroupTopic) ([]topicInfo, error) {
	const tries = 50 // a broker may hear of a new topic later than the others
	for try := 1; ; try++ {
		topics, ok := s.known(fetched)
		if ok {
			return topics, nil
		}
		if try > 1 && !sleep(ctx, retryPause) {
			return nil, ctx.Err()
		}
		if err := s.lookUpTopics(ctx); try == tries {
			return nil, errors.Join(errors.New("the brokers do not know an assigned partition"), err)
		}
	}
}

// known reports false unless the session has heard of all the partitions.
func (s *session) known(fetched []kmsg.OffsetFetchResponseGroupTopic) ([]topicInfo, bool) {
	s.topicsMu.Lock()
	defer s.topicsMu.Unlock()
	byID := make(map[[16]byte]topicInfo, len(s.topics))
	for _, info := range s.topics {
		byID[info.id] = info
	}
	topics := make([]topicInfo, len(fetched))
	for i, t := range fetched {
		if topics[i] = s.topics[t.Topic]; t.Topic == "" {
			topics[i] = byID[t.TopicID]
		}
		for _, p := range t.Partitions {
			if p.ErrorCode == 0 && int(p.Partition) >= topics[i].partitions {
				return nil, false
			}
		}
	}
	return topics, true
}

func (s *session) partitionCount() (n int) {
	s.topicsMu.Lock()
	defer s.topicsMu.Unlock()
	for _, t := range s.topics {
		n += t.partitions
	}
	return n
}
