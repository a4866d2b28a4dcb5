package consumer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/foghorn/foghorn/consumer/progress"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A session is the life of one Kafka client. Run starts another when what the
// client believes can no longer be trusted: after a topic was recreated, or a
// commit found the member evicted.
type session struct {
	*engine
	client *kgo.Client
	ready  chan struct{} // closed once client is set
	// values carries the values of Run's context to handlers, and never ends.
	values context.Context
	end    context.CancelCauseFunc

	commitTurn    chan struct{} // its holder alone commits, and owns metadataLimit
	metadataLimit int

	topicsMu    sync.Mutex
	topics      map[string]topicInfo
	checkTopics chan struct{}

	moving sync.Mutex // held while the poller moves the client to other offsets

	wireSize atomic.Int64 // bytes that a recent record took in a fetch
}

// restart ends a session that another is to follow, and refusal one that none is.
type (
	restart struct{ error }
	refusal struct{ error }
)

func runSession(ctx context.Context, e *engine, options []kgo.Opt) (again bool, err error) {
	s := &session{
		engine: e, ready: make(chan struct{}), values: context.WithoutCancel(ctx),
		commitTurn: make(chan struct{}, 1), metadataLimit: progress.DefaultLimit,
		topics: map[string]topicInfo{}, checkTopics: make(chan struct{}, 1),
	}
	alive, end := context.WithCancelCause(ctx)
	s.end = end
	defer s.end(nil)
	e.locked(func() { e.closing = false })

	// The client and its loops outlast ctx, to serve rebalances during the drain.
	clientCtx, abortClient := context.WithCancel(s.values)
	defer abortClient()
	watch := &refusalWatch{session: s}
	s.client, err = kgo.NewClient(slices.Concat(options, []kgo.Opt{
		kgo.WithContext(clientCtx),
		kgo.WithHooks(wireMeter{&s.wireSize}, watch),
		kgo.OnPartitionsAssigned(watch.onAssigned),
		kgo.OnOffsetsFetched(s.onOffsetsFetched),
		kgo.AdjustFetchOffsetsFn(s.adjustOffsets),
		kgo.OnPartitionsRevoked(s.onRevoked),
		kgo.OnPartitionsLost(s.onLost),
	})...)
	if err != nil {
		return false, fmt.Errorf("consumer: %w", err)
	}
	close(s.ready)
	loopsCtx, stopLoops := context.WithCancel(s.values)
	var loops sync.WaitGroup
	loops.Go(func() { s.pollLoop(loopsCtx) })
	loops.Go(func() { s.commitLoop(loopsCtx) })
	loops.Go(func() { s.topicsLoop(loopsCtx) })

	<-alive.Done()
	e.locked(func() { e.closing = true })
	err = s.handOver(e.owned(nil))
	stopLoops()
	loops.Wait()
	s.leave()
	abortClient()
	s.client.Close()
	e.dropAll(e.owned(nil))

	switch cause := context.Cause(alive).(type) { //nolint:errorlint // the causes are ours, and not wrapped
	case restart:
		if ctx.Err() == nil {
			return true, errors.Join(cause.error, err)
		}
	case refusal:
		err = errors.Join(cause.error, err)
	}
	if err != nil {
		return false, fmt.Errorf("consumer: group %s: %w", e.cfg.Group, err)
	}
	return false, nil
}

const leaveTimeout = 3 * time.Second

// leave leaves the group, unless the member is static.
func (s *session) leave() {
	ctx, cancel := context.WithTimeout(s.values, leaveTimeout)
	defer cancel()
	err := s.client.LeaveGroupContext(ctx)
	member, _ := s.client.GroupMetadata()
	if ctx.Err() != nil && member != "" && s.instanceID() == nil {
		// franz-go first waits for a join in progress, which lasts as long as the
		// slowest member's drain.
		ctx, cancel := context.WithTimeout(s.values, leaveTimeout)
		defer cancel()
		req := kmsg.NewPtrLeaveGroupRequest()
		req.Group, req.MemberID = s.cfg.Group, member
		req.Members = []kmsg.LeaveGroupRequestMember{{MemberID: member}}
		_, err = req.RequestWith(ctx, s.client)
	}
	if err != nil && !errors.Is(err, kerr.UnknownMemberID) {
		s.report("could not leave the group, which will wait for the session timeout", err)
	}
}

func (s *session) instanceID() *string {
	if values := s.client.OptValues(kgo.InstanceID); values[1] == true {
		id, _ := values[0].(string)
		return &id
	}
	return nil
}
