package consumer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// commitTimeout bounds one commit, so that a lost reply leaves a hand-over time
	// for its own.
	commitTimeout = 5 * time.Second
	// finalCommitTimeout bounds all the tries of a hand-over.
	finalCommitTimeout = 15 * time.Second
)

func (s *session) commitLoop(ctx context.Context) {
	ticker := time.NewTicker(s.cfg.CommitInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		err := s.commit(ctx, s.owned(nil))
		if duringRebalance(err) && sleep(ctx, retryPause) { // the new generation is usually there by then
			err = s.commit(ctx, s.owned(nil))
		}
		if err != nil && ctx.Err() == nil && !duringRebalance(err) {
			s.report("a commit failed and will be tried again", err)
		}
	}
}

// duringRebalance tells the errors that any commit may meet while the generation changes.
func duringRebalance(err error) bool {
	return errors.Is(err, kerr.RebalanceInProgress) || errors.Is(err, kerr.IllegalGeneration) || errors.Is(err, kerr.StaleMemberEpoch)
}

// commitFinally tries until the commit is accepted, denied or out of time.
func (s *session) commitFinally(partitions []*partition) error {
	ctx, cancel := context.WithTimeout(s.values, finalCommitTimeout)
	defer cancel()
	var err error
	for {
		latest := s.commit(ctx, partitions)
		if latest == nil {
			return nil
		}
		if err == nil || ctx.Err() == nil { // the broker's answer says more than our deadline
			err = latest
		}
		hopeless := slices.ContainsFunc([]error{
			errEvicted, kerr.FencedInstanceID, kerr.GroupAuthorizationFailed, kerr.TopicAuthorizationFailed,
		}, func(target error) bool { return errors.Is(err, target) })
		if hopeless || !sleep(ctx, retryPause) {
			return fmt.Errorf("the last commit failed, so work since the one before will be handled again: %w", err)
		}
	}
}

// A proposal is a commitment on its way to the broker.
type proposal struct {
	commitment
	p     *partition
	whole bool
	err   error
}

var errNoAnswer = errors.New("the broker's reply left the partition out")

// commit commits those of the partitions that are still ours and have changed.
//
// It makes its own request. franz-go's commits wait while the group rebalances,
// which lasts as long as another member's drain, although the broker would take them.
func (s *session) commit(ctx context.Context, partitions []*partition) error {
	select {
	case s.commitTurn <- struct{}{}:
		defer func() { <-s.commitTurn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		// Read before the checkpoints, so that the broker refuses the commit if one of
		// their partitions moves on meanwhile.
		member, generation := s.client.GroupMetadata()
		proposals := s.propose(partitions)
		if len(proposals) == 0 {
			return nil
		}
		s.send(ctx, member, generation, proposals)
		if again, err := s.conclude(proposals); !again {
			return err
		}
	}
}

func (s *session) propose(partitions []*partition) []*proposal {
	var proposals []*proposal
	for _, p := range partitions {
		c := s.checkpoint(p)
		if c == nil {
			continue
		}
		pr := &proposal{p: p, err: errNoAnswer}
		pr.commitment, pr.whole = c.encode(s.metadataLimit)
		// Only the holder of commitTurn writes these fields.
		if pr.commitment != p.committed || p.inDoubt {
			proposals = append(proposals, pr)
		}
	}
	return proposals
}

// send sets each proposal's error.
func (s *session) send(ctx context.Context, member string, generation int32, proposals []*proposal) {
	req := kmsg.NewPtrOffsetCommitRequest()
	req.Group, req.MemberID, req.Generation, req.InstanceID = s.cfg.Group, member, generation, s.instanceID()
	asked := map[topicPartition]*proposal{}
	places, names := map[string]int{}, map[[16]byte]string{}
	for _, pr := range proposals {
		p := pr.p
		if _, ok := places[p.topic]; !ok {
			places[p.topic], names[p.topicID] = len(req.Topics), p.topic
			req.Topics = append(req.Topics, kmsg.OffsetCommitRequestTopic{Topic: p.topic, TopicID: p.topicID})
		}
		t := &req.Topics[places[p.topic]]
		t.Partitions = append(t.Partitions, kmsg.OffsetCommitRequestTopicPartition{
			Partition: p.number, Offset: pr.offset, LeaderEpoch: pr.epoch, Metadata: &pr.metadata,
		})
		asked[p.topicPartition] = pr
	}

	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	resp, err := req.RequestWith(ctx, s.client)
	if err != nil {
		for _, pr := range proposals {
			pr.err = err
		}
		return
	}
	for _, t := range resp.Topics {
		if t.Topic == "" {
			t.Topic = names[t.TopicID]
		}
		for _, answer := range t.Partitions {
			if pr := asked[topicPartition{t.Topic, answer.Partition}]; pr != nil {
				pr.err = kerr.ErrorForCode(answer.ErrorCode)
			}
		}
	}
}

// conclude acts on the answers, and says whether to try again at once.
func (s *session) conclude(proposals []*proposal) (again bool, err error) {
	var cut, evicted, unknownTopic bool
	tooLarge := 0 // the shortest metadata that was
	s.locked(func() {
		for _, pr := range proposals {
			p := pr.p
			if p.inDoubt = pr.err != nil; !p.inDoubt {
				p.committed = pr.commitment
				s.totals.Commits++
				if !pr.whole {
					s.totals.CutCommits++
					cut = true
				}
				continue
			}
			p.changed = true
			s.totals.FailedCommits++
			if p.dropped {
				continue
			}
			err = fmt.Errorf("topic %s partition %d: %w", p.topic, p.number, pr.err)
			switch {
			case errors.Is(pr.err, kerr.UnknownMemberID):
				evicted = true
			case errors.Is(pr.err, kerr.UnknownTopicID), errors.Is(pr.err, kerr.UnknownTopicOrPartition):
				unknownTopic = true
			case errors.Is(pr.err, kerr.OffsetMetadataTooLarge) && (tooLarge == 0 || len(pr.metadata) < tooLarge):
				tooLarge = len(pr.metadata)
			}
		}
	})
	if cut {
		s.warn("finished work does not all fit in a commit's metadata; a rebalance or restart now would repeat some", "limit", s.metadataLimit)
	}
	if unknownTopic {
		s.suspectTopics()
	}
	if evicted {
		s.evicted()
		return false, errEvicted
	}
	if tooLarge > 0 {
		s.metadataLimit = tooLarge * 3 / 4
		s.warn("the broker's offset.metadata.max.bytes is below the default of 4096; writing less", "limit", s.metadataLimit)
		return true, nil
	}
	return false, err
}
