// Package demo runs an embedded Kafka cluster, and on it a small shop's
// producers and consumers, some of them sick.
//
// The clients are real and the handlers really take their time, so a monitor
// connects as it would to any cluster. The embedded brokers keep no
// __consumer_offsets, so the demo writes that topic as a coordinator would.
// The shop's topics and groups are listed in cast.go.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
)

// Options replace the network, for tests. Set both or neither.
type Options struct {
	// Listen opens the brokers' listeners. It is asked for ports 9092 to 9094,
	// since kfake's VirtualNetwork cannot pick free ones. If it is nil, the
	// brokers listen on free loopback ports.
	Listen func(network, address string) (net.Listener, error)
	// Dial connects the shop's clients.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// What Tune accepts.
const (
	mostPollRecords   = 10_000
	shortestPollLimit = time.Second
	longestPollLimit  = time.Hour
)

var errClosed = errors.New("the demo has stopped")

// A Shop is a running demo. Its methods are safe for concurrent use.
type Shop struct {
	cluster   *cluster
	log       *offsetLog
	producers map[string]*producer // by topic
	services  map[string]*service  // by group

	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	closed  chan struct{}

	// turn lets one Burst, Tune or Close run at a time. It is a channel because
	// its holder waits on the network, and a mutex would stop synctest's clock.
	turn chan struct{}
}

// Start opens the shop, and returns once every consumer has joined its group.
// The shop runs until Close is called or ctx ends.
func Start(ctx context.Context, opts Options) (*Shop, error) {
	c, err := startCluster(opts)
	if err != nil {
		return nil, fmt.Errorf("starting the demo's cluster: %w", err)
	}
	s := &Shop{
		cluster:   c,
		producers: map[string]*producer{},
		services:  map[string]*service{},
		closed:    make(chan struct{}),
		turn:      make(chan struct{}, 1),
	}
	s.ctx, s.stop = context.WithCancel(ctx)
	err = s.open()
	context.AfterFunc(s.ctx, s.shutDown)
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("opening the demo's shop: %w", err)
	}
	return s, nil
}

func (s *Shop) open() (err error) {
	if s.log, err = openOffsetLog(s.cluster); err != nil {
		return err
	}
	s.running.Go(func() { s.log.follow(s.ctx) })

	for _, t := range topics {
		p, err := newProducer(s.cluster, t)
		if err != nil {
			return err
		}
		s.producers[t.name] = p
		s.running.Go(func() { p.run(s.ctx) })
	}
	for _, g := range groups {
		s.services[g.name] = &service{group: g, cluster: s.cluster, log: s.log}
		s.services[g.name].deploy(s.ctx, g.settings, 0)
	}

	joining, cancel := context.WithTimeout(s.ctx, 30*time.Second)
	defer cancel()
	for _, g := range groups {
		joined := func(info *kfake.GroupInfo) bool { return info != nil && len(info.Members) == g.members }
		if _, err := s.cluster.WaitGroupInfo(joining, g.name, joined); err != nil {
			return fmt.Errorf("waiting for the members of %s: %w", g.name, err)
		}
	}

	s.running.Go(func() {
		if sleep(s.ctx, calmBeforeLoop) {
			_ = s.Burst(LoopingGroup) // refused only if a visitor's came first, or the shop has closed
		}
	})
	return nil
}

// Brokers returns the addresses of the cluster's brokers.
func (s *Shop) Brokers() []string { return slices.Clone(s.cluster.brokers) }

// Close stops the shop and its cluster, and waits for both.
func (s *Shop) Close() {
	s.stop()
	<-s.closed
}

func (s *Shop) shutDown() {
	s.turn <- struct{}{} // never given back
	for _, svc := range s.services {
		svc.halt()
	}
	s.running.Wait()
	if s.log != nil {
		s.log.close()
	}
	s.cluster.Close()
	close(s.closed)
}

// Burst sends a group's topic more than a full batch at once. It refuses while
// the group has that many records waiting already.
func (s *Shop) Burst(group string) error {
	return s.control(group, func(svc *service) error {
		topic := svc.group.topics[0]
		if waiting := s.cluster.backlog(group, topic); waiting >= burstRecords {
			return fmt.Errorf("group %q already has %d records waiting; send another burst once it has caught up", group, waiting)
		}
		return s.producers[topic].burst(s.ctx)
	})
}

// Tune redeploys a group with new settings: its members commit what they have
// handled and leave, and new ones join three seconds later. Zero leaves a
// setting as it is, and if neither changes, nothing is restarted.
func (s *Shop) Tune(group string, maxPollRecords int, pollLimit time.Duration) error {
	return s.control(group, func(svc *service) error {
		old := *svc.settings.Load()
		next := settings{cmp.Or(maxPollRecords, old.maxPollRecords), cmp.Or(pollLimit, old.pollLimit)}
		if next.maxPollRecords < 1 || next.maxPollRecords > mostPollRecords {
			return fmt.Errorf("max.poll.records must be from 1 to %d in the demo, not %d", mostPollRecords, maxPollRecords)
		}
		if next.pollLimit < shortestPollLimit || next.pollLimit > longestPollLimit {
			return fmt.Errorf("max.poll.interval.ms must be from %d to %d in the demo, not %d",
				shortestPollLimit.Milliseconds(), longestPollLimit.Milliseconds(), pollLimit.Milliseconds())
		}
		if next != old {
			svc.halt()
			svc.deploy(s.ctx, next, initialRebalanceDelay)
		}
		return nil
	})
}

// Settings returns the settings in force for a group that Tune accepts.
func (s *Shop) Settings(group string) (maxPollRecords int, pollLimit time.Duration, ok bool) {
	svc := s.services[group]
	if svc == nil || !svc.group.tunable {
		return 0, 0, false
	}
	now := svc.settings.Load()
	return now.maxPollRecords, now.pollLimit, true
}

// control applies a visitor's change to a group, unless the shop has closed.
func (s *Shop) control(group string, change func(*service) error) error {
	if _, _, ok := s.Settings(group); !ok {
		return fmt.Errorf("the demo has no controls for group %q; choose %s, %s or %s", group, LoopingGroup, LatentGroup, BehindGroup)
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-s.ctx.Done():
	}
	if s.ctx.Err() != nil {
		return errClosed
	}
	return change(s.services[group])
}

// sleep waits for d, and reports whether ctx outlasted it.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
